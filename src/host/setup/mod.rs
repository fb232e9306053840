//! How a host is set up, as data. `install`, `uninstall` and `doctor` run from these values alone.

pub mod skills;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde_json::Value;

use super::registration::Registration;
use super::{Host, json};
use crate::sys::files;
use skills::SkillFile;

/// Commands that the model may run without asking. None of them deletes anything or reads outside the project.
pub(super) const ALLOWED_COMMANDS: [&str; 10] = [
    "status", "draft", "save", "resume", "recover", "list", "show", "search", "check", "lint",
];
/// Above the hooks' own deadline, so that the host never has to kill one.
pub(super) const HOOK_TIMEOUT_SECONDS: u64 = 10;

/// What holds for every install in a host.
pub struct Setup {
    pub program: &'static str,
    /// The variable that moves the host's own folder.
    pub folder_variable: &'static str,
    /// What follows the binary's path in a hook.
    pub hook_arguments: &'static [&'static str],
    pub version_needs: &'static [VersionNeed],
    pub upgrade_command: &'static str,
    /// What makes `install`, `uninstall` and `doctor` work on this host: nothing, or ` --host NAME`.
    pub host_flag: &'static str,
    pub accepts_bom: bool,
    /// The only keys that the host accepts at the top of the settings file, if it is that strict.
    pub top_level_keys: Option<&'static [&'static str]>,
    /// Whether the host runs a hook only once the user has approved it, in the place where it stands.
    pub needs_approval: bool,
    /// What the user does after an install.
    pub first_step: &'static str,
    /// The commands that each undo one way of registering the hooks.
    pub ways_to_unregister: &'static str,
    /// What an install puts in the skills' folder, as the subject of a sentence.
    pub skills_summary: &'static str,
}

pub struct VersionNeed {
    pub since: Version,
    /// What needs it, with the verb: "the swap needs".
    pub needed_by: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub struct Version(pub [u32; 3]);

#[derive(Clone, Copy)]
pub enum Scope<'a> {
    User,
    Project(Checkout<'a>),
}

#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub root: &'a Path,
    /// The repository's main worktree, whose settings a host may also apply in the others.
    pub main: &'a Path,
}

/// One install: where it goes, and what the host needs there.
pub struct Target {
    pub host: Host,
    /// The file that takes the registration.
    pub settings: PathBuf,
    pub registration: Registration,
    pub skills: PathBuf,
    pub skill_files: Vec<SkillFile>,
    /// For a host that keeps permission rules apart from its settings.
    pub rules_file: Option<RulesFile>,
    /// The file of standing instructions, which can take our snippet.
    pub instructions: PathBuf,
    /// What will not work as well as it could, and how to mend that.
    pub caveat: Option<Fault>,
}

pub struct RulesFile {
    pub path: PathBuf,
    pub text: String,
}

/// What a host's settings say in one project.
#[derive(Default)]
pub struct Inspection {
    /// The files that can hold hooks, weakest first.
    pub settings: Vec<SettingsFile>,
    /// Files that the host cannot use.
    pub invalid: Vec<Fault>,
    /// Settings that keep our hooks from running.
    pub blockers: Vec<Fault>,
    /// Settings that switch off a skill, or what it relies on.
    pub hidden_skills: Vec<Fault>,
    /// Settings that make the host ask about our commands, or refuse them.
    pub prompts: Vec<Fault>,
    /// The file in which the user's approval of hooks is kept.
    pub approvals: Option<PathBuf>,
    /// Whether our plugin registers the hooks.
    pub has_plugin: bool,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub value: Value,
}

#[derive(Clone)]
pub struct Fault {
    pub detail: String,
    pub fix: String,
}

/// An event and the transcript that it names, as the host would write them.
pub struct Sample {
    pub event: String,
    pub transcript: String,
}

impl Setup {
    /// One of our commands as it is typed for this host, such as `handoff install`.
    pub fn command(&self, verb: &str) -> String {
        format!("handoff {verb}{}", self.host_flag)
    }
}

impl Host {
    /// Why the host would reject a settings file that is valid JSON.
    pub fn objection(self, path: &Path, text: &str) -> Option<Fault> {
        let rejects = format!("{} rejects {}", self.facts().name, path.display());
        if !self.setup().accepts_bom && text.starts_with(json::BOM) {
            let detail = format!("{rejects}, which starts with a byte order mark");
            return Some(Fault::new(detail, "save it as UTF-8 without one"));
        }
        let (known, value) = (self.setup().top_level_keys?, json::value(text)?);
        let mut keys = value.as_object()?.keys();
        let unknown = keys.find(|key| !known.contains(&key.as_str()))?;
        let detail = format!("{rejects} for its key `{unknown}`");
        Some(Fault::new(detail, "remove that key"))
    }

    /// The text of one of the host's files, with its BOM and line ends as they are.
    pub fn read_exact(self, path: &Path) -> Result<Option<String>> {
        let Some(bytes) = files::read(path, files::DRAFT_BYTES)? else {
            return Ok(None);
        };
        match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(Some(text)),
            _ => bail!(
                "{} is not UTF-8, so {} cannot read it either; save it as UTF-8",
                path.display(),
                self.facts().name
            ),
        }
    }
}

impl Inspection {
    /// Takes in a JSON settings file, if there is one, and notes why the host would reject it.
    pub(super) fn read(&mut self, host: Host, path: PathBuf) {
        let text = match host.read_exact(&path) {
            Ok(Some(text)) => text,
            Ok(None) => return,
            Err(error) => {
                let fault = Fault::new(format!("{error:#}"), "make it a readable UTF-8 file");
                return self.invalid.push(fault);
            }
        };
        if let Some(line) = json::rejected_line(&text) {
            let (file, product) = (path.display(), host.facts().name);
            self.invalid.push(Fault::new(
                format!("{file}:{line} is not strict JSON, so {product} rejects the file"),
                "fix that line: no comments or trailing commas",
            ));
        }
        self.invalid.extend(host.objection(&path, &text));
        if let Some(value) = json::value(&text) {
            self.settings.push(SettingsFile { path, value });
        }
    }
}

impl Fault {
    pub fn new(detail: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            fix: fix.into(),
        }
    }
}

impl Version {
    /// The first three numbers in a program's `--version`.
    pub fn find(text: &str) -> Self {
        let mut numbers = text
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|number| number.parse().ok());
        Self(std::array::from_fn(|_| numbers.next().unwrap_or(0)))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let [major, minor, patch] = self.0;
        write!(formatter, "{major}.{minor}.{patch}")
    }
}
