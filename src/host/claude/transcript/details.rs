//! Sets aside `toolUseResult`, the host's own copy of a tool's result. It is a third of a transcript's bytes,
//! and is wanted of few tools. A parser stops at every escape in it, where finding its end takes only its quotes.

use memchr::memmem;

const KEY: &str = ",\"toolUseResult\":";
/// Stands where the value stood. If a row does not have it there, the key was that of some inner object.
pub const STAND_IN: &str = "0";
/// A shorter line is parsed sooner than it is split.
const LEAST_BYTES: usize = 2000;

/// The line with [`STAND_IN`] for the value, and the value.
pub fn split(line: &str) -> Option<(String, &str)> {
    if line.len() < LEAST_BYTES {
        return None;
    }
    let start = memmem::find(line.as_bytes(), KEY.as_bytes())? + KEY.len();
    let end = start + object_length(&line.as_bytes()[start..])?;
    let rest = [&line[..start], STAND_IN, &line[end..]].concat();
    Some((rest, &line[start..end]))
}

fn object_length(json: &[u8]) -> Option<usize> {
    if !json.starts_with(b"{") {
        return None;
    }
    let (mut at, mut depth) = (1, 1);
    while depth > 0 {
        match json.get(at)? {
            b'"' => at = closing_quote(json, at)?,
            b'{' => depth += 1,
            b'}' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    Some(at)
}

fn closing_quote(json: &[u8], opening: usize) -> Option<usize> {
    for offset in memchr::memchr_iter(b'"', &json[opening + 1..]) {
        let at = opening + 1 + offset;
        let backslashes = json[..at].iter().rev().take_while(|byte| **byte == b'\\');
        if backslashes.count() % 2 == 0 {
            return Some(at);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_value_ends_where_a_parser_ends_it() {
        let text = "}\"{ \\\" é\\".repeat(300);
        let value = json!({ "stdout": text, "more": [{ "a": "\\" }, {}] });
        let line = json!({ "type": "user", "toolUseResult": value, "origin": {} }).to_string();
        let (rest, details) = split(&line).unwrap();
        assert_eq!(rest, r#"{"type":"user","toolUseResult":0,"origin":{}}"#);
        assert_eq!(details, value.to_string());
        assert_eq!(split(&line[..line.len() - 20]), None);
    }
}
