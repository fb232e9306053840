//! Transcripts: what is recorded from damaged ones.

use proptest::prelude::*;

use super::{assert_fits, config, mutated};
use crate::briefing::HOOK_BUDGET;
use crate::document::Handoff;
use crate::host::Host;
use crate::host::reader::Reader;
use crate::record::{Fold, Kind, Meter, Record};
use crate::secrets::Secrets;

const TRANSCRIPT: &str = include_str!("../../tests/fixtures/interactive.jsonl");

fn read(transcript: &[u8]) -> (Record, Meter) {
    let secrets = Secrets::default();
    let (mut reader, mut fold) = (Reader::new(Host::default()), Fold::default());
    let (mut again, mut meter) = (Reader::new(Host::default()), Meter::default());
    for line in transcript.split(|byte| *byte == b'\n') {
        reader.read(line, &mut |event, position| {
            fold.apply(event, position, &secrets)
        });
        again.read(line, &mut |event, _| meter.apply(event));
    }
    (fold.finish(Some(Vec::new()), &secrets), meter)
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damage_to_a_transcript_costs_only_the_damaged_lines(bytes in mutated(&[TRANSCRIPT])) {
        let (record, meter) = read(&bytes);
        prop_assert_eq!((record.turns, record.compactions), (meter.turns, meter.compactions));
        let lines: Vec<&str> = TRANSCRIPT.lines().collect();
        for said in read(TRANSCRIPT.as_bytes()).0.said {
            let is_intact = bytes.split(|byte| *byte == b'\n').any(|line| line == lines[said.line - 1].as_bytes());
            if is_intact && said.kind == Kind::Typed {
                prop_assert!(record.said.iter().any(|kept| kept.text == said.text), "{:?}", said);
            }
        }
        assert_fits(Handoff::default(), record, HOOK_BUDGET);
    }
}
