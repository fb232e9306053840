//! Whole outputs, held in snapshots under tests/it/snapshots, with all that varies between runs masked.
//!
//! For one text, call [`pin`]. For a series of commands and hooks, collect them on a [`Screen`].
//! `INSTA_UPDATE=always cargo test` rewrites the snapshots; read the diff before you commit it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::chat::Chat;
use crate::world::{BINARY, Out, World, tree};

/// Applied in order, so a longer form comes before the forms that it contains.
const MASKS: &[(&str, &str)] = &[
    (
        r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        "[session]",
    ),
    (
        r"\d{4}-\d\d-\d\d-\d{4}-([a-z0-9-]+)-[a-z0-9]{4}\b",
        "[id:$1]",
    ),
    (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?Z?", "[time]"),
    (r"\d{4}-\d\d-\d\d", "[date]"),
    (r"archive/\d{4}-\d\d", "archive/[month]"),
    (r"just now|\d+ (second|minute)s? ago", "[moments ago]"),
    (r"\b[0-9a-f]{16,64}\b", "[hash]"),
    (r"\b[0-9a-f]{7,12}\b", "[commit]"),
    (r"\bhandoff\.exe\b", "handoff"),
];

/// Compares `text`, masked, with the snapshot `name`. Name it `topic-case`, to keep a topic's files together.
#[track_caller]
pub fn pin(world: &World, name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, mask(world, text)));
}

pub fn mask(world: &World, text: &str) -> String {
    static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let compile = |(pattern, _): &(&str, &str)| Regex::new(pattern).unwrap();
        MASKS.iter().map(compile).collect()
    });
    let home = world.home.to_str().unwrap();
    // Claude Code names a project's folder after its path.
    let home_as_name = home.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let mut text = text.to_owned();
    for (path, label) in [(BINARY, "[binary]"), (home, "[home]")] {
        text = mask_path(&text, path, label);
    }
    text = text.replace(&home_as_name, "[home]");
    text = text.replace(env!("CARGO_PKG_VERSION"), "[version]");
    for (pattern, (_, label)) in PATTERNS.iter().zip(MASKS) {
        text = pattern.replace_all(&text, *label).into_owned();
    }
    mask_threads(world, text)
}

/// Puts `label` for `path`. On Windows, the rest of a longer path also gets the slashes that it has elsewhere.
fn mask_path(text: &str, path: &str, label: &str) -> String {
    if !cfg!(windows) {
        return text.replace(path, label);
    }
    let mut text = text.to_owned();
    // As in JSON within JSON, as in JSON, as in plain text, and as in a hook's command.
    for separator in [r"\\\\", r"\\", r"\", "/"] {
        let start = regex::escape(&path.replace('/', r"\").replace('\\', separator));
        let rest = format!(r"(?:(?:{}|/)[\w.-]+)*", regex::escape(separator));
        let masked = |found: &regex::Captures| label.to_owned() + &found[1].replace(separator, "/");
        let pattern = Regex::new(&format!("{start}({rest})")).unwrap();
        text = pattern.replace_all(&text, masked).into_owned();
    }
    text
}

/// A thread's name is a slug and a random tail, which looks like any other hyphenated word.
/// So the slugs are taken from the ids in the text, and from the stored handoffs.
fn mask_threads(world: &World, mut text: String) -> String {
    let stored: String = Some(world.project.join(".handoff"))
        .filter(|store| store.exists())
        .map_or_else(Default::default, |store| tree(&store))
        .into_values()
        .collect();
    let source = format!("{text}\n{stored}");
    let slug = Regex::new(r"\[id:([a-z0-9-]+)\]|\nthread: ([a-z0-9-]+)-[a-z0-9]{4}\n").unwrap();
    let slugs: BTreeSet<&str> = slug
        .captures_iter(&source)
        .map(|found| found.extract::<1>().1[0])
        .collect();
    for slug in slugs.iter().rev() {
        let thread = Regex::new(&format!(r"(^|[^:\w-]|\\n){slug}-[a-z0-9]{{4}}\b")).unwrap();
        text = thread
            .replace_all(&text, format!("$1[thread:{slug}]"))
            .into_owned();
    }
    text
}

/// What a series of commands and hooks printed, each with its exit code and both streams.
#[derive(Default)]
pub struct Screen {
    text: String,
}

impl Screen {
    /// Runs a command whose arguments are separated by spaces.
    pub fn run(&mut self, world: &World, line: &str) -> Out {
        self.pipe(world, &line.split_whitespace().collect::<Vec<_>>(), "")
    }

    /// Runs a command for text, then again for JSON.
    pub fn both(&mut self, world: &World, line: &str) {
        self.run(world, line);
        self.run(world, &format!("{line} --json"));
    }

    pub fn pipe(&mut self, world: &World, arguments: &[&str], input: &str) -> Out {
        let out = world.pipe(arguments, input);
        self.add(&format!("handoff {}", arguments.join(" ")), &out);
        out
    }

    /// Fires a hook. Its reply is shown a field at a time, so that the model's text reads as text.
    pub fn hook(&mut self, chat: &Chat, name: &str, fields: Value) {
        let title = format!("{name} {fields}");
        let mut out = chat.world.pipe(&["hook"], chat.event(name, fields));
        if !out.text.is_empty() {
            out.text = fields_as_text("", &out.json());
        }
        self.add(&title, &out);
    }

    pub fn add(&mut self, title: &str, out: &Out) {
        writeln!(self.text, "$ {title}\n[exit {}]", out.code).unwrap();
        self.text += &out.text;
        if !out.error.is_empty() {
            write!(self.text, "[stderr]\n{}", out.error).unwrap();
        }
        self.text.push('\n');
    }

    /// Adds a file's content.
    pub fn file(&mut self, world: &World, path: &str) {
        writeln!(self.text, "$ cat {path}\n{}", world.read(path)).unwrap();
    }

    #[track_caller]
    pub fn pin(self, world: &World, name: &str) {
        pin(world, name, &self.text);
    }
}

/// Each value in a JSON object under its dotted name, with strings unescaped.
pub fn fields_as_text(name: &str, value: &Value) -> String {
    match value {
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| fields_as_text(&format!("{name}.{key}"), value))
            .collect(),
        Value::String(text) => format!("[{name}]\n{text}\n"),
        other => format!("[{name}] {other}\n"),
    }
}
