//! Tests each link from the host's settings to a briefing. A hook that fails open looks the same working or broken.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde_json::Value;

use crate::host::claude::{event, host, settings};
use crate::install::{Target, bundle};
use crate::ops::workspace::Workspace;
use crate::state::{Session, StateDir, log, transcript};
use crate::sys::process::Program;
use crate::text::{ago, count};
use crate::{sys::env, sys::files};

const DEADLINE: Duration = Duration::from_secs(10);
const REINSTALL: &str = "run `handoff install`";

#[derive(Serialize)]
pub struct Check {
    pub name: &'static str,
    pub ok: bool,
    pub detail: String,
    pub fix: Option<String>,
}

struct Doctor<'a> {
    workspace: &'a Workspace,
    /// The host's settings files that could be read, weakest first.
    files: Vec<(PathBuf, Value)>,
    checks: Vec<Check>,
}

pub fn run(workspace: &Workspace) -> Vec<Check> {
    let mut doctor = Doctor {
        workspace,
        files: Vec::new(),
        checks: Vec::new(),
    };
    let mut sessions = workspace.state.sessions();
    sessions.sort_by_key(|session| std::cmp::Reverse(session.last_seen()));
    doctor.settings();
    let binary = doctor.registration();
    let version = doctor.transcript(&sessions);
    doctor.host(version);
    doctor.folders();
    if let Some(binary) = binary {
        let outcome = sample_run(&binary)
            .map(|()| "each event ran, and the sample's words came back".to_owned());
        doctor.outcome(
            "sample run",
            outcome,
            "check that the file is this tool and can be run, then run `handoff install`",
        );
    }
    doctor.history(&sessions);
    doctor.checks
}

impl Doctor<'_> {
    fn pass(&mut self, name: &'static str, detail: impl Into<String>) {
        self.checks.push(Check {
            name,
            ok: true,
            detail: detail.into(),
            fix: None,
        });
    }

    fn fail(&mut self, name: &'static str, detail: impl Into<String>, fix: impl Into<String>) {
        self.checks.push(Check {
            name,
            ok: false,
            detail: detail.into(),
            fix: Some(fix.into()),
        });
    }

    fn outcome(&mut self, name: &'static str, outcome: Result<String>, fix: &str) {
        match outcome {
            Ok(detail) => self.pass(name, detail),
            Err(error) => self.fail(name, format!("{error:#}"), fix),
        }
    }

    /// Passes unless a check of this name has failed.
    fn pass_if_clean(&mut self, name: &'static str, detail: &str) {
        if self.checks.iter().all(|check| check.name != name) {
            self.pass(name, detail);
        }
    }

    fn settings(&mut self) {
        for path in host::settings_files(&self.workspace.project.root)
            .into_iter()
            .chain([host::managed_settings()])
        {
            match crate::install::read_exact(&path) {
                Ok(text) => {
                    if let Some(line) = text.as_deref().and_then(settings::rejected_line) {
                        self.fail(
                            "settings",
                            format!(
                                "{}:{line} is not strict JSON, so Claude Code rejects the file",
                                path.display()
                            ),
                            "fix that line: no comments or trailing commas",
                        );
                    }
                    self.files.extend(
                        text.as_deref()
                            .and_then(settings::value)
                            .map(|value| (path, value)),
                    );
                }
                Err(error) => self.fail(
                    "settings",
                    format!("{error:#}"),
                    "make it a readable UTF-8 file",
                ),
            }
        }
        let ours = &self.workspace.settings;
        ours.errors
            .iter()
            .chain(&ours.ignored)
            .for_each(|problem| self.fail("settings", problem, "correct or remove that setting"));
        self.pass_if_clean("settings", "Claude Code's and handoff's own are valid");
        let blockers: Vec<String> = self
            .files
            .iter()
            .filter_map(|(path, value)| {
                Some(format!(
                    "{} in {}",
                    settings::hook_blocker(value)?,
                    path.display()
                ))
            })
            .collect();
        for blocker in blockers.into_iter().chain(
            ours.disable
                .then(|| "HANDOFF_DISABLE, or the setting `disable`,".to_owned()),
        ) {
            self.fail(
                "hooks enabled",
                format!("{blocker} keeps the hooks from running"),
                "remove it",
            );
        }
        self.pass_if_clean("hooks enabled", "nothing switches them off");
    }

    /// Returns the binary that the host would run.
    fn registration(&mut self) -> Option<String> {
        let has_plugin = self
            .files
            .iter()
            .any(|(_, value)| settings::enables_plugin(value));
        let of_event = |event: &str| {
            self.files
                .iter()
                .flat_map(|(_, value)| settings::registered(value, event))
                .collect::<Vec<_>>()
        };
        let binary = event::NAMES
            .iter()
            .flat_map(|event| of_event(event))
            .next()
            .or_else(|| has_plugin.then(|| "handoff".to_owned()));
        let missing: Vec<&str> = event::NAMES
            .into_iter()
            .filter(|event| of_event(event).is_empty() && !has_plugin)
            .collect();
        let is_double = event::NAMES
            .iter()
            .any(|event| of_event(event).len() + usize::from(has_plugin) > 1);
        if !missing.is_empty() {
            self.fail(
                "registration",
                format!("no hook for {}", missing.join(", ")),
                REINSTALL,
            );
        }
        if is_double {
            let fix = "keep one: `handoff uninstall`, `handoff uninstall --project` or `claude plugin uninstall handoff`; `handoff install` drops repeats within a file";
            self.fail(
                "registration",
                "the hooks are registered twice, which does no harm but doubles their cost",
                fix,
            );
        }
        self.pass_if_clean(
            "registration",
            if has_plugin {
                "every event, through the plugin"
            } else {
                "every event, once"
            },
        );
        let binary = binary?;
        let Some(path) = env::find_program(&binary).filter(|path| path.is_file()) else {
            self.fail(
                "binary",
                format!("the hooks run `{binary}`, which is not there"),
                if has_plugin {
                    "put handoff on PATH"
                } else {
                    REINSTALL
                },
            );
            return None;
        };
        let version = |program: &str| {
            Program::new(program, &self.workspace.project.root, ["--version"])
                .and_then(|program| program.text(DEADLINE))
                .unwrap_or_default()
        };
        let others = [Some(path.clone()), env::find_program("handoff")]
            .into_iter()
            .flatten()
            .filter(|path| {
                version(&path.to_string_lossy()).trim()
                    != concat!("handoff ", env!("CARGO_PKG_VERSION"))
            });
        for other in others.take(1).collect::<Vec<_>>() {
            self.fail(
                "binary",
                format!("{} is another version or another program", other.display()),
                "remove or replace it, then run `handoff install`",
            );
        }
        self.pass_if_clean("binary", &path.display().to_string());
        let registers = |target: &Target| {
            settings::read(&target.settings).is_some_and(|value| settings::has_our_hooks(&value))
        };
        if let Some(target) = Target::user()
            .into_iter()
            .chain([Target::project(&self.workspace.project.root)])
            .find(registers)
        {
            self.skills_and_rules(&target, &binary);
        }
        Some(binary)
    }

    fn skills_and_rules(&mut self, target: &Target, binary: &str) {
        let differs = |(name, text): &(&str, String)| {
            files::read_text(&target.skills().join(name), files::DRAFT_BYTES)
                .ok()
                .flatten()
                .as_ref()
                != Some(text)
        };
        match bundle::files(binary)
            .into_iter()
            .filter(differs)
            .map(|(name, _)| name)
            .collect::<Vec<_>>()[..]
        {
            [] => self.pass("skills", "all four, and the mod, are current"),
            ref names => self.fail(
                "skills",
                format!("missing, outdated or edited: {}", names.join(", ")),
                "run `handoff install`, with --force if you edited them",
            ),
        }
        let mut missing = settings::rules(&target.skills());
        missing.retain(|rule| {
            !self
                .files
                .iter()
                .any(|(_, value)| settings::allows(value, rule))
        });
        match missing.is_empty() {
            true => self.pass("permission rules", "saving and resuming need no prompt"),
            false => self.fail(
                "permission rules",
                format!("missing: {}", missing.join(", ")),
                REINSTALL,
            ),
        }
    }

    /// Returns the version of the host that wrote it.
    fn transcript(&mut self, sessions: &[Session]) -> Option<String> {
        let noted = sessions
            .iter()
            .filter(|session| session.prompted > 0)
            .filter_map(|session| session.transcript.clone())
            .find(|path| path.is_file());
        let newest = || {
            host::transcripts_under(&self.workspace.project.root)
                .into_iter()
                .max_by_key(|path| files::modified(path))
        };
        let was_prompted = noted.is_some();
        let Some(path) = noted.or_else(newest) else {
            self.pass("transcript format", "there is no transcript to try yet");
            return None;
        };
        let record = transcript::read(&path, &self.workspace.settings.secrets);
        let version = record
            .as_ref()
            .ok()
            .and_then(|record| record.host_version.clone());
        let outcome = record.and_then(|record| {
            // A session that nobody typed in has a few rows and no message.
            let is_understood = !record.said.is_empty()
                || (!was_prompted && (record.lines.messages > 0 || record.lines.total < 10));
            ensure!(
                is_understood && record.lines.broken * 2 <= record.lines.total,
                "found none of the user's words in {}",
                path.display()
            );
            Ok(format!(
                "read {} from the latest transcript",
                count(record.turns, "turn")
            ))
        });
        self.outcome(
            "transcript format",
            outcome,
            "Claude Code may have changed its format; upgrade handoff",
        );
        version
    }

    fn host(&mut self, from_transcript: Option<String>) {
        let asked = Program::new(host::PROGRAM, &self.workspace.project.root, ["--version"])
            .and_then(|program| program.text(DEADLINE));
        let Some(text) = asked.ok().or(from_transcript) else {
            return self.pass("Claude Code", "not on PATH, so its version is unknown");
        };
        let (version, dotted) = (host::version(&text), |version: [u32; 3]| {
            version.map(|part| part.to_string()).join(".")
        });
        let needs = [
            (host::EXEC_FORM_SINCE, "the hooks (exec form) need"),
            (
                host::PID_SINCE,
                "delivery after /clear and crash notices need",
            ),
            (host::MODS_SINCE, "the swap (a mod) needs"),
        ];
        for (since, feature) in needs.into_iter().filter(|(since, _)| version < *since) {
            self.fail(
                "Claude Code",
                format!(
                    "version {} is too old: {feature} {}",
                    dotted(version),
                    dotted(since)
                ),
                "upgrade it: `claude update`",
            );
        }
        self.pass_if_clean("Claude Code", &format!("version {}", dotted(version)));
    }

    fn folders(&mut self) {
        let Workspace {
            state,
            project,
            settings,
            store,
            ..
        } = self.workspace;
        let handoffs = settings.dir.as_ref().map_or_else(
            || project.main.join(".handoff"),
            |dir| project.root.join(dir),
        );
        for (folder, fix) in [
            (&state.0, "make it writable, or set HANDOFF_STATE_DIR"),
            (&handoffs, "make it a writable folder, or set `dir`"),
        ] {
            let nearest = folder
                .ancestors()
                .find(|part| part.symlink_metadata().is_ok())
                .unwrap_or(folder);
            match tempfile::tempfile_in(nearest) {
                Err(error) => self.fail(
                    "folders",
                    format!("cannot write in {}: {}", folder.display(), error.kind()),
                    fix,
                ),
                Ok(_) if *folder == handoffs && !store.is_safe(folder) => self.fail(
                    "folders",
                    format!(
                        "{} is a link, which handoff does not follow",
                        folder.display()
                    ),
                    fix,
                ),
                Ok(_) => {}
            }
        }
        self.pass_if_clean(
            "folders",
            &format!(
                "{} and {} are writable",
                state.0.display(),
                handoffs.display()
            ),
        );
    }

    fn history(&mut self, sessions: &[Session]) {
        let (state, now) = (&self.workspace.state, self.workspace.now);
        let last = |event: &str| {
            sessions
                .iter()
                .filter_map(|session| session.fired.get(event))
                .max()
                .map_or("never".to_owned(), |time| ago(*time, now))
        };
        self.pass(
            "last fired",
            event::NAMES
                .map(|event| format!("{event} {}", last(event)))
                .join(", "),
        );
        let recent: Vec<_> = log::read(state)
            .into_iter()
            .filter(|(time, _)| now.duration_since(*time).as_hours() < 24)
            .collect();
        let latest: String = recent
            .iter()
            .rev()
            .take(5)
            .map(|(time, message)| format!("\n      {}: {message}", ago(*time, now)))
            .collect();
        match recent.len() {
            0 => self.pass("swallowed errors", "none in the last day"),
            number => self.fail(
                "swallowed errors",
                format!("{number} in the last day{latest}"),
                format!("mend the cause, then delete {}", log::path(state).display()),
            ),
        }
    }
}

/// Sends every event to the registered binary, with state and settings of its own.
fn sample_run(binary: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (folder, words): (&Path, _) = (scratch.path(), "a sample of the user's words");
    let state = StateDir(folder.join("state"));
    for name in event::NAMES {
        let (input, transcript) = event::sample(name, folder, words);
        files::write(&folder.join("sample.jsonl"), transcript)?;
        let mut program = Program::new(binary, folder, ["hook"])?.input(input);
        program.command.env_clear().envs(
            ["PATH", "SYSTEMROOT"]
                .iter()
                .filter_map(|name| Some((name, env::path(name)?))),
        );
        program
            .command
            .env("HANDOFF_STATE_DIR", &state.0)
            .env("HANDOFF_CONFIG_DIR", folder)
            .env(host::CONFIG_DIR, folder)
            .env("HOME", folder);
        let output = program.text(DEADLINE)?;
        ensure!(
            state
                .session("sample")
                .is_some_and(|session| session.fired.contains_key(name)),
            "{name} left no trace"
        );
        ensure!(
            name != event::NAMES[0] || output.contains(words),
            "{name} gave no briefing"
        );
    }
    Ok(())
}
