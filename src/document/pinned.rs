//! The marked block of pinned rules in a project's file of standing instructions. All else in that file is
//! the user's, and so is any line that they add to the block.

use crate::text::{Markers, one_line, printable};

const BEGIN: &str = "<!-- handoff:rules:begin -->";
const END: &str = "<!-- handoff:rules:end -->";
const HEADING: &str = "## Standing rules";

pub fn has(file: &str, id: &str) -> bool {
    let content = markers().content(file);
    content.is_some_and(|content| content.contains(&mark(id)))
}

pub fn add(file: &str, id: &str, rule: &str) -> Result<String, String> {
    if has(file, id) {
        return Ok(file.to_owned());
    }
    let content = markers().content(file);
    if content.is_none() && (file.contains(BEGIN) || file.contains(END)) {
        return Err(format!(
            "its block of rules needs a line `{BEGIN}` and, after it, `{END}`"
        ));
    }
    let line = format!("- {} {}", inert(rule), mark(id));
    let lines: Vec<&str> = content.unwrap_or(HEADING).lines().chain([&*line]).collect();
    Ok(markers().put(file, &lines.join("\n")))
}

/// Undoes `add`, to the byte.
pub fn remove(file: &str, id: &str) -> String {
    let lines = markers().content(file).unwrap_or("").lines();
    let kept: Vec<&str> = lines.filter(|line| !line.contains(&mark(id))).collect();
    match kept.join("\n").trim() {
        "" | HEADING => markers().remove(file),
        content => markers().put(file, content),
    }
}

fn markers() -> Markers {
    Markers {
        begin: BEGIN.to_owned(),
        end: END.to_owned(),
    }
}

fn mark(id: &str) -> String {
    format!("<!-- {id} -->")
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
