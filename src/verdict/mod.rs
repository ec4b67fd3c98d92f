//! Recording the agent's verdict on a turn, or the evidence's when the agent gives none.

mod lessons;
mod response;
mod rules;

use anyhow::Result;
use serde::Serialize;

use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::context::{Context, Memories, OpenSession, Wanted};
use crate::memory::{Entry, Judge, Outcome, Scope, Verdict};
use crate::remember::checked_text;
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
    /// Those that were named as wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub retired: Vec<MemoryId>,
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
        (Some(session), Some(target)) => memories_of(session, target)?.with_shared(Wanted::All)?,
        (Some(session), None) => session.memories()?.with_shared(Wanted::All)?,
        (None, _) => Memories::here(context)?,
    };
    context.ensure_captured(&memories.root)?;

    let (mut recorded, mut entries) = (Recorded::default(), Vec::new());
    match &mut session {
        Some(session) if response.is_verdict() => {
            entries = judge(session, &memories, &response, target.as_ref(), &mut recorded)?;
        }
        None if response.is_verdict() => {
            recorded.remarks.push(
                "No verdict was recorded, because there is no session with a turn to judge.".to_owned(),
            );
        }
        _ => {}
    }
    let exchange = target.and_then(|target| memories.corpus().find(target.doc_id));
    let exchange = exchange.map(|doc| memories.memory(doc)).transpose()?;
    if let (Some(exchange), Some(summary)) = (&exchange, &response.exchange_summary) {
        entries
            .push((Scope::Project, Entry::Summary { memory: exchange.id(), text: checked_text(summary)? }));
    }
    entries.extend(lessons::stage(&memories, &response, id.as_ref(), exchange.as_ref(), &mut recorded)?);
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

/// The agent's verdicts on `target` and on the memories that it names. One that cannot count leaves a remark.
fn judge(
    session: &mut OpenSession<'_>,
    memories: &Memories<'_>,
    response: &Response,
    target: Option<&Finished>,
    recorded: &mut Recorded,
) -> Result<Vec<(Scope, Entry)>> {
    let mut judgement = judgement(memories, response, target)?;
    let unscored = target.filter(|target| !target.scored);
    let turns = &session.state.turns;
    let later_turn =
        |id| turns.shown_since_target(id).filter(|_| target.is_none_or(|it| !it.shown.contains(&id)));

    // A memory that came after the turn, or whose turn has its verdict, is judged by itself.
    let mut entries = Vec::new();
    let open_turn = turns.prompts().next().map(|prompt| &prompt.turn);
    for (id, outcome) in
        judgement.own_outcomes.extract_if(.., |&id, _| unscored.is_none() || later_turn(id).is_some())
    {
        let (Some(doc), false) = (memories.corpus().find(id), outcome == Outcome::Unknown) else { continue };
        let turn = later_turn(id).or(target.map(|target| &target.turn)).or(open_turn);
        let turn = turn.cloned().unwrap_or_else(|| RecordId::new(session.context.now));
        let on = target.map(|target| target.doc_id).filter(|&id| memories.corpus().find(id).is_some());
        let verdict =
            Verdict { by: Judge::Agent, on, ..rules::on_fix(id, outcome, session.state.id.clone(), turn) };
        entries.push((doc.scope, Entry::Verdict(verdict)));
    }
    for id in judgement
        .related
        .iter_mut()
        .flat_map(|related| related.extract_if(.., |id| later_turn(*id).is_some()))
    {
        recorded.remarks.push(format!(
            "[{id}] came after the answer that was judged, so it cannot share that outcome. Judge it in memory_scores."
        ));
    }

    if let Some(target) = unscored {
        recorded.disputed = judgement.judge_of(judgement.outcome, target) == Judge::Disputed;
        entries.extend(verdict_entries(session, memories, target, &judgement));
        session.state.turns.mark_scored();
        if judgement.outcome == Outcome::Failed {
            session.state.turns.mark_corrected();
        }
        (recorded.scored, recorded.doc_id) = (true, Some(target.doc_id));
    } else if response.outcome.is_some() {
        let cause =
            if target.is_some() { "the last turn has its verdict already" } else { "no turn has ended yet" };
        recorded.remarks.push(format!("The outcome was not recorded, because {cause}."));
    }
    entries.retain(|(scope, entry)| {
        let Entry::Verdict(verdict) = entry else { return true };
        let index = memories.corpus().index(*scope);
        let is_repeat =
            index.slot_of(verdict.memory).is_some_and(|slot| index.is_judged(slot, &verdict.turn));
        if is_repeat && verdict.named {
            recorded.remarks.push(format!(
                "[{}] has a verdict for that turn already. If it is untrue, list it in wrong.",
                verdict.memory
            ));
        }
        !is_repeat
    });
    let judged = entries.iter().flat_map(|(_, entry)| entry.subjects()).copied();
    recorded.memories = judged.filter(|&id| Some(id) != recorded.doc_id).collect();
    Ok(entries)
}

fn judgement(memories: &Memories<'_>, response: &Response, turn: Option<&Finished>) -> Result<Judgement> {
    let id_of =
        |name: &String| match turn.iter().flat_map(|turn| &turn.shown).find(|id| id.to_string() == *name) {
            // It may have been forgotten since, which is no fault of the agent's.
            Some(&shown) => Ok(shown),
            None => memories.resolve(name).map(|doc| memories.corpus().row(doc).id()),
        };
    let named = response.memory_scores.iter().map(|(name, &outcome)| Ok((id_of(name)?, outcome)));
    Ok(Judgement {
        outcome: response.outcome.unwrap_or(Outcome::Unknown),
        by: Judge::Agent,
        related: response.related.as_ref().map(|names| names.iter().map(id_of).collect()).transpose()?,
        own_outcomes: named.collect::<Result<_>>()?,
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
        Some((!turn.at.is_ahead_of(context.now), turn.at, turn.turn.clone(), state.id))
    });
    Ok(unscored.max().map(|(.., id)| id))
}
