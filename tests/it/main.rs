//! Drives the real binary in scratch homes, with transcripts and hook events written by hand.
//!
//! Longer runs, from the top of the repository:
//!
//! - `PROPTEST_CASES=100000 PROPTEST_RNG_SEED=7 cargo test properties` fuzzes the core.
//! - `HANDOFF_TEST_SEEDS=100..200 cargo test links::model` holds more random work against a model of who heard what.
//! - `HANDOFF_TEST_CORPUS=FOLDER cargo test corpus -- --ignored` reads public transcripts, handoffs and settings,
//!   which are not in this repository.
//! - `HANDOFF_TEST_PACKAGES=$PWD/target/packages cargo test --test it packages -- --ignored` installs what
//!   `scripts/package.sh` made.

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
