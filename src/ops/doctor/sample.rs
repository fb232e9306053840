//! Sends every event to the registered binary, with state and settings of its own.

use anyhow::{Result, ensure};

use super::{Checks, DEADLINE};
use crate::host::Host;
use crate::host::event::EVENTS;
use crate::host::setup::Fault;
use crate::record::SessionId;
use crate::state::StateDir;
use crate::sys::process::Program;
use crate::sys::{env, files};

const WORDS: &str = "a sample of the user's words";

pub fn check(checks: &mut Checks, host: Host, binary: &str) {
    let name = "sample run";
    match run(host, binary) {
        Ok(()) => checks.pass(name, "each event ran, and the sample's words came back"),
        Err(error) => {
            let install = host.setup().command("install");
            let fix =
                format!("check that the file is this tool and can be run, then run `{install}`");
            checks.fail(name, Fault::new(format!("{error:#}"), fix));
        }
    }
}

fn run(host: Host, binary: &str) -> Result<()> {
    let setup = host.setup();
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let state = StateDir(folder.join("state"));
    for (index, &event) in EVENTS.iter().enumerate() {
        let sample = host.sample(event, folder, WORDS);
        files::write(&folder.join("sample.jsonl"), sample.transcript)?;
        let mut program = Program::new(binary, folder, setup.hook_arguments)?.input(sample.event);
        program.command.env_clear();
        for name in ["PATH", "SYSTEMROOT"] {
            if let Some(value) = env::path(name) {
                program.command.env(name, value);
            }
        }
        for name in ["HOME", "HANDOFF_CONFIG_DIR", setup.folder_variable] {
            program.command.env(name, folder);
        }
        program.command.env("HANDOFF_STATE_DIR", &state.0);
        let output = program.text(DEADLINE)?;
        let session = state.session(&SessionId::new("sample"));
        let has_fired = session.is_some_and(|session| session.fired.contains_key(event));
        ensure!(has_fired, "{event} left no trace");
        // The first event is the session's start, which follows a compaction.
        ensure!(
            index > 0 || output.contains(WORDS),
            "{event} gave no briefing"
        );
    }
    Ok(())
}
