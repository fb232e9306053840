//! Sets one key in the text of a settings file, and keeps every other byte.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use toml::{Spanned, Value};

/// `text` with `name` set to the string `word`.
pub fn with_choice(text: &str, name: &str, word: &str) -> Result<String> {
    let rest = text.trim_start_matches('\u{FEFF}');
    let mut edited = rest.to_owned();
    let keys: BTreeMap<String, Spanned<Value>> =
        toml::from_str(rest).map_err(|error| anyhow!("{}", error.message().trim()))?;
    match keys.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name)) {
        Some((_, value)) if value.get_ref().as_str() == Some(word) => {}
        Some((_, value)) => edited.replace_range(value.span(), &format!("\"{word}\"")),
        // At the end, it could fall inside a table.
        None => {
            let line_end = if rest.contains("\r\n") { "\r\n" } else { "\n" };
            edited.insert_str(0, &format!("{name} = \"{word}\"{line_end}"));
        }
    }
    Ok(format!("{}{edited}", &text[..text.len() - rest.len()]))
}
