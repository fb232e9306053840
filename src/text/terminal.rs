//! Keeps text from giving orders to a terminal.

const ESCAPE: char = '\u{1B}';

/// Whether a terminal would obey this character instead of showing it.
pub fn is_control(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

pub fn without_colours(text: &str) -> String {
    let mut pieces = text.split(ESCAPE);
    let mut plain = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let Some(code) = piece.strip_prefix('[') else {
            plain.push(ESCAPE);
            plain += piece;
            continue;
        };
        // A code is its parameters and then one letter.
        let rest = code.trim_start_matches(|c| matches!(c, '0'..='?'));
        plain += rest
            .strip_prefix(|c: char| c.is_ascii_alphabetic())
            .unwrap_or(rest);
    }
    plain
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terminal_codes_are_disarmed() {
        assert_eq!(
            printable("\u{1B}[31mred\u{1B}[0m \u{1B}]0;x\u{7}\r\n"),
            "red �]0;x�\n"
        );
    }
}
