//! Works out what installing or uninstalling would change, from a host's description of the install.
//! Nothing is written here, so nothing changes until the whole plan is known to be possible.

pub mod binary;
mod change;
pub mod exclude;
mod manifest;
mod rules;
pub mod skills;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use crate::config::with_choice;
use crate::host::setup::Target;
use crate::host::{Host, json, registration};
use crate::sys::{env, files};
use crate::text::Markers;
use crate::text::hash;
use change::Detail;
pub use change::{ChangeSet, FileChange};
use manifest::Manifest;

const SNIPPET: &str = include_str!("../../CLAUDE_md-snippet.md");

pub struct InstallOptions {
    /// Add the snippet to the host's file of standing instructions.
    pub with_snippet: bool,
    /// Move aside skills of the same names that are not ours.
    pub force: bool,
    /// A new value for the user's setting of this name.
    pub compaction: Option<String>,
}

pub fn plan_install(target: &Target, options: &InstallOptions) -> Result<ChangeSet> {
    let mut plan = ChangeSet::default();
    let mut manifest = Manifest::read(target)?;
    // The manifest is written before the user's files, so that a kill in between leaves nothing in
    // them that uninstall does not know of.
    let mut users_files = ChangeSet::default();

    let old = target.host.read_exact(&target.settings)?;
    let new = target
        .registration
        .add_to(old.as_deref().unwrap_or("{}\n"), &mut manifest.added)
        .with_context(|| unusable(target))?;
    if let Some(line) = json::rejected_line(&new) {
        plan.warnings.push(format!(
            "{}:{line}: {} reads only strict JSON and will reject this file; \
             remove the comment or trailing comma there",
            target.settings.display(),
            target.host.facts().name
        ));
    }
    if let Some(fault) = target.host.objection(&target.settings, &new) {
        plan.warnings
            .push(format!("{}; {}", fault.detail, fault.fix));
    }
    warn_of_moved_hooks(&mut plan, target, old.as_deref().unwrap_or(""), &new);
    skills::install(&mut plan, target, &manifest.files, options.force)?;
    manifest.files = skills::hashes(target);
    if old.as_ref() != Some(&new) {
        back_up(&mut plan, target, &mut manifest, old.as_deref(), &new);
    }
    users_files.edit(&target.settings, old, Some(new), Detail::Diff);
    rules::install(&mut users_files, target, &mut manifest, options.force)?;
    add_snippet(&mut users_files, target, &mut manifest, options)?;

    set_manifest(&mut plan, target, Some(manifest.to_text()?))?;
    plan.changes.extend(users_files.changes);
    Ok(plan)
}

/// Only the user's own settings file can make this choice, so it holds for every project.
pub fn choose_compaction(plan: &mut ChangeSet, host: Host, choice: &str) -> Result<()> {
    let name = host.facts().name;
    ensure!(
        host.facts().runs_mods,
        "{name} has its own switch for instant compaction: put `features.token_budget = true` in its config.toml, \
         and leave out --compaction"
    );
    let path = env::config_file()
        .context("there is no home folder for config.toml; set HANDOFF_CONFIG_DIR")?;
    let old = files::read(&path, files::DRAFT_BYTES)?
        .map(String::from_utf8)
        .transpose();
    let unusable = || {
        format!(
            "cannot set `compaction` in {}; mend the file, as TOML in UTF-8",
            path.display()
        )
    };
    let old = old.with_context(unusable)?;
    let new =
        with_choice(old.as_deref().unwrap_or(""), "compaction", choice).with_context(unusable)?;
    plan.edit(&path, old, Some(new), Detail::Diff);
    Ok(())
}

pub fn plan_uninstall(target: &Target) -> Result<ChangeSet> {
    let mut plan = ChangeSet::default();
    let mut manifest = Manifest::read(target)?;
    if !has_manifest(target) {
        manifest.files = skills::hashes(target);
        manifest.added.rules = target.registration.rules.clone();
    }
    restore_settings(&mut plan, target, &manifest)?;
    if let Ok(Some(old)) = target.host.read_exact(&target.instructions) {
        let rest = snippet_markers().remove(&old);
        let was_all_ours = rest.is_empty() && manifest.made_instructions;
        let new = if was_all_ours { None } else { Some(rest) };
        plan.edit(&target.instructions, Some(old), new, Detail::Diff);
    }
    rules::remove(&mut plan, target, &manifest)?;
    skills::remove(&mut plan, target, &manifest.files)?;
    set_manifest(&mut plan, target, None)?;
    Ok(plan)
}

/// Keeps the settings as the user last had them, before they become `new`.
fn back_up(
    plan: &mut ChangeSet,
    target: &Target,
    manifest: &mut Manifest,
    old: Option<&str>,
    new: &str,
) {
    let is_as_we_left_it = old.is_some_and(|old| manifest.settings_hash == Some(hash(old)));
    match old {
        None => manifest.made_settings = true,
        Some(old) if !is_as_we_left_it => plan.back_up(&backup_path(target), old),
        Some(_) => {}
    }
    let backup_is_free_of_us = is_as_we_left_it || !is_installed(target, old.unwrap_or(""));
    manifest.settings_hash = backup_is_free_of_us.then(|| hash(new));
}

fn add_snippet(
    plan: &mut ChangeSet,
    target: &Target,
    manifest: &mut Manifest,
    options: &InstallOptions,
) -> Result<()> {
    let old = match target.host.read_exact(&target.instructions) {
        Ok(old) => old,
        Err(error) if options.with_snippet => return Err(error),
        Err(_) => return Ok(()),
    };
    let text = old.as_deref().unwrap_or("");
    // An upgrade refreshes the block wherever it already stands.
    if options.with_snippet || snippet_markers().are_in(text) {
        let snippet = SNIPPET.replace("/handoff", &target.host.skill("handoff"));
        let new = snippet_markers().put(text, &snippet);
        manifest.made_instructions |= old.is_none();
        plan.edit(&target.instructions, old, Some(new), Detail::Diff);
    }
    Ok(())
}

fn restore_settings(plan: &mut ChangeSet, target: &Target, manifest: &Manifest) -> Result<()> {
    let Some(old) = target.host.read_exact(&target.settings)? else {
        return Ok(());
    };
    let mut restored =
        registration::remove_from(&old, &manifest.added).with_context(|| unusable(target))?;
    let backup = target.host.read_exact(&backup_path(target))?;
    // Adding to a one-line object spreads it out, and only the backup knows how it was.
    if let Some(backup) = &backup
        && manifest.settings_hash == Some(hash(&old))
        && json::value(backup) == json::value(&restored)
    {
        restored.clone_from(backup);
    }
    let backup_is_spare = backup.as_ref() == Some(&restored);
    // Without a manifest, rules that stand beside no hook of ours are the user's own.
    if is_installed(target, &old) {
        warn_of_moved_hooks(plan, target, &old, &restored);
        let is_empty = restored.split_whitespace().collect::<String>() == "{}";
        let was_all_ours = manifest.made_settings && is_empty;
        let new = if was_all_ours { None } else { Some(restored) };
        plan.edit(&target.settings, Some(old), new, Detail::Diff);
    }
    if backup_is_spare {
        plan.edit(&backup_path(target), backup, None, Detail::Hidden);
    }
    Ok(())
}

fn warn_of_moved_hooks(plan: &mut ChangeSet, target: &Target, old: &str, new: &str) {
    if target.host.setup().needs_approval
        && let (Some(old), Some(new)) = (json::value(old), json::value(new))
    {
        for event in registration::events_with_moved_hooks(&old, &new) {
            let host = target.host.facts().name;
            plan.warnings.push(format!(
                "a {event} hook of yours moves up in {}, so {host} will ask you to approve it again",
                target.settings.display()
            ));
        }
    }
}

fn snippet_markers() -> Markers {
    Markers {
        begin: "<!-- handoff:begin -->".to_owned(),
        end: "<!-- handoff:end -->".to_owned(),
    }
}

fn set_manifest(plan: &mut ChangeSet, target: &Target, text: Option<String>) -> Result<()> {
    let path = Manifest::path(target);
    plan.edit(&path, target.host.read_exact(&path)?, text, Detail::Hidden);
    Ok(())
}

pub fn has_manifest(target: &Target) -> bool {
    Manifest::path(target).exists()
}

fn is_installed(target: &Target, settings: &str) -> bool {
    has_manifest(target)
        || json::value(settings).is_some_and(|value| registration::has_our_hooks(&value))
}

fn backup_path(target: &Target) -> PathBuf {
    target.settings.with_extension("json.handoff-backup")
}

fn unusable(target: &Target) -> String {
    let path = target.settings.display();
    format!("nothing was changed; fix {path} and try again")
}
