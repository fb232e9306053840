//! Holds the source to the layers in docs/architecture.md.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

use crate::world::tree;

/// From the bottom up. A module may import its own layer and those before it.
const LAYERS: [&[&str]; 11] = [
    &["text"],
    &["secrets", "shell"],
    &["record", "snapshot", "nudge", "swap"],
    &["document"],
    &["briefing"],
    &["sys"],
    &["host"],
    &[
        "config", "git", "install", "project", "state", "store", "tracker",
    ],
    &["app"],
    &["ops"],
    &["cli", "hook"],
];
/// The layers before `sys` are the pure core.
const CORE_LAYERS: usize = 5;

/// A path from the crate's root, such as `["ops", "save"]`.
type ModulePath = Vec<String>;

struct SourceFile {
    module: ModulePath,
    /// Without comments and unit tests.
    code: String,
}

fn source_files() -> Vec<SourceFile> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = Vec::new();
    for (path, text) in tree(&root) {
        let path = path.strip_prefix(&root).unwrap().with_extension("");
        let module: ModulePath = path
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .filter(|part| part != "mod")
            .collect();
        let is_test = |part: &String| ["properties", "tests", "snapshots"].contains(&part.as_str());
        if module[0] == "main" || module.iter().any(is_test) {
            continue;
        }
        let text = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lines = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"));
        let code = lines.collect::<Vec<_>>().join("\n");
        files.push(SourceFile { module, code });
    }
    files
}

/// Every path that a file names from `crate` or `super`, with braces opened one level.
fn imports(file: &SourceFile) -> Vec<ModulePath> {
    let pattern = Regex::new(r"\b((?:crate|super)(?:::\w+)*)(?:::\{([^;]*)\})?").unwrap();
    let mut paths = Vec::new();
    for found in pattern.captures_iter(&file.code) {
        let items = found.get(2).map_or("", |items| items.as_str());
        for item in items.split(',') {
            let mut path = file.module.clone();
            for part in found[1].split("::").chain(item.trim().split("::")) {
                match part {
                    "crate" => path.clear(),
                    "super" => drop(path.pop()),
                    "" => {}
                    _ => path.push(part.to_owned()),
                }
            }
            // `pub(crate)` and `pub(super)` name nothing.
            if found[0].contains("::") && !path.is_empty() {
                paths.push(path);
            }
        }
    }
    paths
}

fn layer(module: &[String]) -> usize {
    let found = LAYERS
        .iter()
        .position(|names| names.contains(&module[0].as_str()));
    found.unwrap_or_else(|| {
        panic!(
            "give `{}` a layer, here and in docs/architecture.md",
            module[0]
        )
    })
}

/// For each module, the siblings that it or its children import.
fn sibling_imports(files: &[SourceFile]) -> BTreeMap<ModulePath, BTreeSet<ModulePath>> {
    let mut edges: BTreeMap<ModulePath, BTreeSet<ModulePath>> = BTreeMap::new();
    for file in files {
        for target in imports(file) {
            let Some(fork) = file.module.iter().zip(&target).position(|(a, b)| a != b) else {
                continue;
            };
            let sibling = target[..=fork].to_vec();
            if files.iter().any(|other| other.module == sibling) {
                edges
                    .entry(file.module[..=fork].to_vec())
                    .or_default()
                    .insert(sibling);
            }
        }
    }
    edges
}

/// Each match of `pattern` in the files that `pick` chooses.
fn matches(pattern: &str, pick: impl Fn(&[String]) -> bool) -> Vec<String> {
    let pattern = Regex::new(pattern).unwrap();
    let mut found = Vec::new();
    for file in source_files().iter().filter(|file| pick(&file.module)) {
        for line in file.code.lines().filter(|line| pattern.is_match(line)) {
            found.push(format!("{}: {}", file.module.join("/"), line.trim()));
        }
    }
    found
}

#[test]
fn no_import_points_up() {
    let mut downward = 0;
    for file in source_files() {
        for target in imports(&file) {
            assert!(
                layer(&target) <= layer(&file.module),
                "{:?} imports {target:?}",
                file.module
            );
            downward += usize::from(layer(&target) < layer(&file.module));
        }
    }
    assert!(downward > 100, "the imports were not read");
}

#[test]
fn no_imports_go_round_in_a_circle() {
    let mut edges = sibling_imports(&source_files());
    assert!(edges.len() > 20, "the imports were not read");
    // Peeling off the modules that import none of the rest leaves only circles, and what leads to them.
    while let Some(leaf) = edges.keys().find(|module| {
        edges[*module]
            .iter()
            .all(|target| !edges.contains_key(target))
    }) {
        edges.remove(&leaf.clone());
    }
    assert!(edges.is_empty(), "{edges:?}");
}

#[test]
fn a_command_imports_no_other() {
    for (module, siblings) in sibling_imports(&source_files()) {
        if let [parent, _] = &module[..]
            && (parent == "cli" || parent == "ops")
        {
            assert!(
                siblings.iter().all(|sibling| sibling[1] == "common"),
                "{module:?}: {siblings:?}"
            );
        }
    }
}

#[test]
fn the_core_touches_no_file_clock_variable_or_process() {
    let outside = r"std::(fs|env|process|thread|net)|(Timestamp|Instant|SystemTime)::now|\.(exists|is_file|is_dir)\(\)";
    assert_eq!(
        matches(outside, |module| layer(module) < CORE_LAYERS),
        [""; 0]
    );
}

#[test]
fn only_the_entry_points_parse_arguments_or_print() {
    let talks = r"\bclap\b|print(ln)?!|io::std(out|err)\(";
    assert_eq!(
        matches(talks, |module| layer(module) < LAYERS.len() - 1),
        [""; 0]
    );
}

#[test]
fn only_host_names_a_host() {
    let mut found = matches("(?i)claude|codex|gemini", |module| module[0] != "host");
    // The help, and the flag `--claude-md` with its file.
    found.retain(|line| !line.starts_with("cli: ") && !line.to_lowercase().contains("claude_md"));
    assert_eq!(found, [""; 0]);
}

/// Each match of `pattern` outside the modules that own it.
fn trespasses(pattern: &str, owners: &[&[&str]]) -> Vec<String> {
    let is_owner = |module: &[String]| {
        let module: Vec<&str> = module.iter().map(String::as_str).collect();
        owners.iter().any(|owner| module.starts_with(owner))
    };
    assert!(
        !matches(pattern, is_owner).is_empty(),
        "nothing matches {pattern}"
    );
    matches(pattern, |module| !is_owner(module))
}

#[test]
fn only_the_loader_reads_a_sessions_words() {
    let reads =
        r"\bKeeper\b|transcript::(read|tool_output)\(|Source::(open|from_start)|store\.record\(";
    assert_eq!(
        trespasses(reads, &[&["host"], &["state"], &["app", "records"]]),
        [""; 0]
    );
}

#[test]
fn handoffs_come_with_their_trust() {
    let reads = r"store\.(everything|since|by_id|read|read_receipted)\(";
    assert_eq!(
        trespasses(reads, &[&["app", "threads"], &["app", "records"]]),
        [""; 0]
    );
}

#[test]
fn a_hook_imports_no_command() {
    assert_eq!(trespasses(r"crate::ops\b", &[&["cli"], &["ops"]]), [""; 0]);
}
