//! "No drift found" means compared and equal.

use crate::chat::Chat;
use crate::evidence::{copy_of, project, sh};
use crate::screen::Screen;
use crate::world::{DRAFT, Text, World};

#[test]
fn uncommitted_work_is_compared_though_the_handoff_names_no_file() {
    let mut text = String::new();
    let project = project();
    for line in [
        "touch wip.py limit.py",
        "git add -A && git commit -qm all",
        "rm loose.py",
        "git stash -qu",
        "echo more >> wip.py",
        "echo more >> limit.py",
        "chmod +x limit.py",
        "echo more >> lib/lib.py",
        "git -C lib checkout -q HEAD~1",
    ] {
        let world = copy_of(&project);
        world.save(&[], DRAFT);
        assert!(sh(&world, line), "{line}");
        let report = world.run(&["check"]);
        let (_, drift) = report.text.split_once('\n').unwrap();
        text += &format!("$ {line} (exit {})\n{drift}", report.code);
    }
    crate::screen::pin(&World::without_git(), "drift-uncommitted-work", &text);
}

#[test]
fn what_only_looks_like_a_change_is_no_drift() {
    let world = World::new();
    world.write("logo.bin", [0, 159, 146, 150]);
    world.write("dos.txt", "a\r\n");
    assert!(sh(&world, "ln -s limit.py link"));
    world.commit("files");
    world.git("config core.autocrlf true");
    world.save(&[], &format!("{DRAFT}## State\n- limit.py | the limit"));
    let line = "rm limit.py link && git checkout -q . && touch -t 203001010000 logo.bin dos.txt";
    assert!(sh(&world, line));
    assert_eq!(world.read("limit.py"), "LIMIT = 10\r\n");
    world.run(&["check"]).ok().text.has(&["No drift found"]);
    world.git("config core.autocrlf false");
    world.run(&["check"]).exits(1).has(&["`limit.py` changed"]);
}

#[test]
fn devices_that_a_sandbox_mounts_are_not_files() {
    let world = World::new();
    let line = "mkdir .vscode && ln -s /dev/null .bashrc && ln -s /dev/null .vscode/settings.json";
    assert!(sh(&world, line));
    let briefing = Chat::new(&world, "s").say("go").bash("t", "ok").compact();
    briefing.lacks(&[".bashrc", ".vscode"]);
    world.save(&[], DRAFT);
    assert!(sh(&world, "rm -r .bashrc .vscode"));
    world.run(&["check"]).ok().text.has(&["No drift found"]);
}

#[test]
fn outside_git_files_are_compared_too() {
    let world = World::without_git();
    world.write("a.py", "1");
    world.save(&[], DRAFT);
    world.write("node_modules/x.js", "1");
    world.run(&["check"]).ok().text.has(&["No drift found"]);
    world.write("a.py", "2");
    world
        .run(&["check"])
        .exits(1)
        .has(&["Files changed since the save"]);
}

#[test]
fn what_could_not_be_compared_is_said() {
    let world = project();
    let mut screen = Screen::default();
    let git = world.program("git", "exit 128");
    screen.pipe(&world, &["save"], DRAFT);
    std::fs::remove_file(git).unwrap();
    screen.both(&world, "check");
    screen.pin(&world, "drift-not-compared");
    let briefing = world.run(&["resume"]).ok().text;
    briefing.has(&["Not compared"]).lacks(&["None found"]);
}

#[test]
fn a_foreign_file_is_as_old_as_its_last_commit() {
    let world = World::new();
    world.write(
        "HANDOFF.md",
        "# Handoff: move the cart\n\n## Next steps\n1. Port the coupon call\n",
    );
    world
        .with("GIT_AUTHOR_DATE", "2021-03-02T10:00:00Z")
        .commit("notes");
    world.commit("one");
    world.commit("two");
    let report = world.json(&["check", "HANDOFF.md"]);
    assert_eq!(report["time"], "2021-03-02T10:00:00Z");
    world
        .run(&["check", "HANDOFF.md"])
        .exits(1)
        .has(&["2 commits since", "Not compared"]);
    world.write(
        "HANDOFF.md",
        "# Handoff: move the cart\n\n## Next steps\n1. Ship it\n",
    );
    assert_eq!(world.json(&["check", "HANDOFF.md"])["age"], "just now");
}
