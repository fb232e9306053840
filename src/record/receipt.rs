//! A receipt says that a session saved or received some exact content, or took over from another session.
//! Commands print theirs first, so that hooks can copy them from the transcript when a sandbox kept the
//! command from storing them.

use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Link, Place, SessionId};
use crate::shell::sole_own_verb;
use crate::text::hash;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub action: ReceiptKind,
    pub hash: String,
    /// What [`Self::path`] or [`Self::linked`] reads.
    #[serde(rename = "path")]
    subject: String,
    pub turn: usize,
    /// Orders a session's receipts. Those of one takeover share it.
    pub at: Timestamp,
    /// The conversation is to be replaced when this turn ends.
    #[serde(default)]
    pub swap: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReceiptKind {
    Saved,
    Planned,
    Received,
    /// The session took over the work of another.
    Linked,
}

impl ReceiptKind {
    const ALL: [ReceiptKind; 4] = [
        ReceiptKind::Saved,
        ReceiptKind::Planned,
        ReceiptKind::Received,
        ReceiptKind::Linked,
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            ReceiptKind::Saved => "saved",
            ReceiptKind::Planned => "planned",
            ReceiptKind::Received => "received",
            ReceiptKind::Linked => "linked",
        }
    }
}

impl Receipt {
    /// For the handoff or the plan at `path`, whose content has this hash.
    pub fn of_file(
        action: ReceiptKind,
        hash: &str,
        path: &Path,
        turn: usize,
        at: Timestamp,
    ) -> Self {
        Self {
            action,
            hash: hash.to_owned(),
            subject: path.display().to_string(),
            turn,
            at,
            swap: false,
        }
    }

    /// For taking over from another session.
    pub fn of_link(link: &Link, turn: usize, at: Timestamp) -> Self {
        let Link { session, until } = link;
        Self {
            action: ReceiptKind::Linked,
            hash: hash(&**session),
            subject: format!("{session}@{}.{}", until.turn, until.line),
            turn,
            at,
            swap: false,
        }
    }

    /// The same receipt, as another session or another turn holds it.
    pub fn again(&self, action: ReceiptKind, turn: usize, at: Timestamp) -> Self {
        Self::of_file(action, &self.hash, self.path(), turn, at)
    }

    /// Where the handoff or the plan was then.
    pub fn path(&self) -> &Path {
        Path::new(&self.subject)
    }

    /// The session that was taken over, and up to where. A link from release 0.1 names no place.
    pub fn linked(&self) -> Option<(SessionId, Option<Place>)> {
        if self.action != ReceiptKind::Linked {
            return None;
        }
        let (session, place) = self.subject.split_once('@').unwrap_or((&self.subject, ""));
        let place = place.split_once('.').and_then(|(turn, line)| {
            Some(Place {
                turn: turn.parse().ok()?,
                line: line.parse().ok()?,
            })
        });
        Some((SessionId::new(session), place))
    }

    /// Whether it is for a handoff, and not for a plan or a link.
    pub fn is_of_handoff(&self) -> bool {
        matches!(self.action, ReceiptKind::Saved | ReceiptKind::Received)
    }

    pub fn is_hash(text: &str) -> bool {
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    pub fn line(&self) -> String {
        let swap = if self.swap { "+swap" } else { "" };
        format!(
            "Receipt: {}{swap} {} {} {}",
            self.action.name(),
            self.hash,
            self.at,
            self.subject
        )
    }

    /// Reads the receipts that open the output of one of our commands. Lines after them can quote any file.
    pub fn from_run(command: &str, output: &str, turn: usize) -> Vec<Receipt> {
        let verb = sole_own_verb(command).unwrap_or_default();
        if !["save", "sleep", "resume", "recover"].contains(&verb.as_str()) {
            return Vec::new();
        }
        let parse = |line: &str| Self::parse(line, turn);
        match serde_json::from_str::<serde_json::Value>(output) {
            Ok(json) => {
                let links = json["links"].as_array().into_iter().flatten();
                [&json["receipt"], &json["link"]]
                    .into_iter()
                    .chain(links)
                    .filter_map(|line| parse(line.as_str()?))
                    .collect()
            }
            Err(_) => output.lines().map_while(parse).collect(),
        }
    }

    fn parse(line: &str, turn: usize) -> Option<Receipt> {
        let fields: Vec<&str> = line.strip_prefix("Receipt: ")?.splitn(4, ' ').collect();
        let [action, hash, at, path] = fields[..] else {
            return None;
        };
        if !Self::is_hash(hash) {
            return None;
        }
        Some(Receipt {
            action: ReceiptKind::named(action.trim_end_matches("+swap"))?,
            hash: hash.to_owned(),
            subject: path.to_owned(),
            turn,
            at: at.parse().ok()?,
            swap: action.ends_with("+swap"),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_opening_lines_of_our_own_command_are_receipts() {
        let receipt = Receipt {
            action: ReceiptKind::Saved,
            hash: "ab12".into(),
            subject: "/a b/h.md".into(),
            turn: 3,
            at: Timestamp::UNIX_EPOCH,
            swap: true,
        };
        let line = receipt.line();
        for command in [
            "handoff save <<'END'\n# x",
            "cd /a && '/o pt/handoff' save d.md",
        ] {
            assert_eq!(
                Receipt::from_run(command, &line, 3),
                std::slice::from_ref(&receipt)
            );
        }
        assert_eq!(
            Receipt::from_run(
                "handoff save --json",
                &serde_json::json!({"receipt": line}).to_string(),
                3
            ),
            [receipt]
        );
        for command in [
            "cat README.md",
            "cat x && handoff save",
            "echo handoff save",
            "handoff show x",
            "cd a; cat x && handoff save",
        ] {
            assert_eq!(Receipt::from_run(command, &line, 3), [], "{command}");
        }
        assert_eq!(
            Receipt::from_run("handoff resume", &format!("error\n{line}"), 3),
            []
        );
        let link = Link {
            session: SessionId::new("earlier"),
            until: Place { turn: 7, line: 40 },
        };
        let (expected, link) = (
            link.clone(),
            Receipt::of_link(&link, 3, Timestamp::UNIX_EPOCH),
        );
        assert_eq!(
            link.linked(),
            Some((expected.session, Some(expected.until)))
        );
        let output = format!("{}\n\n{line}", link.line());
        assert_eq!(Receipt::from_run("handoff recover", &output, 3), [link]);
    }
}
