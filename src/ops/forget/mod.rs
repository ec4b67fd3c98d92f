//! Forgetting: choosing what goes, erasing its copies, and keeping it from coming back.
//!
//! Copies go first, while the text is still there to find them by, so a run that is killed can be repeated.
//! The markers that stay behind know the text again in a transcript or in another store's records.

mod choice;
mod copies;
mod markers;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::{Context, upkeep};
use crate::base::id::{MemoryId, SessionId};
use crate::memory::Kind;
use choice::Choice;
pub use copies::erase_copies;
pub use markers::{TranscriptFilter, unseen_by};

#[derive(Debug, Default)]
pub struct Request {
    pub ids: Vec<String>,
    pub session: Option<String>,
    /// With ids, where they are. Alone, all of it is forgotten.
    pub project: Option<String>,
    pub everywhere: bool,
    pub is_dry: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Forgotten {
    /// The first of `memories`.
    pub id: Option<MemoryId>,
    pub memories: Vec<Gone>,
    /// The sessions whose logs and digests went as a whole.
    pub sessions: Vec<SessionId>,
    /// Files in which the text stood outside the memories' own records.
    pub copies_erased: usize,
    /// The memories that were left as they are, though they quote the text.
    pub still_quoted_by: Vec<Other>,
    /// The exchanges that the forgotten takeaways were drawn from.
    pub drawn_from: Vec<MemoryId>,
    pub dry_run: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Gone {
    pub id: MemoryId,
    /// Unknown for one that was forgotten before.
    pub kind: Option<Kind>,
    /// The start of its text, in a dry run only: the agent's shell would put it into another transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Other {
    /// The id of its project, if it is neither global nor of the current directory's.
    pub project: Option<String>,
    pub id: MemoryId,
}

pub fn forget(context: &Context, request: &Request) -> Result<Forgotten> {
    if !request.is_dry {
        // What was written to a project while it was merged into another would be missed in its old folder.
        context.store.finish_merges()?;
    }
    let choices = choice::choose(context, request)?;
    let mut forgotten = Forgotten { dry_run: request.is_dry, ..Forgotten::default() };
    let mut listed = BTreeSet::new();
    for choice in &choices {
        forgotten.memories.extend(choice.memories.iter().filter(|gone| listed.insert(gone.id)).cloned());
        forgotten.sessions.extend(choice.sessions.iter().cloned());
        forgotten.drawn_from.extend(&choice.drawn_from);
    }
    let (mut files, mut quoting) = (BTreeSet::new(), BTreeSet::new());
    for choice in choices {
        let within = choice.project.as_ref().filter(|_| !request.everywhere);
        quoting.extend(copies::still_quoting(context, &choice.eraser, within)?);
        let erased = erase_copies(context, &choice.eraser, within, request.is_dry)?;
        files.extend(erased.files);
        if !request.is_dry {
            leave_markers(context, choice, &erased.logs, request.everywhere)?;
        }
    }
    forgotten.id = forgotten.memories.first().map(|gone| gone.id);
    forgotten.copies_erased = files.len();
    forgotten.still_quoted_by = quoting.into_iter().filter(|other| !listed.contains(&other.id)).collect();
    forgotten.drawn_from.retain(|&id| listed.insert(id));
    forgotten.sessions.sort();
    forgotten.sessions.dedup();
    Ok(forgotten)
}

/// `edited` are the keys of the projects whose folders held copies, and `None` for the global one.
fn leave_markers(
    context: &Context,
    choice: Choice,
    edited: &[Option<String>],
    everywhere: bool,
) -> Result<()> {
    let own = choice.project.as_ref().map(|project| project.key.clone());
    // The caches hold no text, so the memories are gone even if those cannot be brought up to date.
    let refresh = |shelf| drop(upkeep::prune(context, &shelf));
    for key in edited.iter().filter(|&key| *key != own) {
        let shelf = context.store.shelf(key.as_deref());
        // A marker holds for its own log's project, and travels with that. A global one holds for all.
        if everywhere {
            shelf.forget(choice.markers.clone())?;
        }
        refresh(shelf);
    }
    if let Some(project) = &choice.project {
        project.register()?;
        if choice.is_whole_project {
            project.remove_other_files()?;
        }
    }
    let shelf = context.store.shelf(own.as_deref());
    shelf.forget(choice.markers)?;
    refresh(shelf);
    Ok(())
}
