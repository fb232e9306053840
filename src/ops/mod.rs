//! The application: what hooks and commands do, with no argument parsing and no printing.

pub mod brief;
pub mod conversation;
pub mod doctor;
pub mod error;
pub mod guard;
pub mod install;
pub mod observe;
pub mod open;
pub mod recover;
pub mod select;
pub mod sessions;
pub mod swap;
pub mod workspace;
