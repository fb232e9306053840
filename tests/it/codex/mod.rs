//! What is particular to Codex. What holds in every host is in `contract`.

mod authorship;
mod calls;
mod carry_on;
pub mod chat;
mod clear;
mod hooks;
mod rollouts;
