//! A day's work with no save, and the morning after.

use crate::model::{bash, limit, text};
use crate::rig::Rig;
use crate::world::Text;

#[test]
#[ignore = "needs Claude Code"]
fn each_unsaved_session_is_found_by_its_topic_and_picked_up_with_one_command() {
    let rig = Rig::new();
    rig.world.git("worktree add -q ../guide");
    let in_guide = Rig {
        world: rig.world.at("guide"),
        model: rig.model.clone(),
    };
    let mut closed = rig.open(&[]);
    closed.send(
        "Rename the config loader.",
        &[text("It is load_settings now.")],
    );
    closed.exit();
    let mut killed = rig.open(&[]);
    killed.send(
        "Find out why the upload stalls.",
        &[text("The buffer never drains.")],
    );
    rig.await_transcript("never drains");
    drop(killed);
    let mut limited = in_guide.open(&[]);
    limited.send(
        "Write the user guide.",
        &[text("The outline has five parts.")],
    );
    limited.send("Go on.", &[limit()]);
    rig.await_transcript("isApiErrorMessage");
    limited.exit();

    let listed = rig.world.run(&[]).ok().text;
    for (place, topic, ending, words) in [
        (
            &in_guide,
            "Write the user guide.",
            "hit a usage limit",
            "five parts",
        ),
        (
            &rig,
            "Find out why the upload stalls.",
            "crashed",
            "never drains",
        ),
        (&rig, "Rename the config loader.", "closed", "load_settings"),
    ] {
        let line = listed
            .split(topic)
            .nth(1)
            .expect(&listed)
            .lines()
            .nth(1)
            .unwrap();
        let typed = line.has(&[ending]).split('"').nth(1).unwrap();
        let mut terminal = place.open(&[]);
        terminal
            .send(typed, &[bash(&typed[1..])])
            .has(&[topic, words]);
        terminal.exit();
        let given = rig.world.json(&["show", "--last"]);
        given["text"].as_str().unwrap().has(&[topic, words]);
    }
}
