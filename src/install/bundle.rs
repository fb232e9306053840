//! The files that `install` writes, embedded so that the binary needs no checkout.

use std::collections::BTreeMap;

use crate::host::setup::{SkillFile, Target};

pub const SKILLS: [&str; 4] = [
    "handoff",
    "handoffplan",
    "compact-handoff",
    "compact-handoffplan",
];
pub const SNIPPET: &str = include_str!("../../CLAUDE_md-snippet.md");

macro_rules! embed {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../skills/", $name)))),*] };
}

/// Everything that goes in the target's skills folder.
pub fn files(target: &Target) -> Vec<SkillFile> {
    let shared = embed![
        "handoff/SKILL.md",
        "handoff/references/example.md",
        "handoff/references/format.md",
        "handoff/references/long-sessions.md",
        "handoff/references/without-the-binary.md",
        "handoffplan/SKILL.md",
        "compact-handoff/SKILL.md",
        "compact-handoffplan/SKILL.md",
    ];
    let mut files = Vec::new();
    for (name, text) in shared {
        files.push(SkillFile {
            name: name.to_owned(),
            text: text.to_owned(),
        });
    }
    files.extend(target.extra_skill_files.iter().cloned());
    files
}

/// The hash of each of [`files`], by name.
pub fn hashes(target: &Target) -> BTreeMap<String, String> {
    let hashed = |file: SkillFile| (file.name, crate::text::hash(file.text));
    files(target).into_iter().map(hashed).collect()
}
