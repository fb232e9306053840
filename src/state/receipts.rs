//! A folder of receipts, one file each, named `HASH.ACTION.SESSION` so that most questions need no read.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;

use crate::record::{Receipt, ReceiptKind};
use crate::sys::files;

pub struct ReceiptFolder(pub PathBuf);

/// Which contents have which receipts.
#[derive(Default)]
pub struct ReceiptIndex(HashSet<(String, ReceiptKind)>);

struct ReceiptFile {
    hash: String,
    action: ReceiptKind,
    session: String,
    path: PathBuf,
}

impl ReceiptFolder {
    pub fn add(&self, session: &str, receipt: &Receipt) -> Result<()> {
        files::write(
            &self.0.join(format!(
                "{}.{}.{session}",
                receipt.hash,
                receipt.action.name()
            )),
            files::to_json(receipt)?,
        )
    }

    pub fn index(&self) -> ReceiptIndex {
        ReceiptIndex(self.slips().map(|slip| (slip.hash, slip.action)).collect())
    }

    pub fn of_session(&self, session: &str) -> Vec<Receipt> {
        self.slips()
            .filter(|slip| slip.session == session)
            .filter_map(|slip| slip.read())
            .collect()
    }

    /// The files of the receipts that `pick` chooses by hash and session.
    pub fn files(&self, pick: impl Fn(&str, &str) -> bool) -> Vec<PathBuf> {
        self.slips()
            .filter(|slip| pick(&slip.hash, &slip.session))
            .map(|slip| slip.path)
            .collect()
    }

    /// The same, choosing by content.
    pub fn files_where(&self, pick: impl Fn(&Receipt) -> bool) -> Vec<PathBuf> {
        self.slips()
            .filter(|slip| slip.read().is_some_and(|receipt| pick(&receipt)))
            .map(|slip| slip.path)
            .collect()
    }

    /// Old receipts for files that are gone. The others stay, or an old thread's rules would turn unchecked.
    pub fn orphans(&self, age: Duration) -> Vec<PathBuf> {
        let is_orphan = |slip: &ReceiptFile| {
            files::is_older(&slip.path, age)
                && slip.read().is_some_and(|receipt| !receipt.path.exists())
        };
        self.slips()
            .filter(is_orphan)
            .map(|slip| slip.path)
            .collect()
    }

    fn slips(&self) -> impl Iterator<Item = ReceiptFile> {
        files::names(&self.0).into_iter().filter_map(|name| {
            let mut parts = name.splitn(3, '.');
            let (hash, action, session) = (parts.next()?, parts.next()?, parts.next()?);
            let action = ReceiptKind::ALL
                .into_iter()
                .find(|known| known.name() == action)?;
            Some(ReceiptFile {
                hash: hash.to_owned(),
                action,
                session: session.to_owned(),
                path: self.0.join(&name),
            })
        })
    }
}

impl ReceiptFile {
    fn read(&self) -> Option<Receipt> {
        files::read_json(&self.path)
            .ok()?
            .filter(|receipt: &Receipt| receipt.hash == self.hash)
    }
}

impl ReceiptIndex {
    pub fn has(&self, hash: &str, action: ReceiptKind) -> bool {
        self.0.contains(&(hash.to_owned(), action))
    }

    pub fn union(mut self, other: ReceiptIndex) -> ReceiptIndex {
        self.0.extend(other.0);
        self
    }
}
