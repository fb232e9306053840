//! Measures text and cuts it to size.

/// Length in UTF-16 code units.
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
    match kept.find(char::is_whitespace) {
        Some(space) if space < 20 => format!("…{}", kept[space..].trim_start()),
        _ => format!("…{kept}"),
    }
}

/// At most the first `start` and the last `end` characters, in whole lines where that loses little, and a line
/// of `…` where the rest was.
pub fn ends(text: &str, start: usize, end: usize) -> String {
    let text = text.trim_end();
    if text.chars().nth(start.saturating_add(end)).is_none() {
        return text.to_owned();
    }
    let mut first = &text[..text.char_indices().nth(start).map_or(0, |(at, _)| at)];
    if let Some(at) = first.rfind('\n').filter(|at| *at > first.len() / 3) {
        first = &first[..at];
    }
    let from = text.char_indices().rev().take(end).last();
    let mut last = &text[from.map_or(text.len(), |(at, _)| at)..];
    if let Some(at) = last.find('\n').filter(|at| *at < last.len() * 2 / 3) {
        last = &last[at + 1..];
    }
    let (first, last) = (
        first.trim_end_matches(['…', '\n']),
        last.trim_start_matches(['…', '\n']),
    );
    format!("{first}\n…\n{last}").trim_matches('\n').to_owned()
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// One line of at most `limit` characters.
pub fn clip(text: &str, limit: usize) -> String {
    head(&one_line(text), limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_fall_between_characters() {
        assert_eq!(head("日本語です", 2), "日本…");
        assert_eq!(tail("日本語です", 2), "…です");
        assert_eq!(tail("shall I close it?", 11), "…close it?");
        assert_eq!(
            ends("one 1\ntwo 2\nthree\nfour 4", 7, 8),
            "one 1\n…\nfour 4"
        );
        assert_eq!(ends("日本語です", 1, 2), "日\n…\nです");
        assert_eq!(units("a😀"), 3);
    }
}
