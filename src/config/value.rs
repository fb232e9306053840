//! The parsers of settings. Each fills in a field, or says what the value must be. A variable's value
//! arrives as a string, so every parser takes one.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use toml::Value;

use crate::secrets::Secrets;
use crate::sys::env;

type Parsed = Result<(), String>;

/// A setting that is one of a few words, which are what `Display` prints.
pub trait Choice: Display + Copy + 'static {
    const ALL: &[Self];
}

pub fn number<T: FromStr>(field: &mut T, value: &Value) -> Parsed {
    let Ok(number) = word(value).parse() else {
        return Err("must be a whole number, such as 25".to_owned());
    };
    *field = number;
    Ok(())
}

pub fn number_unless_zero(field: &mut Option<u64>, value: &Value) -> Parsed {
    let mut found = 0;
    number(&mut found, value)?;
    *field = if found == 0 { None } else { Some(found) };
    Ok(())
}

pub fn switch(field: &mut bool, value: &Value) -> Parsed {
    *field = match word(value).as_str() {
        "1" | "true" | "yes" | "on" => true,
        "0" | "false" | "no" | "off" => false,
        _ => return Err("must be true or false (1 or 0)".to_owned()),
    };
    Ok(())
}

pub fn choice<T: Choice>(field: &mut T, value: &Value) -> Parsed {
    let words: Vec<String> = T::ALL.iter().map(T::to_string).collect();
    let Some(at) = words.iter().position(|known| *known == word(value)) else {
        return Err(format!("must be one of: {}", words.join(", ")));
    };
    *field = T::ALL[at];
    Ok(())
}

pub fn path(field: &mut Option<PathBuf>, value: &Value) -> Parsed {
    let text = value.as_str().unwrap_or("").trim();
    if text.is_empty() {
        return Err("must be a path in quotes".to_owned());
    }
    if text.contains(char::is_control) {
        return Err(
            "holds a control character; write paths with / or in 'single quotes'".to_owned(),
        );
    }
    // A team's file is read on every system.
    let text = text.replace('\\', "/");
    *field = match (text.strip_prefix("~/"), env::home()) {
        (Some(rest), Some(home)) => Some(home.join(rest)),
        _ => Some(text.into()),
    };
    Ok(())
}

/// A list is a program and its arguments; a string is a line for the system's shell.
pub fn program(field: &mut Vec<String>, value: &Value) -> Parsed {
    *field = match value.as_str() {
        Some(line) if cfg!(windows) => ["cmd", "/C", line].map(str::to_owned).into(),
        Some(line) => ["sh", "-c", line].map(str::to_owned).into(),
        None => strings(value)?,
    };
    Ok(())
}

/// Adds to the patterns of earlier files. One bad pattern does not switch off the ones after it.
pub fn patterns(field: &mut Secrets, value: &Value) -> Parsed {
    let mut result = Ok(());
    for pattern in strings(value)? {
        result = result.and(field.add(&pattern));
    }
    result.map_err(|fault| format!("has a bad regular expression: {fault}"))
}

pub fn is_on(value: &Value) -> bool {
    let mut on = false;
    switch(&mut on, value).is_ok() && on
}

pub fn is_off(value: &Value) -> bool {
    let mut on = true;
    switch(&mut on, value).is_ok() && !on
}

pub fn is_always(value: &Value) -> bool {
    word(value) == "always"
}

fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_lowercase(),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(on) => on.to_string(),
        _ => String::new(),
    }
}

fn strings(value: &Value) -> Result<Vec<String>, String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .map(|item| item.as_str().map(str::to_owned))
        .collect::<Option<_>>()
        .ok_or_else(|| "must be a string or a list of strings".to_owned())
}
