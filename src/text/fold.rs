//! Text as a search compares it: in lower case, and without accents.

use unicode_normalization::char::decompose_canonical;

/// Other scripts' marks make other letters, and stay.
const ACCENTS: std::ops::RangeInclusive<char> = '\u{300}'..='\u{36F}';

pub fn fold(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        // A search folds whole transcripts, which are nearly all ASCII.
        let (plain, after) =
            rest.split_at(encoding_rs::Encoding::ascii_valid_up_to(rest.as_bytes()));
        folded.push_str(plain);
        let mut chars = after.chars();
        for lower in chars.next().into_iter().flat_map(char::to_lowercase) {
            decompose_canonical(lower, |part| {
                folded.extend(Some(part).filter(|part| !ACCENTS.contains(part)))
            });
        }
        rest = chars.as_str();
    }
    folded.make_ascii_lowercase();
    folded
}
