//! Finds values that a name marks as secret, in settings, code, markup, flags and prose.
//!
//! The name only says where to look. How secret the value must look depends on how it is tied to the name:
//! anything in `DB_PASSWORD=...` counts, while "the password is ..." is mostly followed by a plain word.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;

use super::FoundSecret;
use super::name::{self, Label};
use super::tie::{
    REACH, Tie, Value, amid_unspaced, block_scalar, is_clause, is_name_char, last_word, read_value,
    tie,
};
use super::value::{self, Look};

/// Making a finder costs more than searching a short text.
static STEM_FINDERS: LazyLock<[memmem::Finder; name::STEMS.len()]> =
    LazyLock::new(|| name::STEMS.map(memmem::Finder::new));

const NAME_BYTES: usize = 80;
const NEARBY_WORDS: usize = 5;
/// `lower` is `text` in ASCII lower case.
pub fn find(text: &str, lower: &str, found: &mut Vec<FoundSecret>) {
    let mut stems: Vec<usize> = STEM_FINDERS
        .iter()
        .flat_map(|stem| stem.find_iter(lower.as_bytes()))
        .collect();
    stems.sort_unstable();
    let mut done = 0;
    for stem in stems {
        if stem < done || name::starts_other_word(&lower[stem..]) {
            continue;
        }
        let start = text[..stem].trim_end_matches(is_name_char).len();
        done = text.len() - text[stem..].trim_start_matches(is_name_char).len();
        let end = start + text[start..done].trim_end_matches(['.', '-']).len();
        if end - start <= NAME_BYTES
            && let Some(secret) = secret_of(text, start..end)
        {
            done = done.max(secret.range.end);
            found.push(secret);
        }
    }
}

/// The secret of the name at `place`.
fn secret_of(text: &str, place: Range<usize>) -> Option<FoundSecret> {
    let name = &text[place.clone()];
    let before =
        &text[text.ceil_char_boundary(place.start.saturating_sub(NAME_BYTES))..place.start];
    let label = name::judge(name, last_word(before))?;
    let kind = match label {
        Label::Password => "a password",
        Label::Credential | Label::Doubtful => "a secret-named value",
    };
    let near = place.end..text.floor_char_boundary(place.end + REACH);
    let mut range = tied_secret(text, near.clone(), name, label, before);
    if range.is_none() && label > Label::Doubtful {
        range = secret_before(text, place).or_else(|| nearby_secret(text, near));
    }
    Some(FoundSecret {
        kind,
        range: range?,
    })
}

/// A value that comes before its name: "use V as the password", "V is my API key".
fn secret_before(text: &str, name: Range<usize>) -> Option<Range<usize>> {
    // In "as the password hash", the name goes on.
    let next = text[name.end..].strip_prefix(' ').unwrap_or("");
    let next = &next[..next.len() - next.trim_start_matches(char::is_alphabetic).len()];
    if !next.is_empty() && !name::is_listed("for and when on to in if then", next) {
        return None;
    }
    let start = text.ceil_char_boundary(name.start.saturating_sub(REACH));
    let before = text[start..name.start].strip_suffix(' ')?;
    let words: Vec<&str> = before.rsplit(' ').take(NEARBY_WORDS).collect();
    let link = words
        .iter()
        .position(|word| name::is_listed("as is", word))?;
    if link > 0 && !name::is_listed("the my your our its", words[link - 1]) {
        return None;
    }
    let word = words.get(link + 1)?.rsplit(char::is_whitespace).next()?;
    let word = word.trim_matches(['"', '\'', '`', '*', '(']);
    if value::look(word) < Look::Mixed || value::is_code(word) {
        return None;
    }
    // A value that reaches the start of what was judged goes on beyond it.
    let end = word.as_ptr().addr() - text.as_ptr().addr() + word.len();
    let rest = text[..end - word.len()].trim_end_matches(|c: char| c.is_ascii_alphanumeric());
    Some(rest.len()..end)
}

/// However a sentence is put, a jumble of letters a few words after a secret's name is that secret.
/// Commits and UUIDs, which also stand there, have no capitals.
fn nearby_secret(text: &str, near: Range<usize>) -> Option<Range<usize>> {
    let line = text[near].lines().next()?;
    let words = line.split(|c: char| c.is_whitespace() || "\"'`*,:;()<>".contains(c));
    for word in words.filter(|word| !word.is_empty()).take(NEARBY_WORDS) {
        let word = word.trim_end_matches('.');
        let has = |is_kind: fn(&u8) -> bool| word.as_bytes().iter().any(is_kind);
        let is_jumble = word.len() >= 16
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && has(u8::is_ascii_uppercase)
            && has(u8::is_ascii_lowercase)
            && has(u8::is_ascii_digit);
        if is_jumble && value::look(word) == Look::Random {
            let start = word.as_ptr().addr() - text.as_ptr().addr();
            let rest = text[start..].trim_start_matches(|c: char| c.is_ascii_alphanumeric());
            return Some(start..text.len() - rest.len());
        }
    }
    None
}

/// `near` is the part of `text` that follows the name.
fn tied_secret(
    text: &str,
    near: Range<usize>,
    name: &str,
    label: Label,
    before: &str,
) -> Option<Range<usize>> {
    let (tie, rest) = tie(name, before, &text[near.clone()])?;
    let rest_at = near.end - rest.len();
    if tie != Tie::Space
        && let Some(block) = block_scalar(&text[rest_at..])
    {
        let first = text[rest_at + block.start..].lines().next()?.trim();
        let is_secret = value::look(first) >= least_look(label, Tie::Colon) && !first.contains(' ');
        let range = rest_at + block.start..rest_at + block.end;
        return is_secret.then_some(range);
    }
    let judged = read_value(rest, before)?;
    if !is_secret(name, label, tie, before, &judged) {
        return None;
    }
    // A value that reaches the end of what was judged goes on beyond it.
    let whole = match judged.after {
        "" => read_value(&text[rest_at..], before)?,
        _ => judged,
    };
    let start = whole.text.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + whole.text.len())
}

fn is_secret(name: &str, label: Label, tie: Tie, before: &str, value: &Value) -> bool {
    let look = value::look(value.text);
    let is_literal = value.quote.is_some_and(|quote| !"`*".contains(quote));
    let is_variable = name::is_variable(name) && tie == Tie::Setting;
    let is_passphrase = ["phrase", "mnemonic"]
        .iter()
        .any(|long| name.to_lowercase().contains(long));
    let words = value.text.split(' ').count();
    let is_sentence = (words > 1 && !is_passphrase && (label != Label::Password || words > 4))
        || (tie != Tie::Setting && is_clause(value.text) && amid_unspaced(value.text).is_none());
    // "Pass" is also a verb, and test runners print `PASS: TestName1`.
    let is_verdict = name.eq_ignore_ascii_case("pass")
        && (tie == Tie::Space || (name != "pass" && tie != Tie::Setting));
    let is_code =
        !is_literal && value::is_code(value.text) && !(is_variable && look >= Look::Mixed);
    if look == Look::StandIn || value.text.len() < 4 || is_sentence || is_verdict || is_code {
        return false;
    }
    if is_variable {
        let is_amount = label != Label::Password && value.text.parse::<f64>().is_ok();
        let least = match label {
            Label::Doubtful => Look::Mixed,
            _ if name::is_plainly_secret(name) => Look::Word,
            _ => Look::Numbered,
        };
        return look >= least && !(is_amount && value.text.len() < 12);
    }
    // Among a call's arguments, a name can be numbered: `password=hashed_pw2`.
    let is_argument = tie == Tie::Setting && !is_literal && value.after.starts_with([',', ')']);
    let unnumbered = value.text.strip_suffix(|c: char| c.is_ascii_digit());
    let unnumbered = unnumbered.filter(|text| is_argument && text.contains('_'));
    if value::is_name(unnumbered.unwrap_or(value.text)) {
        return false;
    }
    if look >= least_look(label, tie) {
        return true;
    }
    // What is left could be any word, so it counts only where nothing but a secret would stand.
    let last_part = name::parts(name).pop().unwrap_or_default();
    let is_plain_name = name::judge(&last_part, "").is_some() && last_part != "pass";
    if label == Label::Doubtful || !is_plain_name {
        return false;
    }
    if label == Label::Credential {
        let is_qualified = name::parts(name).len() > 1 || last_part.ends_with("secret");
        let is_assigned = is_literal && [Tie::Setting, Tie::Colon].contains(&tie);
        return is_qualified && is_assigned && value.text.len() >= 8;
    }
    let ends_line = value
        .after
        .trim_start_matches([' ', '`', '*'])
        .lines()
        .next()
        .is_none_or(str::is_empty);
    let starts_line = before
        .trim_end_matches([' ', '\t', '-', '*'])
        .chars()
        .next_back()
        .is_none_or(|c| c == '\n');
    match tie {
        Tie::Setting => true,
        Tie::Colon => is_literal || (starts_line && ends_line),
        Tie::Loose if name.starts_with('-') => is_literal || value.after.starts_with(" -"),
        Tie::Loose => is_literal && !before.ends_with(['"', '\'']) && words == 1,
        // SQL's `PASSWORD '...'`.
        Tie::Space => is_literal && name::is_variable(name),
    }
}

/// How a value must look to count on its looks alone.
fn least_look(label: Label, tie: Tie) -> Look {
    match (label, tie) {
        (Label::Password, Tie::Space) => Look::Mixed,
        (Label::Password, _) => Look::Numbered,
        (Label::Credential, Tie::Space) | (Label::Doubtful, _) => Look::Random,
        (Label::Credential, _) => Look::Mixed,
    }
}
