//! What identifies a text: its words, a slug, a hash, or a name of ours.

use std::fmt::Write;

use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

/// How a briefing starts and ends.
pub const BRIEFING: (&str, &str) = ("# Briefing from handoff", "End of briefing.");

/// Whether this names one of our skills: bare, after a host's sign, as a plugin's, or by its folder.
pub fn is_our_skill(name: &str) -> bool {
    let name = name.rsplit(['/', '\\', '$', ':']).next().unwrap_or(name);
    matches!(
        name.trim_start_matches("compact-"),
        "handoff" | "handoffplan"
    )
}

/// Whether a path starts with a Windows drive, whichever system this is.
pub fn is_on_drive(path: &str) -> bool {
    path.get(1..2) == Some(":")
}

/// Lower-case runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Chinese and Japanese have no spaces between words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{2E80}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}')
}

/// Up to 40 characters of words joined by `-`, safe in a file name on every system and in a command.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    // Lowering a letter can leave a mark that is no letter, so that comes first.
    for word in words(&text.to_lowercase().nfc().collect::<String>()) {
        if slug.is_empty() {
            slug.extend(word.chars().take(40));
        } else if slug.chars().count() + word.chars().count() < 40 {
            slug += &format!("-{word}");
        } else {
            break;
        }
    }
    if slug.is_empty() {
        "work".to_owned()
    } else {
        slug
    }
}

/// The first 128 bits of SHA-256, in hex.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    let mut hex = String::new();
    for byte in &Sha256::digest(bytes)[..16] {
        let _ = write!(hex, "{byte:02x}");
    }
    hex
}
