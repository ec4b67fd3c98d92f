//! Recording the agent's verdict on a turn, or the evidence's when the agent gives none.

mod response;
mod rules;

use anyhow::Result;
use serde::Serialize;

use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::context::{Context, Memories, OpenSession};
use crate::memory::{Content, Entry, Judge, Kind, Outcome, Scope, Source};
use crate::remember::{checked_text, rule};
use crate::turn::Finished;
use crate::turn::record::TurnRecord;
pub use response::Response;
use rules::Judgement;
pub use rules::{can_teach, may_give_a_reason};

#[derive(Debug, Default, Serialize)]
pub struct Recorded {
    /// False if there was no turn left to score.
    pub scored: bool,
    /// The exchange that was scored.
    pub doc_id: Option<MemoryId>,
    /// The other memories that got a verdict.
    pub memories: Vec<MemoryId>,
    /// The rule, the takeaway and the facts.
    pub stored: Vec<MemoryId>,
    /// The agent said `worked`, and the turn's tests said otherwise.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub disputed: bool,
    /// What the agent should know of the result.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<String>,
}

pub fn record_response(context: &Context, response: Response) -> Result<Recorded> {
    let response = response.checked()?;
    let id = match &response.session_id {
        Some(id) => Some(id.clone()),
        None => newest_unscored(context)?,
    };
    let mut session = match &id {
        Some(id) => OpenSession::existing(context, id)?,
        None => None,
    };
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
    if let (Some(session), Some(target)) = (&mut session, &target)
        && response.is_verdict()
        && !target.scored
    {
        let judgement = judgement(&memories, &response, session, target)?;
        recorded.disputed = judgement.judge_of(judgement.outcome, target) == Judge::Disputed;
        entries = verdict_entries(session, &memories, target, &judgement);
        session.state.turns.mark_scored();
        let judged = entries.iter().flat_map(|(_, entry)| entry.subjects());
        recorded.memories = judged.copied().filter(|&id| id != target.doc_id).collect();
        (recorded.scored, recorded.doc_id) = (true, Some(target.doc_id));
    }
    if let (Some(memory), Some(summary)) = (exchange, &response.exchange_summary) {
        entries.push((Scope::Project, Entry::Summary { memory, text: checked_text(summary)? }));
    }
    if let Some(text) = &response.rule {
        let text = checked_text(text)?;
        let is_users = rule::is_from_user(context, id.as_ref(), &text)?;
        let note = Content::new(Kind::Note, if is_users { Source::Agent } else { Source::Fact }, text);
        let note = Content { session: id.clone(), rule: is_users, ..note };
        recorded.remarks.extend(if is_users {
            rule::remark_on(&memories, &note.text, None)?
        } else {
            Some(rule::NOT_FROM_USER.to_owned())
        });
        if let (id, Some(entry)) = memories.stage(Scope::Project, note) {
            recorded.stored.push(id);
            entries.push((Scope::Project, entry));
        }
    }
    let takeaway = response.key_takeaway.iter().map(|text| (Source::Takeaway, text));
    for (source, text) in takeaway.chain(response.facts.iter().map(|text| (Source::Fact, text))) {
        let mut note =
            Content { session: id.clone(), ..Content::new(Kind::Note, source, checked_text(text)?) };
        if source == Source::Takeaway {
            note.about = if recorded.scored { exchange } else { None };
            note.filed_as = rules::filed_as(response.outcome, recorded.disputed);
        }
        note.came_with = if note.about.is_none() { exchange } else { None };
        if let (id, Some(entry)) = memories.stage(Scope::Project, note) {
            recorded.stored.push(id);
            entries.push((Scope::Project, entry));
        }
    }
    memories.write(entries)?;
    session.map_or(Ok(()), OpenSession::commit)?;
    Ok(recorded)
}

/// Lets the evidence stand in for a verdict that did not come.
pub fn settle(session: &mut OpenSession<'_>, turn: &Finished) -> Result<()> {
    let Some(judgement) = Judgement::observed(turn) else { return Ok(()) };
    let memories = memories_of(session, turn)?;
    for (scope, entry) in verdict_entries(session, &memories, turn, &judgement) {
        session.store(&memories, scope, entry);
    }
    Ok(())
}

/// [`settle`] for a turn that made no exchange.
pub fn settle_interrupted(
    session: &mut OpenSession<'_>,
    turn: RecordId,
    shown: Vec<MemoryId>,
    observed: Option<Outcome>,
) -> Result<()> {
    let (at, project) = (session.context.now, session.state.project.clone());
    settle(session, &Finished { turn, at, project, shown, observed, ..Finished::default() })
}

/// Records how a fix did when the agent followed it.
pub fn judge_fix(session: &mut OpenSession<'_>, memories: &Memories<'_>, fix: MemoryId, outcome: Outcome) {
    let Some(doc) = memories.corpus().find(fix) else { return };
    let open = session.state.turns.prompts().next();
    let turn = open.map_or_else(|| RecordId::new(session.context.now), |prompt| prompt.turn.clone());
    let verdict = rules::on_fix(fix, outcome, session.state.id.clone(), turn);
    session.store(memories, doc.scope, Entry::Verdict(verdict));
}

/// The memories of a turn's project, with whatever the session still had to write to them.
fn memories_of<'a>(session: &mut OpenSession<'a>, turn: &Finished) -> Result<Memories<'a>> {
    session.deliver()?;
    if turn.project != session.state.project
        && let Some(project) = session.context.store.project(&turn.project)?
    {
        return Memories::open(session.context, project.clone(), project.info.path);
    }
    session.memories()
}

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
    let named = response.memory_scores.iter().map(|(name, &outcome)| Ok((id_of(name)?, outcome)));
    let mut judgement = Judgement {
        outcome: response.outcome.unwrap_or(Outcome::Unknown),
        by: Judge::Agent,
        related: response.related.as_ref().map(|names| names.iter().map(id_of).collect()).transpose()?,
        own_outcomes: named.collect::<Result<_>>()?,
    };
    judgement.drop_later(turn, &Vec::from_iter(session.state.turns.shown_since_target().copied()));
    Ok(judgement)
}

/// Logs the verdict on the turn, and returns those on the memories that exist.
fn verdict_entries(
    session: &mut OpenSession<'_>,
    memories: &Memories<'_>,
    turn: &Finished,
    judgement: &Judgement,
) -> Vec<(Scope, Entry)> {
    let (outcome, by) = (judgement.outcome, judgement.judge_of(judgement.outcome, turn));
    session.logs.add_turn(TurnRecord::Verdict { turn: turn.turn.clone(), outcome, by });
    let on = memories.corpus().find(turn.doc_id).map(|_| turn.doc_id);
    let mut entries = Vec::new();
    for verdict in judgement.verdicts(turn, &session.state.id, on) {
        if let Some(doc) = memories.corpus().find(verdict.memory)
            && memories.corpus().state(doc).is_some_and(|state| rules::is_earned(&verdict, &state))
        {
            entries.push((doc.scope, Entry::Verdict(verdict)));
        }
    }
    entries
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
