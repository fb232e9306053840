//! Bounded reads, atomic writes and locks. Every file we read or store passes through here.

mod folder;
mod inspect;
mod json;
mod lock;
mod read;
mod write;

pub use folder::*;
pub use inspect::*;
pub use json::*;
pub use lock::*;
pub use read::*;
pub use write::*;
