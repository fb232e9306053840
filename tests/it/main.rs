//! Drives the real binary in scratch homes, with transcripts and hook events written by hand.

#![allow(clippy::disallowed_methods)]

mod borrowed;
mod briefing;
mod chain;
mod chat;
mod cli;
mod codex;
mod contract;
mod corpus;
mod dialects;
mod doctor;
mod drafts;
#[cfg(unix)]
mod drift;
#[cfg(unix)]
mod evidence;
mod fail_open;
mod formats;
mod handoff_files;
mod hooks;
mod hostile;
mod install;
mod languages;
mod layers;
mod links;
#[cfg(unix)]
mod macos;
mod packages;
mod pinned;
mod plans;
mod privacy;
mod record;
mod recover;
mod rules;
mod screen;
mod skills;
mod store;
mod stress;
mod swap;
mod threads;
mod trust;
mod upgrade;
mod way_in;
mod world;
