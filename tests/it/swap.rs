//! The binary's side of the swap, driven as the mod drives it.

use serde_json::{Value, json};

use crate::chat::Chat;
use crate::world::{DRAFT, World};

fn ask(chat: &Chat, step: &str) -> Value {
    let step: Vec<&str> = step.split(' ').collect();
    chat.world
        .json(&[&["swap", "--session", &chat.id], &step[..]].concat())
}

#[test]
fn a_prompt_typed_at_the_last_moment_calls_the_swap_off() {
    for types in [false, true] {
        let chat = Chat::new(&World::new(), "s");
        chat.turn("Add rate limiting.");
        chat.handoff(&["save", "--swap"], DRAFT).ok();
        assert_eq!(ask(&chat, "turn")["replace"], true);
        if types {
            chat.turn("Wait, one more thing.");
        }
        assert_eq!(ask(&chat, "text")["text"].is_null(), types);
        assert_eq!(ask(&chat, "prompt")["prompt"].is_null(), types);
        chat.turn("Carry on.");
        assert_eq!(
            chat.world
                .run(&["list"])
                .ok()
                .text
                .contains("not picked up yet"),
            types
        );
    }
}

#[test]
fn the_mods_own_prompts_do_not_rearm_the_automatic_swap() {
    let chat = Chat::new(&World::new().with("HANDOFF_AUTO_SWAP", "1"), "s");
    let fill_again = || {
        ask(&chat, "turn --tokens=1 --threshold=100");
        ask(&chat, "turn --tokens=80 --threshold=100")["save"] == true
    };
    chat.turn("Add rate limiting.");
    assert!(fill_again());
    for prompt in ["/compact-handoff auto", "/handoff:compact-handoff auto"] {
        chat.hook("UserPromptSubmit", json!({ "prompt": prompt }));
        assert!(!fill_again(), "{prompt}");
    }
    chat.turn("Carry on.");
    assert!(fill_again());
}
