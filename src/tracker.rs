//! Task trackers: beads when the project has it, or a command from the user's settings.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::document::plan::Plan;
use crate::project::Project;
use crate::sys::env;
use crate::sys::process::Program;
use crate::text::clip;

const DEADLINE: Duration = Duration::from_secs(2);
const TASKS: usize = 15;

#[derive(Deserialize, Serialize)]
pub struct Bead {
    pub id: String,
    #[serde(default)]
    pub title: String,
}

/// One redacted line per active task.
pub fn tasks(project: &Project, settings: &Settings) -> Result<Vec<String>> {
    let lines: Vec<String> = match settings.tracker.split_first() {
        Some((program, arguments)) => {
            let text = Program::new(program, &project.root, arguments)
                .and_then(|program| program.text(DEADLINE))
                .context("the command in the setting `tracker`")?;
            settings
                .secrets
                .redact(&text)
                .lines()
                .map(str::to_owned)
                .collect()
        }
        None if has_beads(project) => {
            let start = Instant::now();
            let active = list(project, &["--status=in_progress"], DEADLINE)?;
            let urgent = list(
                project,
                &["--status=open", "--priority-max", "1"],
                DEADLINE.saturating_sub(start.elapsed()),
            );
            let line = |state: &str, bead: &Bead| {
                settings
                    .secrets
                    .redact(&format!("{} ({state}) {}", bead.id, bead.title))
            };
            active
                .iter()
                .map(|bead| line("in progress", bead))
                .chain(urgent.iter().flatten().map(|bead| line("open", bead)))
                .collect()
        }
        None => Vec::new(),
    };
    Ok(lines
        .iter()
        .map(|line| clip(line, 200))
        .filter(|line| !line.is_empty())
        .take(TASKS)
        .collect())
}

/// The bead in progress, if there is just one.
pub fn active_bead(project: &Project) -> Option<String> {
    if !has_beads(project) {
        return None;
    }
    let beads = list(project, &["--status=in_progress"], DEADLINE).ok()?;
    match beads.as_slice() {
        [only] => Some(only.id.clone()),
        _ => None,
    }
}

pub fn has_beads(project: &Project) -> bool {
    let own = [&project.root, &project.main].map(|root| root.join(".beads"));
    let mut folders = own.into_iter().chain(env::path("BEADS_DIR"));
    folders.any(|folder| folder.is_dir()) && env::find_program("bd").is_some()
}

/// Creates a bead per phase, with its dependencies. Those made before a failure are in `made`.
pub fn create_beads(project: &Project, plan: &Plan, made: &mut Vec<Bead>) -> Result<()> {
    // Writing is slower than listing, and no hook waits for it.
    let bd = |arguments: &[&str]| Program::new("bd", &project.root, arguments)?.text(5 * DEADLINE);
    for phase in &plan.phases {
        let description: Vec<&str> = phase.rows.iter().map(|row| row.text.as_str()).collect();
        let (title, description) = (
            format!("--title={}", phase.heading),
            format!("--description={}", description.join("\n")),
        );
        let bead: Bead = read_output(&bd(&[
            "create",
            &title,
            &description,
            "--type=task",
            "--json",
        ])?)
        .context("bd printed no task")?;
        let id = bead.id.clone();
        made.push(Bead {
            title: phase.heading.clone(),
            ..bead
        });
        for earlier in phase
            .depends_on
            .iter()
            .filter_map(|number| made.get(number.checked_sub(1)?))
        {
            bd(&["dep", "add", &id, &earlier.id])?;
        }
    }
    Ok(())
}

fn list(project: &Project, filter: &[&str], deadline: Duration) -> Result<Vec<Bead>> {
    let text = Program::new(
        "bd",
        &project.root,
        ["list"].iter().chain(filter).chain(&["--json"]),
    )?
    .text(deadline)?;
    Ok(read_output::<Option<Vec<Bead>>>(&text)
        .context("bd printed no task list")?
        .unwrap_or_default())
}

/// bd prints its JSON bare, or as `{schema_version, data}` under `BD_JSON_ENVELOPE` and from version 2.
fn read_output<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    let mut output: serde_json::Value = serde_json::from_str(text)?;
    if output.get("schema_version").is_some()
        && let Some(data) = output.get_mut("data")
    {
        return serde_json::from_value(data.take());
    }
    serde_json::from_value(output)
}
