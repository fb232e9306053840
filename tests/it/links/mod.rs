//! Words are kept once and linked once: what a session inherits, what erasing reaches, and how long records last.

mod erasing;
mod forks;
mod lasting;
mod model;
mod rewinds;
mod seat;
mod takeovers;
