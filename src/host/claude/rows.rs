//! The shapes of transcript rows. Large values stay raw until someone needs them, and most never are.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde::de::{self, DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub type Raw<'a> = Option<&'a RawValue>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TranscriptRow<'a> {
    #[serde(rename = "type")]
    pub kind: &'a str,
    pub subtype: Option<&'a str>,
    pub operation: Option<&'a str>,
    pub uuid: Option<&'a str>,
    pub parent_uuid: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(skip)]
    time: OnceCell<Option<Timestamp>>,
    pub version: Option<&'a str>,
    pub cwd: Raw<'a>,
    pub git_branch: Raw<'a>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub row_source: Option<&'a str>,
    pub prompt_source: Option<&'a str>,
    pub origin: Option<Origin<'a>>,
    pub plan_content: Option<IgnoredAny>,
    pub plan_feedback: Raw<'a>,
    pub session_id: Option<&'a str>,
    /// On a response, the session that asked for it.
    pub request_session_id: Option<&'a str>,
    pub entrypoint: Option<&'a str>,
    pub forked_from: Option<ForkedFrom<'a>>,
    pub error: Raw<'a>,
    pub tool_denial_kind: Option<&'a str>,
    pub user_feedback: Raw<'a>,
    pub tool_use_result: Raw<'a>,
    pub compact_metadata: Raw<'a>,
    pub content: Raw<'a>,
    pub message: Option<Message<'a>>,
    pub attachment: Option<Attachment<'a>>,
}

#[derive(Deserialize)]
pub struct Origin<'a> {
    pub kind: Option<&'a str>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkedFrom<'a> {
    pub session_id: Option<&'a str>,
}

#[derive(Deserialize)]
pub struct Message<'a> {
    pub model: Option<&'a str>,
    pub usage: Option<Usage<'a>>,
    pub content: Option<Content<'a>>,
}

/// Raw, since a gateway may write a count as `12.0` or `"12"`, and that must not cost the row.
#[derive(Deserialize)]
pub struct Usage<'a> {
    #[serde(borrow)]
    input_tokens: Raw<'a>,
    cache_creation_input_tokens: Raw<'a>,
    cache_read_input_tokens: Raw<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Option<&'a str>,
    pub prompt: Raw<'a>,
    pub path: Raw<'a>,
    pub command_mode: Option<&'a str>,
    pub origin: Option<Origin<'a>>,
    pub is_meta: Option<bool>,
}

pub enum Content<'a> {
    Text(String),
    Blocks(Vec<Block<'a>>),
}

#[derive(Deserialize)]
pub struct Block<'a> {
    #[serde(rename = "type", default)]
    pub kind: &'a str,
    pub text: Raw<'a>,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub input: Raw<'a>,
    pub tool_use_id: Option<&'a str>,
    pub content: Raw<'a>,
    pub is_error: Option<bool>,
}

impl<'a> TranscriptRow<'a> {
    pub fn is_message(&self) -> bool {
        self.kind == "user" || self.kind == "assistant"
    }

    pub fn content_of_message(&self) -> Option<&Content<'a>> {
        if !self.is_message() {
            return None;
        }
        self.message.as_ref()?.content.as_ref()
    }

    /// The attachment, if it is a message from the queue.
    pub fn queued_command(&self) -> Option<&Attachment<'a>> {
        let attachment = self.attachment.as_ref();
        attachment.filter(|attachment| attachment.kind == Some("queued_command"))
    }

    /// The host's own record of a tool's result, beside what it told the model.
    pub fn details<T: DeserializeOwned + Default>(&self) -> T {
        decode(self.tool_use_result).unwrap_or_default()
    }

    /// The session whose row a fork has copied. `/branch` marks each. Other forks leave only the mark on a
    /// response, and the path in a summary, which is all that there is of a parent that was just compacted.
    pub fn copied_from(&self) -> Option<String> {
        let summary = self
            .content_of_message()
            .filter(|_| self.is_compact_summary == Some(true));
        let summary = summary.map(Content::text).unwrap_or_default();
        let written_in = self
            .request_session_id
            .or(super::prompt::session_named(&summary));
        let written_in = written_in.filter(|id| self.session_id.is_some_and(|own| own != *id));
        let marked = self.forked_from.as_ref().and_then(|fork| fork.session_id);
        marked.or(written_in).map(str::to_owned)
    }

    pub fn time(&self) -> Option<Timestamp> {
        *self.time.get_or_init(|| self.timestamp?.parse().ok())
    }

    pub fn origin_kind(&self) -> Option<&'a str> {
        self.origin.as_ref()?.kind
    }

    pub fn is_marked_human(&self) -> bool {
        self.origin_kind() == Some("human")
    }
}

impl Usage<'_> {
    pub fn context(&self) -> u64 {
        let parts = [
            self.input_tokens,
            self.cache_creation_input_tokens,
            self.cache_read_input_tokens,
        ];
        let number = |raw: &RawValue| raw.get().trim_matches('"').split('.').next()?.parse().ok();
        parts
            .into_iter()
            .flatten()
            .filter_map(number)
            .fold(0, u64::saturating_add)
    }
}

impl<'a> Content<'a> {
    pub fn blocks(&self) -> &[Block<'a>] {
        match self {
            Content::Text(_) => &[],
            Content::Blocks(blocks) => blocks,
        }
    }

    pub fn blocks_of(&self, kind: &'static str) -> impl Iterator<Item = &Block<'a>> {
        self.blocks().iter().filter(move |block| block.kind == kind)
    }

    pub fn text(&self) -> String {
        match self {
            Content::Text(text) => text.clone(),
            Content::Blocks(_) => self
                .blocks_of("text")
                .filter_map(|block| decode::<String>(block.text))
                .collect::<Vec<_>>()
                .join("\n"),
        }
    }
}

/// A short hash. Another build may hash differently, which costs at most a repeat that goes unnoticed.
pub fn key(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    // Any JSON reader can hold 53 bits.
    hasher.finish() >> 11
}

/// The text of a value that is a string or a list of blocks.
pub fn text_of(raw: Raw) -> String {
    let json = raw.map_or("", RawValue::get);
    if json.starts_with('"') {
        return decode(raw).unwrap_or_default();
    }
    serde_json::from_str(&mend_surrogates(json))
        .map(|content: Content| content.text())
        .unwrap_or_default()
}

pub fn decode<T: DeserializeOwned>(raw: Raw) -> Option<T> {
    let json = raw?.get();
    serde_json::from_str(json)
        .or_else(|_| serde_json::from_str(&mend_surrogates(json)))
        .ok()
}

/// JavaScript cuts strings between the halves of an emoji and writes the half, which serde_json refuses.
pub fn mend_surrogates(json: &str) -> Cow<'_, str> {
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut mended = Cow::Borrowed(json);
    let mut next = 0;
    for at in memchr::memchr_iter(b'\\', json.as_bytes()) {
        if at < next {
            continue;
        }
        next = at + 2;
        match (unit(at), unit(at + 6)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => next = at + 12,
            (Some(0xD800..0xE000), _) => mended.to_mut().replace_range(at + 2..at + 6, "FFFD"),
            _ => {}
        }
    }
    mended
}

// By hand, because `#[serde(untagged)]` buffers the value and cannot keep parts of it raw.
impl<'de: 'a, 'a> Deserialize<'de> for Content<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Content<'de>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("a string or a list of blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(Content::Text(text.to_owned()))
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, blocks: A) -> Result<Self::Value, A::Error> {
                Deserialize::deserialize(de::value::SeqAccessDeserializer::new(blocks))
                    .map(Content::Blocks)
            }
        }
        deserializer.deserialize_any(Visitor)
    }
}
