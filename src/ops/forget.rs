//! Erases a handoff, a session or some of its turns from everything that we stored.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::app::pinned::InstructionFiles;
use crate::app::records::{self, Extent};
use crate::app::sessions::{self, Work};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::document::Section;
use crate::document::evidence::RunStamp;
use crate::host::Host;
use crate::record::{Link, Receipt, ReceiptKind, Record, SessionId, TurnSet};
use crate::store::{StoredHandoff, root_copy};
use crate::sys::files;
use crate::text::{count, hash, one_line};

#[derive(Default, Serialize)]
pub struct Forgotten {
    pub session: Option<SessionId>,
    /// Set if only these of its turns went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<TurnSet>,
    pub erased: Vec<String>,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub name: String,
    /// Some of it is still there, and a note says where.
    #[serde(skip)]
    pub is_incomplete: bool,
    #[serde(skip)]
    pub host: Host,
}

pub fn forget(workspace: &Workspace, name: &str, turns: Option<TurnSet>) -> Result<Forgotten> {
    erase(workspace, name, turns).map_err(|error| {
        if !sessions::is_refusal(&error) {
            return error;
        }
        error.context("not all of it was erased; run this again in a terminal, outside the sandbox")
    })
}

fn erase(workspace: &Workspace, name: &str, turns: Option<TurnSet>) -> Result<Forgotten> {
    ensure!(
        name.len() >= 2,
        "`{name}` is too short to erase by; give more of the id"
    );
    let mut forgotten = Forgotten {
        host: workspace.caller.host,
        turns: turns.clone(),
        ..Forgotten::default()
    };
    let exact = SessionId::new(name);
    let homes = homes_of(workspace, &exact);
    let work = if homes.is_empty() {
        sessions::resolve(workspace, name)?
    } else {
        Work::Session(exact)
    };
    // A topic would not do, as it may be the very words that are to go.
    forgotten.name = match &work {
        Work::Handoff(stored) => stored.id().to_owned(),

        Work::Session(id) => format!("session {id}"),
    };
    match (work, turns) {
        (Work::Handoff(stored), None) => forgotten.handoff(workspace, &stored, name)?,
        (Work::Handoff(stored), Some(_)) => bail!(
            "{} is a handoff, and --turns goes with a session; `handoff search WORDS` names the session and the turn",
            stored.id()
        ),
        (Work::Session(id), turns) => {
            let elsewhere: Vec<Workspace> = homes.iter().map(|root| workspace.at(root)).collect();
            let mut projects: Vec<&Workspace> = elsewhere
                .iter()
                .filter(|other| other.project.main != workspace.project.main)
                .collect();
            projects.push(workspace);
            match &turns {
                Some(turns) => forgotten.some_turns(&projects, &id, turns)?,
                None => forgotten.whole_session(&projects, &id)?,
            }
            for root in homes.iter().filter(|root| !root.exists()) {
                forgotten.notes.push(format!(
                    "{} is gone. If it was moved, look there for HANDOFF.md and .handoff/, which may still hold this.",
                    root.display()
                ));
            }
            forgotten.session = Some(id);
        }
    }
    Ok(forgotten)
}

/// The projects that hold anything of a session, wherever the command runs. Some may have been deleted since.
fn homes_of(workspace: &Workspace, id: &SessionId) -> Vec<PathBuf> {
    let state = &workspace.state;
    let receipts = workspace.user_receipts().of_session(id);
    let key = state.session(id).and_then(|session| session.project);
    let mut roots = Vec::from_iter(state.session(id).map(|session| session.root));
    for project in state.projects() {
        let holds = |receipt: &Receipt| {
            project
                .present_path(receipt.path())
                .starts_with(project.anchor())
        };
        if key == Some(project.key()) || receipts.iter().any(holds) {
            roots.push(project.anchor().to_owned());
        }
    }
    if state.files_of(id).iter().any(|path| path.exists()) {
        roots.push(workspace.project.root.clone());
    }
    roots.dedup();
    roots
}

/// The handoffs into which code copied any of a record's words or runs.
fn citing<'a>(handoffs: &[&'a StoredHandoff], record: &Record) -> Vec<&'a StoredHandoff> {
    let dialogue = record.dialogue_with_rewound().into_iter();
    let words = Vec::from_iter(dialogue.map(|spoken| one_line(spoken.text())));
    let has_words = |quote: &str| {
        let parts = quote
            .split('…')
            .map(|part| one_line(part.trim_matches(['[', ']'])));
        let longest = parts.max_by_key(String::len).unwrap_or_default();
        words.iter().any(|text| text.contains(&longest))
    };
    let has_run = |cited: &RunStamp| record.commands.iter().any(|run| run.at == cited.time);
    let cites = |stored: &&StoredHandoff| {
        stored.handoff.body.sections.values().flatten().any(|row| {
            let mut quotes = row.quote.iter().chain(&row.stamp.asked);
            (row.is_proved() && quotes.any(|quote| has_words(quote)))
                || row.stamp.run.as_ref().is_some_and(has_run)
        })
    };
    handoffs.iter().copied().filter(cites).collect()
}

impl Forgotten {
    fn whole_session(&mut self, projects: &[&Workspace], id: &SessionId) -> Result<()> {
        let record = records::load(projects[0], id, Extent::Whole);
        self.note_copied(projects[0], &record, &TurnSet::through(record.turns));
        // The words go first: once the receipts are gone, a second try would not find their copies.
        for workspace in projects {
            self.note_erased(workspace, sessions::erase(workspace, id)?);
            let saved =
                threads::all(workspace).all_where(|stored| stored.session().as_ref() == Some(id));
            self.erase_handoffs(workspace, &saved, Some(id))?;
            // What continues one of its own has just been named.
            let is_apart =
                |other: &StoredHandoff| saved.iter().all(|own| own.thread() != other.thread());
            self.note_quotes(&threads::all(workspace).all_where(is_apart), &record);
        }
        Ok(())
    }

    fn some_turns(
        &mut self,
        projects: &[&Workspace],
        id: &SessionId,
        turns: &TurnSet,
    ) -> Result<()> {
        let record = records::load(projects[0], id, Extent::Whole);
        ensure!(
            !turns.is_empty() && !turns.contains(0) && turns.last() <= Some(record.turns),
            "nothing was erased, as session {id} has turns 1 to {}; `handoff search WORDS` names the turn",
            record.turns
        );
        let mut dropped = Record::clone(&record);
        dropped.retain(|turn, _| turns.contains(turn));
        for workspace in projects {
            self.note_erased(workspace, sessions::drop_turns(workspace, id, turns)?);
            let handoffs = threads::all(workspace).all_where(|_| true);
            self.is_incomplete |= self.note_quotes(&handoffs, &dropped);
        }
        self.is_incomplete |= self.note_copied(projects[0], &record, turns);
        Ok(())
    }

    /// Returns whether any of these handoffs has words or runs of the record.
    fn note_quotes(&mut self, handoffs: &[&StoredHandoff], record: &Record) -> bool {
        let found = citing(handoffs, record);
        for stored in &found {
            self.notes.push(format!(
                "A handoff quotes from there; `handoff forget {}` erases it.",
                stored.id()
            ));
        }
        !found.is_empty()
    }

    /// What a fork copied is in its parent's record, under the parent's numbers. Returns whether any of these turns is.
    fn note_copied(&mut self, workspace: &Workspace, fork: &Record, turns: &TurnSet) -> bool {
        let Some((Link { session, .. }, theirs)) =
            records::in_parent(workspace, fork, turns, Extent::Recent)
        else {
            return false;
        };
        let has_any = theirs.last() > Some(0);
        if has_any {
            self.notes.push(format!(
                "It is a fork, and its parent still has what it copied; `handoff forget {session} --turns {}` erases that.",
                theirs.for_people()
            ));
        }
        has_any
    }

    /// The turns that led up to it go too, unless its session saved a later one.
    fn handoff(&mut self, workspace: &Workspace, stored: &StoredHandoff, name: &str) -> Result<()> {
        let catalog = threads::all(workspace);
        if let (Some(id), Some(turns)) = (stored.saver(), stored.handoff.meta.turns) {
            let mut newer = catalog
                .entries
                .iter()
                .take_while(|other| other.id() != stored.id());
            match newer.find(|other| other.session() == stored.session()) {
                Some(later) => self.notes.push(format!(
                    "{} was saved later in the same session, and keeps what was said there.",
                    later.id()
                )),
                None => self.note_erased(
                    workspace,
                    sessions::drop_turns(workspace, &id, &TurnSet::through(turns))?,
                ),
            }
        }
        if let Some(parent) = &stored.handoff.meta.supersedes
            && stored.live
            && ledger::was_done(workspace, &stored.hash, ReceiptKind::Received)
            && !stored.handoff.body.rows(Section::Rules).is_empty()
        {
            self.notes.push(format!(
                "A session that had picked it up no longer passes its rules on; there, `{} resume {parent}` takes up the save before it.",
                workspace.caller.host.skill("handoff")
            ));
        }
        self.erase_handoffs(workspace, &[stored], None)?;
        // A thread's name means its newest handoff, and someone who erases by it may expect more to go.
        let rest = catalog.all_where(|other| {
            other.thread().eq_ignore_ascii_case(name) && other.id() != stored.id()
        });
        if !rest.is_empty() {
            self.notes.push(format!(
                "Thread {name} still has {}; `handoff list --all` has the ids to forget.",
                count(rest.len(), "earlier handoff")
            ));
        }
        Ok(())
    }

    /// Erases these handoffs with their receipts, and all of `session`'s.
    fn erase_handoffs(
        &mut self,
        workspace: &Workspace,
        handoffs: &[&StoredHandoff],
        session: Option<&SessionId>,
    ) -> Result<()> {
        let instructions = InstructionFiles::read(&workspace.project);
        for stored in handoffs {
            self.erase_files_of(workspace, stored)?;
            for rule in stored.handoff.body.rows(Section::Rules) {
                for path in rule
                    .stamp
                    .id
                    .iter()
                    .flat_map(|id| instructions.with_rule(id))
                {
                    let name = workspace.project.name(&path);
                    let note = format!(
                        "A rule from there is still pinned in {name}; delete its lines yourself."
                    );
                    if !self.notes.contains(&note) {
                        self.notes.push(note);
                    }
                }
            }
            for child in threads::all(workspace).children(stored.id()) {
                if handoffs.iter().all(|other| other.id() != child.id()) {
                    self.notes.push(format!(
                        "{} continues it, and may repeat its rules and findings.",
                        child.id()
                    ));
                }
            }
        }
        // Release 0.1 kept an index of the handoffs' names.
        files::remove(
            &workspace
                .state
                .project(&workspace.project)
                .folder()
                .join("handoff-index.json"),
        )?;
        // A plan's receipt has the plan's own hash, and the file name of its handoff.
        let is_for = |receipt: &Receipt, stored: &StoredHandoff| {
            receipt.hash == stored.hash || receipt.path().file_name() == stored.path.file_name()
        };
        for folder in workspace
            .project_receipts()
            .iter()
            .chain([workspace.user_receipts()])
        {
            let removed = folder.remove(|owner, receipt| {
                Some(owner) == session || handoffs.iter().any(|stored| is_for(receipt, stored))
            })?;
            self.note_erased(workspace, removed);
        }
        Ok(())
    }

    fn erase_files_of(&mut self, workspace: &Workspace, stored: &StoredHandoff) -> Result<()> {
        let store = &workspace.store;
        ensure!(
            stored.is_native(),
            "handoff did not write {}, so it leaves the file alone; delete it yourself",
            stored.path.display()
        );
        self.note_erased(workspace, root_copy::withdraw(store, stored)?);
        self.note_erased(workspace, sessions::erase_briefings_of(workspace, stored)?);
        for path in [store.record_files(stored), store.backups_of(stored)].concat() {
            self.erase(workspace, &path)?;
        }
        if store.is_backup(stored) {
            return Ok(());
        }
        // A plan has no checksum of its own, so only a receipt can tell that it is as it was saved.
        match store.plan(stored) {
            Some(plan) if ledger::was_done(workspace, &hash(&plan), ReceiptKind::Planned) => {
                self.erase(workspace, &stored.plan_file())?;
            }
            Some(_) => self.spare(&stored.plan_file()),
            None => {}
        }
        if stored.edited {
            self.spare(&stored.path);
            return Ok(());
        }
        self.erase(workspace, &stored.path)
    }

    fn erase(&mut self, workspace: &Workspace, path: &Path) -> Result<()> {
        if files::remove(path)? {
            self.erased.push(workspace.project.name(path));
        }
        Ok(())
    }

    fn note_erased(&mut self, workspace: &Workspace, paths: Vec<PathBuf>) {
        self.erased
            .extend(paths.iter().map(|path| workspace.project.name(path)));
    }

    fn spare(&mut self, path: &Path) {
        self.is_incomplete = true;
        self.notes.push(format!(
            "{} was edited after it was saved, so it is still there; delete it yourself.",
            path.display()
        ));
    }
}
