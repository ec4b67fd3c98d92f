//! What a verdict stores: a rule, a takeaway and facts, perhaps in place of memories that were wrong.

use anyhow::Result;

use super::{Recorded, Response, rules};
use crate::base::id::{MemoryId, SessionId};
use crate::base::{limits, text};
use crate::context::Memories;
use crate::memory::{Content, Entry, Kind, Memory, Outcome, Scope, Source};
use crate::remember::{checked_text, retire, rule};

/// `exchange` is the turn that the verdict is about, if that became a memory.
pub fn stage(
    memories: &Memories<'_>,
    response: &Response,
    session: Option<&SessionId>,
    exchange: Option<&Memory>,
    recorded: &mut Recorded,
) -> Result<Vec<(Scope, Entry)>> {
    let wrong = overruled(memories, response)?;
    let note = |source, text| -> Result<Content> {
        let folder = exchange.and_then(|exchange| exchange.content.folder.clone());
        Ok(Content {
            session: session.cloned(),
            folder,
            ..Content::new(Kind::Note, source, checked_text(text)?)
        })
    };
    let mut notes = Vec::new();
    if let Some(text) = &response.rule {
        let mut rule = note(Source::Agent, text)?;
        rule.rule = rule::is_from_user(memories.context, session, &rule.text)?;
        if rule.rule {
            recorded.remarks.extend(rule::remark_on(memories, &rule.text, &wrong)?);
        } else {
            rule.source = Source::Fact;
            recorded.remarks.push(rule::NOT_FROM_USER.to_owned());
        }
        notes.push(rule);
    }
    let exchange = exchange.map(Memory::id);
    if let Some(text) = &response.key_takeaway {
        let mut takeaway = note(Source::Takeaway, text)?;
        takeaway.about = exchange.filter(|_| recorded.scored && wrong.is_empty());
        takeaway.came_with = exchange.filter(|_| takeaway.about.is_none());
        takeaway.filed_as = rules::filed_as(response.outcome, recorded.disputed);
        takeaway.disputed = recorded.disputed && wrong.is_empty();
        let replaces_a_rule = response.rule.is_none() && wrong.iter().any(|old| old.state.is_rule);
        takeaway.rule = replaces_a_rule
            && text::length(&takeaway.text) <= limits::RULE_CHARS
            && rule::is_from_user(memories.context, session, &takeaway.text)?;
        notes.push(takeaway);
    }
    // A correction is the user's word, however the turn went.
    if !wrong.is_empty() {
        for correction in &mut notes {
            (correction.source, correction.filed_as) = (Source::Agent, Some(Outcome::Worked));
        }
    }
    let corrections = notes.len();
    for text in &response.facts {
        notes.push(Content { came_with: exchange, disputed: recorded.disputed, ..note(Source::Fact, text)? });
    }

    let (mut entries, mut successor) = (Vec::new(), None);
    for (number, note) in notes.into_iter().enumerate() {
        let (id, Some(entry)) = memories.stage(Scope::Project, note) else { continue };
        let known = memories.corpus().find(id).map(|doc| memories.corpus().row(doc));
        if matches!(entry, Entry::Repeat { .. })
            && known.is_some_and(|row| row.is_withdrawn(memories.context.now))
        {
            recorded
                .remarks
                .push(format!("That is the text of [{id}], which stays retired. `remember` brings it back."));
            continue;
        }
        successor = successor.or((number < corrections).then_some(id));
        recorded.stored.push(id);
        entries.push((Scope::Project, entry));
    }
    entries.extend(overrule(&wrong, successor, recorded));
    Ok(entries)
}

/// The memories named as wrong, and the notes named as misleading whose subject the takeaway takes up.
/// A note with a long record would otherwise outrank its own correction.
fn overruled(memories: &Memories<'_>, response: &Response) -> Result<Vec<Memory>> {
    let mut wrong = retire::find(memories, &response.wrong)?;
    let Some(takeaway) = &response.key_takeaway else { return Ok(wrong) };
    for (id, _) in response.memory_scores.iter().filter(|(_, outcome)| **outcome == Outcome::Failed) {
        // It may have been forgotten since it was shown.
        let Ok(doc) = memories.resolve(id) else { continue };
        let note = memories.memory(doc)?;
        let is_plain_note =
            note.state.kind == Kind::Note && !note.state.is_kept() && note.content.commit.is_none();
        if is_plain_note && rule::have_one_subject(note.text(), takeaway) && !wrong.contains(&note) {
            wrong.push(note);
        }
    }
    Ok(wrong)
}

fn overrule(wrong: &[Memory], successor: Option<MemoryId>, recorded: &mut Recorded) -> Vec<(Scope, Entry)> {
    let mut entries = Vec::new();
    for old in wrong {
        let memory = old.id();
        match successor {
            Some(by) if by == memory => {
                recorded
                    .remarks
                    .push(format!("[{memory}] stays, since what was to replace it has the same text."));
                continue;
            }
            Some(by) => {
                entries.push((old.scope, Entry::Replace { memory, by }));
                entries.extend(
                    old.state.pinned.then_some((Scope::Project, Entry::Pin { memory: by, pinned: true })),
                );
            }
            None => entries.push((old.scope, Entry::retire(memory))),
        }
        recorded.retired.push(memory);
        if old.scope == Scope::Global {
            recorded.remarks.push(format!(
                "[{memory}] was global, and is now hidden in every project. If it holds elsewhere, `remember` it again."
            ));
        }
    }
    entries
}
