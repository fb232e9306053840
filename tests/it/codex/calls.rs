//! What became of calls, above all in the older shape of rollout, which has no row for a script's commands.

use std::fmt::Write;

use serde_json::{Value, json};

use super::chat::{CodexChat, Shape};
use crate::chat::column;
use crate::screen::pin;
use crate::world::{World, fixture};

fn chat(shape: Shape) -> CodexChat {
    let chat = CodexChat::with(&World::without_git(), shape, json!({}));
    chat.say("Test it.");
    chat
}

/// Each as `COMMAND EXIT OUTPUT`.
fn runs(record: &Value) -> Vec<String> {
    let show = |run: &Value| format!("{} {} {}", run["command"], run["exit_code"], run["output"]);
    let runs = record["commands"].as_array().unwrap().iter();
    runs.map(|run| show(run).replace('"', "")).collect()
}

fn result(code: i32, output: &str) -> Value {
    json!({ "exit_code": code, "output": output })
}

#[test]
fn real_captures_of_every_tool() {
    let (world, mut text) = (World::without_git(), String::new());
    for shape in ["newer", "older"] {
        let capture = fixture(&format!("codex/every-tool-{shape}.jsonl"));
        let record = world.json(&["record", capture.to_str().unwrap()]);
        writeln!(text, "# {shape}").unwrap();
        for list in [
            "said",
            "approved_plans",
            "triggers",
            "reports",
            "background",
            "steps",
        ] {
            for entry in record[list].as_array().unwrap() {
                let keys = [
                    "kind",
                    "tool",
                    "outcome",
                    "exit_code",
                    "text",
                    "what",
                    "subject",
                    "detail",
                    "output",
                ];
                let values: Vec<&Value> = keys.iter().filter_map(|key| entry.get(key)).collect();
                writeln!(text, "{list} {}", json!(values)).unwrap();
            }
        }
    }
    pin(&world, "codex-every-tool", &text);
}

#[test]
fn a_scripts_results_go_to_its_commands_only_if_there_is_one_for_each() {
    let chat = chat(Shape::LegacyScripts);
    let both = "const cmd = `a`; await Promise.all([tools.exec_command({cmd}), tools.exec_command({cmd: 'b'})])";
    let settled = json!([{ "value": result(0, "one") }, { "value": result(2, "two") }]);
    for texts in [
        vec!["Results:", &format!("{settled:#}")],
        vec!["one", "two"],
        vec![&result(0, "whose?").to_string()],
    ] {
        chat.printed(&chat.script(both), "completed", &texts);
    }
    chat.printed(&chat.script(both), "failed", &["Script error:\nboom"]);
    let computed = "tools.exec_command({cmd: 'c'}); tools.exec_command({cmd: next})";
    chat.printed(
        &chat.script(computed),
        "completed",
        &[&result(0, "whose?").to_string()],
    );
    let thrown = "Script error:\nExit code: 3\nOutput:\nthree";
    chat.printed(
        &chat.script("tools.shell_command({command: 'd'})"),
        "failed",
        &[thrown],
    );
    let record = chat.world.json(&["record"]);
    let expected = [
        "a 0 one",
        "b 2 two",
        "a null one",
        "b null two",
        "a null ",
        "b null ",
        "c null ",
        "d 3 three",
    ];
    assert_eq!(runs(&record), expected);
    assert_eq!(record["unreturned"], json!([]));
    assert_eq!(record["lines"]["unread_calls"], 1);
}

#[test]
fn a_long_command_ends_in_a_later_call() {
    for shape in [Shape::Legacy, Shape::LegacyScripts] {
        let chat = chat(shape);
        chat.finish(
            &chat.call("exec_command", json!({ "cmd": "pytest" })),
            "Process running with session ID 7\nOutput:\nProcess exited with code 0",
            json!({ "session_id": 7, "output": "" }),
        );
        let record = chat.world.json(&["record"]);
        assert_eq!(column(&record["background"], "what"), ["pytest"]);
        assert_eq!(record["commands"], json!([]));
        let call = chat.call("write_stdin", json!({ "session_id": 7 }));
        chat.finish(
            &call,
            "Process exited with code 2\nOutput:\n2 failed",
            result(2, "2 failed"),
        );
        let record = chat.world.json(&["record"]);
        assert_eq!(runs(&record), ["pytest 2 2 failed"]);
        assert_eq!(record["background"], json!([]));
    }
}

#[test]
fn a_command_with_an_end_event_ends_once() {
    let chat = chat(Shape::Legacy);
    let begin = |command: &str| chat.call("exec_command", json!({ "cmd": command }));
    let end = |call: &str, command: &str, process: Option<&str>| {
        let event = json!({
            "call_id": call, "process_id": process, "command": ["bash", "-lc", command],
            "exit_code": 1, "aggregated_output": "no",
        });
        chat.event("exec_command_end", event);
    };
    let exited = "Process exited with code 1\nOutput:\nno";
    let call = begin("before");
    end(&call, "before", None);
    chat.output(&call, exited);
    let call = begin("after");
    chat.output(&call, exited);
    end(&call, "after", None);
    for (command, process) in [("unwatched", Some("7")), ("unnumbered", None)] {
        let call = begin(command);
        chat.output(&call, "Process running with session ID 7\nOutput:\n");
        end(&call, command, process);
    }
    let call = begin("polled");
    chat.output(&call, "Process running with session ID 8\nOutput:\n");
    chat.output(
        &chat.call("write_stdin", json!({ "session_id": 8 })),
        exited,
    );
    end(&call, "polled", Some("8"));
    let record = chat.world.json(&["record"]);
    let commands = ["before", "after", "unwatched", "unnumbered", "polled"];
    assert_eq!(runs(&record), commands.map(|it| format!("{it} 1 no")));
    assert_eq!(record["background"], json!([]));
}

#[test]
fn a_patch_is_a_step_for_each_file_even_if_a_script_computed_it() {
    let chat = chat(Shape::LegacyScripts);
    let patch = "*** Begin Patch\n*** Update File: /a\n*** Move to: /b\n@@ fn f\n x\n-1\n+2\n@@\n+3\n\
                 *** End of File\n*** Delete File: /c\n*** End Patch";
    chat.script(&format!(
        "const patch = {}; tools.apply_patch(patch)",
        json!(patch)
    ));
    chat.script("tools.apply_patch(make())");
    let changes = json!({ "/d": { "type": "update", "unified_diff": "@@ -1 +1 @@\n-4\n+5\n" } });
    chat.event(
        "patch_apply_end",
        json!({ "success": true, "changes": changes }),
    );
    let steps = &chat.world.json(&["record"])["steps"];
    assert_eq!(
        column(steps, "subject"),
        ["/a -> /b", "/c", "tools.apply_patch(make())", "/d"]
    );
    assert_eq!(
        column(steps, "detail"),
        ["- 1\n+ 2\n+ 3", "", "", "- 4\n+ 5"]
    );
}

#[test]
fn a_subagent_with_an_id_runs_until_a_wait_returns_its_report() {
    let chat = chat(Shape::Legacy);
    let call = chat.call("spawn_agent", json!({ "message": "Scan." }));
    chat.output(&call, r#"{"agent_id":"a1"}"#);
    assert_eq!(
        column(&chat.world.json(&["record"])["background"], "id"),
        ["a1"]
    );
    let call = chat.call("wait_agent", json!({ "targets": ["a1"] }));
    chat.output(&call, r#"{"status":{"a1":{"completed":"One file."}}}"#);
    let record = chat.world.json(&["record"]);
    assert_eq!(column(&record["reports"], "text"), ["One file."]);
    assert_eq!(record["background"], json!([]));
}

#[test]
fn a_script_gives_no_command_anothers_result_and_none_that_it_went_round_counts_as_run() {
    let chat = chat(Shape::LegacyScripts);
    let run = |name: &str| format!("await tools.exec_command({{cmd: '{name}'}})");
    let (passed, failed) = (result(0, "clean").to_string(), result(1, "red").to_string());
    let swapped = format!(
        "const a = {}; const b = {}; text(b); text(a)",
        run("a"),
        run("b")
    );
    chat.printed(&chat.script(&swapped), "completed", &[&passed, &failed]);
    let guarded = format!(
        "const c = {}; text(c); if (c.exit_code === 0) text({})",
        run("c"),
        run("d")
    );
    chat.printed(&chat.script(&guarded), "completed", &[&failed]);
    chat.printed(&chat.script(&guarded), "completed", &[&passed, &passed]);
    let record = chat.world.json(&["record"]);
    assert_eq!(
        runs(&record),
        ["a null ", "b null ", "c null ", "c 0 clean", "d 0 clean"]
    );
    let printed = [
        "",
        "",
        "[exit 0] clean\n[exit 1] red",
        "",
        "",
        "[exit 1] red",
        "clean",
        "clean",
    ];
    assert_eq!(column(&record["steps"], "output"), printed);
}

#[test]
fn a_subagent_that_failed_reports_its_error() {
    let chat = chat(Shape::Items);
    let notice = json!({ "agent_id": "scan", "status": { "errored": "stream closed" } });
    chat.inject(&format!(
        "<subagent_notification>\n{notice}\n</subagent_notification>"
    ));
    assert_eq!(
        column(&chat.world.json(&["record"])["reports"], "text"),
        ["It stopped on an error: stream closed"]
    );
}

#[test]
fn a_scripts_bare_output_is_no_result_and_two_texts_of_one_command_are_not_shared_out() {
    let chat = chat(Shape::LegacyScripts);
    let run = |name: &str| format!("const {name} = await tools.exec_command({{cmd: '{name}'}});");
    let file = result(3, "x").to_string();
    for (code, texts) in [
        (run("a") + "text(a.output)", vec![&*file]),
        (
            run("b") + "text({exit_code: b.exit_code, output: b.output})",
            vec![&file],
        ),
        (
            run("c") + &run("d") + "text(d.output); text(d.exit_code)",
            vec!["red", "2"],
        ),
        (
            run("e") + &run("f") + "text(e.output); text(f.output)",
            vec!["one", "two"],
        ),
    ] {
        chat.printed(&chat.script(&code), "completed", &texts);
    }
    let runs = runs(&chat.world.json(&["record"]));
    assert!(runs[0].starts_with("a null {"), "{runs:?}");
    assert_eq!(
        runs[1..],
        ["b 3 x", "c null ", "d null ", "e null one", "f null two"]
    );
}

#[test]
fn arguments_are_a_script_only_after_a_shell_and_a_patch_is_an_edit_by_any_route() {
    let chat = chat(Shape::Legacy);
    let patch = "*** Begin Patch\n*** Update File: /a\n@@\n-it's\n+2\n*** End Patch";
    let document = format!("apply_patch <<'END'\n{patch}\nEND");
    for command in [
        json!(["wc", "-c", "my file"]),
        json!(["apply_patch", patch]),
        json!(["bash", "-lc", document]),
        json!(document),
    ] {
        let call = chat.call("shell", json!({ "command": command }));
        chat.output(
            &call,
            "Exit code: 0\nOutput:\nSuccess. Updated the following files:\nM /a\n",
        );
    }
    let record = chat.world.json(&["record"]);
    assert_eq!(
        column(&record["steps"], "subject"),
        ["wc -c 'my file'", "/a", "/a", "/a"]
    );
    assert_eq!(column(&record["steps"], "detail")[1..], ["- it's\n+ 2"; 3]);
    assert_eq!(column(&record["files_edited"], "path"), ["/a"]);
}

#[test]
fn the_step_of_a_plan_repeats_none_of_its_todos() {
    let chat = chat(Shape::Legacy);
    let plan = json!({ "plan": [{ "step": "Audit", "status": "in_progress" }] });
    chat.output(&chat.call("update_plan", plan), "Plan updated");
    assert_eq!(
        column(&chat.world.json(&["record"])["steps"], "subject"),
        [""]
    );
}
