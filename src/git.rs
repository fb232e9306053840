//! The one way to git: a shared deadline, no locks, no network and no program that the repository names.

use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;

use crate::project::Project;
use crate::secrets::Secrets;
use crate::snapshot::{Branch, ChangedFile, Commit, GitState, History};
use crate::sys::process::{Output, Program};

const CHANGES: usize = 200;
const NO_PROGRAMS: [(&str, &str); 5] = [
    ("core.fsmonitor", "false"),
    ("core.hooksPath", "/dev/null"),
    ("log.showSignature", "false"),
    ("protocol.allow", "never"),
    ("status.submoduleSummary", "false"),
];

pub struct Git {
    project: Project,
    /// What is left for all calls together, so that a hung git is waited for once.
    time_left: Mutex<Duration>,
    filters: OnceLock<Option<Vec<String>>>,
}

impl Git {
    pub fn new(project: &Project, deadline: Duration) -> Self {
        Self {
            project: project.clone(),
            time_left: Mutex::new(deadline),
            filters: OnceLock::new(),
        }
    }

    /// `None` outside git.
    pub fn state(&self, secrets: &Secrets) -> Result<Option<GitState>> {
        if self.project.git_dir.is_none() {
            return Ok(None);
        }
        let status = self.text(&[
            "status",
            "--porcelain=v1",
            "-z",
            "--no-renames",
            "--untracked-files=normal",
            "--ignore-submodules=all",
        ])?;
        let changes = || {
            status
                .split('\0')
                .filter_map(|entry| entry.split_at_checked(3))
        };
        let change = |(status, path): (&str, &str)| ChangedFile {
            status: status.trim().to_owned(),
            path: secrets.redact(path),
        };
        let mut state = GitState {
            branch: self.branch(secrets)?.name().map(str::to_owned),
            uncommitted: changes().count(),
            changes: changes().take(CHANGES).map(change).collect(),
            ..GitState::default()
        };
        let log = self
            .run(&[
                "log",
                "-n",
                "10",
                "--no-color",
                "--format=%H %ct %h %s",
                "HEAD",
                "--",
            ])?
            .text;
        for mut fields in log.lines().map(|line| line.splitn(3, ' ')) {
            state.head = state.head.or(fields.next().map(str::to_owned));
            let time = fields
                .next()
                .and_then(|seconds| Timestamp::from_second(seconds.parse().ok()?).ok())
                .unwrap_or_default();
            state.commits.push(Commit {
                time,
                summary: secrets.redact(fields.next().unwrap_or("")),
            });
        }
        if state.head.is_some() && state.uncommitted > 0 {
            let stat = self.diff("--shortstat", "HEAD").unwrap_or_default();
            state.diff_stat = Some(stat.trim().to_owned())
                .filter(|stat| !stat.is_empty() && !stat.starts_with("0 "));
        }
        Ok(Some(state))
    }

    pub fn branch(&self, secrets: &Secrets) -> Result<Branch> {
        let output = self.run(&["symbolic-ref", "--quiet", "HEAD"])?;
        ensure!(
            matches!(output.code, Some(0 | 1)),
            "git cannot read this repository"
        );
        Ok(match output.text.trim().strip_prefix("refs/heads/") {
            Some(name) => Branch::Named(secrets.redact(name)),
            None => Branch::Detached,
        })
    }

    pub fn author(&self) -> Option<String> {
        self.text(&["config", "user.name"])
            .ok()
            .map(|name| name.trim().to_owned())
            .filter(|name| !name.is_empty())
    }

    /// How HEAD stands to the commit `saved`.
    pub fn history(&self, saved: &str, secrets: &Secrets) -> Result<History> {
        if !is_commit_id(saved) {
            return Ok(History::Missing);
        }
        let counts = self.run(&[
            "rev-list",
            "--left-right",
            "--count",
            &format!("{saved}...HEAD"),
            "--",
        ])?;
        let log = |number: usize| {
            self.text(&[
                "log",
                "-n",
                &number.to_string(),
                "--no-color",
                "--format=%h %s",
                "HEAD",
                "--",
            ])
        };
        let counts: Vec<usize> = counts
            .text
            .split_whitespace()
            .filter_map(|count| count.parse().ok())
            .collect();
        Ok(match counts[..] {
            [0, 0] => History::Same,
            [0, ahead] => History::Ahead(
                ahead,
                log(ahead.min(3))?
                    .lines()
                    .map(|line| secrets.redact(line))
                    .collect(),
            ),
            [_, _] => History::Diverged(secrets.redact(log(1)?.trim())),
            _ => History::Missing,
        })
    }

    /// Every path whose content differs from commit `base`, untracked ones included, sorted.
    pub fn paths_changed_from(&self, base: Option<&str>) -> Result<Vec<String>> {
        let listed = self.text(&[
            "ls-files",
            "-z",
            "--exclude-standard",
            "--others",
            if base.is_some() {
                "--others"
            } else {
                "--cached"
            },
        ])?;
        ensure!(base.is_none_or(is_commit_id), "not a commit id");
        let changed = base
            .map(|base| self.diff("--numstat", base))
            .transpose()?
            .unwrap_or_default();
        let changed = changed
            .split('\0')
            .filter_map(|entry| entry.splitn(3, '\t').nth(2));
        let mut paths: Vec<String> = listed
            .split('\0')
            .chain(changed)
            .filter(|path| !path.is_empty())
            .map(str::to_owned)
            .collect();
        paths.sort();
        paths.dedup();
        Ok(paths)
    }

    pub fn ignores(&self, path: &Path) -> bool {
        self.text(&["check-ignore", "--", &path.to_string_lossy()])
            .is_ok()
    }

    pub fn tracks(&self, name: &str) -> bool {
        self.text(&["ls-files", "--", name])
            .is_ok_and(|listed| !listed.is_empty())
    }

    /// Not `git diff`, which takes the index lock to refresh it whatever it is told.
    fn diff(&self, format: &str, base: &str) -> Result<String> {
        self.text(&[
            "diff-index",
            format,
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=all",
            base,
            "--",
        ])
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments)?;
        ensure!(output.code == Some(0), "git {} failed", arguments[0]);
        Ok(output.text)
    }

    fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut overrides = Vec::new();
        // These two read the work tree, and would pass it through any filter that the repository defines.
        if ["status", "diff-index"].contains(&arguments[0]) {
            let filters = self
                .filters
                .get_or_init(|| self.own_filters().ok())
                .as_ref()
                .context("git gave no answer")?;
            overrides.extend(filters.iter().map(|key| {
                (
                    key.as_str(),
                    if key.ends_with(".required") {
                        "false"
                    } else {
                        ""
                    },
                )
            }));
        }
        overrides.extend(NO_PROGRAMS);
        let mut program = Program::new("git", &self.project.root, arguments)?;
        let command = &mut program.command;
        command.envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_ALLOW_PROTOCOL", ""),
            ("LC_ALL", "C"),
        ]);
        // Naming the repository also keeps git from adopting a bare one that a clone carries as plain files.
        if self.project.git_dir.is_some() {
            command
                .env("GIT_DIR", self.project.root.join(".git"))
                .env("GIT_WORK_TREE", &self.project.root);
        }
        command
            .env_remove("GIT_INDEX_FILE")
            .env("GIT_CONFIG_COUNT", overrides.len().to_string());
        for (at, (key, value)) in overrides.iter().enumerate() {
            command
                .env(format!("GIT_CONFIG_KEY_{at}"), key)
                .env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        let mut time_left = self
            .time_left
            .lock()
            .unwrap_or_else(std::sync::PoisonError::into_inner);
        ensure!(!time_left.is_zero(), "git gave no answer in time");
        let start = Instant::now();
        let output = program.run(*time_left);
        *time_left = time_left.saturating_sub(start.elapsed());
        output
    }

    /// The filter keys set by the repository. The user's own, such as Git LFS's, stay in force.
    fn own_filters(&self) -> Result<Vec<String>> {
        let output = self.run(&[
            "config",
            "-z",
            "--show-scope",
            "--name-only",
            "--get-regexp",
            r"^filter\.",
        ])?;
        ensure!(
            matches!(output.code, Some(0 | 1)) && !output.text.contains('\u{FFFD}'),
            "git config failed"
        );
        let fields: Vec<&str> = output.text.split('\0').collect();
        let own = fields
            .as_chunks()
            .0
            .iter()
            .filter(|[scope, _]| !["global", "system"].contains(scope));
        Ok(own.map(|[_, key]| (*key).to_owned()).collect())
    }
}

/// Stamps come from files, and must not reach git as options or revision expressions.
fn is_commit_id(text: &str) -> bool {
    (4..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
