//! The skills, embedded so that the binary needs no checkout.
//!
//! Their text in `skills/` is in no host's syntax. Their front matter is the plugin's, which is loaded
//! as it stands. An install takes them apart here, and each host puts them together in its own way.

/// Every skill that any host gets.
pub const NAMES: [&str; 4] = [
    "handoff",
    "handoffplan",
    "compact-handoff",
    "compact-handoffplan",
];

macro_rules! embed {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../../skills/", $name)))),*] };
}

const SOURCES: [(&str, &str); 9] = embed![
    "handoff/SKILL.md",
    "handoff/references/example.md",
    "handoff/references/format.md",
    "handoff/references/long-sessions.md",
    "handoff/references/special-cases.md",
    "handoff/references/without-the-binary.md",
    "handoffplan/SKILL.md",
    "compact-handoff/SKILL.md",
    "compact-handoffplan/SKILL.md",
];

pub struct SkillFile {
    /// The path within the skills' folder, with forward slashes.
    pub name: String,
    pub text: String,
}

/// A `SKILL.md`.
pub(in crate::host) struct SkillText {
    /// One `key: value` each.
    pub front_matter: Vec<String>,
    pub body: String,
}

/// The files of one skill, with its `SKILL.md` as `adapt` leaves it.
pub(in crate::host) fn files(skill: &str, adapt: impl Fn(&mut SkillText)) -> Vec<SkillFile> {
    let mut files = Vec::new();
    for (name, source) in SOURCES {
        let text = match name.split_once('/') {
            Some((folder, _)) if folder != skill => continue,
            Some((_, "SKILL.md")) => {
                let mut text = SkillText::parse(source);
                adapt(&mut text);
                format!("---\n{}\n---\n{}", text.front_matter.join("\n"), text.body)
            }
            _ => source.to_owned(),
        };
        files.push(SkillFile {
            name: name.to_owned(),
            text,
        });
    }
    files
}

impl SkillText {
    fn parse(source: &str) -> Self {
        let rest = source.trim_start_matches("---\n");
        let (front_matter, body) = rest.split_once("\n---\n").unwrap_or(("", rest));
        Self {
            front_matter: front_matter.lines().map(str::to_owned).collect(),
            body: body.to_owned(),
        }
    }
}
