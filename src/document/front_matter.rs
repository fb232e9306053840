//! YAML front matter, read as a flat map. Parser events are used so that aliases are never expanded: a
//! few lines of them can fill all memory.

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

/// Reads the front matter and blanks its lines.
pub fn take(lines: &mut [&str]) -> Map<String, Value> {
    let start = lines
        .iter()
        .position(|line| !line.trim().is_empty())
        .filter(|at| lines[*at].trim_end() == "---");
    let Some(start) = start else {
        return Map::new();
    };
    let Some(length) = lines[start + 1..]
        .iter()
        .position(|line| line.trim_end() == "---")
    else {
        return Map::new();
    };
    let inside = &lines[start + 1..=start + length];
    // `---` is also a rule. Front matter opens with a key.
    if inside
        .iter()
        .find(|line| !line.trim().is_empty() && !line.starts_with('#'))
        .and_then(|line| pair(line))
        .is_none()
    {
        return Map::new();
    }
    let by_lines = || {
        inside
            .iter()
            .filter_map(|line| pair(line))
            .map(|(key, value)| (key.to_owned(), plain(value.trim_matches('"'))))
            .collect()
    };
    let map = from_yaml(&inside.join("\n")).unwrap_or_else(by_lines);
    lines[start..=start + length + 1].fill("");
    map
}

/// One line, in a form that is both YAML and JSON. Empty for an empty value.
pub fn line(key: &str, value: &Value) -> String {
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_./:".contains(c))
            && text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
            && !text.ends_with(':')
            && text.parse::<f64>().is_err()
            && !["null", "true", "false"].contains(&text.to_ascii_lowercase().as_str())
    };
    match value {
        Value::Null => String::new(),
        Value::Array(items) if items.is_empty() => String::new(),
        Value::String(text) if is_plain(text) => format!("{key}: {text}\n"),
        _ => format!("{key}: {value}\n"),
    }
}

fn pair(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    (!key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)))
        .then_some((key, value.trim()))
}

fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" => Value::Null,
        _ => text
            .parse::<u64>()
            .ok()
            .filter(|number| number.to_string() == text)
            .map_or_else(|| text.into(), Value::from),
    }
}

/// Top-level scalars and lists of scalars. `None` if the YAML is broken.
fn from_yaml(yaml: &str) -> Option<Map<String, Value>> {
    let mut parser = Parser::new_from_str(yaml);
    let (mut map, mut key, mut list, mut depth) = (Map::new(), None, None::<Vec<Value>>, 0);
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(map),
            Event::SequenceStart(..) if depth == 1 => (list, depth) = (Some(Vec::new()), 2),
            Event::SequenceStart(..) | Event::MappingStart(..) => depth += 1,
            Event::SequenceEnd | Event::MappingEnd => {
                depth -= 1;
                if depth == 1 {
                    map.extend(key.take().zip(list.take().map(Value::Array)));
                }
            }
            Event::Alias(_) if depth == 1 => key = None,
            Event::Scalar(text, style, ..) => match (depth, &mut list) {
                (1, _) => match key.take() {
                    Some(key) => drop(map.insert(
                        key,
                        if style == TScalarStyle::Plain {
                            plain(&text)
                        } else {
                            text.into()
                        },
                    )),
                    None => key = Some(text),
                },
                (2, Some(list)) => list.push(text.into()),
                _ => {}
            },
            _ => {}
        }
    }
}
