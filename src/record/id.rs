//! A session's id.

use serde::{Deserialize, Serialize};

use crate::text::hash;

/// Always safe in a file name and in a command: an id that would not be is replaced by its hash.
#[derive(Debug, Default, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "String")]
pub struct SessionId(String);

impl SessionId {
    pub fn new(id: &str) -> Self {
        Self::exact(id).unwrap_or_else(|| Self(hash(id)))
    }

    /// `None` unless `id` is safe as it stands, as is every name that we gave a file.
    pub fn exact(id: &str) -> Option<Self> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_safe = (1..=100).contains(&id.len()) && id.bytes().all(is_plain);
        is_safe.then(|| Self(id.to_owned()))
    }
}

impl From<String> for SessionId {
    fn from(id: String) -> Self {
        Self::new(&id)
    }
}

impl std::ops::Deref for SessionId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for SessionId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}
