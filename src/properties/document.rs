//! Drafts and handoffs: what is written is read back, proved only by the user's words, and carried.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{
    HOOK_BUDGET, assert_fits, config, mutated, odd_text, record, sealed, sealed_with_report,
};
use crate::document::{Handoff, LaterWords, Row, Section, carry, lint, parse, plan, render};
use crate::record::{Kind, Record};
use crate::secrets::Secrets;
use crate::text::{clip, decode};

const EXAMPLE: &str = include_str!("../../skills/handoff/references/example.md");

fn reread(handoff: &Handoff) -> Handoff {
    parse::handoff(&render::handoff(handoff), "").unwrap()
}

/// Drafts whose rows repeat, resemble and retire each other's, with true, false and short quotes.
fn clashing_draft() -> impl Strategy<Value = String> {
    const TEXTS: &[&str] = &[
        "Test on 2",
        "Test on 3",
        "test on 2.",
        "Test  on 2",
        "The test on 2",
        "不要推送",
    ];
    const QUOTES: &[&str] = &[
        "Test on 2",
        "test on 3",
        "on",
        "forged",
        "forget it",
        "不要推送",
    ];
    let sections: Vec<Section> = Section::all()
        .filter(|section| *section != Section::SinceParent)
        .collect();
    let section = prop_oneof![
        select(sections),
        select(&[Section::Rules, Section::Retired][..])
    ];
    let row = (section, select(TEXTS), select(QUOTES)).prop_map(|(section, text, quote)| {
        let text = if section == Section::Retired {
            "ID"
        } else {
            text
        };
        format!("## {}\n- {text} | \"{quote}\"\n", section.name())
    });
    vec(row, 1..12).prop_map(|rows| format!("# Title\n{}", rows.concat()))
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn render_then_parse_is_the_identity(text in odd_text(40), said in odd_text(10)) {
        let mut handoff = sealed(&format!("# Title\n{text}"), None, &record(&[format!("use redis {said}")]));
        // Any text can stand in a remark, and rows can share one.
        for name in ["One", "Two"] {
            let mut row = Row::new(name);
            row.quote = Some(said.clone());
            row.stamp.id = Some(name.into());
            row.stamp.asked = Some(text.clone());
            row.stamp.excerpt = text.len() % 2 == 0;
            row.stamp.withdrawn = vec![said.clone()];
            row.stamp.later = Some(LaterWords { quote: format!("{name}{said}"), date: None });
            handoff.body.push(Section::Decided, row);
        }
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
                let is_kept = child.rows(section).iter().any(|kept| kept.stamp.id == row.stamp.id && kept.text == row.text);
                // The draft quotes nobody, so it can retire only the agent's own rows.
                prop_assert!(is_kept || (row.stamp.id == retired && !section.is_quoted()), "{:?}", row);
            }
            parent = child;
        }
    }

    #[test]
    fn no_row_of_a_draft_vanishes_or_moves_unreported(drafts in vec((clashing_draft(), any::<prop::sample::Index>()), 1..5)) {
        let record = record(&["Test on 2 and test on 3.".into(), "不要推送".into(), "Now forget it".into()]);
        let mut parent = sealed(EXAMPLE, None, &record).body;
        for (text, pick) in drafts {
            let mut ids: Vec<String> = carry::lasting(&parent).filter_map(|(_, row)| row.stamp.id.clone()).collect();
            ids.extend(parent.withdrawals.iter().map(|gone| gone.id.clone()));
            prop_assume!(!ids.is_empty());
            let id = pick.get(&ids);
            let text = text.replace("ID", id);
            let (child, report) = sealed_with_report(&text, Some(&parent), &record);
            let child = reread(&child).body;
            // Each row needs a new row or a line of the report to itself.
            let mut stored: Vec<(Section, &Row)> = child.sections.iter().flat_map(|(section, rows)| rows.iter().map(|row| (*section, row))).collect();
            stored.retain(|(section, row)| !section.is_carried() || !parent.rows(*section).contains(row));
            let mut lines = [report.kept, report.moved, report.warnings].concat();
            if child.rows(Section::Retired).is_empty() {
                lines.extend(report.retired);
            }
            // Retired comes first, since its lines also name other rows.
            for (section, rows) in parse::draft(&text).body.sections.iter().rev() {
                for row in rows {
                    let is_it = |other: &Row| other.text == row.text || *section == Section::Retired && other.text.starts_with(id);
                    let name = if *section == Section::Retired { id.clone() } else { format!("\"{}\"", clip(&row.text, 80)) };
                    if let Some(at) = stored.iter().position(|(place, other)| place == section && is_it(other)) {
                        stored.remove(at);
                    } else {
                        let at = lines.iter().position(|line| line.contains(&name));
                        prop_assert!(at.is_some(), "{:?} {:?} is not in {:?}", section, row, lines);
                        lines.remove(at.unwrap());
                    }
                }
            }
            parent = child;
        }
    }

    #[test]
    fn a_fault_is_reported_on_its_own_line(filler in vec(select(&["- a finding\n", "- two\n  lines\n", "\n", "* 日本\r\n"][..]), 0..6)) {
        let before = format!("# Title\n## First\n- go\n## Findings\n{}## Evidence\n", filler.concat());
        let draft = parse::draft(&format!("{before}- a claim with no run\n"));
        let lines: Vec<usize> = lint::draft(&draft).iter().map(|finding| finding.line).collect();
        prop_assert_eq!(lines, [before.lines().count() + 1]);
    }

    #[test]
    fn fuzz_drafts_and_dialects(bytes in mutated(&[
        EXAMPLE,
        plan::TEMPLATE,
        include_str!("../../tests/fixtures/format-1/handoff.md"),
        include_str!("../../tests/fixtures/dialects/schema.md"),
        include_str!("../../tests/fixtures/dialects/chain.md"),
        include_str!("../../tests/fixtures/dialects/vault.md"),
    ])) {
        let text = decode(&bytes);
        let findings = lint::draft(&parse::draft(&text)).into_iter().chain(plan::parse(&text).lint(true));
        for finding in findings {
            prop_assert!((1..=text.lines().count().max(2)).contains(&finding.line), "{:?}", finding);
        }
        if let Ok(handoff) = parse::handoff(&text, "name.md") {
            assert_fits(handoff, Record::default(), HOOK_BUDGET);
        }
        let clean = Secrets::default().redact(&text);
        prop_assert_eq!(Secrets::default().redact(&clean), clean);
    }
}
