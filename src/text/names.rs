//! Reduces text to what identifies it: its words, a slug or a hash.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// Lower-case runs of letters and digits.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

/// Up to 40 characters of ASCII words joined by `-`, safe in a file name on every system.
pub fn slug(text: &str) -> String {
    let mut slug = String::new();
    for word in words(text).filter(|word| word.is_ascii()) {
        if slug.len() + word.len() >= 40 {
            break;
        }
        if !slug.is_empty() {
            slug.push('-');
        }
        slug += &word;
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
