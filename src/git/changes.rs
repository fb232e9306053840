//! Which files differ from a commit, by content as git would store it, in submodules too.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::run::{Git, is_commit_id};
use crate::project;
use crate::sys::files::{self, Allowance};

const SUBMODULE: &str = "160000";
/// How many of the commits that were last checked out are searched for files that are gone.
const RECENT_HEADS: &str = "4";

/// What a path holds.
#[derive(Debug, Clone, PartialEq)]
pub enum FileContent {
    Gone,
    /// A hash of the content, or a link's target.
    Known(String),
    /// Too large, past the allowance, or unreadable.
    Unread,
}

/// A path that may differ from the commit.
#[derive(Default)]
struct Suspect {
    /// Its id in the commit, if it is there with the same mode.
    base_id: Option<String>,
    is_new: bool,
}

impl Git {
    /// Every path that differs from commit `base`, untracked ones included, but for those that `skip` picks.
    pub fn changes(
        &self,
        base: Option<&str>,
        skip: &dyn Fn(&Path) -> bool,
        allowance: &mut Allowance,
    ) -> Result<BTreeMap<PathBuf, FileContent>> {
        let mut changes = BTreeMap::new();
        let mut readable = Vec::new();
        for (name, suspect) in self.suspects(base)? {
            let path = self.root.join(name.trim_end_matches('/'));
            if skip(&path) || files::is_device(&path) {
                continue;
            }
            let content = match path.symlink_metadata() {
                Ok(metadata) if metadata.is_dir() && project::is_checkout(&path) => {
                    let base = suspect.base_id.as_deref();
                    changes.extend(self.nested(&path).changes(base, skip, allowance)?);
                    continue;
                }
                // A submodule that is not checked out, or a folder whose files are listed themselves.
                Ok(metadata) if metadata.is_dir() => continue,
                Ok(metadata) if metadata.is_symlink() => {
                    let target = path.read_link()?.to_string_lossy().into_owned();
                    let id = self.feed(&["hash-object", "--stdin"], &target)?;
                    if suspect.base_id.as_deref() == Some(id.trim()) {
                        continue;
                    }
                    FileContent::Known(target)
                }
                Ok(_) if !name.contains(['\n', '\r']) && allowance.admits(&path) => {
                    readable.push((name, suspect));
                    continue;
                }
                // A name that is not UTF-8 has been changed on its way here, and finds no file.
                Err(error) if files::is_absent(&error) && !name.contains('\u{FFFD}') => {
                    if suspect.is_new {
                        continue;
                    }
                    FileContent::Gone
                }
                _ => FileContent::Unread,
            };
            changes.insert(path, content);
        }
        for (name, id) in self.differing(readable)? {
            changes.insert(self.root.join(name), FileContent::Known(id));
        }
        Ok(changes)
    }

    /// The files and folders that the ignore rules match.
    pub fn ignored(&self) -> Result<Vec<PathBuf>> {
        let listed = self.status(&["--ignored=matching", "--untracked-files=all"])?;
        let names = listed
            .split('\0')
            .filter_map(|entry| entry.strip_prefix("!! "));
        Ok(names.map(|name| self.root.join(name)).collect())
    }

    /// The folders that lack a file which the commits last checked out have.
    pub fn folders_with_losses(&self) -> Result<HashSet<PathBuf>> {
        let heads = self.text(&["log", "-g", "-n", RECENT_HEADS, "--format=%H", "HEAD", "--"])?;
        let mut folders = HashSet::new();
        for head in heads.lines().chain(["HEAD"]) {
            let gone = self.diff(&["--name-only", "--diff-filter=D"], head)?;
            for name in gone.split_terminator('\0') {
                let path = self.root.join(name);
                let folder = path.ancestors().skip(1).find(|folder| folder.is_dir());
                folders.extend(folder.map(Path::to_owned));
            }
        }
        Ok(folders)
    }

    /// The submodules that are checked out.
    pub(super) fn submodules(&self) -> Result<Vec<String>> {
        if !self.root.join(".gitmodules").exists() {
            return Ok(Vec::new());
        }
        let listed = self.text(&["ls-files", "-z", "--stage"])?;
        let entries = listed.split('\0').filter(|it| it.starts_with(SUBMODULE));
        let names = entries.filter_map(|entry| Some(entry.split_once('\t')?.1.to_owned()));
        let is_checked_out = |path: PathBuf| !path.is_symlink() && project::is_checkout(&path);
        Ok(names
            .filter(|name| is_checked_out(self.root.join(name)))
            .collect())
    }

    pub(super) fn status(&self, options: &[&str]) -> Result<String> {
        // git would read a submodule under that submodule's configuration, filters included.
        let fixed = [
            "status",
            "--porcelain=v1",
            "-z",
            "--no-renames",
            "--ignore-submodules=dirty",
        ];
        self.text(&[&fixed, options].concat())
    }

    /// Not `git diff`, which takes the index lock to refresh it whatever it is told.
    pub(super) fn diff(&self, options: &[&str], base: &str) -> Result<String> {
        let fixed = [
            "diff-index",
            "-z",
            "--no-renames",
            "--no-ext-diff",
            "--no-textconv",
            "--ignore-submodules=dirty",
        ];
        self.text(&[&fixed, options, &[base, "--"]].concat())
    }

    /// What git cannot call unchanged without reading it. Every submodule is among them.
    fn suspects(&self, base: Option<&str>) -> Result<BTreeMap<String, Suspect>> {
        let new = || Suspect {
            base_id: None,
            is_new: true,
        };
        let mut suspects = BTreeMap::new();
        let untracked = self.text(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        for name in untracked.split_terminator('\0') {
            suspects.insert(name.trim_end_matches('/').to_owned(), new());
        }
        // Each entry is `FLAG MODE ID STAGE\tNAME`. Any flag but `H` can keep git from looking at the file.
        for entry in self
            .text(&["ls-files", "-z", "-v", "--stage"])?
            .split_terminator('\0')
        {
            let (fields, name) = entry.split_once('\t').unwrap_or_default();
            let [flag, mode, id, _] = fields.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            if base.is_none() {
                suspects.insert(name.to_owned(), new());
            } else if mode == SUBMODULE || (flag != "H" && self.root.join(name).exists()) {
                let base_id = Some(id.to_owned());
                suspects.insert(
                    name.to_owned(),
                    Suspect {
                        base_id,
                        is_new: false,
                    },
                );
            }
        }
        let Some(base) = base else {
            return Ok(suspects);
        };
        ensure!(is_commit_id(base), "the saved commit is no commit id");
        // Each entry is `:OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS`, and then a name.
        let listed = self.diff(&["--raw", "--no-abbrev"], base)?;
        let entries: Vec<&str> = listed.split('\0').collect();
        for [fields, name] in entries.as_chunks().0 {
            let fields: Vec<&str> = fields.trim_start_matches(':').split(' ').collect();
            let [old_mode, new_mode, old_id, _, status] = fields[..] else {
                continue;
            };
            let mut suspect = Suspect {
                base_id: None,
                is_new: status == "A",
            };
            // After `git rm --cached`, a deleted file is still there.
            if old_mode == new_mode || status == "D" {
                suspect.base_id = Some(old_id.to_owned());
            }
            suspects.insert((*name).to_owned(), suspect);
        }
        Ok(suspects)
    }

    /// The name and id of each file whose content is not the commit's.
    fn differing(&self, files: Vec<(String, Suspect)>) -> Result<Vec<(String, String)>> {
        let names: Vec<&str> = files.iter().map(|(name, _)| name.as_str()).collect();
        let converted = self.ids(&names, "--filters")?;
        // git converts no line ends in a file that was committed with CRLF, but `hash-object` does.
        let raw = self.ids(&names, "--no-filters")?;
        let mut differing = Vec::new();
        for ((name, suspect), (id, raw_id)) in files.into_iter().zip(converted.into_iter().zip(raw))
        {
            if suspect
                .base_id
                .is_none_or(|base| base != id && base != raw_id)
            {
                differing.push((name, id));
            }
        }
        Ok(differing)
    }

    fn ids(&self, names: &[&str], filters: &str) -> Result<Vec<String>> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        // Without `./`, git would unquote a name that starts with a quote.
        let input: String = names.iter().map(|name| format!("./{name}\n")).collect();
        let ids = self.feed(&["hash-object", filters, "--stdin-paths"], &input)?;
        ensure!(ids.lines().count() == names.len(), "git hash-object failed");
        Ok(ids.lines().map(str::to_owned).collect())
    }
}
