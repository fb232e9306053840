//! Settings: the user's `config.toml`, then the project's `.handoff.toml`, then `HANDOFF_*` variables.

mod edit;
mod table;
mod value;

use std::path::{Component, Path};

use toml::{Table, Value};

use crate::host::Host;
use crate::project::Project;
use crate::sys::{env, files};
use crate::text::clip;
pub use edit::with_choice;
pub use table::{Commit, Compaction, Confirm, Resume, Settings};
use table::{KEYS, Key, ProjectMay};

/// Whose file is being read.
#[derive(Clone, Copy)]
enum Owner<'a> {
    User,
    Project(&'a Project),
}

impl Settings {
    pub fn load(project: &Project) -> Self {
        let mut settings = Settings::default();
        if let Some(path) = env::config_file() {
            settings.read(&path, Owner::User);
        }
        let is_off_anyway = settings.disable
            || env::var("HANDOFF_DISABLE").is_some_and(|value| value::is_on(&Value::String(value)));
        // An untracked file is only in the main worktree.
        let places = [&project.root, &project.main].map(|root| root.join(".handoff.toml"));
        if let Some(path) = places
            .iter()
            .find(|path| path.exists() && project.contains(path))
        {
            settings.read(path, Owner::Project(project));
        }
        if is_off_anyway {
            settings.restrictions.clear();
        }
        for key in KEYS {
            let name = format!("HANDOFF_{}", key.name.to_uppercase());
            if let Some(value) = env::var(&name)
                && let Err(problem) = (key.set)(&mut settings, &Value::String(value))
            {
                settings.refuse(key, format!("{name} {problem}"));
            }
        }
        settings
    }

    fn read(&mut self, path: &Path, owner: Owner) {
        let table = match read_table(path) {
            Ok(table) => table,
            Err(error) => {
                self.privacy_fault = Some(error.clone());
                return self.errors.push(error);
            }
        };
        for (name, value) in table {
            let name = name.to_lowercase().replace('-', "_");
            let place = format!("{}: `{}`", path.display(), clip(&name, 40));
            let Some(key) = KEYS.iter().find(|key| key.name == name) else {
                let names: Vec<&str> = KEYS.iter().map(|key| key.name).collect();
                let names = names.join(", ");
                self.ignored
                    .push(format!("{place} is no setting; the settings are {names}"));
                continue;
            };
            if let (Owner::Project(_), ProjectMay::Restrict(effect)) = (owner, &key.project_may) {
                // `disable = false` must not undo the user's own setting, and an empty list does nothing.
                if value::is_off(&value) || value.as_array().is_some_and(Vec::is_empty) {
                    continue;
                }
                self.restrictions.push(format!("`{name}`, which {effect}"));
            }
            if !owner.may_set(key, &value) {
                self.ignored.push(format!(
                    "{place} is ignored: only your own config.toml may name a program, \
                     point outside the project, or turn on commits, the swap or instant compaction"
                ));
            } else if let Err(problem) = (key.set)(self, &value) {
                self.refuse(key, format!("{place} {problem}"));
            }
        }
    }

    fn refuse(&mut self, key: &Key, error: String) {
        if matches!(key.project_may, ProjectMay::Restrict(_)) {
            self.privacy_fault = Some(error.clone());
        }
        self.errors.push(error);
    }
}

impl Owner<'_> {
    fn may_set(self, key: &Key, value: &Value) -> bool {
        let Owner::Project(project) = self else {
            return true;
        };
        match key.project_may {
            ProjectMay::Anything | ProjectMay::Restrict(_) => true,
            ProjectMay::Nothing => false,
            ProjectMay::AllBut(is_barred) => !is_barred(value),
            ProjectMay::PointInside => {
                // A value that is no path is left for the parser to report.
                let mut path = None;
                let _ = value::path(&mut path, value);
                path.is_none_or(|path| is_harmless(&path, project))
            }
        }
    }
}

/// A missing file is an empty table.
fn read_table(path: &Path) -> Result<Table, String> {
    let text = files::read_text(path, files::DRAFT_BYTES).map_err(|error| format!("{error:#}"))?;
    let text = text.unwrap_or_default();
    text.parse().map_err(|error: toml::de::Error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        format!(
            "{}:{}: {}; settings are TOML, such as `resume = \"wait\"`",
            path.display(),
            before.unwrap_or("").matches('\n').count() + 1,
            error.message().trim()
        )
    })
}

/// Whether a path stays in the project, out of `.git`, which runs programs, and out of a host's
/// folder, which instructs the model.
fn is_harmless(path: &Path, project: &Project) -> bool {
    for part in path.components() {
        let name = match part {
            Component::Normal(name) => name.to_string_lossy(),
            Component::CurDir => continue,
            _ => return false,
        };
        // Windows drops these from the end of a name.
        let name = name.trim_end_matches(['.', ' ']);
        let is_hosts = Host::ALL
            .iter()
            .any(|host| name.eq_ignore_ascii_case(host.facts().project_folder));
        if name.eq_ignore_ascii_case(".git") || (is_hosts && !path.ends_with("handoffs")) {
            return false;
        }
    }
    files::has_no_link(&project.root, &project.root.join(path))
}
