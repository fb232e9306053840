//! What commands share: reading a draft, printing a report, and shared flags.

mod host_flag;
mod input;
pub mod output;
mod saving;

pub use host_flag::parser as host_parser;
pub use input::{given_text, read_draft};
pub use output::{Either, Report, findings_text, receipt_lines, section, unsaved_lines};
pub use saving::{SaveFlags, ThreadFlags, onward_text};
