//! How each agent that `handoff continue` can start takes an opening prompt.

use std::path::Path;

/// The agents that need a flag before it, to stay open afterwards or to tell it from a folder.
const FLAGS: [(&str, &str); 3] = [("opencode", "--prompt"), ("copilot", "-i"), ("qwen", "-i")];
/// This one reads it from its input.
const PIPED: &str = "amp";

/// The arguments that come last, and the input, with which `program` opens on `prompt`. Most agents, and any program
/// that we do not know, take it as their last argument.
pub fn opening(program: &Path, prompt: &str) -> (Vec<String>, Option<String>) {
    let name = program.file_stem().unwrap_or_default();
    if name.eq_ignore_ascii_case(PIPED) {
        return (Vec::new(), Some(format!("{prompt}\n")));
    }
    let flag = FLAGS
        .iter()
        .find(|(agent, _)| name.eq_ignore_ascii_case(agent));
    let arguments = flag.map(|(_, flag)| *flag).into_iter().chain([prompt]);
    (arguments.map(str::to_owned).collect(), None)
}
