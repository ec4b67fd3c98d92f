//! The end of a turn: with an answer, with a later one, or with none.

use anyhow::Result;

use crate::activity::watch::TurnWork;
use crate::base::config::Mode;
use crate::base::id::MemoryId;
use crate::context::OpenSession;
use crate::host::transcript::latest;
use crate::memory::erase::MARK;
use crate::memory::{Content, Entry, Scope, Source};
use crate::project::checkout;
use crate::turn::record::{Exchange, TurnRecord};
use crate::turn::{Finished, Outgoing, Prompt, exchange};
use crate::verdict;

pub fn finish(
    session: &mut OpenSession<'_>,
    prompt: Prompt,
    queued: Option<String>,
    answer: String,
) -> Result<()> {
    let work = session.state.watch.work_so_far();
    if let Some(next) = session.state.turns.prompts().next() {
        session.state.watch.begin_turn(&next.turn);
    }
    if answer.is_empty() && work.edited.is_empty() {
        return Ok(());
    }
    let finished = record(session, prompt, queued, answer, work)?;
    conclude(session, finished);
    Ok(())
}

/// Puts a later answer in the place of the one that `turn` has.
pub fn revise(session: &mut OpenSession<'_>, turn: Finished, answer: String) -> Result<()> {
    let Some(earlier) = logged_exchange(session, &turn)? else { return Ok(()) };
    let work = whole_work(session, &turn, &earlier);
    let answer = if answer.is_empty() { earlier.answer.clone() } else { answer };
    if answer == earlier.answer && work.edited == earlier.edited && work.observed == turn.observed {
        return Ok(());
    }
    let prompt = Prompt {
        shown: earlier.shown,
        corrects: turn.corrects,
        ..Prompt::new(earlier.turn, earlier.prompt, None)
    };
    let finished = record(session, prompt, earlier.queued, answer, work)?;
    let replaced = replace(session, turn.doc_id, finished.doc_id);
    session.errors.tolerate(replaced);
    // The agent's verdict stands, whereas evidence is taken again.
    let scored = turn.scored && session.context.config.scoring.mode != Mode::Observe;
    conclude(session, Finished { scored, ..finished });
    Ok(())
}

/// Our hold asks for no work. If the agent did some, another hook held the same stop, and this is its answer.
pub fn follow_hold(session: &mut OpenSession<'_>, turn: Finished, answer: String) -> Result<()> {
    if session.state.turns.background.is_awaited() {
        return Ok(());
    }
    let Some(earlier) = logged_exchange(session, &turn)? else { return Ok(()) };
    let work = whole_work(session, &turn, &earlier);
    if work.edited == earlier.edited && work.observed == turn.observed {
        return Ok(());
    }
    revise(session, turn, answer)
}

/// `None` if it has been forgotten, or the session has moved to another project since.
fn logged_exchange(session: &OpenSession<'_>, turn: &Finished) -> Result<Option<Exchange>> {
    for record in session.folder.turns().read()?.into_iter().rev() {
        if let TurnRecord::Exchange(exchange) = record.body
            && exchange.turn == turn.turn
        {
            return Ok((exchange.prompt != MARK && turn.project == session.state.project).then_some(exchange));
        }
    }
    Ok(None)
}

/// The watch starts afresh at whatever looks like a prompt, and may have lost the turn's first part.
fn whole_work(session: &OpenSession<'_>, turn: &Finished, earlier: &Exchange) -> TurnWork {
    let work = session.state.watch.work_so_far();
    let mut edited = earlier.edited.clone();
    edited.extend(work.edited.into_iter().filter(|path| !earlier.edited.contains(path)));
    let observed = if work.calls == 0 { turn.observed } else { work.observed };
    TurnWork {
        edited,
        observed,
        calls: work.calls,
        has_setback: work.has_setback || turn.has_setback,
        overturns: work.overturns,
    }
}

/// Stores and logs an exchange.
fn record(
    session: &mut OpenSession<'_>,
    prompt: Prompt,
    queued: Option<String>,
    answer: String,
    work: TurnWork,
) -> Result<Finished> {
    let Prompt { turn, text, shown, corrects, .. } = prompt;
    let content = exchange::content(&text, &answer, &work.edited, &session.state.id, Source::Hook);
    let content = Content { overturns: work.overturns, recalled: shown.clone(), ..content };
    // A verdict on a recalled memory refers to the prompt that it was earned on, so that prompt must be kept.
    let is_memory = exchange::is_worth_remembering(&content) || !shown.is_empty();
    let doc_id = if is_memory {
        store(session, content)?
    } else {
        MemoryId::of(&session.state.project, &content.text)
    };

    session.state.left_off.update(&text, checkout::branch(&session.state.project_path));
    let TurnWork { observed, has_setback, .. } = work;
    let has_edited = !work.edited.is_empty();
    let exchange = Exchange {
        turn: turn.clone(),
        doc_id,
        prompt: text,
        queued,
        answer,
        shown: shown.clone(),
        edited: work.edited,
    };
    session.logs.add_turn(TurnRecord::Exchange(exchange));
    let (at, project) = (session.context.now, session.state.project.clone());
    let worth_asking = is_memory || work.calls > 0;
    Ok(Finished {
        turn,
        at,
        project,
        doc_id,
        worth_asking,
        shown,
        observed,
        scored: false,
        has_edited,
        has_setback,
        corrects,
    })
}

/// Makes `finished` the last turn, and lets the evidence judge those on which no verdict will be asked.
fn conclude(session: &mut OpenSession<'_>, finished: Finished) {
    let turns = &mut session.state.turns;
    let mut unjudged = Vec::from_iter(turns.finish(finished));
    if session.context.config.scoring.mode == Mode::Observe && !turns.background.is_awaited() {
        unjudged.extend(turns.close());
    }
    let settled = unjudged.iter().try_for_each(|turn| verdict::settle(session, turn));
    session.errors.tolerate(settled);
}

/// Hides the earlier exchange behind the later, unless it is another session's or the later is hidden itself.
fn replace(session: &mut OpenSession<'_>, earlier: MemoryId, later: MemoryId) -> Result<()> {
    session.deliver()?;
    let memories = session.memories_by_id()?;
    let corpus = memories.corpus();
    let current = |id| corpus.state(corpus.find(id)?).filter(|state| state.replaced_by.is_none());
    let is_own = current(earlier).is_some_and(|state| state.session == Some((&session.state.id).into()));
    if earlier != later && is_own && current(later).is_some() {
        session.store(&memories, Scope::Project, Entry::Replace { memory: earlier, by: later });
    }
    Ok(())
}

fn store(session: &mut OpenSession<'_>, content: Content) -> Result<MemoryId> {
    let memories = session.memories_by_id();
    let Some(memories) = session.errors.tolerate(memories) else {
        // The log cannot be read now, so the exchange waits in the session for a time when it can be written.
        let memory = MemoryId::of(&session.project()?.info.id, &content.text);
        let (project, entry) =
            (Some(session.state.project.clone()), Entry::Memory(Content { memory, ..content }));
        session.state.outbox.push(Outgoing { project, at: session.context.now, entry });
        return Ok(memory);
    };
    let (id, entry) = memories.stage(Scope::Project, content);
    if let Some(entry) = entry {
        session.store(&memories, Scope::Project, entry);
    }
    Ok(id)
}

#[derive(Clone, Copy, PartialEq)]
pub enum CutShort {
    Stopped,
    /// There is no transcript to tell.
    PerhapsStopped,
    NotByUser,
}

/// Closes a turn that never got its answer, in a session that goes on with `next_prompt` or with none.
///
/// An API error leaves no stop either. So the evidence tells on the memories that the turn was shown only if
/// there is a sign that the user stopped it.
pub fn cut_short(
    session: &mut OpenSession<'_>,
    prompt: Option<Prompt>,
    next_prompt: Option<&str>,
) -> CutShort {
    let Some(prompt) = prompt else { return CutShort::NotByUser };
    let transcript = session.state.transcript.as_deref();
    let recorded = transcript.and_then(|path| latest::was_interrupted(path, next_prompt));
    if !recorded.unwrap_or_else(|| session.state.watch.was_refused()) {
        lapse(session, Some(prompt));
        return if recorded.is_none() { CutShort::PerhapsStopped } else { CutShort::NotByUser };
    }
    let Prompt { turn, text, shown, .. } = prompt;
    let observed = session.state.watch.end_turn(true).observed;
    session.logs.add_turn(TurnRecord::Interrupted { turn: turn.clone(), prompt: text, lapsed: false });
    let settled = verdict::settle_interrupted(session, turn, shown, observed);
    session.errors.tolerate(settled);
    CutShort::Stopped
}

/// Closes a turn that never got its answer, and blames nothing. A handoff still needs its request.
pub fn lapse(session: &mut OpenSession<'_>, prompt: Option<Prompt>) {
    let Some(Prompt { turn, text, .. }) = prompt else { return };
    session.state.watch.end_turn(false);
    session.logs.add_turn(TurnRecord::Interrupted { turn, prompt: text, lapsed: true });
}
