//! A receipt says that a session saved or received some exact content, or took over from another session.
//! Commands print theirs first, so that hooks can copy them from the transcript when a sandbox kept the
//! command from storing them.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::shell::sole_own_verb;
use crate::text::hash;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub action: ReceiptKind,
    pub hash: String,
    /// The file. For a link, the id of the other session.
    pub path: PathBuf,
    pub turn: usize,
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
    /// The receipt for taking over from `session`.
    pub fn link(session: &str, turn: usize, at: Timestamp) -> Self {
        Self {
            action: ReceiptKind::Linked,
            hash: hash(session),
            path: session.into(),
            turn,
            at,
            swap: false,
        }
    }

    pub fn linked_session(&self) -> Option<&str> {
        match self.action {
            ReceiptKind::Linked => self.path.to_str(),
            _ => None,
        }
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
            self.path.display()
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
                let lines = [&json["receipt"], &json["link"]];
                lines
                    .iter()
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
            path: path.into(),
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
            path: "/a b/h.md".into(),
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
        let link = Receipt::link("earlier", 3, Timestamp::UNIX_EPOCH);
        let output = format!("{}\n\n{line}", link.line());
        assert_eq!(Receipt::from_run("handoff recover", &output, 3), [link]);
    }
}
