//! The real Codex against a scripted model. Opt in with `HANDOFF_TEST_CODEX=/path/to/codex`.

mod across;
mod model;
mod modes;
mod rig;
mod sessions;
mod setup;

use model::Reply;

/// As the skill has the model do it. No rule matches a here-document, so this runs in the sandbox.
fn save(draft: &str) -> Reply {
    let binary = crate::world::BINARY;
    model::shell(&format!(
        "'{binary}' save <<'HANDOFF_END'\n{draft}\nHANDOFF_END"
    ))
}
