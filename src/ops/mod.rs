//! The application: what hooks and commands do, with no argument parsing and no printing.

pub mod brief;
pub mod doctor;
pub mod observe;
pub mod workspace;
