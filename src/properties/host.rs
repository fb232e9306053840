//! A host's hook events and settings files, damaged.

use proptest::prelude::*;
use serde_json::Value;

use super::{config, mutated};
use crate::host::registration::{self, Added};
use crate::host::setup::{Checkout, Scope};
use crate::host::{Host, json};

const EVENT: &str = r#"{"session_id":"s","cwd":"/p","hook_event_name":"Stop","last_assistant_message":"An answer long enough that many edits fall inside it, and leave the event valid.","background_tasks":[{"id":"b"}],"session_crons":[{"prompt":"p"}]}"#;
const SETTINGS: &str = "{\n  // mine\n  \"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"x\"}]}]},\n  \"permissions\": {\"allow\": [\"A\",]}\n}";

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_event_is_read_as_a_json_parser_reads_it(bytes in mutated(&[EVENT])) {
        let read = Host::Claude.read_event(&bytes[..]);
        if let Ok(json) = serde_json::from_slice::<Value>(&bytes)
            && let Some(session) = json["session_id"].as_str().filter(|id| !id.is_empty())
        {
            let expected = (json["hook_event_name"] == "Stop").then_some(("Stop", session.to_owned()));
            prop_assert_eq!(read.unwrap().map(|event| (event.name, event.session)), expected);
        }
    }

    #[test]
    fn uninstall_undoes_install(bytes in mutated(&[SETTINGS])) {
        let text = String::from_utf8_lossy(&bytes);
        let checkout = Checkout { root: "/p".as_ref(), main: "/p".as_ref() };
        for host in Host::ALL {
            let target = host.target(Scope::Project(checkout), "/bin/handoff").unwrap();
            let mut added = Added::default();
            if let Ok(installed) = target.registration.add_to(&text, &mut added) {
                let restored = registration::remove_from(&installed, &added).unwrap();
                prop_assert_eq!(json::value(&restored), json::value(&text));
            }
        }
    }
}
