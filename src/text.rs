//! Small pure helpers for decoding, measuring, cutting and showing text.

use std::fmt::Write;

use jiff::Timestamp;
use sha2::{Digest, Sha256};

/// Decodes a file as people save it: UTF-8 or UTF-16, with or without a BOM, else Windows-1252.
/// Line ends become `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks::<2>().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units)
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=255, 0, _, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=255, 0, ..] => utf16(bytes, u16::from_be_bytes),
        // Without one multi-byte character that decodes, broken UTF-8 is more likely a code page.
        _ if bytes.utf8_chunks().all(|chunk| chunk.valid().is_ascii()) && !bytes.is_ascii() => {
            bytes.iter().copied().map(windows_1252).collect()
        }
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.trim_start_matches('\u{FEFF}')
        .trim_end_matches('\u{1A}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
}

fn windows_1252(byte: u8) -> char {
    const HIGH: &str = "€�‚ƒ„…†‡ˆ‰Š‹Œ�Ž��‘’“”•–—˜™š›œ�žŸ";
    byte.checked_sub(0x80)
        .and_then(|at| HIGH.chars().nth(at.into()))
        .unwrap_or(byte.into())
}

/// The first 128 bits of SHA-256, in hex.
pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes)[..16]
        .iter()
        .fold(String::new(), |mut hex, byte| {
            let _ = write!(hex, "{byte:02x}");
            hex
        })
}

/// Length in UTF-16 code units, which is how hosts measure hook output.
pub fn units(text: &str) -> usize {
    if text.is_ascii() {
        text.len()
    } else {
        text.chars().map(char::len_utf16).sum()
    }
}

/// At most `limit` characters from the start, with `…` where the rest was.
pub fn head(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}…", text[..cut].trim_end()),
        None => text.to_owned(),
    }
}

/// At most `limit` characters from the end, starting on a word where one is near.
pub fn tail(text: &str, limit: usize) -> String {
    let text = text.trim();
    let Some((cut, _)) = text.char_indices().nth_back(limit) else {
        return text.to_owned();
    };
    let kept = &text[text.ceil_char_boundary(cut + 1)..];
    let word = kept
        .find(char::is_whitespace)
        .filter(|at| *at < 20)
        .unwrap_or(0);
    format!("…{}", kept[word..].trim_start())
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line of at most `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    head(&one_line(text), limit)
}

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
        slug += if slug.is_empty() { "" } else { "-" };
        slug += &word;
    }
    if slug.is_empty() {
        "work".to_owned()
    } else {
        slug
    }
}

/// Whether a terminal would obey this character instead of showing it.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split('\u{1B}');
    let first = pieces.next().unwrap_or("").to_owned();
    pieces.fold(first, |all, piece| match piece.strip_prefix('[') {
        Some(code) => {
            let rest = code.trim_start_matches(|c| matches!(c, '0'..='?'));
            all + rest
                .strip_prefix(|c: char| c.is_ascii_alphabetic())
                .unwrap_or(rest)
        }
        None => all + "\u{1B}" + piece,
    })
}

/// Drops colour codes and replaces other control characters.
pub fn printable(text: &str) -> String {
    let show = |c: char| match c {
        '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => '\n',
        c if is_control(c) => '\u{FFFD}',
        c => c,
    };
    if text.chars().all(|c| show(c) == c) {
        return text.to_owned();
    }
    without_colours(text)
        .replace("\r\n", "\n")
        .chars()
        .map(show)
        .collect()
}

/// "1 turn", "2 turns".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "a, b, c and 4 more".
pub fn some_of(names: &[String], limit: usize) -> String {
    let shown = names[..names.len().min(limit)].join(", ");
    if names.len() > limit {
        format!("{shown} and {} more", names.len() - limit)
    } else {
        shown
    }
}

/// "3 hours ago".
pub fn ago(then: Timestamp, now: Timestamp) -> String {
    let minutes = usize::try_from((now.as_second() - then.as_second()) / 60).unwrap_or(0);
    match minutes {
        0 => "just now".to_owned(),
        1..60 => format!("{} ago", count(minutes, "minute")),
        60..2880 => format!("{} ago", count(minutes / 60, "hour")),
        _ => format!("{} ago", count(minutes / 1440, "day")),
    }
}

pub fn minute(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_like_clean_utf8() {
        let wide = |text: &str, unit: fn(u16) -> [u8; 2]| {
            text.encode_utf16().flat_map(unit).collect::<Vec<_>>()
        };
        for bytes in [
            b"\xEF\xBB\xBF# caf\xC3\xA9 \xE2\x80\x9Cx\xE2\x80\x9D\r\n".to_vec(),
            b"# caf\xE9 \x93x\x94\r".to_vec(),
            wide("\u{FEFF}# café “x”\r\n", u16::to_le_bytes),
            wide("\u{FEFF}# café “x”\r\n", u16::to_be_bytes),
            wide("# café “x”\n", u16::to_le_bytes),
        ] {
            assert_eq!(decode(&bytes), "# café “x”\n");
        }
    }

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(head("日本語です", 2), "日本…");
        assert_eq!(tail("日本語です", 2), "…です");
        assert_eq!(tail("shall I close it?", 11), "…close it?");
        assert_eq!(units("a😀"), 3);
    }

    #[test]
    fn terminal_codes_are_disarmed() {
        assert_eq!(
            printable("\u{1B}[31mred\u{1B}[0m \u{1B}]0;x\u{7}\r\n"),
            "red �]0;x�\n"
        );
    }
}
