//! Settings: the user's `config.toml`, then the project's `.handoff.toml`, then `HANDOFF_*` variables.

use std::path::{Component, Path, PathBuf};

use toml::Value;

use crate::project::Project;
use crate::secrets::Secrets;
use crate::{sys::env, sys::files};

const KEYS: [&str; 13] = [
    "warn_turns",
    "urge_turns",
    "watch",
    "disable",
    "compact_at",
    "dir",
    "confirm",
    "resume",
    "commit",
    "auto_swap",
    "tracker",
    "journal",
    "redact",
];

pub struct Settings {
    pub warn_turns: usize,
    pub urge_turns: usize,
    pub watch: bool,
    pub disable: bool,
    pub compact_at: Option<u64>,
    pub dir: Option<PathBuf>,
    pub confirm: &'static str,
    pub resume: &'static str,
    pub commit: &'static str,
    pub auto_swap: bool,
    /// A program and its arguments.
    pub tracker: Vec<String>,
    pub journal: Option<PathBuf>,
    pub secrets: Secrets,
    /// Junk that was passed over. A hook logs it; a command stops on it.
    pub errors: Vec<String>,
    /// Keys that are unknown, or not the project's to set.
    pub ignored: Vec<String>,
}

impl Settings {
    pub fn load(project: &Project) -> Self {
        let mut settings = Settings {
            warn_turns: 25,
            urge_turns: 35,
            watch: true,
            disable: false,
            compact_at: None,
            dir: None,
            confirm: "topics",
            resume: "continue",
            commit: "ask",
            auto_swap: false,
            tracker: Vec::new(),
            journal: None,
            secrets: Secrets::default(),
            errors: Vec::new(),
            ignored: Vec::new(),
        };
        env::config_file()
            .into_iter()
            .for_each(|path| settings.read(&path, None));
        // An untracked file is only in the main worktree.
        let mut own = [&project.root, &project.main]
            .into_iter()
            .map(|root| root.join(".handoff.toml"));
        own.find(|path| project.contains(path))
            .into_iter()
            .for_each(|path| settings.read(&path, Some(project)));
        for key in KEYS {
            let name = format!("HANDOFF_{}", key.to_uppercase());
            if let Some(Err(problem)) =
                env::var(&name).map(|value| settings.set(key, &Value::String(value)))
            {
                settings.errors.push(format!("{name} {problem}"));
            }
        }
        settings
    }

    /// `untrusted` is the project, if the file is the project's.
    fn read(&mut self, path: &Path, untrusted: Option<&Project>) {
        let table = match files::read_text(path, files::DRAFT_BYTES) {
            Ok(None) => return,
            Ok(Some(text)) => text.parse::<toml::Table>().map_err(|error| {
                let line = error
                    .span()
                    .and_then(|span| text.get(..span.start))
                    .map_or(1, |before| before.matches('\n').count() + 1);
                format!(
                    "{}:{line}: {}; settings are TOML, such as `resume = \"wait\"`",
                    path.display(),
                    error.message().trim()
                )
            }),
            Err(error) => Err(format!("{error:#}")),
        };
        for (key, value) in table
            .map_err(|error| self.errors.push(error))
            .unwrap_or_default()
        {
            let key = key.to_lowercase().replace('-', "_");
            let place = format!("{}: `{}`", path.display(), crate::text::clip(&key, 40));
            if !KEYS.contains(&key.as_str()) {
                self.ignored.push(format!(
                    "{place} is no setting; the settings are {}",
                    KEYS.join(", ")
                ));
            } else if untrusted.is_some_and(|project| oversteps(&key, &value, project)) {
                self.ignored.push(format!("{place} is ignored: only your own config.toml may name a program, point outside the project, or turn on commits or the swap"));
            } else if let Err(problem) = self.set(&key, &value) {
                self.errors.push(format!("{place} {problem}"));
            }
        }
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<(), String> {
        match key {
            "warn_turns" => self.warn_turns = number(value)?,
            "urge_turns" => self.urge_turns = number(value)?,
            "compact_at" => self.compact_at = Some(number(value)?).filter(|tokens| *tokens > 0),
            "watch" => self.watch = switch(value)?,
            "disable" => self.disable = switch(value)?,
            "auto_swap" => self.auto_swap = switch(value)?,
            "confirm" => self.confirm = choice(value, &["always", "topics", "never"])?,
            "resume" => self.resume = choice(value, &["continue", "wait"])?,
            "commit" => self.commit = choice(value, &["ask", "always", "never"])?,
            "dir" => self.dir = Some(path(value)?),
            "journal" => self.journal = Some(path(value)?),
            "tracker" => {
                let shell = if cfg!(windows) {
                    ["cmd", "/C"]
                } else {
                    ["sh", "-c"]
                };
                let prefix = shell
                    .iter()
                    .filter(|_| value.is_str())
                    .map(|word| (*word).to_owned());
                self.tracker = prefix.chain(strings(value)?).collect();
            }
            _ => {
                // One bad pattern must not switch off the ones after it.
                let faults: Vec<String> = strings(value)?
                    .iter()
                    .filter_map(|pattern| self.secrets.add(pattern).err())
                    .collect();
                faults.first().map_or(Ok(()), |fault| {
                    Err(format!("has a bad regular expression: {fault}"))
                })?;
            }
        }
        Ok(())
    }
}

fn oversteps(key: &str, value: &Value, project: &Project) -> bool {
    let is_inside = |path: PathBuf| {
        // `.git` runs programs, and what lands in `.claude` instructs the model.
        let is_plain = |part: Component| match part {
            Component::Normal(name) => !name
                .to_string_lossy()
                .trim_end_matches(['.', ' '])
                .eq_ignore_ascii_case(".git"),
            other => other == Component::CurDir,
        };
        let instructs = path
            .components()
            .any(|part| part.as_os_str().eq_ignore_ascii_case(".claude"))
            && !path.ends_with("handoffs");
        path.components().all(is_plain)
            && !instructs
            && files::has_no_link(&project.root, &project.root.join(path))
    };
    match key {
        "tracker" => true,
        "auto_swap" => switch(value) == Ok(true),
        "commit" => word(value) == "always",
        "dir" | "journal" => path(value).is_ok_and(|path| !is_inside(path)),
        _ => false,
    }
}

fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_lowercase(),
        Value::Integer(number) => number.to_string(),
        Value::Boolean(on) => on.to_string(),
        _ => String::new(),
    }
}

fn number<T: std::str::FromStr>(value: &Value) -> Result<T, String> {
    word(value)
        .parse()
        .map_err(|_| "must be a whole number, such as 25".to_owned())
}

fn switch(value: &Value) -> Result<bool, String> {
    match word(value).as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("must be true or false (1 or 0)".to_owned()),
    }
}

fn choice(value: &Value, options: &[&'static str]) -> Result<&'static str, String> {
    options
        .iter()
        .copied()
        .find(|option| *option == word(value))
        .ok_or_else(|| format!("must be one of: {}", options.join(", ")))
}

fn path(value: &Value) -> Result<PathBuf, String> {
    let text = value
        .as_str()
        .map(str::trim)
        .filter(|text| !text.is_empty())
        .ok_or("must be a path in quotes")?;
    if text.contains(char::is_control) {
        return Err(
            "holds a control character; write paths with / or in 'single quotes'".to_owned(),
        );
    }
    // A team's file is read on every system.
    let text = text.replace('\\', "/");
    Ok(text
        .strip_prefix("~/")
        .and_then(|rest| Some(env::home()?.join(rest)))
        .unwrap_or_else(|| text.into()))
}

fn strings(value: &Value) -> Result<Vec<String>, String> {
    let items = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    items
        .iter()
        .map(|item| item.as_str().map(str::to_owned))
        .collect::<Option<_>>()
        .ok_or_else(|| "must be a string or a list of strings".to_owned())
}
