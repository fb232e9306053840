//! A host's JSON files, read and edited as people keep them: with a BOM, comments and their own layout. Pure.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

pub(super) const BOM: char = '\u{FEFF}';

/// Reads as leniently as [`edit`] does. An empty file is an empty object.
pub fn value(text: &str) -> Option<Value> {
    let text = text.trim_start_matches(BOM);
    if let Ok(value) = serde_json::from_str(text) {
        return Some(value);
    }
    Some(parse(text).ok()?.to_serde_value().unwrap_or(json!({})))
}

/// The line of the first comment or trailing comma: we can edit such a file, and the host rejects it.
pub fn rejected_line(text: &str) -> Option<usize> {
    let text = text.trim_start_matches(BOM);
    if text.trim().is_empty() {
        return None;
    }
    let error = serde_json::from_str::<serde::de::IgnoredAny>(text).err()?;
    // The parser reports a trailing comma at the bracket after it, which may be lines later.
    let lines: Vec<&str> = text.lines().take(error.line()).collect();
    if let Some((last, before)) = lines.split_last()
        && last.trim_start().starts_with([']', '}'])
        && let Some(index) = before.iter().rposition(|line| !line.trim().is_empty())
        && before[index].trim_end().ends_with(',')
    {
        return Some(index + 1);
    }
    Some(error.line())
}

/// Changes the top-level object, and keeps every byte that `change` does not touch.
pub(super) fn edit(text: &str, change: impl FnOnce(&CstObject) -> Result<()>) -> Result<String> {
    let json = text.trim_start_matches(BOM);
    let bom = &text[..text.len() - json.len()];
    let root = parse(json)?;
    let top = root
        .object_value_or_create()
        .context("line 1, column 1: the top level is not an object")?;
    change(&top)?;
    Ok(format!("{bom}{root}"))
}

/// A value in the form that the editor inserts.
pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            let properties = map.iter().map(|(key, value)| (key.clone(), input(value)));
            CstInputValue::Object(properties.collect())
        }
    }
}

fn parse(text: &str) -> Result<CstRootNode> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| {
        let (line, column) = (error.line_display(), error.column_display());
        anyhow!("line {line}, column {column}: {}", error.kind())
    })
}
