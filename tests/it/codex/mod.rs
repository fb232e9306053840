//! What is particular to Codex. What holds in every host is in `contract`.

pub mod chat;
mod clear;
mod hooks;
mod rollouts;
