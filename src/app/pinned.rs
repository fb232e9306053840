//! Pinned rules: those written into the project's files of standing instructions.

use std::fs::OpenOptions;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use crate::document::pinned;
use crate::host::Host;
use crate::project::Project;
use crate::sys::files;

/// The project's files of standing instructions that can be read, with their texts.
pub struct InstructionFiles(Vec<(PathBuf, String)>);

impl InstructionFiles {
    pub fn read(project: &Project) -> Self {
        let mut texts = Vec::new();
        for path in instruction_files(project) {
            if path.starts_with(&project.root)
                && let Ok(text) = read(&path)
            {
                texts.push((path, text));
            }
        }
        Self(texts)
    }

    pub fn with_rule(&self, id: &str) -> Vec<PathBuf> {
        let holders = self.0.iter().filter(|(_, text)| pinned::has(text, id));
        holders.map(|(path, _)| path.clone()).collect()
    }
}

/// Writes a rule wherever an agent in this project will read it. Returns those files.
pub fn add(project: &Project, host: Host, id: &str, rule: &str) -> Result<Vec<PathBuf>> {
    let mut paths = instruction_files(project);
    if paths.is_empty() {
        paths.push(project.root.join(host.facts().instructions_file));
    }
    // Every file is checked before any is written.
    let mut changes = Vec::new();
    for path in &paths {
        let name = project.name(path);
        ensure!(
            path.starts_with(&project.root) && !path.is_symlink(),
            "{name} is a link out of this checkout, or to nothing; add the rule there yourself"
        );
        let text = read(path)?;
        if !includes_another(&text, path, &paths) {
            let pinned = pinned::add(&text, id, rule);
            changes.push((
                path,
                pinned.map_err(|cause| anyhow!("cannot pin in {name}: {cause}"))?,
            ));
        }
    }
    let mut written = Vec::new();
    for (path, text) in changes {
        write(path, &text)?;
        written.push(path.clone());
    }
    Ok(written)
}

/// Returns the files that had the rule.
pub fn remove(project: &Project, id: &str) -> Result<Vec<PathBuf>> {
    let paths = InstructionFiles::read(project).with_rule(id);
    for path in &paths {
        match pinned::remove(&read(path)?, id) {
            rest if rest.is_empty() => drop(files::remove(path)?),
            rest => write(path, &rest)?,
        }
    }
    Ok(paths)
}

/// Those that exist, each once: one is often a link to the other.
fn instruction_files(project: &Project) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for host in Host::ALL {
        if let Ok(path) = dunce::canonicalize(project.root.join(host.facts().instructions_file))
            && !paths.contains(&path)
        {
            paths.push(path);
        }
    }
    paths
}

/// Whether the file pulls in another of them with a line `@NAME`, and so gets the rule from there.
fn includes_another(text: &str, path: &Path, all: &[PathBuf]) -> bool {
    text.lines().any(|line| {
        let name = line
            .trim()
            .strip_prefix('@')
            .unwrap_or("")
            .trim_start_matches("./");
        !name.is_empty()
            && all
                .iter()
                .any(|other| other != path && other.ends_with(name))
    })
}

/// The file's exact text, since all but the block is written back as it was.
fn read(path: &Path) -> Result<String> {
    let bytes = files::read(path, files::HANDOFF_BYTES)?.unwrap_or_default();
    String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .with_context(|| {
            format!(
                "{} is not UTF-8; save it as that, and try again",
                path.display()
            )
        })
}

fn write(path: &Path, text: &str) -> Result<()> {
    // Opening it first refuses a read-only file, and gives a new one the usual permissions.
    files::open_with(OpenOptions::new().append(true).create(true), path)
        .with_context(|| format!("cannot write {}", path.display()))?;
    files::rewrite(path, text)
}
