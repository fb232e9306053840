//! Handoffs in a project: where they are, how they are added, and the files that go with each.

mod catalog;
pub mod root_copy;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::document::{Dialect, Handoff, dialect, parse, render};
use crate::project::Project;
use crate::record::{Receipt, Record};
pub use crate::state::{ReceiptFolder, ReceiptIndex};
use crate::sys::files::{self, WriteOptions};
use crate::text;
pub use catalog::Catalog;

pub struct Store {
    project: Project,
    /// The setting `dir`.
    dir: Option<PathBuf>,
}

#[derive(Clone)]
pub struct StoredHandoff {
    pub path: PathBuf,
    /// Of the decoded text, so that line ends that git converts do not change it.
    pub hash: String,
    pub handoff: Handoff,
    /// Ours, and changed since it was saved.
    pub edited: bool,
    pub archived: bool,
    /// Nothing supersedes it. A [`Catalog`] works this out.
    pub live: bool,
}

/// Where a save goes.
pub struct Place {
    /// The checkout whose `.handoff/` takes the record and the receipt.
    root: PathBuf,
    folder: PathBuf,
}

impl StoredHandoff {
    pub fn id(&self) -> &str {
        &self.handoff.meta.id
    }

    pub fn is_native(&self) -> bool {
        self.handoff.dialect == Dialect::Native
    }

    pub fn plan_file(&self) -> PathBuf {
        self.plan_file_of(self.id())
    }

    pub fn plan_file_of(&self, id: &str) -> PathBuf {
        self.path
            .with_file_name("plans")
            .join(format!("{}.md", dialect::id_stem(id)))
    }
}

impl Store {
    pub fn new(project: &Project, dir: Option<&Path>) -> Self {
        Self {
            project: project.clone(),
            dir: dir.map(Path::to_owned),
        }
    }

    /// A handoff in any dialect, and its text.
    pub fn read(&self, path: &Path) -> Result<(StoredHandoff, String)> {
        let text = files::read_text(path, files::HANDOFF_BYTES)?
            .with_context(|| format!("{} does not exist", path.display()))?;
        let text = root_copy::original(&text).map_or_else(|| text.clone(), str::to_owned);
        ensure!(
            !text.trim().is_empty() && !text.contains('\0'),
            "{} is empty or not text, so it is no handoff",
            path.display()
        );
        let mut handoff = parse::handoff(&text, &self.project.name(path))
            .map_err(|cause| anyhow!("cannot open {}: {cause}", path.display()))?;
        let is_native = handoff.dialect == Dialect::Native;
        // An id becomes part of paths and of commands that we suggest.
        let id = &handoff.meta.id;
        ensure!(
            !id.is_empty() && (!is_native || *id == dialect::id_stem(id)),
            "cannot open {}: its id is damaged",
            path.display()
        );
        handoff.meta.time = handoff.meta.time.or_else(|| files::modified(path));
        let archived = path
            .ancestors()
            .nth(2)
            .is_some_and(|folder| folder.ends_with("archive"));
        let entry = StoredHandoff {
            path: path.to_owned(),
            hash: text::hash(&text),
            handoff,
            edited: is_native && !render::is_intact(&text),
            archived,
            live: true,
        };
        Ok((entry, text))
    }

    /// The handoff that a receipt is for, if its bytes are still the same.
    pub fn read_receipted(&self, receipt: &Receipt) -> Option<(StoredHandoff, String)> {
        self.read(&receipt.path)
            .ok()
            .filter(|(entry, _)| entry.hash == receipt.hash)
    }

    /// Our handoffs, the archive, and other tools' handoffs in their usual places.
    pub fn everything(&self) -> Catalog {
        let ours = self.folders();
        let archives = ours
            .iter()
            .flat_map(|folder| files::subfolders(&folder.join("archive")));
        let foreign = dialect::FOLDERS
            .iter()
            .map(|folder| self.project.root.join(folder))
            .filter(|folder| self.is_safe(folder));
        let foreign = foreign.flat_map(|folder| {
            files::subfolders(&folder)
                .into_iter()
                .filter(|sub| !sub.ends_with("plans"))
                .chain([folder])
        });
        let folders: Vec<PathBuf> = ours
            .iter()
            .cloned()
            .chain(archives)
            .chain(foreign)
            .filter(|folder| self.is_safe(folder))
            .collect();
        let is_handoff =
            |name: &str| !name.starts_with("PLAN_") && !name.eq_ignore_ascii_case("README.md");
        // A `dir` of "." must not turn every Markdown file at the top into a handoff.
        let in_folder = |folder: &PathBuf| {
            let at_top = *folder == self.project.root;
            markdown_in(folder, move |name| {
                is_handoff(name) && (!at_top || name.starts_with("20"))
            })
        };
        let at_top = markdown_in(&self.project.root, |name| {
            name.eq_ignore_ascii_case(root_copy::NAME)
        });
        self.shelve(folders.iter().flat_map(in_folder).chain(at_top))
    }

    /// Our handoffs whose names, which start with their time, sort at or after `start`.
    pub fn since(&self, start: &str) -> Catalog {
        self.shelve(
            self.folders().iter().flat_map(|folder| {
                markdown_in(folder, |name| name >= start && name.starts_with("20"))
            }),
        )
    }

    pub fn by_id(&self, id: &str) -> Option<StoredHandoff> {
        let name = format!("{}.md", dialect::id_stem(id));
        self.folders()
            .iter()
            .find_map(|folder| Some(self.read(&folder.join(&name)).ok()?.0))
    }

    /// Whether a path is in the project or the store, once links are resolved.
    pub fn contains(&self, path: &Path) -> bool {
        let real = |path: &Path| dunce::canonicalize(path).ok();
        self.project.contains(path)
            || real(path).is_some_and(|path| {
                self.folders()
                    .iter()
                    .filter_map(|folder| real(folder))
                    .any(|folder| path.starts_with(folder))
            })
    }

    /// Where to try saving, best first. A folder that git tracks belongs to this checkout's branch; one that
    /// it ignores would go with the worktree, so it is kept in the main one.
    pub fn places(&self, is_ignored: impl Fn(&Path) -> bool) -> Vec<Place> {
        let Project { root, main, .. } = &self.project;
        let chosen = self.dir.as_ref().map(|dir| {
            if root != main && is_ignored(&dir.join("x.md")) {
                main.join(dir)
            } else {
                root.join(dir)
            }
        });
        let place = |root: &PathBuf| Place {
            root: root.clone(),
            folder: chosen.clone().unwrap_or_else(|| root.join(".handoff")),
        };
        let mut places = vec![
            place(main),
            place(root),
            Place {
                root: root.clone(),
                folder: root.join(".handoff"),
            },
        ];
        places
            .dedup_by(|place, other| (&place.root, &place.folder) == (&other.root, &other.folder));
        places
    }

    /// Stores the record first, so that a handoff never lacks one. Never replaces a file.
    pub fn add(
        &self,
        place: &Place,
        id: &str,
        text: &str,
        record: Option<&[u8]>,
    ) -> Result<PathBuf> {
        let new = || WriteOptions {
            only_if_absent: true,
            ..WriteOptions::default()
        };
        let record_file = self
            .private(&place.root, "records")?
            .join(format!("{id}.json"));
        ensure!(
            self.is_safe(&place.folder),
            "{} is a link, which could lead anywhere; remove it, or set `dir`",
            place.folder.display()
        );
        record.map_or(Ok(()), |record| new().write(&record_file, record))?;
        let path = place.folder.join(format!("{id}.md"));
        let written = new().write(&path, text);
        if written.is_err() && record.is_some() {
            files::remove(&record_file)?;
        }
        files::sweep(&place.folder);
        written.map(|()| path)
    }

    /// A subfolder of a checkout's `.handoff/`, which is made to ignore itself first.
    pub fn private(&self, root: &Path, name: &str) -> Result<PathBuf> {
        let (top, folder) = (root.join(".handoff"), root.join(".handoff").join(name));
        ensure!(
            files::has_no_link(root, &folder),
            "{} is or holds a link, which could lead anywhere; remove the link",
            top.display()
        );
        // A team may track `.handoff/` by rewriting its .gitignore; the subfolders stay private all the same.
        for ignore in [top.join(".gitignore"), folder.join(".gitignore")]
            .iter()
            .filter(|path| path.symlink_metadata().is_err())
        {
            let written = WriteOptions {
                only_if_absent: true,
                ..WriteOptions::default()
            }
            .write(ignore, "*\n");
            if !ignore.exists() {
                written?;
            }
        }
        Ok(folder)
    }

    /// The first of this project's private folders of that name that can be made.
    pub fn any_private(&self, name: &str) -> Result<PathBuf> {
        self.private(&self.project.main, name)
            .or_else(|_| self.private(&self.project.root, name))
    }

    /// The receipts in the project. A clone can bring these, so they only silence notices.
    pub fn receipt_folders(&self) -> Vec<ReceiptFolder> {
        self.private_paths("receipts")
            .into_iter()
            .map(ReceiptFolder)
            .collect()
    }

    /// Where a file of `.handoff/` may be.
    pub fn private_paths(&self, name: &str) -> Vec<PathBuf> {
        self.roots()
            .into_iter()
            .map(|root| root.join(".handoff").join(name))
            .filter(|path| self.is_safe(path))
            .collect()
    }

    /// The record beside a handoff, if it is the one that the handoff was stamped with.
    pub fn record(&self, entry: &StoredHandoff) -> Option<Record> {
        let hash = entry.handoff.meta.record.as_ref()?;
        self.record_files(entry)
            .iter()
            .find_map(|path| files::read_json_with_hash(path, hash))
    }

    pub fn record_files(&self, entry: &StoredHandoff) -> Vec<PathBuf> {
        self.private_paths(&format!("records/{}.json", entry.id()))
    }

    /// Whether a path reaches its place without a link that the project supplied.
    pub fn is_safe(&self, path: &Path) -> bool {
        self.roots()
            .into_iter()
            .all(|root| files::has_no_link(root, path))
    }

    fn roots(&self) -> Vec<&Path> {
        let mut roots = vec![self.project.main.as_path(), &self.project.root];
        roots.dedup();
        roots
    }

    fn folders(&self) -> Vec<PathBuf> {
        let names = self
            .dir
            .as_deref()
            .into_iter()
            .chain([Path::new(".handoff")]);
        let mut folders: Vec<PathBuf> = names
            .flat_map(|name| {
                self.roots()
                    .into_iter()
                    .rev()
                    .map(move |root| root.join(name))
            })
            .collect();
        folders.dedup();
        folders.retain(|folder| self.is_safe(folder));
        folders
    }

    fn shelve(&self, paths: impl Iterator<Item = PathBuf>) -> Catalog {
        let (mut entries, mut skipped) = (Vec::new(), Vec::new());
        for path in paths {
            match self.read(&path) {
                // The copy at the top of the checkout is not another handoff.
                Ok((entry, _))
                    if entry.is_native()
                        && path.ends_with(root_copy::NAME)
                        && entries
                            .iter()
                            .any(|other: &StoredHandoff| other.id() == entry.id()) => {}
                Ok((entry, _)) if self.is_for_project(&entry) => entries.push(entry),
                Ok(_) => {}
                Err(error) => skipped.push(format!("{error:#}")),
            }
        }
        Catalog::new(entries, skipped)
    }

    /// A `dir` outside the project may serve several.
    fn is_for_project(&self, entry: &StoredHandoff) -> bool {
        let worktree = entry.handoff.meta.worktree.as_deref().map(Path::new);
        let is_inside = entry.path.starts_with(&self.project.root)
            || entry.path.starts_with(&self.project.main);
        (is_inside && !entry.path.iter().any(|part| part == ".."))
            || worktree.is_none_or(|folder| {
                folder == self.project.root || !folder.exists() || self.project.is_sibling(folder)
            })
    }
}

fn markdown_in<F: Fn(&str) -> bool>(folder: &Path, keep: F) -> Vec<PathBuf> {
    let names = files::names(folder)
        .into_iter()
        .filter(|name| name.to_ascii_lowercase().ends_with(".md") && keep(name));
    names.map(|name| folder.join(name)).collect()
}
