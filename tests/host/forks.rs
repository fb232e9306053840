//! Every kind of fork goes on with its parent's handoff and words.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::model::{Kind, Reply, bash, text};
use crate::rig::{Rig, Terminal, wait_until};
use crate::screen::Screen;
use crate::world::{DRAFT, Text};
use crate::{BRIEFING, save};

const RULE: &str = "Never deploy on Fridays.";

fn save_rule() -> Reply {
    save(
        "",
        &format!("{DRAFT}## Rules\n- No Friday deploys | \"{RULE}\""),
    )
}

/// The last briefing in a conversation, which has each of these once.
#[track_caller]
fn briefing_with<'a>(sent: &'a str, messages: &[&str]) -> &'a str {
    let (_, briefing) = sent.rsplit_once(BRIEFING).expect(sent);
    for message in messages {
        assert_eq!(
            briefing.matches(message).count(),
            1,
            "{message}: {briefing}"
        );
    }
    briefing
}

#[track_caller]
fn assert_second_of_its_thread(rig: &Rig) {
    let saved = rig.world.json(&["show"]);
    assert_eq!(saved["seq"], 2, "{saved:#}");
    assert_eq!(saved["sections"]["rules"][0]["proof"], "typed");
    assert!(!rig.world.state("errors.log").exists());
}

/// A session that was given a handoff by `/clear`, and has had one turn.
fn after_a_clear(rig: &Rig) -> Terminal {
    let mut terminal = rig.open(&[]);
    terminal.send(RULE, &[]);
    terminal.send("/handoff write", &[save_rule()]);
    terminal.send("/clear", &[]);
    terminal.send("Look at the cache.", &[text("The key has a timestamp.")]);
    terminal
}

#[test]
#[ignore = "needs Claude Code"]
fn fork_session_goes_on_in_the_thread_also_after_its_parent_was_compacted() {
    for compacts_after in [0, 1, 2] {
        let rig = Rig::new();
        let mut parent = after_a_clear(&rig);
        if compacts_after == 1 {
            parent.send("/compact", &[]);
        }
        parent.send("Look at the queue.", &[text("The queue is fine.")]);
        rig.await_transcript("The queue is fine.");
        // The fork then copies a summary, and no response.
        if compacts_after == 2 {
            parent.send("/compact", &[]);
            rig.await_transcript("Compacted");
        }
        let mut fork = rig.open(&["--resume", &parent.session, "--fork-session"]);
        fork.send("Try a ring buffer.", &[]);
        parent.send("Only in the parent.", &[]);
        fork.send("/compact", &[]);
        let sent = fork.send("Go on.", &[]);
        let messages = [
            "Look at the cache.",
            "The key has a timestamp.",
            "Look at the queue.",
            "The queue is fine.",
            "Try a ring buffer.",
        ];
        briefing_with(&sent, &messages)
            .has(&["No Friday deploys"])
            .lacks(&["Only in the parent."]);
        fork.send("/handoff write", &[save("", DRAFT)]);
        assert_second_of_its_thread(&rig);
    }
}

#[test]
#[ignore = "needs Claude Code and tmux"]
fn a_fork_lacks_what_its_parent_rewound() {
    let rig = Rig::new();
    let parent = after_a_clear(&rig);
    let session = parent.session.clone();
    parent.exit();
    let screen = Screen::open(&rig, &["--resume", &session]);
    screen.send("Drop the users table.", &[text("It is dropped.")]);
    screen.await_text("It is dropped.");
    screen.send("/rewind", &[]);
    screen.await_text("Rewind");
    screen.press("Up");
    screen.press("Enter");
    screen.await_text("Restore conversation");
    screen.press("Enter");
    wait_until("the rewind", || !screen.text().contains("It is dropped."));
    screen.press("C-u");
    screen.send("Look at the queue.", &[text("The queue is fine.")]);
    rig.await_transcript("The queue is fine.");
    let mut fork = rig.open(&["--resume", &session, "--fork-session"]);
    fork.send("Try a ring buffer.", &[]);
    fork.send("/compact", &[]);
    let sent = fork.send("Go on.", &[]);
    briefing_with(&sent, &["Look at the cache.", "Look at the queue."])
        .has(&["No Friday deploys"])
        .lacks(&["users table", "It is dropped."]);
}

/// Stops the supervisor and the sessions that the host has started in the background, for the scratch home alone.
struct Background<'a>(&'a Rig);

impl Drop for Background<'_> {
    fn drop(&mut self) {
        let read = |path: &Path| serde_json::from_slice::<Value>(&fs::read(path).ok()?).ok();
        let config = self.0.world.home.join("claude");
        // The supervisor goes first, or it would start the others again.
        let mut notes = Vec::from_iter(read(&config.join("daemon.lock")));
        let roster = read(&config.join("daemon/roster.json")).unwrap_or_default();
        notes.extend(
            roster["workers"]
                .as_object()
                .into_iter()
                .flat_map(|all| all.values().cloned()),
        );
        let sessions = fs::read_dir(config.join("sessions")).into_iter().flatten();
        notes.extend(sessions.flatten().filter_map(|file| read(&file.path())));
        for pid in notes.iter().filter_map(|note| note["pid"].as_i64()) {
            // SAFETY: no memory is involved, and the host noted the id in this test's own home.
            unsafe { libc::kill(pid.try_into().unwrap(), libc::SIGTERM) };
        }
    }
}

#[test]
#[ignore = "needs Claude Code and tmux"]
fn background_and_fork_go_on_in_the_thread() {
    for command in ["/background", "/fork"] {
        let rig = Rig::new();
        let _background = Background(&rig);
        let screen = Screen::open(&rig, &[]);
        screen.send(RULE, &[text("Understood.")]);
        screen.await_text("Understood.");
        screen.send("/handoff write", &[save_rule(), text("It is saved.")]);
        screen.await_text("It is saved.");
        screen.send("/clear", &[]);
        screen.await_text("handoff: loaded");
        screen.send("Look at the cache.", &[text("The key has a timestamp.")]);
        screen.await_text("The key has a timestamp.");
        let replies = [bash("ls"), bash("ls").at(180_000), save("", DRAFT)];
        screen.send(&format!("{command} Try a ring buffer."), &replies);
        wait_until("the compaction", || {
            !rig.model.sent(Kind::Summary).is_empty()
        });
        let sent = rig.await_request("after a compaction");
        briefing_with(&sent, &["Look at the cache.", "The key has a timestamp."])
            .has(&["No Friday deploys", "Try a ring buffer."]);
        wait_until("the save", || {
            rig.world.run(&["show"]).text.contains("seq: 2")
        });
        assert_second_of_its_thread(&rig);
    }
}
