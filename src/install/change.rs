//! Changes to files, which can be described, shown as a diff, or made.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::sys::files::{self, WriteOptions};
use crate::text::hash;

/// The changes of one install or uninstall, in the order in which they are made.
#[derive(Default)]
pub struct ChangeSet {
    pub changes: Vec<FileChange>,
    pub warnings: Vec<String>,
}

pub struct FileChange {
    pub path: PathBuf,
    operation: Operation,
    detail: Detail,
}

enum Operation {
    /// `None` stands for no file.
    Edit {
        old: Option<String>,
        new: Option<String>,
    },
    Backup(String),
    MoveTo(PathBuf),
    CopyProgram(PathBuf),
}

/// How much of a change the user is shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// For the user's own files.
    Diff,
    Name,
    /// For our own bookkeeping.
    Hidden,
}

impl ChangeSet {
    /// `None` stands for no file. There is no change if `old` and `new` are the same.
    pub fn edit(&mut self, path: &Path, old: Option<String>, new: Option<String>, detail: Detail) {
        if old != new {
            self.push(path, Operation::Edit { old, new }, detail);
        }
    }

    pub fn back_up(&mut self, path: &Path, text: &str) {
        self.push(path, Operation::Backup(text.to_owned()), Detail::Name);
    }

    /// Moves a file or folder to `place`, with the first number added that is free.
    pub fn move_aside(&mut self, path: &Path, place: &Path) {
        for number in 1.. {
            let mut to = place.as_os_str().to_owned();
            to.push(format!("-{number}"));
            if Path::new(&to).symlink_metadata().is_err() {
                return self.push(path, Operation::MoveTo(to.into()), Detail::Name);
            }
        }
    }

    pub fn copy_program(&mut self, path: &Path, from: &Path) {
        self.push(path, Operation::CopyProgram(from.to_owned()), Detail::Name);
        // It goes first, so that no hook ever names a program that is not there.
        self.changes.rotate_right(1);
    }

    /// Removes a file of ours if it still has the hash that it was `written` with.
    pub fn remove_if_unedited(&mut self, path: &Path, written: &str) -> Result<()> {
        match files::read_text(path, files::DRAFT_BYTES)? {
            Some(text) if hash(&text) != written => self.warnings.push(format!(
                "{} is not as handoff wrote it, so it stays",
                path.display()
            )),
            text => self.edit(path, text, None, Detail::Name),
        }
        Ok(())
    }

    fn push(&mut self, path: &Path, operation: Operation, detail: Detail) {
        self.changes.push(FileChange {
            path: path.to_owned(),
            operation,
            detail,
        });
    }
}

impl FileChange {
    /// Whether it touches something of the user's besides our entries in their settings.
    pub fn is_notable(&self) -> bool {
        match self.operation {
            Operation::Edit { .. } => {
                self.detail == Detail::Diff
                    && self.path.extension().is_none_or(|ending| ending != "json")
            }
            _ => true,
        }
    }

    pub fn describe(&self) -> Option<String> {
        if self.detail == Detail::Hidden {
            return None;
        }
        let path = self.path.display();
        Some(match &self.operation {
            Operation::Edit { old: None, .. } => format!("create  {path}"),
            Operation::Edit { new: None, .. } => format!("remove  {path}"),
            Operation::Edit { .. } => format!("edit    {path}"),
            Operation::Backup(_) => format!("back up the settings as {path}"),
            Operation::CopyProgram(_) => format!("copy this program to {path}"),
            Operation::MoveTo(to) => format!("move    {path} to {}", to.display()),
        })
    }

    pub fn diff(&self) -> Option<String> {
        let (Operation::Edit { old, new }, Detail::Diff) = (&self.operation, self.detail) else {
            return None;
        };
        let name = self.path.display().to_string();
        let patch = diffy::DiffOptions::new()
            .set_original_filename(name.clone())
            .set_modified_filename(name)
            .create_patch(old.as_deref().unwrap_or(""), new.as_deref().unwrap_or(""));
        Some(patch.to_string())
    }

    pub fn make(&self) -> Result<()> {
        match &self.operation {
            // Settings can hold keys, so the copy is private whatever the original is.
            Operation::Backup(text) => files::write(&self.path, text),
            Operation::CopyProgram(from) => copy_program(from, &self.path),
            Operation::MoveTo(to) => files::rename(&self.path, to),
            Operation::Edit { new, .. } => match new {
                Some(text) => write_through_link(&self.path, text),
                None => remove_with_empty_folders(&self.path),
            },
        }
    }
}

/// A file kept in a dotfiles repository stays there, and keeps its mode.
fn write_through_link(path: &Path, text: &str) -> Result<()> {
    let real = dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    ensure!(
        !real.is_symlink(),
        "{} is a link to nothing; mend or remove it",
        path.display()
    );
    files::rewrite(&real, text)
}

/// Replaces any older copy in one step, since a hook may be running it.
fn copy_program(from: &Path, to: &Path) -> Result<()> {
    let cannot_read = || format!("cannot read {}", from.display());
    let options = WriteOptions {
        permissions: Some(from.metadata().with_context(cannot_read)?.permissions()),
        ..WriteOptions::default()
    };
    let program = std::fs::read(from).with_context(cannot_read)?;
    if !cfg!(windows) || !to.exists() {
        return options.write(to, program);
    }
    // Windows lets a running program be renamed, and neither replaced nor removed. A later install sweeps it up.
    let new = to.with_file_name(format!("{}new", files::TEMP_PREFIX));
    let old = to.with_file_name(format!("{}{}", files::TEMP_PREFIX, std::process::id()));
    options.write(&new, program)?;
    files::rename(to, &old)?;
    if let Err(error) = files::rename(&new, to) {
        files::rename(&old, to)?;
        return Err(error);
    }
    let _ = std::fs::remove_file(old);
    files::sweep(to.parent().unwrap_or(to));
    Ok(())
}

/// Only empty folders go, and none above `skills/` or `rules/`.
fn remove_with_empty_folders(path: &Path) -> Result<()> {
    files::remove(path)?;
    for folder in path.ancestors().skip(1) {
        let mut nearest = folder.ancestors().take(3);
        if !nearest.any(|above| above.ends_with("skills") || above.ends_with("rules")) {
            break;
        }
        let _ = std::fs::remove_dir(folder);
    }
    Ok(())
}
