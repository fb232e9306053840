//! What commands share: reading a draft, printing a report, and the flags of a save.

mod input;
pub mod output;
mod saving;

pub use input::read_draft;
pub use output::{Either, Report, findings_text, section};
pub use saving::{SaveFlags, ThreadFlags, onward_text};
