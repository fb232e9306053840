//! Text as a search compares it: in lower case, and without accents.

use std::ops::RangeInclusive;

use unicode_normalization::char::decompose_canonical;

/// Other scripts' marks make other letters, and stay.
const ACCENTS: RangeInclusive<char> = '\u{300}'..='\u{36F}';
/// In UTF-8, this byte starts the dashes, arrows and boxes that fill tools' output.
const SYMBOL: u8 = 0xE2;

pub fn fold(text: &str) -> String {
    // A search folds whole transcripts, so ASCII is lowered in bulk, and only the few other letters are looked at.
    let mut bytes = [text.as_bytes(), &[0; 8]].concat();
    let mut letters = Vec::new();
    for (number, chunk) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        if !lower_ascii(chunk) {
            let starts = (0..8).filter(|at| chunk[*at] > 0xC2 && chunk[*at] != SYMBOL);
            letters.extend(starts.map(|at| number * 8 + at));
        }
    }
    let lower = encoding_rs::UTF_8
        .decode_without_bom_handling(&bytes[..text.len()])
        .0;
    let (mut folded, mut done) = (String::with_capacity(text.len()), 0);
    for at in letters {
        let letter = lower[at..].chars().next().unwrap_or_default();
        folded += &lower[done..at];
        for small in letter.to_lowercase() {
            decompose_canonical(small, |part| {
                folded.extend(Some(part).filter(|part| !ACCENTS.contains(part)))
            });
        }
        done = at + letter.len_utf8();
    }
    folded + &lower[done..]
}

/// Lowers the ASCII among eight bytes at once, and says whether all are that.
fn lower_ascii(bytes: &mut [u8; 8]) -> bool {
    const ONES: u64 = u64::MAX / 0xFF;
    const TOPS: u64 = ONES * 0x80;
    let all = u64::from_ne_bytes(*bytes);
    // Adding sets a byte's top bit if its other bits are at least so much.
    let from = |least: u8| (all & !TOPS) + (TOPS - ONES * u64::from(least));
    let capitals = from(b'A') & !from(b'Z' + 1) & !all & TOPS;
    *bytes = (all | (capitals >> 2)).to_ne_bytes();
    all & TOPS == 0
}

#[cfg(test)]
#[test]
fn ascii_is_lowered_as_the_library_does_wherever_it_stands() {
    let ascii: String = ('\0'..='\x7F').collect();
    for (start, expected) in [("", ""), ("É", "e"), ("→A→", "→a→"), ("→Ü→", "→u→")]
    {
        assert_eq!(
            fold(&format!("{start}{ascii}")),
            format!("{expected}{}", ascii.to_lowercase())
        );
    }
}
