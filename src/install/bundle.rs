//! The files that `install` writes, embedded so that the binary needs no checkout.

use serde_json::json;

pub const SKILLS: [&str; 4] = [
    "handoff",
    "handoffplan",
    "compact-handoff",
    "compact-handoffplan",
];
pub const SNIPPET: &str = include_str!("../../CLAUDE_md-snippet.md");
const MOD: &str = include_str!("../../hooks/register.ts");
/// The line of the mod that names the binary. In the plugin it is found on PATH.
const MOD_BINARY: &str = "const BINARY = 'handoff'";

macro_rules! embed {
    ($($path:literal),* $(,)?) => { [$(($path, include_str!(concat!("../../skills/", $path)))),*] };
}

/// Paths under the host's `skills/`, and their contents.
pub fn files(binary: &str) -> Vec<(&'static str, String)> {
    let skills = embed![
        "handoff/SKILL.md",
        "handoff/references/example.md",
        "handoff/references/format.md",
        "handoff/references/long-sessions.md",
        "handoff/references/without-the-binary.md",
        "handoffplan/SKILL.md",
        "compact-handoff/SKILL.md",
        "compact-handoffplan/SKILL.md",
    ];
    // A skill's folder that has a manifest also loads as a mod, with no marketplace.
    let manifest = json!({ "name": "handoff-swap", "version": env!("CARGO_PKG_VERSION"), "description": "Replaces the conversation with a handoff" });
    let swap = [
        (
            "compact-handoff/.claude-plugin/plugin.json",
            format!("{manifest:#}\n"),
        ),
        (
            "compact-handoff/hooks/hooks.json",
            format!("{:#}\n", json!({ "modules": ["./register.ts"] })),
        ),
        (
            "compact-handoff/hooks/register.ts",
            MOD.replace(MOD_BINARY, &format!("const BINARY = {}", json!(binary))),
        ),
    ];
    skills
        .into_iter()
        .map(|(path, text)| (path, text.to_owned()))
        .chain(swap)
        .collect()
}
