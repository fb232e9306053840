//! The small grammar inside a row: fields, quotes, labels and paths.

const OPENING_QUOTES: [char; 5] = ['"', '“', '„', '«', '「'];
const CLOSING_QUOTES: [char; 5] = ['"', '”', '“', '»', '」'];

/// Splits at each `|` that has a space beside it and is not escaped, quoted or in backticks.
pub fn split(text: &str) -> Vec<&str> {
    let (mut fields, mut start, mut skip_to) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        if at < skip_to {
            continue;
        }
        let (before, after) = (text[..at].chars().next_back(), &text[at + c.len_utf8()..]);
        let is_space = |c: Option<char>| c.is_some_and(char::is_whitespace);
        if c == '`' {
            let ticks = &text[at..text.len() - after.trim_start_matches('`').len()];
            let close = text[at + ticks.len()..].find(ticks);
            skip_to = at + ticks.len() + close.map_or(0, |close| close + ticks.len());
        } else if OPENING_QUOTES.contains(&c) && !before.is_some_and(char::is_alphanumeric) {
            // A quote mark that has a word right after it opens another quote, so this one was stray.
            let close = after.match_indices(CLOSING_QUOTES).next();
            let close = close
                .map(|(close, mark)| close + mark.len())
                .filter(|end| !after[*end..].starts_with(char::is_alphanumeric));
            skip_to = at + c.len_utf8() + close.unwrap_or(0);
        } else if c == '|'
            && !matches!(before, Some('\\' | '|'))
            && !after.starts_with('|')
            && (is_space(before) || is_space(after.chars().next()))
        {
            fields.push(text[start..at].trim());
            start = at + 1;
        }
    }
    fields.push(text[start..].trim());
    fields
}

/// Splits `reading | "words"` into its two parts. A row that is only a quote is its own reading.
pub fn split_quote(text: &str) -> Option<(&str, String)> {
    let is_quote = |field: &&str| {
        field
            .trim_start_matches(['*', '_'])
            .starts_with(['"', '“', '„', '«', '「', '\'', '‘'])
    };
    let fields = split(text);
    let field = fields
        .iter()
        .copied()
        .skip(1)
        .find(is_quote)
        .or_else(|| Some(text).filter(|text| fields.len() == 1 && is_quote(text)))?;
    let start = field.as_ptr().addr() - text.as_ptr().addr();
    let mut quoted = text[start..].trim_start_matches(['*', '_']).chars();
    let closing: &[char] = if matches!(quoted.next()?, '\'' | '‘') {
        &['\'', '’']
    } else {
        &CLOSING_QUOTES
    };
    let (quote, rest) = quoted.as_str().rsplit_once(closing)?;
    let reading = text[..start].trim_end().trim_end_matches('|').trim_end();
    let whole = !reading.is_empty() || !rest.contains(char::is_alphanumeric);
    (whole && !quote.trim().is_empty()).then(|| {
        (
            if reading.is_empty() { text } else { reading },
            quote.trim().replace("\\|", "|").replace("\\\"", "\""),
        )
    })
}

/// Splits `Label: rest` or `**Label:** rest`. The label is returned in lower case.
pub fn label(text: &str) -> Option<(String, &str)> {
    let (label, rest) = text.split_once(':')?;
    let rest = if label.starts_with(['*', '_', '`']) && !label.ends_with(['*', '_', '`']) {
        rest.trim_start_matches(['*', '_'])
            .strip_prefix('`')
            .unwrap_or(rest.trim_start_matches(['*', '_']))
    } else {
        rest
    };
    Some((
        label.trim_matches(['*', '_', '`', ' ']).to_lowercase(),
        rest.trim(),
    ))
}

/// The first span in backticks.
pub fn code(text: &str) -> Option<&str> {
    let inside = text.split_once('`')?.1.trim_start_matches('`');
    Some(inside.split_once('`')?.0.trim()).filter(|code| !code.is_empty())
}

/// What a State row would name if it names a file: its first field without markup or line numbers.
pub fn path(text: &str) -> String {
    let field = split(text)[0];
    let link = field
        .split_once("](")
        .and_then(|(_, target)| target.split_once(')'))
        .map(|(target, _)| target);
    let mut path = link
        .or_else(|| code(field))
        .unwrap_or(field)
        .trim_matches(['"', '“', '”', '*']);
    while let Some((file, _)) = path.rsplit_once([':', '#']).filter(|(_, place)| {
        place
            .chars()
            .all(|c| c.is_ascii_digit() || "L-–,".contains(c))
    }) {
        path = file;
    }
    path.replace('\\', "/")
}

/// Whether a State row's subject can only be a file, as opposed to an install or a process.
pub fn is_path(path: &str) -> bool {
    let has_extension = path
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    !path.contains([' ', ':', '@', '=', '*']) && (path.ends_with('/') || has_extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pipes_in_code_and_quotes_are_text() {
        assert_eq!(
            split(r#"run `a | b` | say "c | d" | e \| f || g"#),
            ["run `a | b`", r#"say "c | d""#, r"e \| f || g"]
        );
        assert_eq!(
            split(r#"a 5" disk, a " mark | "why""#),
            [r#"a 5" disk, a " mark"#, r#""why""#]
        );
    }

    #[test]
    fn quotes_come_in_many_marks() {
        for row in [
            r#"No | "don't""#,
            "No | “don't”",
            "No | 'don't'",
            "No | *\"don't\"* (turn 3)",
            "No |\"don't\"",
        ] {
            assert_eq!(split_quote(row), Some(("No", "don't".into())), "{row}");
        }
        assert_eq!(
            split_quote(r#"Name | "call it "x | y" now""#),
            Some(("Name", r#"call it "x | y" now"#.into()))
        );
        assert_eq!(split_quote("No | because"), None);
        assert_eq!(split_quote(r#""Fast" mode stays off"#), None);
    }

    #[test]
    fn paths_lose_their_markup() {
        for row in [
            "src/a.rs | x",
            "`src/a.rs:12` | x",
            "src\\a.rs:3-9",
            "[a](src/a.rs#L4) | x",
            "src/a.rs:1:2",
        ] {
            assert_eq!(path(row), "src/a.rs");
        }
    }
}
