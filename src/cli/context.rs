//! What a command runs in: the workspace, the session, and the rules for naming files and handoffs.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, bail, ensure};

use super::output::{NotFound, warn};
use crate::host::claude::host;
use crate::ops::workspace::{Workspace, latest};
use crate::project::Project;
use crate::record::{Receipt, ReceiptKind, Record};
use crate::state::{Session, StateDir, safe_id, transcript};
use crate::store::{Catalog, ReceiptFolder, StoredHandoff};
use crate::text::{self, ago, clip};
use crate::{briefing, sys::files};

const GIT_DEADLINE: Duration = Duration::from_secs(10);
/// Whose receipts they are when there is no session.
const SHELL: &str = "shell";

pub struct Context {
    pub workspace: Workspace,
    pub folder: PathBuf,
    pub session: Option<String>,
    pub transcript: Option<PathBuf>,
    /// The session is the running one, and not one that a flag named.
    pub is_own: bool,
}

pub fn workspace(session: Option<&str>) -> Result<(Workspace, PathBuf)> {
    let folder = std::env::current_dir()
        .and_then(dunce::canonicalize)
        .context("the current folder is gone; change to the project's")?;
    let state = StateDir::locate()?;
    let started_in = || Some(state.session(session?)?.root).filter(|root| folder.starts_with(root));
    Ok((
        Workspace::open(Project::locate(&folder, started_in), state, GIT_DEADLINE),
        folder,
    ))
}

impl Context {
    pub fn open(session_flag: Option<&str>, transcript_flag: Option<&Path>) -> Result<Self> {
        let running = host::session_id().map(|id| safe_id(&id));
        let from_file = transcript_flag
            .and_then(Path::file_stem)
            .map(|stem| stem.to_string_lossy());
        let session = session_flag
            .or(from_file.as_deref())
            .map(safe_id)
            .or_else(|| running.clone());
        let (workspace, folder) = workspace(session.as_deref())?;
        ensure!(
            workspace.settings.errors.is_empty(),
            "{}",
            workspace.settings.errors.join("\n")
        );
        let is_own = transcript_flag.is_none() && session == running;
        let mut context = Self {
            workspace,
            folder,
            session,
            transcript: None,
            is_own,
        };
        context.transcript = match transcript_flag {
            Some(path) => Some(std::path::absolute(path)?),
            None => context
                .session
                .as_ref()
                .and_then(|id| context.transcript_of(id)),
        };
        if let Some(path) = context.transcript.as_ref().filter(|_| !is_own) {
            context.allow_transcript(path)?;
        }
        // Inside a session this would come before the receipt, which must be the first line.
        context
            .workspace
            .settings
            .ignored
            .iter()
            .filter(|_| !host::is_inside())
            .for_each(|note| warn(note));
        Ok(context)
    }

    pub fn transcript_of(&self, session: &str) -> Option<PathBuf> {
        let noted = self
            .workspace
            .state
            .session(session)
            .and_then(|noted| noted.transcript);
        noted
            .filter(|path| path.is_file())
            .or_else(|| host::find_transcript(session))
    }

    /// The session's record, if it has a transcript.
    pub fn record(&mut self) -> Result<Option<Record>> {
        let Some(path) = &self.transcript else {
            return Ok(None);
        };
        let mut record = transcript::read(path, &self.workspace.settings.secrets)?;
        if self.is_own {
            self.workspace.witnessed.clone_from(&record.receipts);
        } else {
            ensure_transcript(&record, path)?;
        }
        let earlier = self
            .session
            .as_ref()
            .and_then(|id| self.workspace.state.snapshot(id));
        earlier
            .into_iter()
            .for_each(|earlier| record.restore(earlier.record));
        Ok(Some(record))
    }

    /// Everything that this session saved or received, by either side's receipts.
    pub fn receipts(&self) -> Vec<Receipt> {
        let Workspace {
            state,
            store,
            witnessed,
            ..
        } = &self.workspace;
        let id = self.session.as_deref().unwrap_or(SHELL);
        let ledgers = store
            .receipt_folders()
            .into_iter()
            .chain([state.receipts()]);
        let receipts = ledgers
            .flat_map(|ledger| ledger.of_session(id))
            .chain(witnessed.clone());
        let receipts = receipts.chain(state.session(id).and_then(|session| session.briefed_with));
        receipts
            .filter(|receipt| self.session.is_some() || store.contains(&receipt.path))
            .collect()
    }

    /// The handoff that this session last saved or received. At a shell, where there is no session, it must
    /// still be live, and a save counts only with `shell_saves` and on its own branch.
    pub fn own_handoff(&self, catalog: &Catalog, shell_saves: bool) -> Option<StoredHandoff> {
        let receipt = latest(self.receipts())?;
        let shelved = catalog
            .entries
            .iter()
            .find(|entry| entry.hash == receipt.hash || entry.path == receipt.path)
            .cloned();
        let entry = shelved.or_else(|| {
            Some(
                self.workspace
                    .store
                    .read_receipted(&receipt)
                    .filter(|_| self.allow(&receipt.path).is_ok())?
                    .0,
            )
        })?;
        let is_on_branch = || {
            self.workspace
                .is_on_branch(entry.handoff.meta.branch.as_ref())
        };
        let is_at_hand =
            || receipt.action == ReceiptKind::Received || (shell_saves && is_on_branch());
        let counts = self.session.is_some()
            || (entry.live && self.workspace.is_in_worktree(&entry) && is_at_hand());
        (counts && !entry.archived).then_some(entry)
    }

    /// Stores a receipt wherever it can. In a sandbox, a hook will copy it from the transcript.
    pub fn note(&self, receipt: &Receipt) {
        let id = self.session.as_deref().unwrap_or(SHELL);
        let _ = self.workspace.state.receipts().add(id, receipt);
        let _ = self
            .workspace
            .store
            .any_private("receipts")
            .and_then(|folder| ReceiptFolder(folder).add(id, receipt));
    }

    /// The handoff that an ID names, or with none, this session's or the only candidate.
    pub fn pick(&self, catalog: &Catalog, name: Option<&str>) -> Result<StoredHandoff> {
        let Some(name) = name else {
            return self
                .own_handoff(catalog, false)
                .map_or_else(|| self.only_candidate(catalog), Ok);
        };
        let path = self.folder.join(name);
        if path.is_file() || name.contains(['/', '\\']) {
            self.allow(&path)?;
            let entry = self
                .workspace
                .store
                .read(&dunce::canonicalize(&path).unwrap_or(path))?
                .0;
            return Ok(catalog
                .entries
                .iter()
                .find(|known| known.hash == entry.hash)
                .cloned()
                .unwrap_or(entry));
        }
        let found = catalog.matching(name);
        if let Some(problem) = catalog
            .skipped
            .iter()
            .find(|problem| found.is_empty() && problem.contains(name))
        {
            bail!("{problem}");
        }
        self.one_of(
            &found,
            &format!("no handoff matches `{name}`; `handoff list` shows them"),
        )
    }

    /// The best kind of candidate that there is: unread, then on this branch, then any of this worktree's.
    pub fn candidates<'a>(&self, catalog: &'a Catalog) -> Vec<&'a StoredHandoff> {
        let workspace = &self.workspace;
        let here: Vec<&StoredHandoff> = catalog
            .live()
            .filter(|entry| workspace.is_in_worktree(entry))
            .collect();
        let tiers: [&dyn Fn(&StoredHandoff) -> bool; 5] = [
            &|entry| entry.is_native() && workspace.is_waiting(entry),
            &|entry| {
                workspace.is_waiting(entry)
                    && !here.iter().any(|other| {
                        other.is_native() && other.handoff.meta.time > entry.handoff.meta.time
                    })
            },
            &|entry| {
                entry.is_native() && workspace.is_on_branch(entry.handoff.meta.branch.as_ref())
            },
            &|entry| entry.is_native(),
            &|_| true,
        ];
        let mut found = tiers.iter().map(|tier| {
            here.iter()
                .copied()
                .filter(|entry| tier(entry))
                .collect::<Vec<_>>()
        });
        found
            .find(|entries| !entries.is_empty())
            .unwrap_or_default()
    }

    /// One line: id, age and objective.
    pub fn describe(&self, entry: &StoredHandoff) -> String {
        let age = entry
            .handoff
            .meta
            .time
            .map(|time| ago(time, self.workspace.now))
            .unwrap_or_default();
        format!(
            "{} ({age}): {}",
            entry.id(),
            briefing::quote::line(&entry.handoff.body.objective, 100)
        )
    }

    /// This project's sessions, latest first.
    pub fn sessions(&self) -> Vec<Session> {
        let mut sessions = self.workspace.state.sessions();
        sessions.retain(|session| session.root == self.workspace.project.root);
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_seen()));
        sessions
    }

    /// A draft from a file or stdin, and what to call it in findings.
    pub fn input(&self, file: Option<&Path>) -> Result<(String, String)> {
        let (bytes, name) = match file.filter(|path| path.as_os_str() != "-") {
            Some(path) => {
                self.allow(path)?;
                let bytes = files::read(path, files::DRAFT_BYTES)?.with_context(|| {
                    format!("{} does not exist; check the path", path.display())
                })?;
                (bytes, path.display().to_string())
            }
            None => {
                ensure!(
                    !std::io::stdin().is_terminal(),
                    "no draft given; name a file or pipe one in (`handoff draft` prints the template)"
                );
                let bytes = files::read_up_to(std::io::stdin(), files::DRAFT_BYTES)
                    .context("cannot read the draft; keep long data in files of its own")?;
                (bytes, "<stdin>".to_owned())
            }
        };
        let text = text::decode(&bytes);
        ensure!(
            !text.contains('\0'),
            "{name} is not text; save it as UTF-8 or UTF-16 Markdown"
        );
        // What was copied from a terminal can bring colour codes, in the middle of a heading or a secret.
        Ok((text::without_colours(&text), name))
    }

    /// The model runs some commands without a permission prompt, so they must not become a way to read any file.
    pub fn allow(&self, path: &Path) -> Result<()> {
        let is_markdown = |path: PathBuf| {
            path.extension().is_some_and(|end| {
                ["md", "markdown", "txt", "read"]
                    .iter()
                    .any(|known| end.eq_ignore_ascii_case(known))
            })
        };
        let is_allowed = || {
            self.workspace.store.contains(path) && dunce::canonicalize(path).is_ok_and(is_markdown)
        };
        ensure!(
            !host::is_inside() || is_allowed(),
            "{} is not a .md or .txt file in this project or its store, and inside a Claude Code session handoff reads no other; write drafts to .handoff/drafts/",
            path.display()
        );
        Ok(())
    }

    pub fn allow_transcript(&self, path: &Path) -> Result<()> {
        let project = &self.workspace.project;
        let is_of_project = || {
            let folder = transcript::read(path, &self.workspace.settings.secrets)
                .ok()
                .and_then(|record| record.folder);
            folder.is_some_and(|folder| project.contains(Path::new(&folder)))
        };
        ensure!(
            !host::is_inside() || project.contains(path) || is_of_project(),
            "{} is not one of this project's transcripts, and inside a Claude Code session handoff reads no other; run this in a terminal",
            path.display()
        );
        Ok(())
    }

    fn only_candidate(&self, catalog: &Catalog) -> Result<StoredHandoff> {
        let elsewhere: String = catalog
            .live()
            .take(5)
            .map(|entry| format!("\n  {}", self.describe(entry)))
            .collect();
        let hint = if elsewhere.is_empty() {
            "; /handoff or `handoff sleep` saves one".to_owned()
        } else {
            format!("; other worktrees have:{elsewhere}")
        };
        self.one_of(
            &self.candidates(catalog),
            &format!("there is no live handoff here{hint}"),
        )
    }

    fn one_of(&self, entries: &[&StoredHandoff], if_none: &str) -> Result<StoredHandoff> {
        let listed: String = entries
            .iter()
            .take(20)
            .map(|entry| format!("\n  {}", self.describe(entry)))
            .collect();
        match entries {
            [only] => Ok((*only).clone()),
            [] => bail!(NotFound(if_none.to_owned())),
            _ => bail!(NotFound(format!(
                "{} handoffs could be meant; name one by its id:{listed}",
                entries.len()
            ))),
        }
    }
}

pub fn ensure_transcript(record: &Record, path: &Path) -> Result<()> {
    let cause = match (record.lines.total, record.lines.other) {
        (0, _) => "it is empty",
        (_, 0) => "its lines are not JSON objects",
        _ => "it has no user or assistant message",
    };
    let place = "transcripts are the .jsonl files under Claude Code's projects/ folder";
    ensure!(
        record.lines.messages > 0 || !record.said.is_empty(),
        "{} is not a transcript: {cause}; {place}",
        clip(&path.to_string_lossy(), 300)
    );
    Ok(())
}
