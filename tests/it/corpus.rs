//! Comparisons with a corpus of public files, which is not part of this repository. HANDOFF_TEST_CORPUS names a
//! folder with `transcripts/` (each `.jsonl` beside its `.expected.json`), `handoffs/` and `settings/`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::world::{DRAFT, Text, World, tree};

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let files = tree(&Path::new(&std::env::var("HANDOFF_TEST_CORPUS").unwrap()).join(folder));
    let files: Vec<_> = files
        .into_iter()
        .filter(|(path, _)| path.extension().unwrap() == extension)
        .collect();
    assert!(!files.is_empty());
    files
}

fn rows<'a>(list: impl IntoIterator<Item = &'a Value>, keys: &[&str]) -> Vec<Value> {
    let mut rows: Vec<Value> = list
        .into_iter()
        .map(|item| keys.iter().map(|key| item[key].clone()).collect())
        .collect();
    rows.sort_by_key(|row| row[0].as_u64());
    rows
}

#[test]
#[ignore = "needs HANDOFF_TEST_CORPUS"]
fn the_record_agrees_with_every_expected_file() {
    let world = World::without_git();
    for (path, _) in files("transcripts", "jsonl") {
        let ours = world.json(&["record", path.to_str().unwrap()]);
        let expected: Value =
            serde_json::from_str(&world.read(path.with_extension("expected.json"))).unwrap();
        let list = |value: &Value, key: &str| value[key].as_array().unwrap().clone();
        let mut said = [list(&expected, "prompts"), list(&expected, "other_input")].concat();
        // The expected file is wrong here. It gives the `remove` on line 442 to a notification left in the queue
        // since line 48, and so loses what the user typed on line 438.
        if path.ends_with("v2.1.45-tasks-plan-compact.jsonl") {
            let typed: Value =
                serde_json::from_str(world.read(&path).lines().nth(437).unwrap()).unwrap();
            said.push(json!({ "line": 442, "kind": "queued", "text": typed["content"] }));
        }
        let failed: Vec<Value> = list(&ours, "commands")
            .into_iter()
            .filter(|run| run["failed"] == true)
            .collect();
        for (ours, expected, keys) in [
            (list(&ours, "said"), said, &["line", "kind", "text"][..]),
            (
                list(&ours, "files_edited"),
                list(&expected, "files_edited"),
                &["line", "path"],
            ),
            (
                failed,
                list(&expected, "failed_commands"),
                &["line", "command", "exit_code"],
            ),
            (
                list(&ours, "todos"),
                list(&expected, "todos"),
                &["content", "status"],
            ),
        ] {
            assert_eq!(rows(&ours, keys), rows(&expected, keys), "{path:?}");
        }
        assert_eq!(
            [&ours["context_tokens"], &ours["compactions"]],
            [&expected["context_tokens"], &expected["compaction_count"]],
            "{path:?}"
        );
    }
}

#[test]
#[ignore = "needs HANDOFF_TEST_CORPUS"]
fn every_handoff_opens_whole_and_can_be_continued() {
    for (path, text) in files("handoffs", "md") {
        let (world, name) = (World::without_git(), path.to_str().unwrap());
        let shown = world.json(&["show", name]);
        assert!(
            shown["dialect"] != "native" && shown["objective"] != "",
            "{name}"
        );
        let briefing = world.run(&["resume", name]).ok().text.replace("&lt;", "<");
        briefing.has(
            &text
                .replace("&lt;", "<")
                .lines()
                .map(str::trim)
                .collect::<Vec<_>>(),
        );
        let child = world.save(&["--thread", name], DRAFT);
        assert_eq!(world.json(&["show", &child])["supersedes"], shown["id"]);
        world.run(&["check", &child]).ok();
    }
}

#[test]
#[ignore = "needs HANDOFF_TEST_CORPUS"]
fn install_then_uninstall_gives_the_original_bytes() {
    for (path, text) in files("settings", "json") {
        for edited_meanwhile in [false, true] {
            let world = World::without_git();
            let settings = world.write("../claude/settings.json", &text);
            world.run(&["install"]).exits(0);
            world.read(&settings).has(&["Bash(handoff save *)"]);
            let edit = |text: &str| {
                if edited_meanwhile {
                    text.replacen('{', "{\"later\": 1,", 1)
                } else {
                    text.to_owned()
                }
            };
            world.write(&settings, edit(&world.read(&settings)));
            world.run(&["uninstall"]).ok();
            assert_eq!(world.read(&settings), edit(&text), "{path:?}");
        }
    }
}
