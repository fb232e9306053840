//! What format 2 adds to plain rows: remarks, as a quotation under a row, and one closing comment with
//! all that only code reads.
//!
//! Words stand once, in the remarks. The comment finds its rows by a hash of their text, so a row that
//! someone adds or removes by hand shifts no stamp onto another.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::layout::NOTES_MARK;
use super::remark::{self, Remark};
use super::{Body, LaterWords, Row, Section, Stamp, Withdrawal};
use crate::text::hash;

pub const OPENING: &str = "<!-- stamps, which handoff writes and checks";
pub const CLOSING: &str = "-->";
pub const RAN: &str = "ran";

const REMARK_MARK: &str = "  > ";
/// Further lines of a remark are indented, so that none can pass for a label.
const MORE_MARK: &str = "  >   ";

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stamps {
    /// The fields of [`Meta`](super::Meta) that the front matter leaves out.
    #[serde(flatten)]
    pub meta: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<RowStamp>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withdrawals: Vec<Withdrawal>,
}

#[derive(Serialize, Deserialize)]
pub struct RowStamp {
    row: String,
    /// The id of the row under which this one's quote is written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    words_of: Option<String>,
    #[serde(flatten)]
    stamp: Stamp,
}

impl RowStamp {
    /// `twin` is an earlier row with the same words.
    pub fn of(section: Section, row: &Row, twin: Option<&Row>) -> Option<Self> {
        if row.stamp == Stamp::default() {
            return None;
        }
        let mut stamp = Stamp {
            asked: None,
            withdrawn: Vec::new(),
            ..row.stamp.clone()
        };
        if let Some(later) = &mut stamp.later {
            later.quote.clear();
        }
        Some(Self {
            row: row_key(section, row),
            words_of: twin.and_then(|twin| twin.stamp.id.clone()),
            stamp,
        })
    }
}

impl Stamps {
    /// The comment up to its closing mark.
    pub fn write(&self) -> String {
        let json = serde_json::to_string(self).unwrap_or_default();
        // No command or output in a stamp may end the comment.
        let json = json.replace('<', "\\u003c").replace('>', "\\u003e");
        format!("{OPENING}\n{json}\n")
    }

    /// Reads the comment and blanks its lines. `None` if it is gone or broken.
    pub fn take(lines: &mut [&str]) -> Option<Self> {
        let start = lines.iter().rposition(|line| line.trim() == OPENING)?;
        let length = lines[start..]
            .iter()
            .position(|line| line.trim() == CLOSING);
        let end = length.map_or(lines.len(), |length| start + length + 1);
        let json = lines[start..end].iter().find(|line| line.starts_with('{'));
        let stamps = json.and_then(|json| serde_json::from_str(json).ok());
        lines[start..end].fill("");
        stamps
    }

    /// Gives each row its stamp. The rows must have their remarks already.
    pub fn apply(self, body: &mut Body) {
        body.withdrawals = self.withdrawals;
        let mut by_row: HashMap<String, Vec<RowStamp>> = HashMap::new();
        for stamp in self.rows.into_iter().rev() {
            by_row.entry(stamp.row.clone()).or_default().push(stamp);
        }
        let mut by_id: HashMap<String, Row> = HashMap::new();
        for (section, rows) in &mut body.sections {
            for row in rows {
                let Some(found) = by_row.get_mut(&row_key(*section, row)).and_then(Vec::pop) else {
                    continue;
                };
                let mut remarked = std::mem::replace(&mut row.stamp, found.stamp);
                if let Some(twin) = found.words_of.and_then(|id| by_id.get(&id)) {
                    row.quote.clone_from(&twin.quote);
                    remarked.asked.clone_from(&twin.stamp.asked);
                    remarked.withdrawn.clone_from(&twin.stamp.withdrawn);
                }
                row.stamp.asked = remarked.asked;
                row.stamp.withdrawn = remarked.withdrawn;
                match (&mut row.stamp.later, remarked.later) {
                    (Some(later), Some(written)) => later.quote = written.quote,
                    (later, written) => *later = written,
                }
                if let Some(id) = &row.stamp.id {
                    by_id.insert(id.clone(), row.clone());
                }
            }
        }
    }
}

fn row_key(section: Section, row: &Row) -> String {
    hash(format!("{}{}", section.name(), row.text))[..6].to_owned()
}

/// A remark as lines of a file: `  > Label: "words"`.
pub fn write_remark(remark: &Remark) -> String {
    let mut label = remark.label.clone();
    label[..1].make_ascii_uppercase();
    let mut text = format!("{REMARK_MARK}{label}: \"");
    let closed = format!("{}\"", escape_tags(&remark.words));
    for (at, line) in closed.split('\n').enumerate() {
        match (at, line) {
            (0, _) => {}
            (_, "") => text += &format!("\n{}", MORE_MARK.trim_end()),
            _ => text += &format!("\n{MORE_MARK}"),
        }
        text += line;
    }
    text + "\n"
}

/// A remark that only repeats, for people, what the comment holds.
pub fn write_note(label: &str, text: &str) -> String {
    let mut label = label.to_owned();
    label[..1].make_ascii_uppercase();
    format!("{REMARK_MARK}{label} {text}\n")
}

/// A Markdown viewer would hide the end of `Vec<Limit>`, and all that follows `<!--`.
fn escape_tags(words: &str) -> String {
    let mut escaped = words.to_owned();
    for at in tag_starts(words).into_iter().rev() {
        escaped.insert(at, '\\');
    }
    escaped
}

fn unescape_tags(escaped: &str) -> String {
    let mut words = escaped.to_owned();
    for at in tag_starts(escaped).into_iter().rev() {
        if escaped[..at].ends_with('\\') {
            words.remove(at - 1);
        }
    }
    words
}

/// Where something that looks like HTML starts, outside backticks.
fn tag_starts(text: &str) -> Vec<usize> {
    let mut starts = Vec::new();
    let mut in_code = false;
    for (at, c) in text.char_indices() {
        in_code ^= c == '`';
        if c == '<'
            && !in_code
            && text[at + 1..]
                .starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next))
        {
            starts.push(at);
        }
    }
    starts
}

/// A row's text in which no line can pass for a remark.
pub fn escape(text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        if opens_remark(line.trim_start_matches('\\')) {
            format!("\\{line}")
        } else {
            line.to_owned()
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

fn unescape(text: &str) -> String {
    let lines = text.split('\n').map(|line| match line.strip_prefix('\\') {
        Some(rest) if opens_remark(rest.trim_start_matches('\\')) => rest,
        _ => line,
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Whether a line, without a row's indent, is a quotation that starts with one of our labels.
fn opens_remark(line: &str) -> bool {
    let Some(text) = line.strip_prefix("> ") else {
        return false;
    };
    let others = [
        remark::IN_REPLY,
        remark::LATER,
        remark::WITHDRAWN,
        remark::SAME_WORDS,
        RAN,
    ];
    let mut labels = remark::SOURCES.iter().chain(&others);
    labels.any(|label| has_label(text, label))
}

fn has_label(text: &str, label: &str) -> bool {
    text.split_at_checked(label.len())
        .is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(label) && rest.starts_with([' ', ':', ','])
        })
}

pub struct WrittenRemarks(Vec<WrittenRemark>);

struct WrittenRemark {
    text: String,
    line: usize,
    /// The line of the heading above it. Its row comes after that.
    heading_line: usize,
}

impl WrittenRemarks {
    /// Reads the remarks and blanks their lines.
    pub fn take(lines: &mut [&str]) -> Self {
        let mut remarks: Vec<WrittenRemark> = Vec::new();
        let mut heading_line = 0;
        let mut is_open = false;
        for (line, number) in lines.iter_mut().zip(1..) {
            if line.trim_end() == NOTES_MARK {
                break;
            }
            let more = match line.strip_prefix(MORE_MARK) {
                None if line.trim_end() == MORE_MARK.trim_end() => Some(""),
                more => more,
            };
            if is_open
                && let Some(more) = more
                && let Some(remark) = remarks.last_mut()
            {
                remark.text += &format!("\n{more}");
            } else if line.strip_prefix("  ").is_some_and(opens_remark) {
                remarks.push(WrittenRemark {
                    text: line[REMARK_MARK.len()..].to_owned(),
                    line: number,
                    heading_line,
                });
                is_open = true;
            } else {
                if line.starts_with('#') {
                    heading_line = number;
                }
                is_open = false;
                continue;
            }
            *line = "";
        }
        Self(remarks)
    }

    /// Gives each remark to the row above it.
    pub fn apply(self, body: &mut Body) {
        let mut rows: Vec<&mut Row> = body.sections.values_mut().flatten().collect();
        rows.sort_by_key(|row| row.line);
        for row in &mut rows {
            row.text = unescape(&row.text);
        }
        for WrittenRemark {
            text,
            line,
            heading_line,
        } in self.0
        {
            let above = rows.partition_point(|row| row.line < line);
            let (Some(row), Some((_, words))) = (rows[..above].last_mut(), text.split_once(": \""))
            else {
                continue;
            };
            if row.line < heading_line {
                continue;
            }
            let words = words.trim_end();
            let words = unescape_tags(words.strip_suffix('"').unwrap_or(words));
            if remark::SOURCES.iter().any(|label| has_label(&text, label)) {
                row.quote = Some(words);
            } else if has_label(&text, remark::IN_REPLY) {
                row.stamp.asked = Some(words);
            } else if has_label(&text, remark::WITHDRAWN) {
                row.stamp.withdrawn.push(words);
            } else if has_label(&text, remark::LATER) {
                row.stamp.later = Some(LaterWords {
                    quote: words,
                    date: None,
                });
            }
        }
    }
}
