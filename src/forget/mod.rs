//! Forgetting: choosing what goes, erasing its copies, and keeping it from coming back.
//!
//! Copies go first, while the text is still there to find them by, so a run that is killed can be repeated.
//! The markers that stay behind know the text again in a transcript or in another store's records.

mod copies;
mod markers;
mod selection;

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use crate::base::id::{MemoryId, SessionId};
use crate::briefing::counting;
use crate::context::{Context, Memories, indexing};
pub use copies::erase_copies;
pub use markers::unseen_by;
use selection::Selection;

#[derive(Debug, Default)]
pub struct ForgetRequest {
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
    pub memories: Vec<ForgottenMemory>,
    /// The sessions whose logs and digests went as a whole.
    pub sessions: Vec<SessionId>,
    /// Files in which the text stood outside the memories' own records.
    pub copies_erased: usize,
    /// The memories that were left as they are, though they quote the text.
    pub still_quoted_by: Vec<QuotingMemory>,
    /// The shared file of the current directory's repository has the text, and is left as it is.
    pub still_shared: bool,
    /// The exchanges that the forgotten takeaways and facts were drawn from.
    pub drawn_from: Vec<MemoryId>,
    pub dry_run: bool,
    /// Other stores have the project too.
    #[serde(skip)]
    pub is_synced: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ForgottenMemory {
    pub id: MemoryId,
    /// A memory's kind, or `card` for a line of the card. Unknown for one that was forgotten before.
    pub kind: Option<&'static str>,
    /// The start of its text, in a dry run only: the agent's shell would put it into another transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct QuotingMemory {
    /// The id of its project, if it is neither global nor of the current directory's.
    pub project: Option<String>,
    pub id: MemoryId,
}

pub fn forget(context: &Context, request: &ForgetRequest) -> Result<Forgotten> {
    if !request.is_dry {
        // What was written to a project while it was merged into another would be missed in its old folder.
        context.store.finish_merges()?;
    }
    let selections = selection::choose(context, request)?;
    let mut forgotten = Forgotten { dry_run: request.is_dry, ..Forgotten::default() };
    let (mut listed, mut gone) = (BTreeSet::new(), BTreeSet::new());
    for selection in &selections {
        let log = selection.project.as_ref().map(|project| project.key.clone());
        gone.extend(selection.memories.iter().map(|memory| (log.clone(), memory.id)));
        forgotten.is_synced |=
            selection.project.as_ref().is_some_and(|project| project.info.sync_remote.is_some());
        forgotten.memories.extend(selection.memories.iter().filter(|gone| listed.insert(gone.id)).cloned());
        forgotten.sessions.extend(selection.sessions.iter().cloned());
        forgotten.drawn_from.extend(&selection.drawn_from);
    }
    let (mut files, mut quoting) = (BTreeSet::new(), BTreeSet::new());
    for selection in selections {
        let within = if request.everywhere { None } else { selection.project.as_ref() };
        quoting.extend(copies::still_quoting(context, &selection.eraser, within, &gone)?);
        forgotten.still_shared |= copies::is_shared(context, &selection.eraser);
        let erased = erase_copies(context, &selection.eraser, within, request.is_dry)?;
        files.extend(erased.files);
        if !request.is_dry {
            leave_markers(context, selection, &erased.logs, request.everywhere)?;
        }
    }
    forgotten.id = forgotten.memories.first().map(|gone| gone.id);
    forgotten.copies_erased = files.len();
    forgotten.still_quoted_by = quoting.into_iter().collect();
    forgotten.drawn_from.retain(|&id| listed.insert(id));
    forgotten.sessions.sort();
    forgotten.sessions.dedup();
    Ok(forgotten)
}

/// `edited` are the keys of the projects whose folders held copies, and `None` for the global one.
fn leave_markers(
    context: &Context,
    selection: Selection,
    edited: &[Option<String>],
    everywhere: bool,
) -> Result<()> {
    let own = selection.project.as_ref().map(|project| project.key.clone());
    for key in edited.iter().filter(|&key| *key != own) {
        let log = context.store.memory_log(key.as_deref());
        // A marker holds for its own log's project, and travels with that.
        if everywhere || own.is_none() {
            log.forget(selection.markers.clone())?;
        }
        // The caches hold no text, so the memories are gone even if those cannot be brought up to date.
        let _ = indexing::prune(context, &log);
    }
    if let Some(project) = &selection.project {
        project.register()?;
        if selection.is_whole_project {
            project.remove_other_files()?;
        } else if !selection.card_lines.is_empty() {
            let memories = Memories::open(context, project.clone(), project.info.path.clone())?;
            counting::erase(&memories, &selection.card_lines)?;
        }
    }
    let log = context.store.memory_log(own.as_deref());
    log.forget(selection.markers)?;
    let _ = indexing::prune(context, &log);
    Ok(())
}
