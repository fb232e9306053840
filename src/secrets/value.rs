//! Judges a value, strictly: how much does it look like a secret, whatever stands before it?

use super::name::{self, is_listed};

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub enum Look {
    /// A variable, a placeholder, a path, a type or a word such as `required`.
    StandIn,
    /// Could be a weak password, and is more likely a word or an identifier.
    Word,
    /// Words and numbers, joined: `Summer-2024`, or `deps-v2`.
    Numbered,
    /// Letters mixed with digits or symbols: `hunter2`.
    Mixed,
    /// Long, and like nothing that a person would write.
    Random,
}

/// Words that stand where a secret would, in code and in talk about secrets.
const WORDS: &str = "true false null none nil undefined string str text bool boolean number int integer any bytes \
    required optional mandatory read write env token secret password passphrase passwd pass pwd key apikey value option argument \
    instead missing expired invalid valid empty blank unset set include same-origin omit await redacted hidden masked \
    hashed encrypted unknown unchanged todo tbd example placeholder yes no off default auto same wrong incorrect \
    correct changed rotated removed updated done fixed enabled disabled inherit varchar secretstr weak strong";
/// Technical terms that mix letters and digits. What follows them may be digits alone.
const TERMS: &str = "argon bcrypt scrypt pbkdf sha md base utf aes rsa hs rs es ed x oauth pkcs ipv http tls uuid \
    uuidv int uint u i f v chacha blake crc iso rfc win ec k s latin cp secp nistp curve python node";

pub fn look(value: &str) -> Look {
    if is_stand_in(value) || is_place(value) {
        return Look::StandIn;
    }
    let pieces: Vec<&str> = value
        .split(['-', '_', '.', '/', ':', ' ', ','])
        .filter(|piece| !piece.is_empty())
        .collect();
    // A hash among several words is an identifier, such as a cache's key.
    let is_lower_word =
        |piece: &str| piece.len() > 3 && piece.bytes().all(|byte| byte.is_ascii_lowercase());
    let words = pieces.iter().filter(|piece| is_lower_word(piece)).count();
    let has_scramble = pieces.iter().any(|piece| is_scrambled(piece));
    if (value.len() >= 16 && has_scramble && words < 3) || is_uuid(&pieces) {
        return Look::Random;
    }
    let has_term = pieces.iter().any(|piece| is_term(piece)) || is_term(&pieces.concat());
    if value.len() < 6 || (has_term && is_wordy(&pieces)) {
        return Look::Word;
    }
    let has_non_letter = value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*+".contains(c));
    if !is_wordy(&pieces) && (has_non_letter || has_scramble) {
        return Look::Mixed;
    }
    // "8-character" and "2026-01-31" describe something; "12345678" can be a password.
    let is_measure = pieces.len() > 1 && value.starts_with(|c: char| c.is_ascii_digit());
    if value.contains(|c: char| c.is_ascii_digit()) && !is_measure {
        Look::Numbered
    } else {
        Look::Word
    }
}

/// A variable, placeholder, type or plain word standing where a secret would.
pub fn is_stand_in(value: &str) -> bool {
    const STARTS: [&str; 16] = [
        "<", "{", "[", "(", "…", "...", "***", "xxx", "your", "${", "$(", "#{", "\\(", "%(", "!!",
        "enter ",
    ];
    const ENDS: [&str; 7] = ["...", "…", "***", "xxxx", "_here", "-here", "[redacted]"];
    let lower = value.to_ascii_lowercase();
    let word = lower.trim_matches(|c: char| !c.is_ascii_alphanumeric());
    let is_colour = value.len() == 7
        && value.starts_with('#')
        && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    word.is_empty()
        || is_colour
        || is_version_range(value)
        || is_listed(WORDS, word)
        || is_variable(value)
        || lower.contains("[redacted")
        || lower.contains("${")
        || STARTS.iter().any(|start| lower.starts_with(start))
        || ENDS.iter().any(|end| lower.ends_with(end))
}

/// Whether an unquoted value is an expression: a call, an index, a field or a generic type.
pub fn is_code(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!', '@', '(']);
    let end = value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (first, rest) = value.split_at(end.unwrap_or(value.len()));
    let is_identifier = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && !is_scrambled(word)
    };
    let is_field = rest
        .strip_prefix('.')
        .is_some_and(|fields| fields.split('.').all(is_identifier));
    let signs = ["(", "[", "<", "{", "::", "->", "?.", "!("];
    let is_macro = rest.starts_with("![") && name::judge(first, "").is_some();
    is_identifier(first)
        && (is_field || is_macro || signs.iter().any(|sign| rest.starts_with(sign)))
}

/// Whether a value is the name of a secret and not one itself: `newPassword`, `GITHUB_TOKEN`.
pub fn is_name(value: &str) -> bool {
    let value = value.trim_start_matches('&');
    let parts = name::parts(value);
    let is_constant = value.contains('_') && name::is_variable(value);
    look(value) < Look::Mixed
        && parts.len() > 1
        && (is_constant || parts.iter().any(|part| name::judge(part, "").is_some()))
}

/// `^1.2.0`, `workspace:*`.
fn is_version_range(value: &str) -> bool {
    let range = value.strip_prefix("workspace:").unwrap_or(value);
    let version = range.trim_start_matches(['^', '~', '>', '=', '*']);
    let is_numeric = version.bytes().all(|byte| b"0123456789.x".contains(&byte));
    version.is_empty() || (version != range && version.contains('.') && is_numeric)
}

/// `$NAME`, `$env:NAME` or `%NAME%`. A hash such as `$2b$12$...` is none.
fn is_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix(['$', '%']) else {
        return false;
    };
    let end = name.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (name, rest) = name.split_at(end.unwrap_or(name.len()));
    let is_plain = name::is_variable(name) || name::parts(name).iter().all(|part| is_word(part));
    is_plain && !rest.starts_with(['$', '!', '#', '@'])
}

/// A path or an address. The rules for URLs look for what is secret inside one.
fn is_place(value: &str) -> bool {
    const FILES: &str = "json pem key p12 pfx txt yaml yml toml env crt pub py js ts tsx jsx rs go rb java md sh \
        conf cfg ini xml html php cs cpp c h sql log lock png";
    let file = value.split(':').next().unwrap_or(value);
    let is_file = file
        .rsplit_once('.')
        .is_some_and(|(_, ending)| is_listed(FILES, ending));
    // Base64 can start with a slash too.
    let is_absolute = value.starts_with('/') && !value.split('/').any(is_scrambled);
    is_file
        || is_absolute
        || ["./", "../", "~/", ".\\", "arn:"]
            .iter()
            .any(|start| value.starts_with(start))
        || value.contains("://")
        || value
            .get(1..3)
            .is_some_and(|drive| drive == ":\\" || drive == ":/")
}

fn is_wordy(pieces: &[&str]) -> bool {
    let is_number = |piece: &str| piece.bytes().all(|byte| byte.is_ascii_digit());
    pieces
        .iter()
        .all(|piece| is_word(piece) || is_number(piece) || is_term(piece))
}

fn is_word(piece: &str) -> bool {
    let piece = piece.trim_end_matches(['!', '?']);
    piece
        .chars()
        .all(|c| !c.is_ascii() || c.is_ascii_alphabetic() || c == '\'')
        && !is_scrambled(piece)
}

/// `sha256`, `argon2id`, `base64url`, `32bytes`, `Ed25519PrivateKey`.
fn is_term(piece: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let Some(at) = piece.find(is_digit) else {
        return false;
    };
    let (start, rest) = piece.split_at(at);
    let end = rest.trim_start_matches(is_digit);
    let is_unit = is_listed(
        "b k kb mb bit bits byte bytes char chars fa h m s ms d min",
        end,
    );
    let is_type =
        end.starts_with(char::is_uppercase) && (end.ends_with("Key") || end.ends_with("Token"));
    rest.len() - end.len() <= 5
        && ((start.is_empty() && is_unit)
            || (is_listed(TERMS, start)
                && (end.is_empty()
                    || is_type
                    || is_listed("id i d s b url gcm ed encoded sum", end))))
}

/// Whether letters, capitals and digits alternate far more often than in any name.
fn is_scrambled(piece: &str) -> bool {
    let mut changes = 0;
    let mut capitals = 0;
    for [one, next] in piece.as_bytes().array_windows() {
        if one.is_ascii_alphanumeric() && next.is_ascii_alphanumeric() {
            changes += usize::from(one.is_ascii_digit() != next.is_ascii_digit());
            capitals += usize::from(one.is_ascii_lowercase() && next.is_ascii_uppercase());
        }
    }
    let is_hex = piece.len() >= 20 && piece.bytes().all(|byte| byte.is_ascii_hexdigit());
    let upper = piece.bytes().filter(u8::is_ascii_uppercase).count();
    let is_jumble = piece.len() >= 12 && capitals >= 3 && upper * 3 >= piece.len();
    is_hex || is_jumble || (piece.len() >= 8 && changes >= 3)
}

fn is_uuid(pieces: &[&str]) -> bool {
    pieces.iter().map(|piece| piece.len()).eq([8, 4, 4, 4, 12])
}
