//! A usage limit in one real host, and `handoff continue` into the other.

use super::model::{self as responses, Reply};
use super::rig::{Codex, program};
use crate::model::{self as messages, Kind};
use crate::rig::{Rig, claude};
use crate::world::{DRAFT, Text};

const RULE: &str = "Add rate limiting. Never touch auth.";
const FINDING: &str = "The limiter resets because the cache key holds a timestamp.";
const STOPPED: &str = "Now make the window sliding.";

fn draft() -> String {
    format!("{DRAFT}## Rules\n- No auth | \"never touch auth\"")
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn from_claude_code_to_codex() {
    let rig = Rig::new();
    let codex = Codex::new(&rig.world);
    let mut terminal = rig.open(&[]);
    terminal.send(RULE, &[messages::text(FINDING)]);
    terminal.send(STOPPED, &[messages::limit()]);
    rig.await_transcript("isApiErrorMessage\":true");
    // There is no terminal here, so the program on PATH is the headless one.
    codex
        .world
        .program("codex", &format!("exec '{}' exec \"$@\"", program()));
    codex.model.script(Kind::Turn, &[super::save(&draft())]);
    codex.world.run(&["continue", "codex"]).exits(0);
    let sent = codex.model.sent(Kind::Turn);
    sent[0].has(&[RULE, FINDING, STOPPED, "hit a usage limit"]);
    sent[1].has(&["1 quote found"]);
}

#[test]
#[ignore = "needs Claude Code and Codex"]
fn from_codex_to_claude_code() {
    let rig = Rig::new();
    let codex = Codex::new(&rig.world);
    let server = codex.serve();
    let session = server.open();
    server.send(&session, RULE, &[responses::text(FINDING)]);
    server.send(&session, STOPPED, &[Reply::UsageLimit]);
    rig.open(&[])
        .send("hi", &[])
        .has(&["(hit a usage limit just now)"]);
    let earlier = rig.model.sent(Kind::Turn).len();
    rig.world
        .program("claude", &format!("exec '{}' -p \"$@\"", claude()));
    rig.model.script(Kind::Turn, &[crate::save("", &draft())]);
    rig.world.run(&["continue", "claude"]).exits(0);
    let sent = rig.model.sent(Kind::Turn).split_off(earlier);
    sent[0].has(&[RULE, FINDING, STOPPED, "hit a usage limit"]);
    sent[1].has(&["1 quote found"]);
}
