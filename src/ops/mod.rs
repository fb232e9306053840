//! What each command does, with no argument parsing and no printing. A command imports `app`, and never another.

pub mod archive;
pub mod carry_on;
pub mod check;
pub mod compare;
pub mod doctor;
pub mod draft;
pub mod forget;
pub mod install;
pub mod lint;
pub mod list;
pub mod record;
pub mod recover;
pub mod resume;
pub mod rules;
pub mod save;
pub mod search;
pub mod show;
pub mod sleep;
pub mod snapshot;
pub mod status;
pub mod swap;
