//! The input of `compact`: a `{version, messages}` document, or any host's transcript.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;

use super::{Counted, DOCUMENT_BYTES, Transcript};
use crate::base::input::Unreadable;
use crate::base::{json, skim};
use crate::compaction::session::Conversation;

/// The conversation in a file, or on stdin for `-`, and what had to be skipped.
pub fn read(path: &Path) -> Result<(Conversation, Option<String>)> {
    let attempt = || {
        let mut bytes = Vec::new();
        super::open(path)?.take(DOCUMENT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= DOCUMENT_BYTES, "it is over the limit of {} MiB", DOCUMENT_BYTES >> 20);
        let fields = skim::tree::<BTreeMap<String, IgnoredAny>>(&bytes);
        if fields.as_ref().is_ok_and(is_session) {
            return Ok((json::from_slice(&bytes)?, None));
        }
        let mut transcript = Transcript { withdrawn: withdrawn(&bytes)?, ..Transcript::default() };
        let mut entries = Vec::new();
        let result = transcript.read_stream(&bytes[..], &mut Counted::default(), |entry| {
            entries.push(entry);
            ControlFlow::Continue(())
        });
        match (result, fields) {
            (Ok(_), _) => Ok((entries.into_iter().collect(), transcript.damage_in(path))),
            (Err(error), _) if error.downcast_ref() == Some(&Unreadable::Array) => {
                bail!("{error}, or if it lists messages with `jq '{{version: 1, messages: .}}'`")
            }
            (Err(error), _)
                if error.is::<Unreadable>() || transcript.format.is_some() || bytes.is_empty() =>
            {
                Err(error)
            }
            (_, Err(error)) if error.is_eof() => bail!("it is cut short"),
            (_, Err(error)) => bail!("it is neither a transcript nor one JSON object: {error}"),
            (_, Ok(_)) => bail!("it is neither a transcript nor a {{version, messages}} document"),
        }
    };
    attempt().with_context(|| super::could_not_read(path))
}

fn withdrawn(mut bytes: &[u8]) -> Result<Vec<Range<u64>>> {
    // Only its host is wanted here. The reading that follows says what is wrong with it.
    let mut start = Transcript::default();
    let _ = start.read_stream(bytes, &mut Counted::default(), |_| ControlFlow::Break(()));
    Ok(start.host().transcripts().rewinds.spans(&mut json::Lines::new(&mut bytes, 0))?)
}

fn is_session(fields: &BTreeMap<String, IgnoredAny>) -> bool {
    let has = |name| fields.contains_key(name);
    fields.is_empty() || ((has("messages") || has("version")) && !has("sessionId") && !has("type"))
}
