//! Lint, and drafts as models and people type them.

use serde_json::Value;

use crate::chat::column;
use crate::world::{DRAFT, Text, World};

const EXAMPLE: &str = include_str!("../../skills/handoff/references/example.md");

fn stored(world: &World, draft: impl AsRef<[u8]>) -> [Value; 3] {
    let saved = world.pipe(&["save", "--json"], draft).ok().json();
    let shown = world.json(&["show", saved["id"].as_str().unwrap()]);
    ["objective", "why", "sections"].map(|key| shown[key].clone())
}

#[test]
fn every_way_of_typing_a_draft_gives_the_same_handoff() {
    let world = World::without_git();
    world.pipe(&["lint"], EXAMPLE).ok();
    let by_line = |change: &dyn Fn(&str) -> String| {
        EXAMPLE
            .lines()
            .map(|line| change(line) + "\n")
            .collect::<String>()
    };
    let headings = |change: &dyn Fn(&str) -> String| {
        by_line(&|line| line.strip_prefix("## ").map_or(line.into(), change))
    };
    let mut forms = vec![
        format!("\u{FEFF}{}", EXAMPLE.replace('\n', "\r\n")),
        format!("```markdown\n{EXAMPLE}```\n"),
        by_line(&|line| format!("    {line}  ")),
        EXAMPLE.replace("# ", "## "),
        EXAMPLE.replace("## ", "# "),
        EXAMPLE.replace("\n\n", "\n"),
        EXAMPLE.replace('\n', "\n\n"),
        EXAMPLE.replace("| \"", "| “").replace("\"\n", "”\n"),
        EXAMPLE
            .replace(" the ", "\n  the ")
            .replacen("\n  the ", " the ", 1),
        EXAMPLE
            .replace("## Next", "## Next steps")
            .replace("## Findings", "## Gotchas")
            .replace("## Open", "## Open questions"),
        headings(&|name| format!("### {}:", name.to_uppercase())),
        headings(&|name| format!("##{name}")),
        headings(&|name| format!("##\u{A0}{name}")),
        by_line(&|line| format!("\u{1B}[1;32m{line}\u{1B}[0m")),
        headings(&|name| format!("**{name}:**")),
        headings(&|name| format!("{name}\n---")),
        headings(&|name| format!("## 1. 🚀 {name} (up to 9) ##")),
    ];
    forms.extend(
        [
            "* ", "+ ", "1. ", "2) ", "• ", "– ", "-\u{A0}", "-\t", "  - ", "    - ",
        ]
        .map(|bullet| EXAMPLE.replace("\n- ", &format!("\n{bullet}"))),
    );
    let clean = stored(&world, EXAMPLE);
    for form in &forms {
        assert_eq!(stored(&world, form), clean, "{form}");
    }
    assert_eq!(
        stored(
            &world,
            format!("\u{FEFF}{EXAMPLE}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect::<Vec<u8>>()
        ),
        clean
    );
}

#[test]
fn text_stays_text_and_unknown_sections_are_kept() {
    let world = World::without_git();
    let row = r"__init__.py has *stars*, <b> &amp; 007 \_ `a | b`";
    let notes = "## Notes\n### Findings\n| a | b |\n|---|---|\n\n```sh\n## Rules\n# a comment\n```";
    let [_, _, sections] = stored(
        &world,
        format!(
            "{DRAFT}## Risks\n- the clock\n## Next\n- {row}\n- run:\n  ```\n  # setup\n  make\n  ```\n{notes}"
        ),
    );
    assert_eq!(
        column(&sections["next"], "text"),
        [row, "run:\n```\n# setup\nmake\n```"]
    );
    assert_eq!(
        sections.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["first", "next", "risks", "notes"]
    );
    world.run(&["show"]).ok().text.has(&[notes]);
    world
        .run(&["resume"])
        .ok()
        .text
        .has(&["the clock", "a comment"]);
}

#[test]
fn all_findings_come_at_once() {
    let world = World::without_git();
    let draft = "# T\n## First\n- a\n- b\n## Rules\n- no quote\n## Progress\n- started\n## Evidence\n- passes | trust me\n## Open\n- why?\n## Pattern\n- typos | 1\n## Rejected\n";
    world.write("d.md", format!("{draft}{}", "- x | y\n".repeat(6)));
    let expected = [
        "d.md:4: First has more than one row",
        "d.md:6: the Rules row \"no quote\" has no quote",
        "d.md:8: the Progress row \"started\" has no status",
        "d.md:10: the Evidence row \"passes | trust me\" cites no run",
        "d.md:12: the Open row \"why?\" does not say what it blocks",
        "d.md:14: the Pattern row \"typos | 1\" has no count",
        "d.md:21: Rejected has 6 rows and its cap is 5",
    ];
    world.run(&["lint", "d.md"]).exits(1).has(&expected);
    world
        .run(&["save", "d.md"])
        .exits(1)
        .has(&expected)
        .has(&["Nothing was saved"]);
    assert!(!world.has(".handoff"));
}

#[test]
fn each_fault_of_the_frame_is_named() {
    let world = World::without_git();
    let template = world.json(&["draft"])["template"]
        .as_str()
        .unwrap()
        .to_owned();
    for (draft, finding) in [
        (String::new(), "no title"),
        ("# T".into(), "First is missing"),
        (format!("{DRAFT}## first:\n- again"), "First is repeated"),
        (format!("{DRAFT}  - and this"), "First spans several lines"),
        (
            "# T\nOne.\nTwo.\nThree.\nFour.\n## First\n- a".into(),
            "over three lines",
        ),
        (
            format!("{DRAFT}## Findings\n- {}", "x".repeat(7000)),
            "the limit is 7000",
        ),
        (
            format!("{DRAFT}## Next\n```\nmake\n## Rules\n- a | \"b\""),
            "never closed",
        ),
        (
            format!("---\nhandoff: 1\nid: x\nsession_length: long\n---\n{DRAFT}"),
            "context degradation",
        ),
        (template, "still the template's"),
    ] {
        world.pipe(&["lint"], draft).exits(1).has(&[finding]);
    }
}

#[test]
fn compare_counts_exactly_and_labels_its_estimate() {
    let world = World::without_git();
    world.write("a.md", "# é b\n");
    world.write("b.txt", "one two three four five six\n");
    let sizes = world.json(&["compare", "a.md", "b.txt"]);
    assert_eq!(
        [
            &sizes["a"]["bytes"],
            &sizes["a"]["words"],
            &sizes["b"]["bytes"],
            &sizes["b"]["estimated_tokens"]
        ],
        [7, 3, 28, 7]
    );
    world
        .run(&["compare", "a.md", "b.txt"])
        .ok()
        .text
        .has(&["25%", "estimate"]);
}
