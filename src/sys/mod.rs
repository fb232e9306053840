//! The operating system, behind wrappers that add limits and deadlines.

pub mod env;
pub mod files;
pub mod liveness;
pub mod process;
