//! A marked block of ours in a text file of the user's.

/// The lines around the block.
pub struct Markers {
    pub begin: String,
    pub end: String,
}

impl Markers {
    /// Replaces the block where it stands, or else appends it.
    pub fn put(&self, text: &str, content: &str) -> String {
        let newline = newline(text);
        let block = format!("{}\n{}\n{}", self.begin, content.trim(), self.end);
        let block = block.replace('\n', newline);
        match self.around(text) {
            Some((before, after)) => format!("{before}{block}{after}"),
            None if text.is_empty() => format!("{block}{newline}"),
            None => format!("{text}{newline}{block}{newline}"),
        }
    }

    /// Undoes `put`, to the byte.
    pub fn remove(&self, text: &str) -> String {
        let Some((before, after)) = self.around(text) else {
            return text.to_owned();
        };
        let after = after.strip_prefix(newline(text)).unwrap_or(after);
        // The line end before the block goes too, unless that would join two lines of the user's.
        match before.strip_suffix(newline(text)) {
            Some(rest) if after.is_empty() || rest.ends_with('\n') => format!("{rest}{after}"),
            _ => format!("{before}{after}"),
        }
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.around(text).is_some()
    }

    /// The lines between the markers.
    pub fn content<'a>(&self, text: &'a str) -> Option<&'a str> {
        let (before, after) = self.around(text)?;
        Some(&text[before.len() + self.begin.len()..text.len() - after.len() - self.end.len()])
    }

    fn around<'a>(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let (start, after) = text.split_once(&self.end)?;
        Some((start.rsplit_once(&self.begin)?.0, after))
    }
}

fn newline(text: &str) -> &'static str {
    if text.contains("\r\n") { "\r\n" } else { "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn putting_twice_is_putting_once_and_removing_undoes_it() {
        let markers = Markers {
            begin: "<".into(),
            end: ">".into(),
        };
        let put = |text: &str| markers.put(text, "ours");
        for text in ["", "# Mine", "# Mine\n", "\u{FEFF}a\r\nb\r\n\r\n"] {
            assert!(put(text).contains("ours"));
            assert_eq!(put(&put(text)), put(text));
            assert_eq!(markers.remove(&put(text)), text);
        }
        assert_eq!(markers.remove(&(put("a") + "later\n")), "a\nlater\n");
    }
}
