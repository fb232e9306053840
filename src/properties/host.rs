//! A host's hook events and settings files, damaged.

use std::cell::Cell;

use proptest::test_runner::TestRunner;
use serde_json::Value;

use super::{config, mutated};
use crate::host::registration::{self, Added};
use crate::host::setup::{Checkout, Scope};
use crate::host::{Host, json};

const EVENT: &str = r#"{"session_id":"s","cwd":"/p","hook_event_name":"Stop","last_assistant_message":"An answer long enough that many edits fall inside it, and leave the event valid.","background_tasks":[{"id":"b"}],"session_crons":[{"prompt":"p"}]}"#;
const SETTINGS: &str = "{\n  // A comment long enough that many edits fall inside it, and leave the settings as valid as they were before.\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"x\"}]}]},\n  \"permissions\": {\"allow\": [\"A\",]}\n}";

/// `check` says whether the damaged sample was still fit to test. A property that few are fit for could not fail.
fn when_damaged(sample: &'static [&'static str], check: impl Fn(&[u8]) -> bool) {
    let mut many = config();
    many.cases *= 20;
    let (mut runner, fit) = (TestRunner::new(many), Cell::new(0));
    let outcome = runner.run(&mutated(sample), |bytes| {
        fit.set(fit.get() + u32::from(bytes != sample[0].as_bytes() && check(&bytes)));
        Ok(())
    });
    outcome.unwrap();
    assert!(fit.get() >= config().cases / 5, "only {}", fit.get());
}

#[test]
fn an_event_is_read_as_a_json_parser_reads_it() {
    when_damaged(&[EVENT], |bytes| {
        let read = Host::Claude.read_event(bytes);
        let json = serde_json::from_slice::<Value>(bytes).unwrap_or_default();
        let Some(session) = json["session_id"].as_str().filter(|id| !id.is_empty()) else {
            return false;
        };
        let expected = (json["hook_event_name"] == "Stop").then_some(("Stop", session.to_owned()));
        assert_eq!(
            read.unwrap().map(|event| (event.name, event.session)),
            expected
        );
        true
    });
}

#[test]
fn uninstall_undoes_install() {
    let checkout = Checkout {
        root: "/p".as_ref(),
        main: "/p".as_ref(),
    };
    for host in Host::ALL {
        let target = host
            .target(Scope::Project(checkout), "/bin/handoff")
            .unwrap();
        when_damaged(&[SETTINGS], |bytes| {
            let (text, mut added) = (String::from_utf8_lossy(bytes), Added::default());
            let Ok(installed) = target.registration.add_to(&text, &mut added) else {
                return false;
            };
            let restored = registration::remove_from(&installed, &added).unwrap();
            assert_eq!(json::value(&restored), json::value(&text));
            true
        });
    }
}
