//! YAML front matter, read as a flat map. Parser events are used so that aliases are never expanded: a
//! few lines of them can fill all memory.

use std::ops::Range;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

/// Reads the front matter and blanks its lines.
pub fn take(lines: &mut [&str]) -> Map<String, Value> {
    let Some(inside) = between_rules(lines) else {
        return Map::new();
    };
    let yaml = &lines[inside.clone()];
    let map = from_yaml(&yaml.join("\n")).unwrap_or_else(|| from_lines(yaml));
    lines[inside.start - 1..=inside.end].fill("");
    map
}

/// One line, in a form that is both YAML and JSON. Empty for an empty value.
pub fn line(key: &str, value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::String(text) if needs_no_quotes(text) => format!("{key}: {text}\n"),
        _ => format!("{key}: {value}\n"),
    }
}

fn needs_no_quotes(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
        && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
        && !text.ends_with(':')
        && text.parse::<f64>().is_err()
        && !["null", "true", "false"].contains(&text.to_ascii_lowercase().as_str())
}

/// The lines between the two `---`, if the text opens with front matter.
fn between_rules(lines: &[&str]) -> Option<Range<usize>> {
    let is_rule = |line: &&str| line.trim_end() == "---";
    let opening = lines.iter().position(|line| !line.trim().is_empty())?;
    if !is_rule(&lines[opening]) {
        return None;
    }
    let start = opening + 1;
    let end = start + lines[start..].iter().position(is_rule)?;
    // `---` is also Markdown's rule. Front matter opens with a key.
    let first = lines[start..end]
        .iter()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'))?;
    pair(first)?;
    Some(start..end)
}

fn pair(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let is_key = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    is_key.then_some((key, value.trim()))
}

/// The value of a scalar without quotes. "007" is text.
fn unquoted(text: &str) -> Value {
    match text.parse::<u64>() {
        Ok(number) if number.to_string() == text => number.into(),
        _ if ["", "~", "null"].contains(&text) => Value::Null,
        _ => text.into(),
    }
}

/// Models write front matter that is not YAML, such as a title with a colon in it.
fn from_lines(lines: &[&str]) -> Map<String, Value> {
    lines
        .iter()
        .filter_map(|line| pair(line))
        .map(|(key, value)| (key.to_owned(), unquoted(value.trim_matches('"'))))
        .collect()
}

/// Top-level scalars and lists of scalars. `None` if the YAML is broken.
fn from_yaml(yaml: &str) -> Option<Map<String, Value>> {
    let mut parser = Parser::new_from_str(yaml);
    let mut map = Map::new();
    // The top-level key whose value is being read, and its items if that is a list.
    let mut key: Option<String> = None;
    let mut list: Option<Vec<Value>> = None;
    let mut depth = 0;
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(map),
            Event::SequenceStart(..) => {
                if depth == 1 {
                    list = Some(Vec::new());
                }
                depth += 1;
            }
            Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => {
                depth -= 1;
                if depth == 1
                    && let (Some(key), Some(list)) = (key.take(), list.take())
                {
                    map.insert(key, list.into());
                }
            }
            Event::Alias(_) if depth == 1 => key = None,
            Event::Scalar(text, style, ..) if depth == 1 => match key.take() {
                None => key = Some(text),
                Some(key) if style == TScalarStyle::Plain => {
                    map.insert(key, unquoted(&text));
                }
                Some(key) => {
                    map.insert(key, text.into());
                }
            },
            Event::Scalar(text, ..) if depth == 2 => {
                if let Some(list) = &mut list {
                    list.push(text.into());
                }
            }
            _ => {}
        }
    }
}
