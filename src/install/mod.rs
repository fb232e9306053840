//! Works out what installing or uninstalling would change, then changes it. Nothing is written until the
//! whole plan is known to be possible.

pub mod bundle;
mod change;
mod snippet;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::host::claude::host;
use crate::host::claude::settings::{self, Added};
use crate::sys::files;
use crate::text::hash;
pub use change::FileChange;

/// Where an install goes.
pub struct Target {
    pub folder: PathBuf,
    pub settings: PathBuf,
    memory: PathBuf,
}

#[derive(Default)]
pub struct ChangeSet {
    pub changes: Vec<FileChange>,
    pub warnings: Vec<String>,
}

/// What the installs so far have done. It lets uninstall be exact, and tells our files from the user's.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Manifest {
    /// The hash of each file under `skills/`.
    files: BTreeMap<String, String>,
    added: Added,
    /// The hash of the settings as we left them, while the backup is what they were before we first came.
    written: Option<String>,
    made_settings: bool,
    made_memory: bool,
}

impl Target {
    pub fn user() -> Result<Self> {
        let folder = host::config_dir()?;
        Ok(Self {
            settings: folder.join("settings.json"),
            memory: folder.join("CLAUDE.md"),
            folder,
        })
    }

    /// The local settings file, since the registration holds a path of this machine's.
    pub fn project(root: &Path) -> Self {
        Self {
            folder: root.join(".claude"),
            settings: root.join(".claude/settings.local.json"),
            memory: root.join("CLAUDE.md"),
        }
    }

    pub fn skills(&self) -> PathBuf {
        self.folder.join("skills")
    }

    pub fn install(&self, binary: &str, with_snippet: bool, force: bool) -> Result<ChangeSet> {
        let (mut plan, mut manifest) = (ChangeSet::default(), self.manifest()?);
        let old = read_exact(&self.settings)?;
        let text = old.as_deref().unwrap_or("{}\n");
        let new = settings::install(
            text,
            binary,
            &settings::rules(&self.skills()),
            &mut manifest.added,
        )
        .with_context(|| self.unreadable())?;
        plan.warnings.extend(settings::rejected_line(&new).map(|line| {
            format!("{}:{line}: Claude Code reads only strict JSON and will reject this file; remove the comment or trailing comma there", self.settings.display())
        }));
        self.plan_skills(&mut plan, &mut manifest, binary, force)?;
        if Some(&new) != old.as_ref() {
            let is_upgrade =
                manifest.written.is_some() && manifest.written == old.as_ref().map(hash);
            let is_first = !self.is_installed(text);
            if let Some(old) = old.as_ref().filter(|_| !is_upgrade) {
                plan.changes
                    .push(FileChange::backup(self.backup_file(), old));
            }
            manifest.made_settings |= old.is_none();
            manifest.written = (is_upgrade || is_first).then(|| hash(&new));
        }
        let mut last = Vec::from_iter(FileChange::edit(&self.settings, old, Some(new)));
        let memory = read_exact(&self.memory)
            .or_else(|error| if with_snippet { Err(error) } else { Ok(None) })?;
        // An upgrade refreshes the block wherever it already stands.
        if with_snippet
            || memory
                .as_ref()
                .is_some_and(|text| snippet::remove(text) != *text)
        {
            manifest.made_memory |= memory.is_none();
            last.extend(FileChange::edit(
                &self.memory,
                memory.clone(),
                Some(snippet::add(&memory.unwrap_or_default())),
            ));
        }
        // The manifest goes before what it describes, so that a kill in between leaves nothing unaccounted for.
        let record = String::from_utf8(files::to_json(&manifest)?)?;
        plan.changes.extend(
            FileChange::edit(
                &self.manifest_file(),
                read_exact(&self.manifest_file())?,
                Some(record),
            )
            .map(FileChange::quiet),
        );
        plan.changes.extend(last);
        Ok(plan)
    }

    pub fn uninstall(&self, binary: &str) -> Result<ChangeSet> {
        let (mut plan, mut manifest) = (ChangeSet::default(), self.manifest()?);
        if !self.manifest_file().exists() {
            manifest.files = bundle::files(binary)
                .into_iter()
                .map(|(name, text)| (name.to_owned(), hash(text)))
                .collect();
            manifest.added.rules = settings::rules(&self.skills());
        }
        if let Some(old) = read_exact(&self.settings)? {
            let edited =
                settings::uninstall(&old, &manifest.added).with_context(|| self.unreadable())?;
            // Without a manifest, rules that stand beside no hook of ours are the user's own.
            let is_installed = self.is_installed(&old);
            let backup = read_exact(&self.backup_file())?;
            // Adding to a one-line object spreads it out, and only the backup knows how it was.
            let same = |text: &String| {
                settings::value(text).is_some_and(|value| Some(value) == settings::value(&edited))
            };
            let restored = backup
                .clone()
                .filter(|text| manifest.written == Some(hash(&old)) && same(text))
                .unwrap_or_else(|| edited.clone());
            let is_empty =
                manifest.made_settings && restored.split_whitespace().collect::<String>() == "{}";
            let spare = backup.filter(|text| *text == restored);
            plan.changes.extend(
                FileChange::edit(&self.settings, Some(old), (!is_empty).then_some(restored))
                    .filter(|_| is_installed),
            );
            plan.changes
                .extend(FileChange::edit(&self.backup_file(), spare, None).map(FileChange::quiet));
        }
        if let Some(old) = read_exact(&self.memory).ok().flatten() {
            let new = Some(snippet::remove(&old))
                .filter(|text| !(text.is_empty() && manifest.made_memory));
            plan.changes
                .extend(FileChange::edit(&self.memory, Some(old), new));
        }
        self.remove_skill_files(&mut plan, &manifest.files)?;
        plan.changes.extend(
            FileChange::edit(
                &self.manifest_file(),
                read_exact(&self.manifest_file())?,
                None,
            )
            .map(FileChange::quiet),
        );
        Ok(plan)
    }

    fn plan_skills(
        &self,
        plan: &mut ChangeSet,
        manifest: &mut Manifest,
        binary: &str,
        force: bool,
    ) -> Result<()> {
        let bundle = bundle::files(binary);
        let mut in_the_way = Vec::new();
        for skill in bundle::SKILLS {
            let folder = self.skills().join(skill);
            let mut changes = Vec::new();
            let mut is_foreign = folder.symlink_metadata().is_ok() && !folder.is_dir();
            let own: Vec<_> = bundle
                .iter()
                .filter(|(name, _)| name.split('/').next() == Some(skill))
                .collect();
            for (name, text) in &own {
                let old = files::read_text(&self.skills().join(name), files::DRAFT_BYTES)?;
                is_foreign |= old.as_ref().is_some_and(|old| {
                    old != text && manifest.files.get(*name) != Some(&hash(old))
                });
                changes.extend(FileChange::edit(
                    &self.skills().join(name),
                    old,
                    Some(text.clone()),
                ));
            }
            if is_foreign {
                // Outside skills/, where the host would still load it.
                let aside = (1..)
                    .map(|number| {
                        self.folder
                            .join(format!("skills-moved-aside/{skill}-{number}"))
                    })
                    .find(|path| path.symlink_metadata().is_err());
                plan.changes
                    .extend(aside.map(|aside| FileChange::move_aside(&folder, aside)));
                changes = own
                    .iter()
                    .filter_map(|(name, text)| {
                        FileChange::edit(&self.skills().join(name), None, Some(text.clone()))
                    })
                    .collect();
                in_the_way.push(folder.display().to_string());
            }
            plan.changes
                .extend(changes.into_iter().map(FileChange::without_diff));
        }
        ensure!(
            force || in_the_way.is_empty(),
            "{} is someone else's skill, or was edited; nothing was changed. `handoff install --force` moves it aside",
            in_the_way.join(" and ")
        );
        let current = bundle
            .iter()
            .map(|(name, text)| ((*name).to_owned(), hash(text)))
            .collect();
        let mut outdated = std::mem::replace(&mut manifest.files, current);
        outdated.retain(|name, _| !manifest.files.contains_key(name));
        self.remove_skill_files(plan, &outdated)
    }

    fn remove_skill_files(
        &self,
        plan: &mut ChangeSet,
        hashes: &BTreeMap<String, String>,
    ) -> Result<()> {
        // A project's manifest can come with a clone, so it may name only files within our skills.
        let is_ours = |name: &str| {
            name.split_once('/')
                .is_some_and(|(skill, _)| bundle::SKILLS.contains(&skill))
                && !name.contains("..")
        };
        for (name, sum) in hashes.iter().filter(|(name, _)| is_ours(name)) {
            let path = self.skills().join(name);
            match files::read_text(&path, files::DRAFT_BYTES)? {
                Some(text) if hash(&text) != *sum => plan.warnings.push(format!(
                    "{} is not as handoff wrote it, so it stays",
                    path.display()
                )),
                text => plan
                    .changes
                    .extend(FileChange::edit(&path, text, None).map(FileChange::without_diff)),
            }
        }
        Ok(())
    }

    fn is_installed(&self, text: &str) -> bool {
        self.manifest_file().exists()
            || settings::value(text).is_some_and(|value| settings::has_our_hooks(&value))
    }

    fn manifest(&self) -> Result<Manifest> {
        match files::read_json(&self.manifest_file()) {
            Err(error) if error.is::<files::Newer>() => Err(error),
            manifest => Ok(manifest.ok().flatten().unwrap_or_default()),
        }
    }

    fn manifest_file(&self) -> PathBuf {
        self.skills().join("handoff/.installed.json")
    }

    fn backup_file(&self) -> PathBuf {
        self.settings.with_extension("json.handoff-backup")
    }

    fn unreadable(&self) -> String {
        format!(
            "nothing was changed; fix {} and try again",
            self.settings.display()
        )
    }
}

/// The running binary, as it is registered.
pub fn binary() -> Result<String> {
    let path = std::env::current_exe().context("cannot tell where this binary is")?;
    let path = dunce::simplified(&path)
        .to_str()
        .context("this binary's path is not Unicode; move it")?;
    Ok(if cfg!(windows) {
        path.replace('\\', "/")
    } else {
        path.to_owned()
    })
}

/// A file's text with its BOM and line ends as they are.
pub fn read_exact(path: &Path) -> Result<Option<String>> {
    let text = files::read(path, files::DRAFT_BYTES)?.map(|bytes| {
        String::from_utf8(bytes)
            .ok()
            .filter(|text| !text.contains('\0'))
    });
    text.map(|text| {
        text.with_context(|| {
            format!(
                "{} is not UTF-8, so Claude Code cannot read it either; save it as UTF-8",
                path.display()
            )
        })
    })
    .transpose()
}
