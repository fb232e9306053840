//! Small pure helpers for text, a file for each job.

mod block;
mod cut;
mod encoding;
mod fold;
mod names;
mod phrase;
mod terminal;

pub use block::Markers;
pub use cut::{clip, ends, head, one_line, tail, units};
pub use encoding::decode;
pub use fold::fold;
pub use names::{BRIEFING, hash, is_on_drive, is_our_skill, is_unspaced, slug, words};
pub use phrase::{ago, count, day, minute, some_of};
pub use terminal::{is_control, printable, without_colours};
