//! Recording the agent's verdict on a turn, or the evidence's when the agent gives none.

use anyhow::Result;
use serde::Serialize;

use crate::base::id::{MemoryId, SessionId};
use crate::context::{Context, Memories, OpenSession};
use crate::memory::{Content, Entry, Judge, Kind, Outcome, Scope, Source, Verdict};
use crate::remember::checked_text;
use crate::turn::Finished;
use crate::turn::record::TurnRecord;
use crate::turn::scoring::{Judgement, Response};

#[derive(Debug, Default, Serialize)]
pub struct Recorded {
    /// False if there was no turn left to score.
    pub scored: bool,
    /// The exchange that was scored.
    pub doc_id: Option<MemoryId>,
    /// The other memories that got a verdict.
    pub memories: Vec<MemoryId>,
    /// The takeaway and the facts.
    pub stored: Vec<MemoryId>,
    /// The agent said `worked`, and the turn's tests said otherwise.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
}

pub fn record_response(context: &Context, response: Response) -> Result<Recorded> {
    let response = response.checked()?;
    let id = response.session_id.clone().map_or_else(|| newest_unscored(context), |id| Ok(Some(id)))?;
    let mut session = id.as_ref().map(|id| OpenSession::existing(context, id)).transpose()?.flatten();
    let target = session.as_ref().and_then(|session| session.state.turns.target()).cloned();
    let memories = match (&mut session, &target) {
        (Some(session), Some(target)) => memories_of(session, target)?,
        (Some(session), None) => session.memories()?,
        (None, _) => Memories::here(context)?,
    };
    context.ensure_captured(&memories.root)?;

    let (mut recorded, mut entries) = (Recorded::default(), Vec::new());
    let exchange =
        target.as_ref().map(|target| target.doc_id).filter(|&id| memories.corpus().find(id).is_some());
    if let Some((session, target)) =
        session.as_mut().zip(target.as_ref().filter(|target| response.is_verdict() && !target.scored))
    {
        let judgement = judgement(&memories, &response, session, target)?;
        recorded.disputed = judgement.judge_of(judgement.outcome, target) == Judge::Disputed;
        entries = verdict_entries(session, &memories, target, &judgement);
        session.state.turns.mark_scored();
        let judged = entries.iter().flat_map(|(_, entry)| entry.subjects());
        recorded.memories = judged.copied().filter(|&id| id != target.doc_id).collect();
        (recorded.scored, recorded.doc_id) = (true, Some(target.doc_id));
    }
    if let Some((memory, summary)) = exchange.zip(response.exchange_summary.as_deref()) {
        entries.push((Scope::Project, Entry::Summary { memory, text: checked_text(summary)? }));
    }
    let note = |source, text: &str| {
        Ok(Content { session: id.clone(), ..Content::new(Kind::Note, source, checked_text(text)?) })
    };
    let filed_as = response.outcome.filter(|&outcome| outcome != Outcome::Unknown && !recorded.disputed);
    let about = exchange.filter(|_| recorded.scored);
    let takeaway = response
        .key_takeaway
        .iter()
        .map(|text| note(Source::Takeaway, text).map(|note| Content { about, filed_as, ..note }));
    for content in takeaway
        .chain(response.facts.iter().map(|text| note(Source::Fact, text)))
        .collect::<Result<Vec<_>>>()?
    {
        if let (id, Some(entry)) = memories.stage(Scope::Project, content) {
            recorded.stored.push(id);
            entries.push((Scope::Project, entry));
        }
    }
    memories.write(entries)?;
    session.map_or(Ok(()), OpenSession::commit)?;
    Ok(recorded)
}

/// Lets the evidence stand in for a verdict that did not come. No evidence means no verdict.
pub fn settle(session: &mut OpenSession<'_>, turn: &Finished) -> Result<()> {
    let Some(judgement) = Judgement::observed(turn) else { return Ok(()) };
    let memories = memories_of(session, turn)?;
    for (scope, entry) in verdict_entries(session, &memories, turn, &judgement) {
        session.store(&memories, scope, entry);
    }
    Ok(())
}

/// The memories of a turn's project, with whatever the session still had to write to them.
fn memories_of<'a>(session: &mut OpenSession<'a>, turn: &Finished) -> Result<Memories<'a>> {
    session.deliver()?;
    let elsewhere =
        (turn.project != session.state.project).then(|| session.context.store.project(&turn.project));
    match elsewhere.transpose()?.flatten() {
        Some(project) => Memories::open(session.context, project.clone(), project.info.path),
        None => session.memories(),
    }
}

/// The agent may name a memory that it found by itself, but not one that was recalled only after the turn.
fn judgement(
    memories: &Memories<'_>,
    response: &Response,
    session: &OpenSession<'_>,
    turn: &Finished,
) -> Result<Judgement> {
    let id_of = |name: &String| match turn.shown.iter().find(|id| id.to_string() == *name) {
        // It may have been forgotten since, which is no fault of the agent's.
        Some(&shown) => Ok(shown),
        None => memories.resolve(name).map(|doc| memories.corpus().row(doc).id()),
    };
    let is_later = |id: &MemoryId| {
        !turn.shown.contains(id) && session.state.turns.shown_since_target().any(|later| later == id)
    };
    let mut related: Option<Vec<MemoryId>> =
        response.related.as_ref().map(|names| names.iter().map(id_of).collect()).transpose()?;
    related.iter_mut().for_each(|ids| ids.retain(|id| !is_later(id)));
    let named = response.memory_scores.iter().map(|(name, &outcome)| Ok((id_of(name)?, outcome)));
    let own_outcomes =
        named.filter(|named| !named.as_ref().is_ok_and(|(id, _)| is_later(id))).collect::<Result<_>>()?;
    Ok(Judgement {
        outcome: response.outcome.unwrap_or(Outcome::Unknown),
        by: Judge::Agent,
        related,
        own_outcomes,
    })
}

/// Logs the verdict on the turn, and returns those on the memories that exist.
fn verdict_entries(
    session: &mut OpenSession<'_>,
    memories: &Memories<'_>,
    turn: &Finished,
    judgement: &Judgement,
) -> Vec<(Scope, Entry)> {
    let (outcome, by) = (judgement.outcome, judgement.judge_of(judgement.outcome, turn));
    session.log_turn(TurnRecord::Verdict { turn: turn.turn.clone(), outcome, by });
    let on = memories.corpus().find(turn.doc_id).map(|_| turn.doc_id);
    let verdicts = judgement.verdicts(turn, &session.state.id, on).into_iter();
    let entry = |verdict: Verdict| {
        let doc = memories.corpus().find(verdict.memory)?;
        // A turn that was warned off some advice, and then went well, does not speak for that advice.
        let is_unearned = !verdict.named
            && verdict.outcome != Outcome::Failed
            && memories.corpus().state(doc)?.is_discredited;
        (!is_unearned).then_some((doc.scope, Entry::Verdict(verdict)))
    };
    verdicts.filter_map(entry).collect()
}

/// For a verdict that names no session: the one in this project whose unscored turn is newest.
fn newest_unscored(context: &Context) -> Result<Option<SessionId>> {
    let project = context.project()?.key;
    let unscored = context.store.session_states()?.into_iter().filter_map(|state| {
        let turn = state.turns.target().filter(|turn| !turn.scored && turn.project == project)?;
        Some((turn.at, turn.turn.clone(), state.id))
    });
    Ok(unscored.max().map(|(.., id)| id))
}
