//! Evidence from commands that the host really ran.

use serde_json::json;

use crate::model::bash;
use crate::rig::Rig;
use crate::save;
use crate::world::DRAFT;

#[test]
#[ignore = "needs Claude Code"]
fn a_run_is_fresh_over_a_commit_and_stale_after_a_shell_edit() {
    let rig = Rig::new();
    let mut terminal = rig.open(&["--allowedTools", "Bash"]);
    let work = [
        bash("grep -q 10 limit.py"),
        bash("echo 'BURST = 3' >> limit.py"),
        bash("test -f missing"),
        bash("grep BURST limit.py"),
        bash("git commit -qam burst"),
    ];
    terminal.send("Add a burst limit.", &work);
    let rows = "- was 10 | #1\n- absent | `test -f missing`\n- added | `grep BURST`";
    let draft = format!("{DRAFT}## Evidence\n{rows}");
    terminal.send("/handoff write", &[bash("handoff draft"), save("", &draft)]);
    let shown = rig.world.json(&["show"]);
    let rows = shown["sections"]["evidence"].as_array().unwrap().iter();
    let stamps: Vec<_> = rows
        .map(|row| [&row["run"]["exit"], &row["run"]["freshness"]])
        .collect();
    let expected = json!([["0", "stale"], ["1", "fresh"], ["0", "fresh"]]);
    assert_eq!(json!(stamps), expected, "{shown:#}");
}
