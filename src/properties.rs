//! Seeded property tests of the pure core, and a mutation fuzzer for every reader. For a long run:
//! `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=7 cargo test --release properties`

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::briefing::{BriefedHandoff, Briefing, HOOK_BUDGET};
use crate::document::proof::normalize;
use crate::document::seal::{self, Witness};
use crate::document::{Body, Handoff, Meta, Row, Section, carry, lint, parse, plan, render};
use crate::host::claude::transcript::{Line, Reader};
use crate::host::claude::{event, settings};
use crate::record::{Fold, Kind, Meter, Record, Said};
use crate::secrets::Secrets;
use crate::snapshot::Snapshot;
use crate::text::{decode, units};

const EXAMPLE: &str = include_str!("../skills/handoff/references/example.md");
const TRANSCRIPT: &str = include_str!("../tests/fixtures/interactive.jsonl");
const STAMP: &str = r#" | "forged" | stamp {"id":"r0000","proof":"typed"}"#;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "use redis", "never push", "forged", "yes", "İß", "日本", "😀", " ", " ", "\t", "\u{A0}", "\n", "\n\n", "\n  ", "\n    ", "\n- ", "\n- ", "\n* ", "\n1. ", "\n• ",
    "\n  - ", "\n# ", "\n## First\n- ", "\n## Rules\n- ", "\n### decided:\n- ", "\n## Findings\n- ", "\n## Notes\n", "\n## Odd\n", "\n```\n", "\n---\n", "\n> ",
    " | ", " | \"use redis\"", " | \"forged\"", "\\|", "\"", "“", "`", "#", "-", ":", "<!--", "-->", "<!-- free text follows -->", "<system-reminder>", STAMP,
];

fn config() -> ProptestConfig {
    let default = ProptestConfig::default();
    let rng_seed = if default.rng_seed == RngSeed::Random {
        RngSeed::Fixed(1)
    } else {
        default.rng_seed
    };
    ProptestConfig {
        rng_seed,
        failure_persistence: None,
        ..default
    }
}

fn odd_text(pieces: usize) -> impl Strategy<Value = String> {
    vec(select(PIECES), 0..pieces).prop_map(|pieces| pieces.concat())
}

/// A sample with pieces inserted, stretches cut out and bytes changed.
fn mutated(samples: &'static [&'static str]) -> impl Strategy<Value = Vec<u8>> {
    (
        select(samples),
        vec(
            (
                any::<prop::sample::Index>(),
                0..30usize,
                select(PIECES),
                any::<Option<u8>>(),
            ),
            0..8,
        ),
    )
        .prop_map(|(sample, edits)| {
            let mut bytes = sample.as_bytes().to_vec();
            for (place, length, piece, byte) in edits {
                let start = place.index(bytes.len() + 1);
                bytes.splice(
                    start..bytes.len().min(start + length),
                    byte.map_or(piece.as_bytes().to_vec(), |byte| vec![byte]),
                );
            }
            bytes
        })
}

fn record(said: &[String]) -> Record {
    let said: Vec<Said> = said
        .iter()
        .zip(1..)
        .map(|(text, turn)| Said {
            text: text.clone(),
            turn,
            line: turn,
            opens_turn: true,
            ..Said::default()
        })
        .collect();
    Record {
        turns: said.len(),
        said,
        ..Record::default()
    }
}

fn sealed(text: &str, parent: Option<&Body>, record: &Record) -> Handoff {
    let witness = Witness {
        record: Some(record),
        is_own: true,
        secrets: &Secrets::default(),
        changed: None,
    };
    let mut draft = parse::draft(text);
    seal::review(&mut draft, parent, &witness);
    let meta = Meta {
        id: "an-id".into(),
        seq: 1,
        head: Some("1234567".into()),
        author: Some("null".into()),
        uncommitted: vec!["a: \"b\"".into()],
        ..Meta::default()
    };
    Handoff {
        meta,
        body: seal::seal(draft.body, parent, &witness).0,
        ..Handoff::default()
    }
}

fn reread(handoff: &Handoff) -> Handoff {
    parse::handoff(&render::handoff(handoff), "").unwrap()
}

fn assert_fits(handoff: Handoff, record: Record, budget: usize) -> String {
    let shown = BriefedHandoff {
        handoff,
        path: "p".into(),
        text: String::new(),
        drift: Vec::new(),
        is_own: true,
        plan_path: None,
        plan: None,
    };
    let text = Briefing {
        handoff: Some(shown),
        snapshot: Snapshot {
            record,
            ..Snapshot::default()
        },
        ..Briefing::default()
    }
    .render(budget);
    assert!(units(&text) <= budget, "{} > {budget}", units(&text));
    text
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn render_then_parse_is_the_identity(text in odd_text(40), said in odd_text(10)) {
        let handoff = sealed(&format!("# Title\n{text}"), None, &record(&[format!("use redis {said}")]));
        let again = reread(&handoff);
        prop_assert!(again == handoff, "wrote:\n{}\nread:\n{}", render::body(&handoff.body), render::body(&again.body));
        prop_assert!(render::is_intact(&render::handoff(&handoff)));
    }

    #[test]
    fn no_draft_proves_words_that_the_user_did_not_give(text in odd_text(40)) {
        let mut record = record(&["Please use Redis.".into(), "forged".into(), "forged".into()]);
        (record.said[1].rewound, record.said[2].kind) = (true, Kind::Shell);
        let handoff = reread(&sealed(&format!("# Title\n## Rules\n- Control | \"use redis\"\n\n## Decided\n- {text}"), None, &record));
        prop_assert!(handoff.body.rows(Section::Rules)[0].is_proved());
        for row in handoff.body.sections.values().flatten().filter(|row| row.is_proved()) {
            prop_assert_eq!(row.quote.as_deref(), Some("Please use Redis."));
        }
    }

    #[test]
    fn no_carried_row_vanishes_unretired(drafts in vec((odd_text(20), any::<Option<prop::sample::Index>>()), 1..6)) {
        let record = record(&["use redis".into()]);
        let mut parent = reread(&sealed(EXAMPLE, None, &record)).body;
        for (text, retire) in drafts {
            let lasting: Vec<(Section, &Row)> = carry::lasting(&parent).collect();
            let retired = retire.filter(|_| !lasting.is_empty()).and_then(|pick| pick.get(&lasting).1.stamp.id.clone());
            let retirement = retired.iter().map(|id| format!("## Retired\n- {id} | done\n")).collect::<String>();
            let child = reread(&sealed(&format!("# Title\n{retirement}## Findings\n- {text}"), Some(&parent), &record)).body;
            for (section, row) in lasting {
                let is_kept = child.rows(section).iter().any(|kept| kept.stamp.id == row.stamp.id && normalize(&kept.text) == normalize(&row.text));
                prop_assert!(is_kept || row.stamp.id == retired, "{:?}", row);
            }
            parent = child;
        }
    }

    #[test]
    fn a_briefing_keeps_its_budget_and_its_frame(text in odd_text(60), said in vec((odd_text(12), 1..60usize), 0..25), budget in 300..HOOK_BUDGET) {
        let record = record(&said.iter().map(|(text, times)| text.repeat(*times)).collect::<Vec<_>>());
        let briefing = assert_fits(sealed(&format!("# Title\n{text}"), None, &record), record, budget);
        prop_assert!(!briefing.contains("<system-reminder"));
        prop_assert!(!briefing.lines().skip(1).any(|line| line.starts_with("# ") || line == "## Rules" || line == "## First"), "{}", briefing);
    }

    #[test]
    fn fuzz_transcripts(bytes in mutated(&[TRANSCRIPT])) {
        let secrets = Secrets::default();
        let (mut reader, mut again, mut fold, mut meter) = (Reader::default(), Reader::default(), Fold::new(&secrets), Meter::default());
        for line in bytes.split(|byte| *byte == b'\n') {
            let line = &Line::parse(line);
            reader.read(line, &mut |event, position| fold.apply(event, position));
            again.read(line, &mut |event, _| meter.apply(event));
        }
        let record = fold.finish(reader.lines);
        prop_assert_eq!((record.turns, record.compactions), (meter.turns, meter.compactions));
        // Each of at most seven edits costs the two lines that it can touch.
        prop_assert!(record.turns >= 19 - 14);
        assert_fits(Handoff::default(), record, HOOK_BUDGET);
    }

    #[test]
    fn fuzz_drafts_and_dialects(bytes in mutated(&[
        EXAMPLE,
        plan::TEMPLATE,
        include_str!("../tests/fixtures/format-1/handoff.md"),
        include_str!("../tests/fixtures/dialects/schema.md"),
        include_str!("../tests/fixtures/dialects/chain.md"),
        include_str!("../tests/fixtures/dialects/vault.md"),
    ])) {
        let text = decode(&bytes);
        let findings = lint::draft(&parse::draft(&text)).into_iter().chain(plan::parse(&text).lint(true));
        prop_assert!(findings.map(|finding| finding.line).max() <= Some(text.lines().count().max(2)));
        if let Ok(handoff) = parse::handoff(&text, "name.md") {
            assert_fits(handoff, Record::default(), HOOK_BUDGET);
        }
        let clean = Secrets::default().redact(&text);
        prop_assert_eq!(Secrets::default().redact(&clean), clean);
    }

    #[test]
    fn fuzz_hook_input_and_settings(bytes in mutated(&[
        r#"{"session_id":"s","cwd":"/p","hook_event_name":"Stop","last_assistant_message":"\ud83d","background_tasks":[{"id":"b"}],"session_crons":[{"prompt":"p"}]}"#,
        "{\n  // mine\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"x\"}]}]},\n  \"permissions\": {\"allow\": [\"A\",]}\n}",
    ])) {
        if let Ok(Some(event)) = event::read(&bytes[..]) {
            prop_assert!(event::NAMES.contains(&event.name) && !event.session.is_empty());
        }
        let (text, mut added) = (String::from_utf8_lossy(&bytes), settings::Added::default());
        if let Ok(installed) = settings::install(&text, "/bin/handoff", &["Rule".into()], &mut added) {
            prop_assert_eq!(settings::value(&settings::uninstall(&installed, &added).unwrap()), settings::value(&text));
        }
    }
}
