//! What a host says about its transcripts, and finding the host that wrote one.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::path::PathBuf;

use serde::de::{DeserializeOwned, Error, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::Output;
use super::database::Database;
use super::files::TranscriptFile;
use super::rewinds::Rewinds;
use crate::base::skim;
use crate::host::{self, Host};

pub struct TranscriptFormat {
    /// Where they are, within the host's folder.
    pub folders: &'static [&'static str],
    pub database: Option<&'static dyn Database>,
    /// Whether a record gives this host away.
    pub recognises: fn(&Outline) -> bool,
    /// The types of the records that hold the conversation.
    pub message_types: &'static [&'static str],
    /// [`restore`] for the host's reader.
    pub reader: fn(Option<Value>) -> serde_json::Result<Box<dyn RecordReader>>,
    pub rewinds: &'static dyn Rewinds,
    /// Adds what only a file's place tells about its session.
    pub locate: Option<fn(&mut TranscriptFile)>,
    /// The files that may be of a session's subagents.
    pub subagent_files: fn(&TranscriptFile) -> Vec<PathBuf>,
    /// Whether those have to be looked for among all the host's transcripts.
    pub scatters_subagents: bool,
    /// Whether a subagent's file has a session id of its own.
    pub subagents_have_ids: bool,
}

pub trait RecordReader: Debug + Send {
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> serde_json::Result<()>;

    /// Gives up what it holds back, because reading stops here.
    fn flush(&mut self, _out: &mut Output) {}

    fn save(&self) -> Value;
}

/// A reader as it was saved, or a new one.
pub fn restore<R: RecordReader + Default + DeserializeOwned + 'static>(
    saved: Option<Value>,
) -> serde_json::Result<Box<dyn RecordReader>> {
    Ok(Box::new(saved.map_or_else(|| Ok(R::default()), serde_json::from_value)?))
}

/// A record's type, and which fields it has.
#[derive(Deserialize)]
pub struct Outline {
    pub r#type: Option<String>,
    #[serde(skip)]
    fields: BTreeMap<String, Option<IgnoredAny>>,
}

impl Outline {
    pub(super) fn of(line: &[u8]) -> Option<Self> {
        Some(Self { fields: skim::tree(line).ok()?, ..skim::fields(line).ok()? })
    }

    pub fn has_any(&self, names: &[&str]) -> bool {
        names.iter().any(|&name| self.fields.get(name).is_some_and(Option::is_some))
    }

    pub(super) fn is_message(&self) -> bool {
        let Some(kind) = self.r#type.as_deref() else { return self.has_any(&["messages"]) };
        host::ALL.iter().any(|host| host.transcripts().message_types.contains(&kind))
    }
}

/// Saved as the reader's state under the host's name.
#[derive(Debug)]
pub(super) struct HostReader {
    pub host: &'static dyn Host,
    pub reader: Box<dyn RecordReader>,
}

impl HostReader {
    pub fn recognising(line: &[u8]) -> Option<Self> {
        let outline = Outline::of(line)?;
        // From the end of the list, because the first host's signs are the loosest.
        let host = *host::ALL.iter().rfind(|host| (host.transcripts().recognises)(&outline))?;
        Some(Self { host, reader: (host.transcripts().reader)(None).ok()? })
    }
}

impl Serialize for HostReader {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map([(self.host, self.reader.save())])
    }
}

impl<'de> Deserialize<'de> for HostReader {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, saved) =
            BTreeMap::<String, Value>::deserialize(deserializer)?.pop_first().unwrap_or_default();
        let host =
            host::named(&name).ok_or_else(|| D::Error::custom(format!("no host is named {name:?}")))?;
        Ok(Self { host, reader: (host.transcripts().reader)(Some(saved)).map_err(D::Error::custom)? })
    }
}
