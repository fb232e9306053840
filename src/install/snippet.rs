//! The marked block in the host's file of standing instructions. Pure.

use super::bundle::SNIPPET;

const BEGIN: &str = "<!-- handoff:begin -->";
const END: &str = "<!-- handoff:end -->";

pub fn add(text: &str) -> String {
    let newline = newline(text);
    let block = format!("{BEGIN}\n{}\n{END}", SNIPPET.trim()).replace('\n', newline);
    match around(text) {
        Some((before, after)) => format!("{before}{block}{after}"),
        None if text.is_empty() => format!("{block}{newline}"),
        None => format!("{text}{newline}{block}{newline}"),
    }
}

/// Undoes `add`, to the byte.
pub fn remove(text: &str) -> String {
    let Some((before, after)) = around(text) else {
        return text.to_owned();
    };
    let after = after.strip_prefix(newline(text)).unwrap_or(after);
    let shorter = before
        .strip_suffix(newline(text))
        .filter(|rest| after.is_empty() || rest.ends_with('\n'));
    format!("{}{after}", shorter.unwrap_or(before))
}

fn around(text: &str) -> Option<(&str, &str)> {
    let (start, after) = text.split_once(END)?;
    Some((start.rsplit_once(BEGIN)?.0, after))
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adding_twice_is_adding_once_and_removing_undoes_it() {
        for text in ["", "# Mine", "# Mine\n", "\u{FEFF}a\r\nb\r\n\r\n"] {
            assert!(add(text).contains("/handoff"));
            assert_eq!(add(&add(text)), add(text));
            assert_eq!(remove(&add(text)), text);
        }
        assert_eq!(remove(&(add("a") + "later\n")), "a\nlater\n");
    }
}
