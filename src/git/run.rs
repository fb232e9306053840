//! Starts git under a shared deadline, with no locks, no network and no program that the repository names.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::project::Project;
use crate::sys::process::{Output, Program};

/// These go on the command line, since git before 2.31 ignores `GIT_CONFIG_COUNT`. Before 2.36 it would
/// take `core.fsmonitor=false` for a program's name.
const NO_PROGRAMS: [&str; 5] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "log.showSignature=false",
    "protocol.allow=never",
    "status.submoduleSummary=false",
];
/// These read the work tree, and would pass it through any filter that the repository defines.
const FILTERING: [&str; 3] = ["status", "diff-index", "hash-object"];

pub struct Git {
    pub(super) root: PathBuf,
    pub(super) is_repository: bool,
    /// How long all calls together may take.
    pub patience: Duration,
    /// What is left of that, so that a hung git is waited for once.
    time_left: Arc<Mutex<Duration>>,
    no_filters: OnceLock<Result<Vec<String>, String>>,
}

impl Git {
    pub fn new(project: &Project, deadline: Duration) -> Self {
        Self {
            root: project.root.clone(),
            is_repository: project.git_dir.is_some(),
            patience: deadline,
            time_left: Arc::new(Mutex::new(deadline)),
            no_filters: OnceLock::new(),
        }
    }

    /// For a submodule or another repository inside the project, within the same deadline.
    pub fn nested(&self, root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            is_repository: true,
            patience: self.patience,
            time_left: Arc::clone(&self.time_left),
            no_filters: OnceLock::new(),
        }
    }

    /// The output of a run that succeeded.
    pub(super) fn text(&self, arguments: &[&str]) -> Result<String> {
        self.feed(arguments, "")
    }

    pub(super) fn feed(&self, arguments: &[&str], input: &str) -> Result<String> {
        let output = self.run(arguments, input)?;
        ensure!(output.code == Some(0), "git {} failed", arguments[0]);
        Ok(output.text)
    }

    /// For a question to which git says no by exit status 1. Any other failure is no answer.
    pub(super) fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.run(arguments, "")?;
        if output.code == Some(1) {
            // A git that cannot run at all, such as Apple's stub, ends the same way.
            self.text(&["--version"])?;
            return Ok(None);
        }
        ensure!(output.code == Some(0), "git cannot read this repository");
        Ok(Some(output.text))
    }

    fn run(&self, arguments: &[&str], input: &str) -> Result<Output> {
        // On a Mac without the developer tools, starting git opens a dialog that offers them.
        ensure!(self.is_repository, "this is not a git repository");
        let mut overrides = NO_PROGRAMS.to_vec();
        if FILTERING.contains(&arguments[0]) {
            let read = || self.no_filters().map_err(|error| format!("{error:#}"));
            match self.no_filters.get_or_init(read) {
                Ok(settings) => overrides.extend(settings.iter().map(String::as_str)),
                Err(error) => anyhow::bail!("{error}"),
            }
        }
        let options = overrides.into_iter().flat_map(|setting| ["-c", setting]);
        let mut program =
            Program::new("git", &self.root, options.chain(arguments.iter().copied()))?;
        if !input.is_empty() {
            program = program.input(input.to_owned());
        }
        // Naming the repository keeps git from adopting one above the project, or a bare one that a clone
        // carries as plain files.
        program
            .command
            .env("GIT_DIR", self.root.join(".git"))
            .env("GIT_WORK_TREE", &self.root)
            .env_remove("GIT_INDEX_FILE")
            .env("GIT_OPTIONAL_LOCKS", "0")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "")
            .env("LC_ALL", "C");
        let mut time_left = self
            .time_left
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        ensure!(!time_left.is_zero(), "git gave no answer in time");
        let start = Instant::now();
        let output = program.run(*time_left);
        *time_left = time_left.saturating_sub(start.elapsed());
        output
    }

    /// Settings that switch off the repository's filters. The user's own, such as Git LFS's, stay in force.
    fn no_filters(&self) -> Result<Vec<String>> {
        let listed = self
            .text(&["config", "-z", "--show-scope", "--name-only", "--list"])
            .context("git gave no answer")?;
        let fields: Vec<&str> = listed.split('\0').collect();
        let mut settings = Vec::new();
        for [scope, key] in fields.as_chunks().0 {
            if ["global", "system"].contains(scope) || !key.starts_with("filter.") {
                continue;
            }
            ensure!(
                !key.contains(['=', '\u{FFFD}']),
                "a filter of this repository cannot be switched off"
            );
            let value = if key.ends_with(".required") {
                "false"
            } else {
                ""
            };
            settings.push(format!("{key}={value}"));
        }
        Ok(settings)
    }
}

/// Stamps come from files, and must not reach git as options or revision expressions.
pub fn is_commit_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
