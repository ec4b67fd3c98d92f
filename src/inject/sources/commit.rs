//! Why a file is as it is, when the agent first edits it for a related task.

use anyhow::Result;

use super::recall::REASONING_CHARS;
use crate::inject::{Moment, Occasion, Offer, notes};
use crate::recall::{self, commits, speech};
use crate::turn::record::Purpose;

pub fn offers(occasion: &mut Occasion<'_, '_>) -> Result<Vec<Offer>> {
    let Moment::Call { seen, .. } = occasion.moment else { return Ok(Vec::new()) };
    let (store, state) = (&occasion.session.context.store, &mut occasion.session.state);
    // Most projects follow no commits, and their edits never open the memories.
    if seen.edited.is_empty()
        || seen.agent.is_some()
        || store.repository(&state.project).commits_read_to.is_none()
    {
        return Ok(Vec::new());
    }
    let paths: Vec<&String> = seen.edited.iter().filter(|path| state.context.first_edit(path)).collect();
    if paths.is_empty() {
        return Ok(Vec::new());
    }
    let memories = occasion.memories()?;
    let (state, corpus) = (&occasion.session.state, memories.corpus());
    // "Go ahead" leaves the task to the request before it.
    let open = state.turns.prompts().map(|prompt| &prompt.text).find(|text| speech::is_real_request(text));
    let task = recall::query_terms(corpus, open.unwrap_or(&state.left_off.prompt));
    for path in paths {
        let Some(doc) = commits::for_edit(corpus, path, &task, memories.context.now) else { continue };
        let commit = memories.memory(doc)?;
        if !state.context.holds(commit.id(), false) && !commit.state.is_discredited {
            let line = notes::line(&memories, &commit, &[], REASONING_CHARS);
            return Ok(vec![Offer::new(Purpose::Recall, "commit_of_file", line).of(&commit, true)]);
        }
    }
    Ok(Vec::new())
}
