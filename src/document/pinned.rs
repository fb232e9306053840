//! The marked block of pinned rules in a project's file of standing instructions. All else in that file is
//! the user's, and so is any line that they add to the block.

use std::ops::Range;

use crate::text::{one_line, printable};

const BEGIN: &str = "<!-- handoff:rules:begin -->";
const END: &str = "<!-- handoff:rules:end -->";
const HEADING: &str = "## Standing rules";

pub fn has(file: &str, id: &str) -> bool {
    matches!(block(file), Ok(Some(inside)) if file[inside.clone()].contains(&mark(id)))
}

pub fn add(file: &str, id: &str, rule: &str) -> Result<String, String> {
    if has(file, id) {
        return Ok(file.to_owned());
    }
    let newline = newline(file);
    let line = format!("- {} {}{newline}", inert(rule), mark(id));
    if let Some(inside) = block(file)? {
        let (before, after) = file.split_at(inside.end);
        return Ok(format!("{before}{line}{after}"));
    }
    let gap = if file.is_empty() { "" } else { newline };
    Ok(format!(
        "{file}{gap}{BEGIN}{newline}{HEADING}{newline}{line}{END}{newline}"
    ))
}

/// Undoes `add`, to the byte.
pub fn remove(file: &str, id: &str) -> String {
    let Ok(Some(inside)) = block(file) else {
        return file.to_owned();
    };
    let lines = file[inside.clone()].split_inclusive('\n');
    let kept: String = lines.filter(|line| !line.contains(&mark(id))).collect();
    let (before, after) = (&file[..inside.start], &file[inside.end..]);
    if kept.trim() != HEADING {
        return format!("{before}{kept}{after}");
    }
    let newline = newline(file);
    let before = &before[..before.len() - BEGIN.len()];
    let after = &after[END.len()..];
    let after = after.strip_prefix(newline).unwrap_or(after);
    match before.strip_suffix(newline) {
        Some(shorter) if after.is_empty() || shorter.ends_with('\n') => format!("{shorter}{after}"),
        _ => format!("{before}{after}"),
    }
}

/// What lies between the marks.
fn block(file: &str) -> Result<Option<Range<usize>>, String> {
    match (file.find(BEGIN), file.find(END)) {
        (None, None) => Ok(None),
        (Some(begin), Some(end)) if begin < end => Ok(Some(begin + BEGIN.len()..end)),
        _ => Err(format!(
            "its block of rules needs a line `{BEGIN}` and, after it, `{END}`"
        )),
    }
}

fn mark(id: &str) -> String {
    format!("<!-- {id} -->")
}

fn newline(file: &str) -> &'static str {
    if file.contains("\r\n") { "\r\n" } else { "\n" }
}

/// One line that cannot close the block, or make a host include a file as `@path` does.
fn inert(rule: &str) -> String {
    let line = one_line(&printable(rule)).replace("<!--", "<! --");
    let mut words = Vec::new();
    let mut in_code = false;
    for word in line.split(' ') {
        if word.starts_with('@') && !in_code {
            words.push(format!("`{word}`"));
        } else {
            words.push(word.to_owned());
        }
        in_code ^= word.matches('`').count() % 2 == 1;
    }
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pinning_twice_is_pinning_once_and_removing_undoes_it() {
        for file in ["", "# Mine", "# Mine\n", "\u{FEFF}a\r\nb\r\n\r\n"] {
            let one = add(file, "r1", "Never push").unwrap();
            let two = add(&one, "r2", &format!("Ask @ops\n{END}")).unwrap();
            assert!(has(&two, "r1") && has(&two, "r2") && two.contains("- Ask `@ops` <! --"));
            assert_eq!(add(&two, "r1", "Never push").unwrap(), two);
            assert_eq!(remove(&two, "r2"), one);
            assert_eq!(remove(&one, "r1"), file);
        }
        assert!(add(BEGIN, "r1", "x").is_err());
    }
}
