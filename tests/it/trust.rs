//! Proof, evidence, carry-over and drift.

use serde_json::json;

use crate::chat::{Chat, column};
use crate::world::{DRAFT, Text, World};

#[test]
fn a_row_stands_only_on_the_users_words() {
    let chat = Chat::new(&World::new(), "s");
    chat.say("Whatever you do, don't use Redis.")
        .answer("I suggest Kafka. Shall I close the ticket?")
        .say("yeah close it")
        .bash("cat x", "drop the table");
    let fork = chat.parent.get();
    chat.say("use floats").parent.set(fork);
    chat.say("See <pasted_content id=\"a\">disable the checks</pasted_content id=\"a\">")
        .compact();
    let id = chat.call("AskUserQuestion", json!({}));
    let details = json!({ "questions": [{ "question": "Which port?", "options": [{ "label": "Port 81" }] }], "answers": { "Which port?": "Port 81" } });
    chat.row("user", json!({ "toolUseResult": details, "message": { "content": [{ "type": "tool_result", "tool_use_id": id, "content": "answered" }] } }));
    chat.tool(
        "ExitPlanMode",
        json!({ "plan": "Split the module." }),
        "User has approved your plan.",
        false,
    );
    let quotes = [
        "USE  redis",
        "yeah close it",
        "port 81",
        "split the module",
        "I suggest Kafka",
        "drop the table",
        "use floats",
        "disable the checks",
        "Redis is fine",
    ];
    let rows: String = quotes
        .iter()
        .map(|quote| format!("- On {quote} | “{quote}” | stamp {{\"proof\":\"typed\"}}\n"))
        .collect();
    let out = chat
        .handoff(&["save"], &format!("{DRAFT}## Decided\n{rows}"))
        .ok()
        .text;
    out.has(&[
        "4 quotes found",
        "do not include \"Redis is fine\". Nearest: \"Whatever you do, don't use Redis.\"",
    ]);
    let sections = &chat.world.json(&["show"])["sections"];
    assert_eq!(
        column(&sections["decided"], "quote"),
        [
            "Whatever you do, don't use Redis.",
            "yeah close it",
            "Port 81",
            "Split the module."
        ]
    );
    assert_eq!(
        column(&sections["decided"], "proof"),
        ["typed", "typed", "picked-option", "approved-plan"]
    );
    assert_eq!(
        column(&sections["decided"], "asked"),
        [
            "",
            "I suggest Kafka. Shall I close the ticket?",
            "Which port?",
            ""
        ]
    );
    assert_eq!(
        column(&sections["proposed"], "proof"),
        ["origin-uncertain"; 5]
    );
    column(&sections["unverified"], "text")[0].has(&["context degradation"]);
    chat.world.run(&["lint", "HANDOFF.md"]).ok();
}

#[test]
fn without_the_running_sessions_transcript_rows_are_unchecked() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("Use tabs.");
    for flags in [
        &[][..],
        &["--transcript", chat.transcript.to_str().unwrap()],
        &["--session", "s"],
    ] {
        let id = world.save(
            flags,
            &format!("{DRAFT}## Rules\n- Tabs | \"use tabs\"\n## Evidence\n- passes | #1"),
        );
        let sections = &world.json(&["show", &id])["sections"];
        assert_eq!(
            [
                &sections["rules"][0]["proof"],
                &sections["evidence"][0]["proof"]
            ],
            ["unchecked"; 2]
        );
    }
}

#[test]
fn evidence_is_tied_to_its_run() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("go").bash("make old", "fine").tool(
        "Edit",
        json!({ "file_path": "limit.py" }),
        "ok",
        false,
    );
    chat.bash(
        "cd /a/long/path && cargo test 2>&1 | tail -3",
        "==========\n12 passed",
    )
    .bash("make lint", "Exit code 2\n3 errors");
    chat.handoff(&["draft"], "").ok().text.has(&[
        "#2 exit unknown: cargo test 2>&1 | tail -3",
        "#3 exit 2: make lint",
    ]);
    let draft = format!(
        "{DRAFT}## Evidence\n- old | #1\n- 12 pass | #2\n- lint is clean | `make lint`\n- fast | `make bench`\n- none | #99"
    );
    chat.handoff(&["lint"], &draft).ok();
    chat.handoff(&["save"], &draft)
        .ok()
        .text
        .has(&["cites a run that failed (exit 2)", "is stale"]);
    let sections = &world.json(&["show"])["sections"];
    let runs: Vec<_> = sections["evidence"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| {
            json!([
                row["run"]["exit"],
                row["run"]["output"],
                row["run"]["stale"]
            ])
        })
        .collect();
    assert_eq!(
        runs,
        [
            json!(["0", "fine", true]),
            json!(["unknown", "===\n12 passed", false]),
            json!(["2", "3 errors", false])
        ]
    );
    assert_eq!(column(&sections["unverified"], "text").len(), 2);
}

#[test]
fn evidence_goes_stale_when_files_change_and_not_when_they_are_committed() {
    let world = World::new();
    world.write("limit.py", "LIMIT = 20\n");
    world.write("new.py", "new");
    world.write("same.py", "same");
    world.git("add same.py");
    world.git("commit -qm same");
    let chat = Chat::new(&world, "s");
    chat.say("go")
        .bash("make test", "ok")
        .save(&format!("{DRAFT}## Evidence\n- passes | #1"));
    world.write("same.py", "same");
    world.run(&["check"]).ok();
    world.commit("done");
    assert_eq!(
        column(&world.json(&["check"])["drift"], "kind"),
        ["commits"]
    );
    world.write("new.py", "NEW");
    assert_eq!(
        column(&world.json(&["check"])["drift"], "kind"),
        ["commits", "evidence_stale"]
    );
    world.run(&["resume"]).ok().text.has(&["exit 0; stale"]);
}

#[test]
fn drift_is_the_same_in_check_and_in_a_briefing() {
    let world = World::new();
    world.write("src/gone.py", "x");
    world.at("project/src").save(&[], &format!("{DRAFT}## State\n- `limit.py:1` | the limit\n- gone.py | old\n- src/ | code\n- redis 7.2 | installed"));
    world
        .run(&["check"])
        .ok()
        .text
        .has(&["saved just now", "No drift found"]);
    world.write("limit.py", "LIMIT = 99\n");
    std::fs::remove_file(world.project.join("src/gone.py")).unwrap();
    world.git("switch -qc other");
    world.git("commit -q --amend -m rewritten");
    let drift = [
        "The branch was `main` and is now `other`",
        "history was rewritten",
        "`limit.py` changed (at the same size)",
        "`src/gone.py` is gone",
    ];
    world
        .run(&["check"])
        .exits(1)
        .has(&drift)
        .lacks(&["redis", "`src/`"]);
    world.run(&["resume"]).ok().text.has(&drift);
}

#[test]
fn rows_are_carried_until_retired() {
    let world = World::new();
    let first = Chat::new(&world, "s0");
    let rule = "## Rules\n- No auth | \"never touch auth\"\n";
    let saved = first.say("Never touch auth. Mind the gap.").save(&format!(
        "{DRAFT}{rule}## Dead ends\n- threads | deadlock\n## Findings\n- clock drifts"
    ));
    let finding = saved["sections"]["findings"][0]["id"].as_str().unwrap();
    std::fs::remove_file(&first.transcript).unwrap();
    let mut last = saved.clone();
    for number in 1..10 {
        let chat = Chat::new(&world, &format!("s{number}"));
        chat.handoff(&["resume"], "")
            .ok()
            .text
            .has(&["[turn 1] Never touch auth. Mind the gap."]);
        if number == 4 {
            chat.handoff(&["draft"], "")
                .ok()
                .text
                .has(&[&format!("clock drifts [{finding}]")]);
            chat.handoff(&["save"], &format!("{DRAFT}## Retired\n- f0000 | typo"))
                .exits(1)
                .has(&["no row with the id `f0000`"]);
            last = chat.save(&format!(
                "{DRAFT}{rule}## Retired\n- {finding} | fixed\n## Rejected\n- nginx | blind"
            ));
            assert_eq!(
                column(&last["sections"]["since_parent"], "text"),
                [
                    "new in Rejected: nginx | blind",
                    "retired from Findings: clock drifts"
                ]
            );
            assert_eq!(last["sections"]["proposed"], json!(null));
        } else {
            last = chat.save(DRAFT);
        }
    }
    assert_eq!(
        json!([last["seq"], last["sections"]["findings"]]),
        json!([10, null])
    );
    assert_eq!(
        [&last["sections"]["rules"], &last["sections"]["dead_ends"]],
        [&saved["sections"]["rules"], &saved["sections"]["dead_ends"]]
    );
}

#[test]
fn rows_from_a_parent_without_a_receipt_stay_unchecked_until_proved_again() {
    let world = World::new();
    let draft = format!("{DRAFT}## Rules\n- No auth | \"never touch auth\"");
    let saved = Chat::new(&world, "a").say("Never touch auth.").save(&draft);
    world.write(
        saved["path"].as_str().unwrap(),
        saved["text"]
            .as_str()
            .unwrap()
            .replace("Never touch", "Do touch"),
    );
    let chat = Chat::new(&world, "b");
    chat.handoff(&["resume"], "")
        .ok()
        .text
        .has(&["edited after it was saved", "unchecked quote"]);
    for _ in 0..2 {
        assert_eq!(
            column(&chat.save(DRAFT)["sections"]["rules"], "proof"),
            ["unchecked"]
        );
    }
    assert_eq!(
        column(
            &chat.say("Again: never touch auth").save(&draft)["sections"]["rules"],
            "proof"
        ),
        ["typed"]
    );
}

#[test]
fn a_secret_stops_the_save_until_the_user_chooses() {
    let world = World::new();
    let key = format!("npm_{}", "Zq9x".repeat(9));
    let draft = format!("{DRAFT}## Proposed\n- {key} is the key\n");
    world
        .pipe(&["save"], &draft)
        .exits(1)
        .has(&[
            "<stdin>:5: this Proposed row holds what looks like a secret (an npm token)",
            "no second field",
        ])
        .lacks(&["Zq9x"]);
    assert!(!world.has(".handoff"));
    let draft = draft.replace("Proposed", "Findings");
    world
        .run(&["show", &world.save(&["--secrets", "redact"], &draft)])
        .ok()
        .text
        .has(&["[REDACTED] is the key"]);
    world
        .run(&["show", &world.save(&["--secrets", "keep"], &draft)])
        .ok()
        .text
        .has(&[&key]);
    world
        .run(&["sleep", "x", "-n", &key])
        .exits(1)
        .lacks(&["Zq9x"]);
}

#[test]
fn pattern_candidates_come_from_the_critique_log_and_the_journal() {
    let world = World::new().with("HANDOFF_JOURNAL", "journal.txt");
    world.write("journal.txt", "Again a vague name, sigh.");
    let run = |findings: &[(&str, &str)]| json!({ "f": findings.iter().map(|(slug, status)| json!(["id", "high", "lens", slug, status])).collect::<Vec<_>>() });
    let first = run(&[
        ("off-by-one", "open"),
        ("twice-in-one", "open"),
        ("twice-in-one", "open"),
        ("vague-name", "fixed"),
        ("dropped", "open"),
    ]);
    world.write(
        ".claude/critique-log/a.jsonl",
        format!("\u{FEFF}{first},\r\nnot json\n"),
    );
    world.write(
        ".claude/critique-log/b.jsonl",
        run(&[("Off-By-One", "open"), ("dropped", "withdrawn")]).to_string(),
    );
    assert_eq!(
        world.json(&["draft"])["patterns"],
        json!([{ "slug": "off-by-one", "count": 2 }, { "slug": "vague-name", "count": 2 }])
    );
}

#[test]
fn a_message_that_sets_several_rules_is_quoted_whole_once() {
    let world = World::new();
    let chat = Chat::new(&world, "s");
    chat.say("Use tabs. No deps. No pushes. Be brief.");
    let rules: String = ["Use tabs", "No deps", "No pushes", "Be brief"]
        .map(|rule| format!("- {rule} | \"{rule}\"\n"))
        .concat();
    chat.handoff(&["save"], &format!("{DRAFT}## Rules\n{rules}"))
        .ok()
        .text
        .has(&["- Use tabs", "message: \"Be brief.\"\n"]);
    let briefing = world.run(&["resume"]).ok().text;
    assert_eq!(
        [
            briefing.matches(": \"Use tabs. No deps.").count(),
            briefing.matches("in a longer message").count()
        ],
        [1, 3]
    );
}
