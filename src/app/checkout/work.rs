//! The uncommitted work as one stamp, which committing that work leaves the same.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, ensure};

use super::walk::{deadline, is_no_work, walk};
use crate::app::workspace::Workspace;
use crate::document::drift::{WorkFile, WorkSince};
use crate::git::FileContent;
use crate::sys::files::{self, Allowance};
use crate::text::{clip, hash, printable};

/// Starts a stamp. One without it is from format 1, which hashed each file's bytes as they lay on disk.
const VERSION: &str = "2:";
const SHORT_HASH: usize = 8;

/// The files that differ from a commit. Outside git, all files.
pub struct Work {
    files: BTreeMap<String, (PathBuf, FileContent)>,
}

impl Workspace {
    pub fn work(&self, base: Option<&str>) -> Result<Work> {
        let mut allowance = Allowance::default();
        let changes = if self.project.git_dir.is_some() {
            let skip = |path: &Path| is_no_work(self, path);
            self.git.changes(base, &skip, &mut allowance)?
        } else {
            self.all_files(&mut allowance)?
        };
        let named = changes
            .into_iter()
            .map(|(path, content)| (self.project.name(&path), (path, content)));
        Ok(Work {
            files: named.collect(),
        })
    }

    /// The work's files, as a handoff names them.
    pub fn files_of(&self, work: &Work) -> impl Iterator<Item = WorkFile> {
        work.files.iter().map(|(name, (_, content))| WorkFile {
            name: clip(&printable(&self.settings.secrets.redact(name)), 300),
            hash: match content {
                FileContent::Known(id) => hash(id)[..SHORT_HASH].to_owned(),
                FileContent::Gone => "gone".to_owned(),
                FileContent::Unread => "unread".to_owned(),
            },
        })
    }

    fn all_files(&self, allowance: &mut Allowance) -> Result<BTreeMap<PathBuf, FileContent>> {
        let mut all = BTreeMap::new();
        walk(self, |folder| {
            all.extend(
                folder
                    .files
                    .into_iter()
                    .map(|(path, _)| (path, FileContent::Unread)),
            );
        })?;
        let deadline = deadline(self);
        for (path, content) in &mut all {
            ensure!(Instant::now() < deadline, "reading them took too long");
            if let Ok(target) = path.read_link() {
                *content = FileContent::Known(target.display().to_string());
            } else if allowance.admits(path)
                && let Some(hash) = hash_of(path)
            {
                *content = FileContent::Known(hash);
            }
        }
        Ok(all)
    }
}

impl Work {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// A hash of names and contents. If some files were not read, a hash of their times follows a `+`.
    pub fn stamp(&self) -> String {
        let mut contents = String::new();
        let mut times = String::new();
        for (name, (path, content)) in &self.files {
            let metadata = path.symlink_metadata().ok();
            let mode = if metadata.as_ref().is_some_and(files::is_executable) {
                "x"
            } else {
                ""
            };
            contents += &match content {
                FileContent::Gone => format!("{name}\0gone\0"),
                FileContent::Known(id) => format!("{name}\0{id}{mode}\0"),
                FileContent::Unread => {
                    // A file that cannot even be looked at never compares equal.
                    let changed = metadata.as_ref().and_then(files::changed);
                    times += &format!("{}\0", changed.unwrap_or_else(jiff::Timestamp::now));
                    format!("{name}\0unread\0")
                }
            };
        }
        match times.as_str() {
            "" => format!("{VERSION}{}", hash(contents)),
            _ => format!("{VERSION}{}+{}", hash(contents), hash(times)),
        }
    }

    pub fn since(&self, then: &str) -> WorkSince {
        let now = if then.starts_with(VERSION) {
            self.stamp()
        } else {
            self.format_1_stamp()
        };
        if now == then {
            return WorkSince::Same;
        }
        // A file that was not read may only have been touched, and is then listed though it equals the commit.
        if now.contains('+')
            && (!then.contains('+') || now.split('+').next() == then.split('+').next())
        {
            return WorkSince::Unknown("some files are too large or too many to read".to_owned());
        }
        WorkSince::Changed
    }

    fn format_1_stamp(&self) -> String {
        let mut listing = String::new();
        for (name, (path, _)) in &self.files {
            let size = path.symlink_metadata().ok().map(|metadata| metadata.len());
            let content = match hash_of(path) {
                Some(hash) if !path.is_symlink() => hash,
                _ => format!("{size:?} {:?}", files::modified(path)),
            };
            listing += &format!("{name}\0{content}\0");
        }
        hash(listing)
    }
}

fn hash_of(path: &Path) -> Option<String> {
    Some(hash(files::read(path, Allowance::BYTES).ok()??))
}
