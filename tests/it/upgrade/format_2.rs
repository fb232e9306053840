//! The home in format 2.
//!
//! `first` saved a handoff with a plan, `/clear` gave it to `second`, and that saved the next. `third` resumed it and
//! crashed, `fourth` recovered that, and `continue` wrote `HANDOFF.md` from `fourth`. `narrow` saved with
//! `--last-turns 1`, `gone` was forgotten, and `boxed` is a snapshot of a named file. One session is of Codex.

use sha2::{Digest, Sha256};

use super::home_from;
use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World, tree};

const NEWEST: &str = "2026-12-26-1059-finish-rate-limiting-waug";
const OF_CODEX: &str = "2026-12-26-1059-port-the-exporter-07o2";

/// With the hosts' transcripts, and after they have expired.
fn homes() -> [World; 2] {
    [true, false].map(|has_transcripts| {
        let world = home_from("format-2-home");
        // A project's folder is found by the hash of its path.
        let digest = Sha256::digest(world.project.to_str().unwrap());
        let alias: String = digest[..16]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        world.write(
            world.state(&format!("projects/aliases/{alias}")),
            "488d640700a68466e9ac5ded97d79cad",
        );
        if !has_transcripts {
            for folder in ["claude/projects", ".codex/sessions"] {
                std::fs::remove_dir_all(world.home.join(folder)).unwrap();
            }
        }
        world
    })
}

#[test]
fn a_thread_opens_with_its_rules_plan_and_every_sessions_words() {
    for world in homes() {
        let before = tree(&world.project.join(".handoff"));
        let chat = Chat::new(&world, "new");
        chat.turn("Go on.");
        let briefing = chat.handoff(&["resume", NEWEST], "").ok().text;
        briefing.has(&[
            "the user wrote on 2026-12-26",
            "Do not touch the auth module.",
            "Log every rejection.",
            "Send Retry-After too.",
            "Count the rejections too.",
            "Use a counter for each client.",
            "Phase 2",
        ]);
        briefing.lacks(&["unchecked:", "- Quiet logs", "corp.internal"]);
        let next = chat.save(&format!(
            "{DRAFT}## Rules\n- Log them | \"Log every rejection.\""
        ));
        assert_eq!(next["supersedes"], NEWEST);
        assert_eq!(
            column(&next["sections"]["rules"], "text"),
            ["Leave auth alone", "Log them"]
        );
        let after = tree(&world.project.join(".handoff"));
        for (path, text) in before
            .iter()
            .filter(|(path, _)| !path.ends_with("own-change.json"))
        {
            assert_eq!(after.get(path), Some(text), "{path:?}");
        }
        assert_eq!(world.read(world.state("errors.log")).lines().count(), 1);
    }
}

#[test]
fn links_records_and_snapshots_keep_the_words() {
    for world in homes() {
        for (arguments, words) in [
            (&["show", "fourth"][..], "Count the rejections too."),
            (&["show", "fourth"], "Send Retry-After too."),
            (&["show", "second"], "Log every rejection."),
            (&["show", "boxed"], "Remember the changelog."),
            (&["show", NEWEST, "--words"], "Send Retry-After too."),
            (&["show", OF_CODEX, "--words"], "Quote every field."),
            (&["search", "alias"], "keep the old name"),
            (&["list", "--all"], "Rename the loader"),
            (&["rules"], "Never change the CSV header."),
        ] {
            world.run(arguments).ok().text.has(&[words]);
        }
        world.git("clean -q -fdx");
        world
            .run(&["show", NEWEST, "--words"])
            .ok()
            .text
            .has(&["Send Retry-After too."]);
    }
}

#[test]
fn what_was_dropped_stays_so_and_the_old_copies_can_be_erased() {
    for world in homes() {
        for word in ["Sam", "forgotten"] {
            world.run(&["search", word]).exits(1);
        }
        world.run(&["forget", "third"]).ok();
        world.all_stored().lacks(&["Count the rejections"]);
        world.run(&["forget", "second", "--turns", "2"]).ok();
        world.all_stored().lacks(&["Send Retry-After too."]);
        world
            .run(&["show", "second"])
            .ok()
            .text
            .has(&["Serve it on port 81"]);
    }
}

#[test]
fn both_hosts_uninstall_after_an_upgrade() {
    let world = home_from("format-2-home");
    for host in ["claude", "codex"] {
        world.run(&["install", "--host", host]).exits(0);
        world.run(&["uninstall", "--host", host]).ok();
    }
    assert_eq!(
        world.read("../claude/settings.json"),
        "{\n  \"model\": \"opus\"\n}\n"
    );
    assert!(!world.has("../.codex/hooks.json") && !world.has("../claude/skills/handoff"));
}

#[test]
fn doctor_finds_the_skills_of_the_last_release_until_they_are_replaced() {
    let world = home_from("format-2-home");
    let path = "../claude/settings.json";
    let settings: serde_json::Value = serde_json::from_str(&world.read(path)).unwrap();
    let then = &settings["hooks"]["Stop"][0]["hooks"][0]["command"];
    let now = crate::world::BINARY.replace('\\', "/");
    world.write(path, world.read(path).replace(then.as_str().unwrap(), &now));
    let doctor = || world.run(&["doctor", "--host", "claude"]).text;
    doctor().has(&["FAIL  skills", "outdated", "handoff/SKILL.md"]);
    world.run(&["install"]).exits(0);
    doctor().has(&["ok  skills", "ok  binary", "ok  registration"]);
}
