//! One change to one file, which can be described, shown as a diff, or made.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::sys::files::{self, WriteOptions};

pub struct FileChange {
    path: PathBuf,
    action: Operation,
    detail: Detail,
}

enum Operation {
    Edit {
        old: Option<String>,
        new: Option<String>,
    },
    Backup(String),
    MoveTo(PathBuf),
}

#[derive(PartialEq)]
enum Detail {
    Diff,
    Name,
    /// Our own bookkeeping.
    None,
}

impl FileChange {
    /// `None` stands for no file. There is no change if the two are the same.
    pub fn edit(path: &Path, old: Option<String>, new: Option<String>) -> Option<Self> {
        (old != new).then(|| Self {
            path: path.to_owned(),
            action: Operation::Edit { old, new },
            detail: Detail::Diff,
        })
    }

    pub fn backup(path: PathBuf, text: &str) -> Self {
        Self {
            path,
            action: Operation::Backup(text.to_owned()),
            detail: Detail::Name,
        }
    }

    pub fn move_aside(path: &Path, to: PathBuf) -> Self {
        Self {
            path: path.to_owned(),
            action: Operation::MoveTo(to),
            detail: Detail::Name,
        }
    }

    pub fn without_diff(self) -> Self {
        Self {
            detail: Detail::Name,
            ..self
        }
    }

    pub fn quiet(self) -> Self {
        Self {
            detail: Detail::None,
            ..self
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn describe(&self) -> Option<String> {
        let path = self.path.display();
        (self.detail != Detail::None).then(|| match &self.action {
            Operation::Edit { old: None, .. } => format!("create  {path}"),
            Operation::Edit { new: None, .. } => format!("remove  {path}"),
            Operation::Edit { .. } => format!("edit    {path}"),
            Operation::Backup(_) => format!("back up the settings as {path}"),
            Operation::MoveTo(to) => format!("move    {path} to {}", to.display()),
        })
    }

    pub fn diff(&self) -> Option<String> {
        let (Operation::Edit { old, new }, Detail::Diff) = (&self.action, &self.detail) else {
            return None;
        };
        let name = self.path.display().to_string();
        let mut options = diffy::DiffOptions::new();
        options
            .set_original_filename(name.clone())
            .set_modified_filename(name);
        Some(
            options
                .create_patch(old.as_deref().unwrap_or(""), new.as_deref().unwrap_or(""))
                .to_string(),
        )
    }

    pub fn make(&self) -> Result<()> {
        match &self.action {
            // Settings can hold keys, so the copy is private whatever the original is.
            Operation::Backup(text) => files::write(&self.path, text),
            Operation::MoveTo(to) => files::rename(&self.path, to),
            Operation::Edit { new: None, .. } => {
                files::remove(&self.path)?;
                // Only empty folders go, and none above skills/.
                let inside = |folder: &&Path| {
                    folder
                        .ancestors()
                        .take(4)
                        .any(|above| above.ends_with("skills"))
                };
                self.path
                    .ancestors()
                    .skip(1)
                    .take_while(inside)
                    .for_each(|folder| drop(std::fs::remove_dir(folder)));
                Ok(())
            }
            Operation::Edit {
                new: Some(text), ..
            } => {
                // Through a link, so that a file kept in a dotfiles repository stays there.
                let real = dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
                ensure!(
                    !real.is_symlink(),
                    "{} is a link to nothing; mend or remove it",
                    self.path.display()
                );
                WriteOptions {
                    permissions: real.metadata().ok().map(|metadata| metadata.permissions()),
                    ..WriteOptions::default()
                }
                .write(&real, text)
            }
        }
    }
}
