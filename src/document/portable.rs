//! Keeps the user's home folder out of a file that git will carry to other people.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Handoff;

/// The handoff with `~` for the home folder, and without its transcript's path, which can spell the home
/// folder in a host's own way. The session's id finds the transcript again.
pub fn handoff(handoff: &Handoff, home: &str) -> Handoff {
    let mut portable = handoff.clone();
    portable.meta.transcript = None;
    shorten_fields(&mut portable.meta, home);
    for words in portable.body.texts_mut() {
        *words = text(words, home);
    }
    for row in portable.body.sections.values_mut().flatten() {
        shorten_fields(&mut row.stamp, home);
    }
    portable
}

pub fn text(text: &str, home: &str) -> String {
    let home = home.trim_end_matches(['/', '\\']);
    if home.is_empty() {
        return text.to_owned();
    }
    let mut text = with_tilde(text, home);
    // On Windows, a shell spells the same folder in two more ways.
    if let Some((drive, rest)) = home.replace('\\', "/").split_once(":/") {
        text = with_tilde(&text, &format!("{drive}:/{rest}"));
        text = with_tilde(&text, &format!("/{}/{rest}", drive.to_lowercase()));
    }
    text
}

fn with_tilde(text: &str, home: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let mut short = String::new();
    let mut start = 0;
    for (at, _) in text.match_indices(home) {
        let end = at + home.len();
        // "/home/al" is no part of "/home/alice" or "/mnt/home/al".
        if !text[..at].ends_with(in_name) && !text[end..].starts_with(in_name) {
            short += &text[start..at];
            short.push('~');
            start = end;
        }
    }
    short + &text[start..]
}

/// Going through JSON reaches every field, whichever are added.
fn shorten_fields<T: Serialize + DeserializeOwned>(fields: &mut T, home: &str) {
    let Ok(mut value) = serde_json::to_value(&*fields) else {
        return;
    };
    shorten_value(&mut value, home);
    if let Ok(shortened) = serde_json::from_value(value) {
        *fields = shortened;
    }
}

fn shorten_value(value: &mut Value, home: &str) {
    match value {
        Value::String(string) => *string = text(string, home),
        Value::Array(items) => {
            for item in items {
                shorten_value(item, home);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                shorten_value(field, home);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_home_folder_itself_becomes_a_tilde() {
        assert_eq!(
            text(
                "cd /home/al/x, not /home/alice or /mnt/home/al; /home/al.",
                "/home/al/"
            ),
            "cd ~/x, not /home/alice or /mnt/home/al; ~."
        );
        assert_eq!(
            text(r"C:\Users\al\x C:/Users/al/x /c/Users/al/x", r"C:\Users\al"),
            r"~\x ~/x ~/x"
        );
        assert_eq!(text("/etc", "/"), "/etc");
    }
}
