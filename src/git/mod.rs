//! The one way to git. This file has the questions about commits; `changes` has those about files.

mod branches;
mod changes;
mod progress;
mod run;

use std::path::Path;

use anyhow::{Context, Result, bail};
use jiff::Timestamp;

use crate::secrets::Secrets;
use crate::snapshot::{Branch, ChangedFile, Commit, GitState, History};
use crate::sys::files;
pub use branches::BranchFate;
pub use changes::FileContent;
pub use run::Git;
use run::is_commit_id;

const CHANGES: usize = 200;

/// The commit that last changed a file.
pub struct LastCommit {
    pub id: String,
    pub time: Timestamp,
}

impl Git {
    /// `None` outside git.
    pub fn state(&self, secrets: &Secrets) -> Result<Option<GitState>> {
        if !self.is_repository {
            return Ok(None);
        }
        let mut state = GitState::default();
        self.add_uncommitted("", &mut state, secrets)?;
        state.branch = self.branch(secrets)?.name().map(str::to_owned);
        state.head = self.head()?;
        if state.head.is_none() {
            return Ok(Some(state));
        }
        for line in self.log(10, "%ct %h %s")?.lines() {
            let (seconds, summary) = line.split_once(' ').unwrap_or_default();
            state.commits.push(Commit {
                time: time(seconds).unwrap_or_default(),
                summary: secrets.redact(summary),
            });
        }
        if state.uncommitted > 0 {
            let stat = self.diff(&["--shortstat"], "HEAD").unwrap_or_default();
            let stat = stat.trim();
            if !stat.is_empty() && !stat.starts_with("0 ") {
                state.diff_stat = Some(stat.to_owned());
            }
        }
        // Last, since many submodules can take all the time that git has.
        self.add_submodules("", &mut state, secrets).ok();
        Ok(Some(state))
    }

    /// `folder` leads from the project's root to this repository's.
    fn add_uncommitted(&self, folder: &str, state: &mut GitState, secrets: &Secrets) -> Result<()> {
        for entry in self.status(&["--untracked-files=normal"])?.split('\0') {
            let Some((status, path)) = entry.split_at_checked(3) else {
                continue;
            };
            if files::holds_only_devices(&self.root.join(path)) {
                continue;
            }
            state.uncommitted += 1;
            if state.changes.len() < CHANGES {
                state.changes.push(ChangedFile {
                    status: status.trim().to_owned(),
                    path: secrets.redact(&format!("{folder}{path}")),
                });
            }
        }
        Ok(())
    }

    fn add_submodules(&self, folder: &str, state: &mut GitState, secrets: &Secrets) -> Result<()> {
        for name in self.submodules()? {
            let (git, folder) = (
                self.nested(&self.root.join(&name)),
                format!("{folder}{name}/"),
            );
            git.add_uncommitted(&folder, state, secrets)?;
            git.add_submodules(&folder, state, secrets)?;
        }
        Ok(())
    }

    pub fn branch(&self, secrets: &Secrets) -> Result<Branch> {
        let head = self
            .ask(&["symbolic-ref", "--quiet", "HEAD"])?
            .unwrap_or_default();
        Ok(match head.trim().strip_prefix("refs/heads/") {
            Some(name) => Branch::Named(secrets.redact(name)),
            None => Branch::Detached,
        })
    }

    /// `None` before the first commit.
    pub fn head(&self) -> Result<Option<String>> {
        self.commit_id("HEAD")
    }

    pub fn author(&self) -> Option<String> {
        let name = self.text(&["config", "user.name"]).ok()?;
        Some(name.trim().to_owned()).filter(|name| !name.is_empty())
    }

    /// How HEAD stands to the commit `saved`.
    pub fn history(&self, saved: &str, secrets: &Secrets) -> Result<History> {
        if !is_commit_id(saved) || self.commit_id(saved)?.is_none() {
            return Ok(History::Missing);
        }
        let range = format!("{saved}...HEAD");
        let counts = self.text(&["rev-list", "--left-right", "--count", &range, "--"])?;
        let counts: Vec<usize> = counts
            .split_whitespace()
            .filter_map(|count| count.parse().ok())
            .collect();
        Ok(match counts[..] {
            [0, 0] => History::Same,
            [0, ahead] => {
                let latest = self.log(ahead.min(3), "%h %s")?;
                History::Ahead(
                    ahead,
                    latest.lines().map(|line| secrets.redact(line)).collect(),
                )
            }
            [_, _] => History::Diverged(secrets.redact(self.log(1, "%h %s")?.trim())),
            _ => bail!("git rev-list printed no counts"),
        })
    }

    /// `None` for a file that is not committed as it stands, whose own time then tells its age.
    pub fn last_commit(&self, path: &Path) -> Result<Option<LastCommit>> {
        let Ok(name) = path.strip_prefix(&self.root) else {
            return Ok(None);
        };
        let name = format!(":(literal){}", name.to_string_lossy());
        if !self.is_repository
            || !self
                .status(&["--ignored", "--untracked-files=all", "--", &name])?
                .is_empty()
        {
            return Ok(None);
        }
        let line = self.text(&[
            "log",
            "-n",
            "1",
            "--no-color",
            "--format=%H %at",
            "HEAD",
            "--",
            &name,
        ])?;
        let Some((id, seconds)) = line.trim().split_once(' ') else {
            return Ok(None);
        };
        Ok(Some(LastCommit {
            id: id.to_owned(),
            time: time(seconds).context("git log printed no time")?,
        }))
    }

    /// Whether git rewrites this file's line ends when it checks it out or in.
    pub fn converts_line_ends(&self, name: &str) -> bool {
        let setting = self.text(&["config", "core.autocrlf"]);
        let attributes = self.text(&["check-attr", "text", "eol", "--", name]);
        let is_set = |line: &str| !line.ends_with(": unspecified") && !line.ends_with(": unset");
        setting.is_ok_and(|setting| !["false", "no", "off", "0"].contains(&setting.trim()))
            || attributes.is_ok_and(|attributes| attributes.lines().any(is_set))
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.text(&["check-ignore", "--", &path.to_string_lossy()])
            .is_ok()
    }

    pub fn tracks(&self, name: &str) -> bool {
        self.text(&["ls-files", "--", name])
            .is_ok_and(|listed| !listed.is_empty())
    }

    /// `None` if the repository has no such commit.
    fn commit_id(&self, name: &str) -> Result<Option<String>> {
        let id = self.ask(&[
            "rev-parse",
            "--verify",
            "--quiet",
            &format!("{name}^{{commit}}"),
        ])?;
        Ok(id.map(|id| id.trim().to_owned()))
    }

    fn log(&self, number: usize, format: &str) -> Result<String> {
        let format = format!("--format={format}");
        self.text(&[
            "log",
            "-n",
            &number.to_string(),
            "--no-color",
            &format,
            "HEAD",
            "--",
        ])
    }
}

fn time(seconds: &str) -> Option<Timestamp> {
    Timestamp::from_second(seconds.parse().ok()?).ok()
}
