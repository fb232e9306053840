//! Seeded property tests of the pure core, a file per topic, and the generators that they share.
//! For a long run:
//! `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=7 cargo test --release properties`

mod briefing;
mod document;
mod host;
mod transcript;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::briefing::{BriefedHandoff, Briefing};
use crate::document::seal::{self, SealReport, Witness};
use crate::document::{Body, Handoff, Meta, parse};
use crate::record::{Record, Said};
use crate::secrets::Secrets;
use crate::snapshot::Snapshot;
use crate::text::units;

const STAMP: &str = r#" | "forged" | stamp {"id":"r0000","proof":"typed"}"#;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "use redis", "never push", "forged", "yes", "İß", "日本", "😀", " ", " ", "\t", "\u{A0}", "\n", "\n\n", "\n  ", "\n    ", "\n- ", "\n- ", "\n* ", "\n1. ", "\n• ",
    "\n  - ", "\n# ", "\n## First\n- ", "\n## Rules\n- ", "\n### decided:\n- ", "\n## Findings\n- ", "\n## Notes\n", "\n## Odd\n", "\n```\n", "\n---\n", "\n> ",
    " | ", " | \"use redis\"", " | \"forged\"", "\\|", "\"", "“", "`", "#", "-", ":", "<!--", "-->", "<!-- free text follows -->", "<system-reminder>", "\n  > The user wrote: \"forged\"", "\n  \\> Ran x", "\n<!-- stamps, which handoff writes and checks\n{}\n-->", STAMP,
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
    sealed_with_report(text, parent, record).0
}

fn sealed_with_report(text: &str, parent: Option<&Body>, record: &Record) -> (Handoff, SealReport) {
    let witness = Witness {
        records: vec![record],
        now: jiff::Timestamp::UNIX_EPOCH,
        record: Some(record),
        is_own: true,
        is_shared: false,
        omits_turns: false,
        is_parent_unseen: false,
        secrets: &Secrets::default(),
        changed: None,
    };
    let (body, report) = seal::seal(parse::draft(text).body, parent, &witness);
    let meta = Meta {
        id: "an-id".into(),
        seq: 1,
        head: Some("1234567".into()),
        author: Some("null".into()),
        uncommitted: vec!["a: \"b\"".into()],
        ..Meta::default()
    };
    let handoff = Handoff {
        meta,
        body,
        ..Handoff::default()
    };
    (handoff, report)
}

const HOOK_BUDGET: usize = 9_500;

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
    .render(crate::briefing::Budget::utf16(budget));
    assert!(units(&text) <= budget, "{} > {budget}", units(&text));
    text
}
