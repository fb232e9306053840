//! The many ways in which Windows spells one path.

use std::path::Path;

use serde_json::json;

use crate::assert_no_hook_failed;
use crate::chat::Chat;
use crate::world::{DRAFT, Text, World};

/// `C:\a b` with forward slashes, with a small drive letter, in capitals, and verbatim.
fn spellings(path: &Path) -> [String; 4] {
    let path = path.to_str().unwrap().replace('/', r"\");
    assert!(path.contains(' ') && path[1..].starts_with(r":\"), "{path}");
    [
        path.replace('\\', "/"),
        path[..1].to_lowercase() + &path[1..],
        path.to_uppercase(),
        format!(r"\\?\{path}"),
    ]
}

#[test]
fn a_project_is_one_project_however_the_host_spells_it() {
    let world = World::without_git();
    world.save(&[], DRAFT);
    for (number, folder) in spellings(&world.project).iter().enumerate() {
        let chat = Chat::new(&world, &format!("s{number}"));
        let start = json!({ "source": "startup", "cwd": folder });
        let notice = chat.hook("SessionStart", start);
        assert!(notice.contains("Add rate limiting"), "{folder}: {notice}");
    }
    assert_no_hook_failed(&world);
}

#[test]
fn an_edited_file_is_named_from_the_project_however_the_model_spells_it() {
    let world = World::without_git();
    let file = world.write("src dir/limit.py", "LIMIT = 10\n");
    for (number, path) in spellings(&file)[..3].iter().enumerate() {
        let chat = Chat::new(&world, &format!("s{number}"));
        chat.turn("Raise the limit.");
        chat.tool("Write", json!({ "file_path": path }), "ok", false);
        let briefing = chat.compact().to_lowercase().replace('\\', "/");
        let is_named = briefing.contains("`src dir/limit.py`");
        assert!(is_named, "{path}: {briefing}");
    }
    assert_no_hook_failed(&world);
}

#[test]
fn a_file_cited_with_backslashes_or_a_drive_is_watched_for_drift() {
    let world = World::without_git();
    world.write("src dir/limit.py", "LIMIT = 10\n");
    let absolute = world.write("burst.py", "BURST = 1\n");
    let files = format!(
        "## Files\n- `src dir\\limit.py`: the limit\n- `{}:1`: the burst\n",
        absolute.display()
    );
    world.save(&[], &format!("{DRAFT}{files}"));
    world.write("src dir/limit.py", "LIMIT = 100\n");
    world.write("burst.py", "BURST = 10\n");
    let briefing = world.run(&["resume"]).ok().text;
    briefing.has(&["limit.py` changed", "burst.py` changed"]);
}
