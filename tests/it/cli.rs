//! Manners that all commands share.

use crate::chat::Chat;
use crate::world::{BINARY, DRAFT, Out, Text, World};

#[test]
fn every_report_is_json_on_request_and_never_holds_a_control_character() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    let noise = "loud \u{1B}]0;title\u{7} \u{1B}[31m \u{9B}2J \u{202E}";
    let id = chat
        .say(noise)
        .save(&format!("# {noise}\n## First\n- {noise}"))["id"]
        .as_str()
        .unwrap()
        .to_owned();
    let compare = format!("compare {id} {id}");
    // Each command, with a field that only its own report has.
    let commands = [
        ("status", "mode"),
        ("list", "threads"),
        ("show", "sections"),
        ("resume", "briefing"),
        ("draft", "template"),
        ("record", "said"),
        ("check", "drift"),
        ("snapshot", "path"),
        ("recover s", "briefing"),
        ("search loud", "results"),
        ("lint HANDOFF.md.read", "findings"),
        (&compare, "a"),
        ("sleep x", "id"),
        ("doctor", "checks"),
        ("install", "changes"),
        ("uninstall", "changes"),
        ("show missing", "error"),
        ("completions bash", "script"),
    ];
    for (command, field) in commands {
        let arguments: Vec<&str> = command.split(' ').collect();
        let json = chat.world.run(&[&arguments[..], &["--json"]].concat());
        assert!(!json.json()[field].is_null(), "{command}: {json:#?}");
        (json.text + &chat.world.run(&arguments).text)
            .lacks(&["\u{1B}", "\u{7}", "\u{9B}", "\u{202E}"]);
    }
    assert_eq!(
        world.json(&["show", &id])["objective"],
        noise.replace("\u{1B}[31m ", "")
    );
}

#[test]
fn a_closed_pipe_is_a_normal_exit() {
    let world = World::new();
    world.save(&[], DRAFT);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Out::of(
        world
            .command(BINARY)
            .arg("show")
            .stdout(writer)
            .spawn()
            .unwrap(),
    )
    .ok();
}

#[test]
fn help_is_grouped_and_a_bad_flag_is_an_error() {
    let world = World::new();
    world
        .run(&["--help"])
        .ok()
        .text
        .has(&["Pick up work:", "Examples:"]);
    world
        .run(&["hook", "--help"])
        .ok()
        .text
        .has(&["Always exits 0"]);
    world.run(&["list", "--nope"]).exits(2);
    world
        .run(&["completions", "zsh"])
        .ok()
        .text
        .has(&["#compdef handoff"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs util-linux's `script` for a terminal"]
fn colour_is_for_terminals_without_no_color() {
    let world = World::new().with("TERM", "xterm");
    let on_terminal = |world: &World| {
        Out::of(crate::world::feed(
            world
                .command("script")
                .args(["-qec", &format!("'{BINARY}' status"), "/dev/null"]),
            "",
        ))
        .ok()
        .text
    };
    on_terminal(&world).has(&["\u{1B}[1m"]);
    on_terminal(&world.with("NO_COLOR", "1"))
        .has(&["No work in this project"])
        .lacks(&["\u{1B}"]);
}
