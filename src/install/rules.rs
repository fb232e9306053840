//! Plans the changes to our own file of permission rules, in a host that reads rules from a folder.

use anyhow::{Result, ensure};

use super::change::{ChangeSet, Detail};
use super::manifest::Manifest;
use crate::host::setup::Target;
use crate::sys::files;
use crate::text::hash;

pub fn install(
    plan: &mut ChangeSet,
    target: &Target,
    manifest: &mut Manifest,
    force: bool,
) -> Result<()> {
    let Some(rules) = &target.rules_file else {
        return Ok(());
    };
    let mut old = files::read_text(&rules.path, files::DRAFT_BYTES)?;
    let is_foreign = |text: &String| *text != rules.text && manifest.rules_hash != Some(hash(text));
    if old.as_ref().is_some_and(is_foreign) {
        ensure!(
            force,
            "{} is someone else's, or was edited; nothing was changed. `{} --force` moves it aside",
            rules.path.display(),
            target.host.setup().command("install")
        );
        plan.move_aside(&rules.path, &rules.path.with_extension("moved-aside"));
        old = None;
    }
    plan.edit(&rules.path, old, Some(rules.text.clone()), Detail::Diff);
    manifest.rules_hash = Some(hash(&rules.text));
    Ok(())
}

pub fn remove(plan: &mut ChangeSet, target: &Target, manifest: &Manifest) -> Result<()> {
    let Some(rules) = &target.rules_file else {
        return Ok(());
    };
    let written = manifest.rules_hash.clone();
    plan.remove_if_unedited(&rules.path, &written.unwrap_or_else(|| hash(&rules.text)))
}
