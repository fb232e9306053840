//! Plans the changes in a host's skills folder, where nothing of the user's may be lost.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::change::{ChangeSet, Detail};
use crate::host::setup::Target;
use crate::host::setup::skills::{NAMES, SkillFile};
use crate::sys::files;
use crate::text::hash;

/// `installed` has the hashes of what an earlier install wrote.
pub fn install(
    plan: &mut ChangeSet,
    target: &Target,
    installed: &BTreeMap<String, String>,
    force: bool,
) -> Result<()> {
    let mut in_the_way = Vec::new();
    for skill in names(target) {
        let folder = target.skills.join(skill);
        let mut is_foreign = folder.symlink_metadata().is_ok() && !folder.is_dir();
        let mut writes = Vec::new();
        for file in &target.skill_files {
            if skill_of(&file.name) != Some(skill) {
                continue;
            }
            let path = target.skills.join(&file.name);
            let old = files::read_text(&path, files::DRAFT_BYTES)?;
            if let Some(old) = &old {
                is_foreign |= *old != file.text && installed.get(&file.name) != Some(&hash(old));
            }
            writes.push((path, old, file.text.clone()));
        }
        if is_foreign {
            // Beside the skills' folder, since the host would still load a skill from inside it.
            let aside = target.skills.with_file_name("skills-moved-aside");
            plan.move_aside(&folder, &aside.join(skill));
            in_the_way.push(folder.display().to_string());
        }
        for (path, old, new) in writes {
            let old = if is_foreign { None } else { old };
            plan.edit(&path, old, Some(new), Detail::Name);
        }
    }
    ensure!(
        force || in_the_way.is_empty(),
        "{} is someone else's skill, or was edited; nothing was changed. \
         `{} --force` moves it aside",
        in_the_way.join(" and "),
        target.host.setup().command("install")
    );
    let mut outdated = installed.clone();
    outdated.retain(|name, _| target.skill_files.iter().all(|file| file.name != *name));
    remove(plan, target, &outdated)
}

/// Removes the files that still have these hashes.
pub fn remove(
    plan: &mut ChangeSet,
    target: &Target,
    hashes: &BTreeMap<String, String>,
) -> Result<()> {
    for (name, written) in hashes {
        // A project's manifest can come with a clone, so it may name only files within our skills.
        let is_ours = skill_of(name).is_some_and(|skill| NAMES.contains(&skill));
        if !is_ours || name.contains("..") {
            continue;
        }
        plan.remove_if_unedited(&target.skills.join(name), written)?;
    }
    Ok(())
}

/// The names of the files that are missing, or not as this release writes them.
pub fn not_current(target: &Target) -> Vec<String> {
    let mut names = Vec::new();
    for file in &target.skill_files {
        let found = files::read_text(&target.skills.join(&file.name), files::DRAFT_BYTES);
        if !matches!(found, Ok(Some(text)) if text == file.text) {
            names.push(file.name.clone());
        }
    }
    names
}

/// The hash of each file that this release writes, by name.
pub fn hashes(target: &Target) -> BTreeMap<String, String> {
    let hashed = |file: &SkillFile| (file.name.clone(), hash(&file.text));
    target.skill_files.iter().map(hashed).collect()
}

/// The skills that this host gets.
pub fn names(target: &Target) -> Vec<&str> {
    let files = target.skill_files.iter();
    let main_files = files.filter_map(|file| file.name.strip_suffix("/SKILL.md"));
    main_files.collect()
}

fn skill_of(name: &str) -> Option<&str> {
    Some(name.split_once('/')?.0)
}
