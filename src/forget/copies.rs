//! Which texts a memory has copies of, and erasing those from a project's files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::QuotingMemory;
use crate::base::id::{MemoryId, SessionId};
use crate::context::Context;
use crate::memory::erase::{Copies, DISTINCTIVE_BYTES, Eraser};
use crate::memory::quote::Phrase;
use crate::memory::shared::{self, SharedLesson};
use crate::memory::{Content, Entry, Fact, FactKind, Kind, erase};
use crate::project::checkout::Checkout;
use crate::project::shared_file;
use crate::recall::index::{Records, Words};
use crate::store::{Project, Scrubber, then_global};

/// Every text that a memory has had, and the sessions that it came from.
pub fn copies_of(memory: MemoryId, facts: &[Fact], log: &impl Records) -> Result<Copies> {
    let mut copies = Copies { memory, ..Copies::default() };
    let (mut texts, mut is_fix) = (Vec::new(), false);
    for fact in facts {
        let is_wanted = match fact.change {
            FactKind::Stored { .. } | FactKind::Summarised | FactKind::Repeated { .. } => true,
            // A session that was shown a fix may have run its commands.
            FactKind::Shown { .. } => is_fix,
            _ => false,
        };
        if !is_wanted {
            continue;
        }
        let session: Option<SessionId> = match log.record(fact.location)?.body {
            Entry::Memory(content) => {
                is_fix |= content.kind == Kind::Fix;
                if !texts.contains(&content.text) {
                    add_parts(&mut copies, &content);
                    texts.push(content.text);
                }
                content.session
            }
            Entry::Summary { text, .. } => {
                texts.push(text);
                None
            }
            Entry::Repeat { session, .. } | Entry::Shown { session, .. } => Some(session),
            _ => None,
        };
        copies.sessions.extend(session);
    }
    copies.quotes.extend(texts.iter().filter_map(|text| Phrase::of(text)));
    copies.sessions.sort();
    copies.sessions.dedup();
    Ok(copies)
}

fn add_parts(copies: &mut Copies, content: &Content) {
    let phrase = |text: &str| if erase::is_emptied(text) { None } else { Phrase::of(text) };
    match content.kind {
        Kind::Exchange => {
            // "Run the tests" stands in many a sentence that quotes nothing.
            for part in [content.prompt(), content.answer()].into_iter().filter_map(phrase) {
                copies.parts.push(if part.bytes() < DISTINCTIVE_BYTES { part.only_alone() } else { part });
            }
            // Another session may ask the same question by itself, but has a long answer from this one.
            copies
                .quotes
                .extend(phrase(content.answer()).filter(|answer| answer.bytes() >= DISTINCTIVE_BYTES));
        }
        Kind::Fix => copies.parts.extend(content.as_fix().quotations().into_iter().filter_map(phrase)),
        Kind::Note | Kind::Profile => {}
    }
}

#[derive(Default)]
pub struct Erased {
    pub files: Vec<PathBuf>,
    /// The keys of the projects whose folders had any, and `None` for the global one.
    pub logs: Vec<Option<String>>,
}

/// Erases copies from one project and its sessions, or with `None` from the whole store.
pub fn erase_copies(
    context: &Context,
    eraser: &Eraser,
    within: Option<&Project>,
    is_dry: bool,
) -> Result<Erased> {
    let (store, mut erased) = (&context.store, Erased::default());
    if eraser.is_empty() {
        return Ok(erased);
    }
    let scrubber = Scrubber { store, eraser, is_dry };
    // Before the log changes, while its index still holds.
    let snapshot = within
        .map(|project| project.memory_log().snapshot(context.now, u64::MAX, Words::Skipped))
        .transpose()?;
    for folder in store.sessions()? {
        let state = folder.state()?;
        if let (Some(state), Some(project), Some(snapshot)) = (&state, within, &snapshot) {
            let has_been_there = state.project == project.key
                || eraser.came_from(state.id.as_str())
                || !snapshot.index.session_slots((&state.id).into()).is_empty()
                || store.project(&state.project)?.is_some_and(|now| now.key == project.key);
            if !has_been_there {
                continue;
            }
        }
        erased.files.extend(scrubber.session(&folder, state.as_ref().map(|state| state.id.as_str()))?);
    }
    let keys = match within {
        Some(project) => vec![Some(project.key.clone())],
        None => then_global(store.projects()?.into_iter().map(|project| project.key)).collect(),
    };
    for key in keys {
        let project = key.as_deref().map(|key| store.project(key)).transpose()?.flatten();
        if let Some(project) = project.filter(|_| !is_dry) {
            // It does not say which session each text is from, and is soon counted again.
            project.discard_counts()?;
        }
        let files = scrubber.memories(&store.memory_log(key.as_deref()))?;
        if !files.is_empty() {
            erased.files.extend(files);
            erased.logs.push(key);
        }
    }
    erased.files.extend(scrubber.health()?);
    Ok(erased)
}

/// The memories of the whole store that will still quote the text after [`erase_copies`].
/// `gone` has the key of each forgotten memory's log, since another project may have a copy under the same id.
pub fn still_quoting(
    context: &Context,
    eraser: &Eraser,
    within: Option<&Project>,
    gone: &BTreeSet<(Option<String>, MemoryId)>,
) -> Result<Vec<QuotingMemory>> {
    let (here, mut quoting) = (context.project()?.key, Vec::new());
    for place in then_global(context.store.projects()?) {
        let key = place.as_ref().map(|project| project.key.as_str());
        let is_scrubbed = within.is_none_or(|project| key == Some(&project.key));
        for id in context.store.memory_log(key).quoting(eraser, is_scrubbed)? {
            if gone.contains(&(key.map(str::to_owned), id)) {
                continue;
            }
            let elsewhere = place.as_ref().filter(|project| project.key != here);
            quoting.push(QuotingMemory { id, project: elsewhere.map(|project| project.info.id.clone()) });
        }
    }
    Ok(quoting)
}

/// Whether a line of the repository's shared file says the text. One that cannot be read is for `doctor` to report.
pub fn is_shared(context: &Context, eraser: &Eraser) -> bool {
    let file = shared_file::read(&Checkout::of(&context.cwd).root).unwrap_or_default();
    let mut lessons = shared::lines(&file).filter_map(|(_, line)| SharedLesson::parse(line).ok());
    lessons.any(|lesson| eraser.is_quoted_by(&Entry::Memory(lesson.into_content())))
}
