//! Saving, resuming, threads, the root copy, worktrees and teams.

use serde_json::json;

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World};

#[test]
fn a_save_is_stamped_and_leaves_git_clean() {
    let world = World::new();
    world.write("limit.py", "changed");
    let id = world.save(
        &["--context", "api"],
        &format!("---\nhandoff: 1\nid: forged\nbranch: forged\n---\n{DRAFT}"),
    );
    assert!(
        id.len() == "2026-01-01-0000-add-rate-limiting-abcd".len()
            && id.contains("-add-rate-limiting-"),
        "{id}"
    );
    let meta = &world.json(&["show"])["meta"];
    let expected = json!([
        id,
        "main",
        world.git("rev-parse HEAD").trim(),
        ["limit.py"],
        "Dev",
        1,
        "api"
    ]);
    assert_eq!(
        json!(
            [
                "id",
                "branch",
                "head",
                "uncommitted",
                "author",
                "seq",
                "context"
            ]
            .map(|key| &meta[key])
        ),
        expected
    );
    world
        .read("HANDOFF.md")
        .has(&[&format!("This is a copy of .handoff/{id}.md")]);
    world
        .run(&["resume"])
        .ok()
        .text
        .has(&["Fix test_burst", "None found"]);
    assert!(world.has("HANDOFF.md.read") && !world.has("HANDOFF.md"));
    assert_eq!(world.git("status --porcelain"), " M limit.py\n");
    world.run(&["resume"]).ok().text.has(&["Fix test_burst"]);
}

#[test]
fn a_root_file_that_is_not_ours_as_we_wrote_it_is_left_alone() {
    let world = World::new();
    let id = world.save(&[], DRAFT);
    for text in [world.read("HANDOFF.md") + "my note\n", "# Mine\n".into()] {
        world.write("HANDOFF.md", &text);
        world.run(&["resume", &id]).ok();
        world
            .pipe(&["save"], DRAFT)
            .ok()
            .text
            .has(&["HANDOFF.md was left as it is"]);
        assert_eq!(world.read("HANDOFF.md"), text);
    }
}

#[test]
fn resume_does_not_guess() {
    let world = World::new();
    world
        .run(&["resume"])
        .exits(1)
        .has(&["no handoff to pick up"]);
    let ids = ["One", "Two"].map(|title| world.save(&[], &format!("# {title}\n## First\n- go")));
    world
        .read("HANDOFF.md")
        .has(&["Other live threads", &ids[0]]);
    world.run(&["resume"]).exits(1).has(&[&ids[0], &ids[1]]);
    assert_eq!(world.json(&["resume", "two-"])["id"], ids[1]);
    world
        .run(&["resume", "three"])
        .exits(1)
        .has(&["no handoff matches"]);
}

#[test]
fn the_binary_decides_what_a_bare_handoff_means() {
    let world = World::new();
    let mode = |chat: &Chat| chat.world.json(&["status"])["mode"].clone();
    let [fresh, busy, late] = ["fresh", "busy", "late"].map(|id| Chat::new(&world, id));
    assert_eq!(mode(&fresh), "nothing");
    let id = world.save(&[], DRAFT);
    fresh
        .say("hi")
        .answer("Hello.")
        .say("pick up the handoff from yesterday")
        .bash("handoff status", "");
    assert_eq!(mode(&fresh), "resume");
    busy.say("Explain the limiter.").answer("It counts.");
    assert_eq!(mode(&busy), "ask");
    busy.tool("Edit", json!({ "file_path": "limit.py" }), "done", false);
    assert_eq!(mode(&busy), "write");
    fresh.handoff(&["resume"], "").ok();
    assert_eq!(mode(&fresh), "write");
    late.world
        .run(&["status"])
        .ok()
        .text
        .has(&["Bare /handoff: resume", "`handoff resume busy`"])
        .lacks(&[&id]);
}

#[test]
fn threads_chain_and_fork() {
    let world = World::new();
    let [a, b, c] = ["a", "b", "c"].map(|id| Chat::new(&world, id));
    let first = a.world.save(&["--thread", "limits"], DRAFT);
    b.say(&format!("Pick up .handoff/{first}.md"));
    assert_eq!(b.save(DRAFT)["supersedes"], first);
    assert_eq!(
        c.world
            .json(&["show", &c.world.save(&["--thread", "limits"], DRAFT)])["seq"],
        3
    );
    a.world
        .pipe(&["save"], DRAFT)
        .ok()
        .text
        .has(&["number 2 of thread limits", "This is a fork"]);
    world
        .run(&["list"])
        .ok()
        .text
        .has(&["limits (split in 2)", "earlier", "just now"]);
    world
        .run(&["resume", &first])
        .ok()
        .text
        .has(&["A later handoff supersedes this one"]);
    assert_eq!(
        world.json(&["show", &a.world.save(&["--new"], DRAFT)])["supersedes"],
        json!(null)
    );
}

#[test]
fn forgetting_the_middle_of_a_chain_revives_nothing() {
    let world = World::new();
    let ids = [(); 3].map(|()| world.save(&["--thread", "t"], DRAFT));
    world.run(&["forget", &ids[1]]).ok();
    assert_eq!(world.json(&["resume"])["id"], ids[2]);
}

#[test]
fn a_worktree_saves_to_the_main_one_and_is_offered_only_its_own() {
    let world = World::new();
    world.git("worktree add -q ../side");
    let side = world.at("side");
    let id = side.save(&[], DRAFT);
    assert!(
        world.has(&format!(".handoff/{id}.md"))
            && side.has("HANDOFF.md")
            && !world.has("HANDOFF.md")
    );
    assert_eq!(
        world.git("status --porcelain") + &side.git("status --porcelain"),
        ""
    );
    world
        .run(&["resume"])
        .exits(1)
        .has(&["other worktrees have"]);
    assert_eq!(Chat::new(&world, "main").start("startup"), "");
    Chat::new(&side, "side")
        .start("startup")
        .has(&["Add rate limiting"]);
    world.git("worktree remove ../side");
    world
        .run(&["resume"])
        .ok()
        .text
        .has(&["The branch was `side` and is now `main`"]);
}

#[test]
fn an_unwritable_store_falls_back_and_then_prints() {
    let world = World::new();
    world.git("worktree add -q ../side");
    world.write(".handoff", "a file in the way");
    let id = world.at("side").save(&[], DRAFT);
    assert_eq!(world.at("side").json(&["resume"])["id"], id);
    let out = world.pipe(&["save"], DRAFT);
    world.write("rescued.md", &out.text);
    out.exits(2).has(&["printed but not stored"]);
    world
        .run(&["resume", "rescued.md"])
        .ok()
        .text
        .has(&["Fix test_burst"]);
}

#[test]
fn outside_git_the_root_is_where_the_session_started() {
    let world = World::without_git();
    world.write("deep/file", "");
    Chat::new(&world, "s").start("startup");
    let id = world
        .at("project/deep")
        .with("CLAUDE_CODE_SESSION_ID", "s")
        .save(&[], DRAFT);
    assert!(world.has(&format!(".handoff/{id}.md")));
}

#[test]
fn two_clones_share_a_tracked_folder_without_conflict() {
    let ours = World::new();
    ours.write(".handoff.toml", "dir = 'docs/handoffs'");
    ours.commit("share");
    ours.git("clone -q . ../theirs");
    let theirs = ours
        .at("theirs")
        .with("HANDOFF_STATE_DIR", ours.home.join("their state"));
    theirs.git("config user.name Mate");
    let [mine, other] = [&ours, &theirs].map(|world| {
        let chat = Chat::new(world, world.project.file_name().unwrap().to_str().unwrap());
        let id = chat
            .say("Keep it simple.")
            .save(&format!("{DRAFT}## Rules\n- Simple | \"keep it simple\""))["id"]
            .as_str()
            .unwrap()
            .to_owned();
        world.commit("handoff");
        id
    });
    ours.git("pull -q --no-rebase --no-edit ../theirs");
    theirs.git("pull -q --no-rebase --no-edit");
    ours.run(&["resume", &mine])
        .ok()
        .text
        .has(&["the user wrote on"]);
    assert_eq!(Chat::new(&ours, "start").start("startup"), "");
    ours.run(&["list"])
        .ok()
        .text
        .has(&["by Mate"])
        .lacks(&["fork"]);
    ours.run(&["resume", &other])
        .ok()
        .text
        .has(&["unchecked quote"])
        .lacks(&["the user wrote on"]);
    theirs
        .run(&["resume", &mine])
        .ok()
        .text
        .has(&["Fix test_burst"]);
    assert_eq!(
        ours.git("status --porcelain") + &theirs.git("status --porcelain"),
        ""
    );
}

#[test]
fn sleep_and_wake() {
    let world = World::new();
    world.run(&["sleep", "Day one"]).ok();
    let flags = [
        "-n",
        "fix `f(a, b)`, write docs",
        "--next",
        "ship",
        "-b",
        "staging",
        "-d",
        "use tabs",
        "-q",
        "why?",
        "-f",
        "tired",
    ];
    world
        .run(&[&["sleep", "Day two"], &flags[..]].concat())
        .ok();
    let shown = world.json(&["show"]);
    assert_eq!(
        json!([
            shown["seq"],
            shown["first"],
            column(&shown["sections"]["next"], "text")
        ]),
        json!([2, "fix `f(a, b)`", ["write docs", "ship"]])
    );
    world
        .run(&["wake"])
        .ok()
        .text
        .has(&["Day two", "Blocked: staging", "why?", "Feeling: tired"])
        .lacks(&["use tabs", "Day one", "Bare"]);
    world
        .run(&["wake", "-n", "1", "--full"])
        .ok()
        .text
        .has(&["use tabs", "unchecked"]);
    assert_eq!(
        column(&world.json(&["-n", "1"])["handoffs"], "objective"),
        ["Day two"]
    );
}

#[test]
fn an_archived_thread_is_found_but_not_offered() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("Prefer Redis over memcached.");
    chat.save(&format!("{DRAFT}## Findings\n- redis needs a TTL"));
    let id = chat.save(DRAFT)["id"].as_str().unwrap().to_owned();
    world.run(&["archive", &id]).ok().text.has(&[
        "Archived 2 handoffs",
        &format!(".handoff/archive/{}/", &id[..7]),
    ]);
    world.run(&["resume"]).exits(1);
    assert_eq!(Chat::new(&world, "next").start("startup"), "");
    world.run(&["list"]).ok().text.lacks(&[&id]);
    let found = world.json(&["search", "REDIS"]);
    assert_eq!(
        column(&found["results"], "section"),
        ["Findings", "the user's words"]
    );
    world
        .run(&["search", "ttl redis"])
        .ok()
        .text
        .has(&[&id[..10], "archived"]);
    world.run(&["search", "redis", "kafka"]).exits(1);
}

#[test]
fn last_turns_narrows_what_is_kept_and_what_is_briefed() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("A private aside.")
        .answer("ok")
        .say("Back to the limiter.")
        .answer("ok");
    chat.say("<command-message>handoff</command-message><command-name>/handoff</command-name>");
    let id = chat.world.save(&["--last-turns", "1"], DRAFT);
    world
        .all_stored()
        .has(&["Back to the limiter."])
        .lacks(&["private"]);
    world
        .run(&["resume", &id])
        .ok()
        .text
        .has(&["Back to the limiter."])
        .lacks(&["private"]);
    let id = chat.world.save(&["--last-turns", "0"], DRAFT);
    world.all_stored().lacks(&["Back to"]);
    world
        .run(&["resume", &id])
        .ok()
        .text
        .lacks(&["private", "Back to"]);
}
