//! A folder of receipts, laid out so that no question needs a look at other sessions or other handoffs:
//!
//! - `by-session/SESSION/HASH.KIND` holds the session's receipts of that kind for that content;
//! - `by-hash/HASH/KIND.SESSION` is empty, and says that there is one.
//!
//! Format 1 kept each as `HASH.KIND.SESSION` at the top. Those count where they lie until they are moved.

use std::fs::OpenOptions;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::record::{Receipt, ReceiptKind, SessionId};
use crate::sys::files;

/// How long one command spends on moving receipts from the top. The next goes on from there.
const MOVING_TIME: Duration = Duration::from_secs(1);

pub struct ReceiptFolder {
    folder: PathBuf,
    at_top: Vec<ReceiptName>,
}

/// All that the names of a receipt's files say.
#[derive(Clone, PartialEq)]
struct ReceiptName {
    hash: String,
    kind: ReceiptKind,
    session: SessionId,
}

/// One file. A session can receive one handoff, or take over from one session, more than once.
#[derive(Serialize, Deserialize)]
struct ReceiptFile {
    #[serde(flatten)]
    latest: Receipt,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    earlier: Vec<Receipt>,
}

impl ReceiptFolder {
    pub fn open(folder: PathBuf) -> Self {
        let mut at_top = Vec::new();
        for file in files::names(&folder) {
            if let [hash, kind, session] = file.splitn(3, '.').collect::<Vec<_>>()[..] {
                at_top.extend(ReceiptName::parse(hash, kind, session));
            }
        }
        Self { folder, at_top }
    }

    /// Moves the receipts at the top to their places, as far as time and permissions allow.
    pub fn upgraded(mut self) -> Self {
        let start = Instant::now();
        while let Some(name) = self.at_top.last() {
            let (old, new) = (self.top_file(name), self.file(name));
            let moved = self.mark(name).and_then(|()| files::rename(&old, &new));
            // Another process may have been quicker.
            if moved.is_err() && old.exists() {
                break;
            }
            self.at_top.pop();
            if start.elapsed() > MOVING_TIME {
                break;
            }
        }
        self
    }

    pub fn add(&self, session: &SessionId, receipt: &Receipt) -> Result<()> {
        let name = ReceiptName {
            hash: receipt.hash.clone(),
            kind: receipt.action,
            session: session.clone(),
        };
        self.mark(&name)?;
        let mut earlier = self.read(&name);
        if earlier.contains(receipt) {
            return Ok(());
        }
        earlier.retain(|other| other.at != receipt.at);
        let latest = receipt.clone();
        files::write(
            &self.file(&name),
            files::to_json(&ReceiptFile { latest, earlier })?,
        )
    }

    /// Whether any session did that with the content of this hash.
    pub fn has(&self, hash: &str, kind: ReceiptKind) -> bool {
        self.names_of_hash(hash)
            .iter()
            .any(|name| name.kind == kind)
    }

    pub fn of_session(&self, session: &SessionId) -> Vec<Receipt> {
        let names = self.names_of_session(session);
        names.iter().flat_map(|name| self.read(name)).collect()
    }

    /// The sessions that did that with the content of this hash, each with its receipt.
    pub fn of_hash(&self, hash: &str, kind: ReceiptKind) -> Vec<(SessionId, Receipt)> {
        let mut found = Vec::new();
        for name in self
            .names_of_hash(hash)
            .iter()
            .filter(|name| name.kind == kind)
        {
            let receipts = self.read(name).into_iter();
            found.extend(receipts.map(|receipt| (name.session.clone(), receipt)));
        }
        found
    }

    /// The sessions that have any receipt.
    pub fn sessions(&self) -> Vec<SessionId> {
        let mut sessions: Vec<SessionId> = self
            .at_top
            .iter()
            .map(|name| name.session.clone())
            .collect();
        for folder in files::subfolders(&self.folder.join("by-session")) {
            sessions.extend(
                folder
                    .file_name()
                    .and_then(|name| SessionId::exact(name.to_str()?)),
            );
        }
        sessions.sort();
        sessions.dedup();
        sessions
    }

    /// Removes the receipts that `pick` chooses, after a look at all of them. Returns their files.
    pub fn remove(&self, pick: impl Fn(&SessionId, &Receipt) -> bool) -> Result<Vec<PathBuf>> {
        let mut removed = Vec::new();
        for session in self.sessions() {
            for name in self.names_of_session(&session) {
                let receipts = self.read(&name);
                if self.is_safe(&name)
                    && receipts
                        .last()
                        .is_some_and(|receipt| pick(&session, receipt))
                {
                    removed.extend(self.remove_one(&name)?);
                }
            }
        }
        Ok(removed)
    }

    fn remove_one(&self, name: &ReceiptName) -> Result<Vec<PathBuf>> {
        files::remove(&self.marker(name))?;
        let mut removed = Vec::new();
        for path in [self.file(name), self.top_file(name)] {
            if files::remove(&path)? {
                removed.push(path);
            }
        }
        for path in [self.marker(name), self.file(name)] {
            // This fails, as it should, while the folder holds other receipts.
            let _ = std::fs::remove_dir(path.parent().unwrap_or(&path));
        }
        Ok(removed)
    }

    fn names_of_session(&self, session: &SessionId) -> Vec<ReceiptName> {
        let mut names = self.top_names(|name| name.session == *session);
        for file in files::names(&self.folder.join("by-session").join(&**session)) {
            if let Some((hash, kind)) = file.split_once('.') {
                names.extend(ReceiptName::parse(hash, kind, session));
            }
        }
        names
    }

    fn names_of_hash(&self, hash: &str) -> Vec<ReceiptName> {
        let mut names = self.top_names(|name| name.hash == hash);
        for file in files::names(&self.folder.join("by-hash").join(hash)) {
            if let Some((kind, session)) = file.split_once('.') {
                names.extend(ReceiptName::parse(hash, kind, session));
            }
        }
        names
    }

    fn top_names(&self, pick: impl Fn(&ReceiptName) -> bool) -> Vec<ReceiptName> {
        self.at_top
            .iter()
            .filter(|name| pick(name))
            .cloned()
            .collect()
    }

    fn read(&self, name: &ReceiptName) -> Vec<Receipt> {
        let paths = [self.file(name), self.top_file(name)];
        let found = paths.iter().find_map(|path| files::read_json(path).ok()?);
        let Some(ReceiptFile {
            latest,
            mut earlier,
        }) = found
        else {
            return Vec::new();
        };
        earlier.push(latest);
        earlier.retain(|receipt| receipt.hash == name.hash);
        earlier
    }

    fn mark(&self, name: &ReceiptName) -> Result<()> {
        let marker = self.marker(name);
        ensure!(
            self.is_safe(name),
            "{} holds a link; remove it",
            self.folder.display()
        );
        let create = || {
            files::create_dir(marker.parent().unwrap_or(&marker))?;
            files::open_with(OpenOptions::new().append(true).create(true), &marker)
        };
        create().with_context(|| format!("cannot write {}", marker.display()))?;
        Ok(())
    }

    /// A project's folder of receipts can come with a clone, links and all.
    fn is_safe(&self, name: &ReceiptName) -> bool {
        files::has_no_link(&self.folder, &self.marker(name))
            && files::has_no_link(&self.folder, &self.file(name))
    }

    fn file(&self, name: &ReceiptName) -> PathBuf {
        let folder = self.folder.join("by-session").join(&*name.session);
        folder.join(format!("{}.{}", name.hash, name.kind.name()))
    }

    fn marker(&self, name: &ReceiptName) -> PathBuf {
        let folder = self.folder.join("by-hash").join(&name.hash);
        folder.join(format!("{}.{}", name.kind.name(), name.session))
    }

    fn top_file(&self, name: &ReceiptName) -> PathBuf {
        self.folder.join(format!(
            "{}.{}.{}",
            name.hash,
            name.kind.name(),
            name.session
        ))
    }
}

impl ReceiptName {
    /// The parts become folder names, so a file that is not plainly ours is passed over.
    fn parse(hash: &str, kind: &str, session: &str) -> Option<Self> {
        if hash.len() != 32 || !Receipt::is_hash(hash) {
            return None;
        }
        Some(Self {
            hash: hash.to_owned(),
            kind: ReceiptKind::named(kind)?,
            session: SessionId::exact(session)?,
        })
    }
}
