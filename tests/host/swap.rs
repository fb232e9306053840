//! The mod, plans and the plugin route.

use serde_json::json;

use crate::model::{Kind, bash, text};
use crate::rig::{Rig, Terminal, wait_until};
use crate::world::{BINARY, DRAFT, Text};
use crate::{BRIEFING, save};

pub const CONTINUE: &str = "Carry on with the work from there.";
const OLD: &str = "An answer from before the swap.";

fn working(rig: &Rig, flags: &[&str]) -> Terminal {
    let mut terminal = rig.open(flags);
    terminal.send("Add rate limiting.", &[text(OLD)]);
    terminal
}

#[track_caller]
fn assert_swapped(rig: &Rig) -> String {
    let sent = rig.await_request(CONTINUE);
    sent.has(&["### First\n- Fix test_burst", "[turn 1] Add rate limiting."]);
    sent.split_once(BRIEFING)
        .unwrap()
        .0
        .to_owned()
        .lacks(&[OLD]);
    assert_eq!(
        (
            sent.matches(BRIEFING).count(),
            rig.model.sent(Kind::Summary).len()
        ),
        (1, 0)
    );
    sent
}

#[track_caller]
fn assert_untouched(rig: &Rig, terminal: &mut Terminal) {
    for prompt in ["Here is one more prompt.", "And here is another one."] {
        terminal.send(prompt, &[]);
        rig.await_request(prompt)
            .has(&[OLD])
            .lacks(&[BRIEFING, CONTINUE]);
    }
    assert!(rig.model.sent(Kind::Summary).is_empty());
}

#[test]
#[ignore = "needs Claude Code"]
fn the_swap_calls_no_summariser_and_leaves_other_compactions_alone() {
    let rig = Rig::new();
    let mut terminal = working(&rig, &[]);
    terminal.begin(
        "/compact-handoff",
        &[
            bash("handoff draft"),
            save("--swap --secrets redact", DRAFT),
        ],
    );
    assert_swapped(&rig);
    terminal.begin("/compact", &[]);
    terminal.begin("After the summary.", &[]);
    rig.await_request("After the summary.")
        .has(&["being continued", BRIEFING, "Fix test_burst"]);
    assert_eq!(rig.model.sent(Kind::Summary).len(), 1);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_missing_or_refused_save_leaves_the_context_untouched() {
    let rig = Rig::new();
    let mut terminal = working(&rig, &[]);
    terminal.send("/handoff write", &[save("", DRAFT)]);
    terminal.send("/compact-handoff", &[]);
    terminal
        .send("/compact-handoff", &[save("--swap", "# No first action")])
        .has(&["Nothing was saved"]);
    terminal.send("/compact handoff-swap", &[]);
    assert_untouched(&rig, &mut terminal);
}

#[test]
#[ignore = "needs Claude Code"]
fn an_interrupted_or_cancelled_run_never_swaps() {
    for is_interrupted in [true, false] {
        let rig = Rig::new();
        let mut terminal = working(&rig, &["--allowedTools=Bash"]);
        let stuck =
            bash("touch ../stuck; until [ -e ../go ] || [ ! -e ../stuck ]; do sleep 0.1; done");
        terminal.begin("/compact-handoff", &[save("--swap", DRAFT), stuck]);
        wait_until("the stuck call", || rig.world.has("../stuck"));
        if is_interrupted {
            terminal.post(&json!({ "type": "control_request", "request_id": "stop", "request": { "subtype": "interrupt" } }));
        } else {
            terminal.begin("/compact-handoff cancel", &[]);
            rig.await_transcript("/compact-handoff cancel");
            rig.world.write("../go", "");
            terminal.finish();
        }
        terminal.finish();
        assert_untouched(&rig, &mut terminal);
    }
}

#[test]
#[ignore = "needs Claude Code"]
fn the_automatic_swap_runs_once_and_only_when_opted_in() {
    let rig = Rig::new();
    let mut terminal = working(&rig, &[]);
    terminal.send("Now fill up the context.", &[text("full").at(125_000)]);
    assert_untouched(&rig, &mut terminal);
    rig.world.write("../config/config.toml", "auto_swap = true");
    // The context is still full afterwards, which must not start it again.
    terminal.begin(
        "Fill it again.",
        &[
            text("full").at(125_000),
            save("--swap", DRAFT).at(125_000),
            text("saved").at(125_000),
            text("on").at(125_000),
        ],
    );
    assert_swapped(&rig);
    terminal.begin("Afterwards.", &[]);
    rig.await_request("Afterwards.")
        .has(&[CONTINUE])
        .lacks(&["Arguments: auto"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn a_plan_is_resumed_at_phase_1() {
    let plan = include_str!("../fixtures/plan.md");
    let rig = Rig::new();
    let mut terminal = working(&rig, &[]);
    terminal.send(
        "/handoffplan",
        &[
            save("", DRAFT),
            bash("handoff draft --plan"),
            save("--plan", plan),
        ],
    );
    terminal.send("/clear", &[]);
    terminal
        .send("Add rate limiting.", &[text(OLD)])
        .has(&["Start with Phase 1: Fix the clock"]);
    terminal.begin(
        "/compact-handoffplan",
        &[
            save("", DRAFT),
            save("--plan --swap", &plan.replace("the clock", "the lock")),
        ],
    );
    assert_swapped(&rig).has(&["Start with Phase 1: Fix the lock"]);
}

#[test]
#[ignore = "needs Claude Code"]
fn the_plugin_hands_off_and_beside_an_install_nothing_happens_twice() {
    let (rig, source) = (Rig::bare(), env!("CARGO_MANIFEST_DIR"));
    rig.world
        .copy_program(BINARY.as_ref(), &rig.world.home.join("bin/handoff"));
    // A copy, since the host may write beside a plugin that it runs from a folder.
    let plugin = rig.world.home.join("plugin");
    for (path, text) in [".claude-plugin", "hooks", "skills"]
        .iter()
        .flat_map(|folder| crate::world::tree(format!("{source}/{folder}").as_ref()))
    {
        rig.world
            .write(plugin.join(path.strip_prefix(source).unwrap()), text);
    }
    for manifest in [plugin.clone(), plugin.join(".claude-plugin/plugin.json")] {
        rig.claude(&["plugin", "validate", "--strict", manifest.to_str().unwrap()])
            .exits(0);
    }
    rig.claude(&["plugin", "marketplace", "add", plugin.to_str().unwrap()])
        .exits(0);
    rig.claude(&["plugin", "install", "handoff@handoff"])
        .exits(0);
    for has_both in [false, true] {
        if has_both {
            rig.world.run(&["install"]).ok();
        }
        let rig = Rig {
            world: rig
                .world
                .with("HANDOFF_WARN_TURNS", "1")
                .with("HANDOFF_AUTO_SWAP", "1"),
            model: rig.model.clone(),
        };
        let mut terminal = rig.open(&[]);
        assert_eq!(
            terminal
                .send("Add rate limiting.", &[])
                .matches("this is turn 1")
                .count(),
            1
        );
        terminal.send("/handoff write", &[save("", DRAFT)]);
        terminal.send("/clear", &[]);
        assert_eq!(terminal.send("go", &[]).matches(BRIEFING).count(), 1);
        let title = format!("Swapped, both routes: {has_both}");
        terminal.begin(
            "Fill it.",
            &[
                text("full").at(125_000),
                save("--swap", &format!("# {title}\n## First\n- go")),
            ],
        );
        rig.await_request(&format!("## Handoff: {title}"));
        terminal.begin(&format!("After {title}"), &[]);
        let sent = rig.await_request(&format!("After {title}"));
        assert_eq!(
            [
                sent.matches(BRIEFING).count(),
                sent.matches(CONTINUE).count(),
                rig.model.sent(Kind::Summary).len()
            ],
            [1, 1, 0]
        );
    }
}

/// Also leaves the declarations in target/tmp/, where the type check of the mod reads them.
#[test]
#[ignore = "needs Claude Code"]
fn the_host_declares_what_the_mod_uses() {
    let rig = Rig::bare();
    let mut terminal = rig.open(&[]);
    terminal.send("/plugin-authoring", &[]);
    let files = crate::world::tree(rig.world.home.parent().unwrap());
    let (_, types) = files
        .iter()
        .find(|(path, _)| path.ends_with("types/claude-code.d.ts"))
        .unwrap();
    assert!(
        [
            "autoCompactThreshold",
            "'session.compact'",
            "'turn.complete'"
        ]
        .iter()
        .all(|name| types.contains(name))
    );
    std::fs::write(
        concat!(env!("CARGO_TARGET_TMPDIR"), "/claude-code.d.ts"),
        types,
    )
    .unwrap();
}
