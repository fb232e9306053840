//! How much text a reader takes, and how it counts. The limits themselves are facts about a host.

use crate::text::units;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Budget {
    pub limit: usize,
    pub unit: Unit,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unit {
    Utf16,
    Utf8Bytes,
}

impl Budget {
    pub const UNLIMITED: Self = Self::utf16(usize::MAX);

    pub const fn utf16(limit: usize) -> Self {
        Self {
            limit,
            unit: Unit::Utf16,
        }
    }

    pub const fn bytes(limit: usize) -> Self {
        Self {
            limit,
            unit: Unit::Utf8Bytes,
        }
    }

    /// What `text` takes of this budget.
    pub fn size(self, text: &str) -> usize {
        match self.unit {
            Unit::Utf16 => units(text),
            Unit::Utf8Bytes => text.len(),
        }
    }

    /// What is left once `size` is spent.
    pub fn less(self, size: usize) -> Self {
        Self {
            limit: self.limit.saturating_sub(size),
            ..self
        }
    }
}
