//! What is particular to Codex. What holds in every host is in `contract`.

mod carry_on;
pub mod chat;
mod clear;
mod hooks;
mod rollouts;
