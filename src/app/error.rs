//! The errors that a command reports in a way of their own.

/// Nothing matched, or several things did. A command then exits with 1, and not with 2.
#[derive(Debug)]
pub struct NotFound(pub String);

impl std::fmt::Display for NotFound {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for NotFound {}

/// A finished handoff that no folder would take. Its text is printed, so that the work is not lost.
#[derive(Debug)]
pub struct Unstored(pub String);

impl std::fmt::Display for Unstored {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(
            "the handoff was printed but not stored; put the text in a file, which `handoff resume \
             FILE` opens, or fix this and save again",
        )
    }
}
