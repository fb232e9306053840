//! A receipt says that a session saved or received some exact content. Commands print one as their first
//! line, so that hooks can copy it from the transcript when a sandbox kept the command from storing it.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::shell::own_verb;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Receipt {
    pub action: ReceiptKind,
    pub hash: String,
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
}

impl ReceiptKind {
    pub const ALL: [ReceiptKind; 3] = [
        ReceiptKind::Saved,
        ReceiptKind::Planned,
        ReceiptKind::Received,
    ];

    pub fn name(self) -> &'static str {
        match self {
            ReceiptKind::Saved => "saved",
            ReceiptKind::Planned => "planned",
            ReceiptKind::Received => "received",
        }
    }
}

impl Receipt {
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

    /// Reads the receipt from a run of one of our commands. Only the first line counts: later ones can
    /// quote any file.
    pub fn from_run(command: &str, output: &str, turn: usize) -> Option<Receipt> {
        if !["save", "sleep", "resume", "recover"].contains(&own_verb(command)?.as_str()) {
            return None;
        }
        let json: Option<serde_json::Value> = serde_json::from_str(output).ok();
        let output = json
            .as_ref()
            .map_or(Some(output), |json| json["receipt"].as_str())?;
        let mut parts = output
            .lines()
            .next()?
            .strip_prefix("Receipt: ")?
            .splitn(4, ' ');
        let (action, hash, at, path) = (parts.next()?, parts.next()?, parts.next()?, parts.next()?);
        let name = action.trim_end_matches("+swap");
        Some(Receipt {
            action: ReceiptKind::ALL
                .into_iter()
                .find(|action| action.name() == name)?,
            hash: hash
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit())
                .then(|| hash.to_owned())?,
            path: path.into(),
            turn,
            at: at.parse().ok()?,
            swap: name != action,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_first_line_of_our_own_command_is_a_receipt() {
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
                Receipt::from_run(command, &line, 3).as_ref(),
                Some(&receipt)
            );
        }
        assert_eq!(
            Receipt::from_run(
                "handoff save --json",
                &serde_json::json!({"receipt": line}).to_string(),
                3
            ),
            Some(receipt)
        );
        for command in [
            "cat README.md",
            "cat x && handoff save",
            "echo handoff save",
            "handoff show x",
            "cd a; cat x && handoff save",
        ] {
            assert_eq!(Receipt::from_run(command, &line, 3), None, "{command}");
        }
        assert_eq!(
            Receipt::from_run("handoff resume", &format!("error\n{line}"), 3),
            None
        );
    }
}
