//! The programs that `handoff continue` can start. Each takes an opening prompt as its only argument.

use super::Host;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Agent {
    Host(Host),
    /// It gets the file and the prompt. A hook that broke would block its prompts, so we install none.
    Gemini,
}

impl Agent {
    pub const ALL: [Agent; 3] = [
        Agent::Host(Host::Claude),
        Agent::Host(Host::Codex),
        Agent::Gemini,
    ];

    pub fn program(self) -> &'static str {
        match self {
            Agent::Host(host) => host.setup().program,
            Agent::Gemini => "gemini",
        }
    }
}
