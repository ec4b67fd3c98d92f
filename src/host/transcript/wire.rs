//! Shapes that the hosts' records have in common.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Output, TranscriptEvent};
use crate::activity::call::{Action, Call, CallResult, CallStatus};
use crate::activity::event::CallEvent;
use crate::base::skim;
use crate::base::time::Timestamp;
use crate::host::tool;

/// The events of one record are held together. A choice: more than the largest document that is read really has.
const RECORD_EVENTS: usize = 500_000;

/// A field that may be a string, an object, or a list of either. Unlike an untagged enum, it is read in
/// one pass and skips unknown fields, such as images, without copying them.
#[derive(Clone, Debug)]
pub struct ContentParts<T>(pub Vec<T>);

impl<T> Default for ContentParts<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de> + From<String>> Deserialize<'de> for ContentParts<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartsVisitor(PhantomData)).map(Self)
    }
}

struct PartsVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + From<String>> Visitor<'de> for PartsVisitor<T> {
    type Value = Vec<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string, an object or a list")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Vec<T>, E> {
        Ok(vec![text.to_owned().into()])
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<T>, A::Error> {
        Ok(vec![T::deserialize(MapAccessDeserializer::new(map))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<T>, A::Error> {
        let mut parts = Vec::new();
        while let Some(ContentParts(item)) = items.next_element()? {
            parts.extend(item);
        }
        Ok(parts)
    }

    fn visit_unit<E: Error>(self) -> Result<Vec<T>, E> {
        Ok(Vec::new())
    }
}

/// A part of a message, of which only the text matters.
#[derive(Clone, Debug, Deserialize)]
pub struct Text {
    text: Option<String>,
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self { text: Some(text) }
    }
}

impl ContentParts<Text> {
    pub fn contains(&self, words: &str) -> bool {
        self.0.iter().flat_map(|part| &part.text).any(|text| text.contains(words))
    }

    pub fn into_texts(self) -> impl Iterator<Item = String> {
        self.0.into_iter().filter_map(|part| part.text)
    }

    pub fn into_text(self) -> Option<String> {
        join(self.into_texts())
    }
}

/// Reads the messages that a document or an update lists. Each is skimmed by itself, so that a long session
/// loses none. One that cannot be read is an error, but only after the others have been.
pub fn each_message<T: DeserializeOwned>(
    record: &[u8],
    out: &mut Output,
    mut read: impl FnMut(T, &mut Output),
) -> serde_json::Result<()> {
    #[derive(Deserialize)]
    struct Lists<'a> {
        #[serde(borrow)]
        messages: Option<&'a RawValue>,
        #[serde(borrow, rename = "$set")]
        set: Option<Box<Lists<'a>>>,
    }
    let Lists { messages, set } = serde_json::from_slice(record)?;
    let Some(list) = messages.or(set.and_then(|set| set.messages)) else { return Ok(()) };
    let mut result = Ok(());
    for message in skim::objects(list.get().as_bytes()) {
        if out.entries.len() > RECORD_EVENTS {
            return Err(Error::custom("it holds too many events"));
        }
        result = result.and(skim::fields(message).map(|message| read(message, out)));
    }
    result
}

pub fn join(texts: impl IntoIterator<Item = String>) -> Option<String> {
    texts.into_iter().reduce(|joined, text| joined + "\n" + &text)
}

/// For `#[serde(deserialize_with)]`: a time that cannot be read costs the record only its time.
pub fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(Value::deserialize(deserializer)?.as_str().and_then(|text| text.parse().ok()))
}

pub fn call(id: Option<&str>, tool: String, input: &Value, agent: Option<&str>) -> TranscriptEvent {
    let (id, agent) = (id.map(str::to_owned), agent.map(str::to_owned));
    TranscriptEvent::Call {
        call: Call { id, action: tool::action(&tool, input), tool, agent },
        input: input.to_string(),
    }
}

pub fn result(
    call_id: Option<&str>,
    status: CallStatus,
    output: String,
    started_agent: Option<String>,
) -> TranscriptEvent {
    TranscriptEvent::Result {
        call_id: call_id.map(str::to_owned),
        result: CallResult { status, output, started_agent },
    }
}

/// What a logged call did, as far as its tool's name and its summary tell.
pub fn logged_action(call: &CallEvent) -> Action {
    let subject = call.summary.split_once(": ").map(|(_, subject)| subject);
    tool::action(&call.tool, &serde_json::json!({"command": subject}))
}
