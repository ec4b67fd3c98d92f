//! Recording tool calls, and acting on what they show: fixes stored, shown and scored, and drift.

pub mod work;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::activity::drift::SessionCheck;
use crate::activity::event::{CallEvent, Event};
use crate::activity::fingerprint::Fingerprint;
use crate::activity::fix::Lesson;
use crate::activity::path::Place;
use crate::activity::seen::Seen;
use crate::activity::tree::Node;
use crate::activity::{drift, tree};
use crate::base::block;
use crate::base::id::{RecordId, SessionId};
use crate::context::{Context, Memories, OpenSession};
use crate::memory::{Content, Entry, Judge, Memory, Scope, Verdict};
use crate::recall::notes;
use crate::store::file::Survive;
use crate::turn::record::Purpose;

/// Room for the longest fix that is stored.
const FIX_CHARS: usize = 1_200;

#[derive(Debug, Serialize)]
pub struct SessionTree {
    pub session_id: SessionId,
    pub tree: Vec<Node>,
    /// Absent unless the latest calls belong to a work item.
    pub check: Option<SessionCheck>,
}

/// Where the session's call runs. The root is spelled as the agent spells it, which may be through a link.
pub fn place<'a>(session: &'a OpenSession<'_>) -> Place<'a> {
    let (root, cwd) = (session.state.project_path.as_path(), session.context.cwd.as_path());
    let is_root = |folder: &&Path| folder.canonicalize().is_ok_and(|real| real == root);
    Place {
        root: if cwd.starts_with(root) { root } else { cwd.ancestors().find(is_root).unwrap_or(root) },
        cwd,
    }
}

pub fn call_started(session: &mut OpenSession<'_>, seen: &Seen) {
    if let Some(link) = session.state.watch.start(seen, session.context.now) {
        session.log_event(Event::Call(CallEvent::started(seen, link)));
    }
}

/// Returns the blocks for the model: a fix for the call's error, and a note on its drift.
pub fn call_finished(session: &mut OpenSession<'_>, seen: &Seen) -> [Option<String>; 2] {
    let Some((link, lessons)) = session.state.watch.finish(seen, session.context.now) else {
        return [None, None];
    };
    let work = session.context.store.work(&session.state.project);
    let attribution = session.tolerate(work).and_then(|work| work.attribute(seen, link.delegated));
    let call = CallEvent::finished(seen, link, attribution);
    let blocks = [fixes(session, seen, lessons), drift_note(session, &call)];
    session.log_event(Event::Call(call));
    blocks.map(|block| session.tolerate(block).flatten())
}

/// Most calls neither fail nor end a failure, and never open the memories.
fn fixes(session: &mut OpenSession<'_>, seen: &Seen, lessons: Vec<Lesson>) -> Result<Option<String>> {
    if lessons.is_empty() && seen.errors().is_empty() {
        return Ok(None);
    }
    let memories = session.memories()?;
    for lesson in lessons {
        if let Some((scope, entry)) = entry_for(session, &memories, lesson) {
            session.store(&memories, scope, entry);
        }
    }
    for error in seen.errors() {
        let fixes = memories.fixes_for(&error.key)?;
        let is_new = !fixes.iter().any(|fix| session.state.watch.failures.was_shown(fix.id()));
        if let Some(best) =
            fixes.into_iter().max_by_key(|fix| (fix.state.score, fix.state.created)).filter(|_| is_new)
        {
            return Ok(Some(show(session, &memories, error, best, seen.agent.is_some())));
        }
    }
    Ok(None)
}

fn entry_for(session: &OpenSession<'_>, memories: &Memories<'_>, lesson: Lesson) -> Option<(Scope, Entry)> {
    let id = session.state.id.clone();
    match lesson {
        Lesson::Fix { fingerprint, fix } => {
            let fix = Content { session: Some(id), ..Content::of_fix(fix, fingerprint) };
            Some((Scope::Project, memories.stage(Scope::Project, fix).1?))
        }
        Lesson::Verdict { fix, outcome } => {
            let open = session.state.turns.prompts().next();
            let turn = open.map_or_else(|| RecordId::new(session.context.now), |prompt| prompt.turn.clone());
            let verdict = Verdict {
                memory: fix,
                outcome,
                by: Judge::Observed,
                named: true,
                session: id,
                turn,
                on: None,
            };
            Some((memories.corpus().find(fix)?.scope, Entry::Verdict(verdict)))
        }
    }
}

fn show(
    session: &mut OpenSession<'_>,
    memories: &Memories<'_>,
    error: &Fingerprint,
    fix: Memory,
    to_subagent: bool,
) -> String {
    let line = notes::line(&fix, &[], FIX_CHARS, memories.missing_files(&fix).next(), session.context.now);
    let block = notes::block(&[format!("This error was seen before in this project. {line}")]);
    session.state.watch.failures.show(error, fix.id(), fix.content.as_fix().steps);
    session.log_injection(Purpose::Fix, &block, &[fix.id()], None);
    if to_subagent {
        // The main agent's context does not hold it.
        session.store(
            memories,
            fix.scope,
            Entry::Shown { memories: vec![fix.id()], session: session.state.id.clone() },
        );
    } else {
        session.mark_recalled(memories, &[fix]);
    }
    block
}

fn drift_note(session: &mut OpenSession<'_>, call: &CallEvent) -> Result<Option<String>> {
    let Context { store, config, now, .. } = session.context;
    if !drift::is_notable(call, &config.drift) {
        return Ok(None);
    }
    let note = store.change_work(&session.state.project, Survive::Kill, |work| {
        Ok(drift::notice(work, call, config, *now))
    })?;
    Ok(note
        .map(|note| block::wrap(block::BlockKind::Drift, &note))
        .inspect(|block| session.log_injection(Purpose::Drift, block, &[], None)))
}

pub fn session_tree(context: &Context, id: &SessionId) -> Result<SessionTree> {
    let events = context.store.session(id).events().read()?;
    let ended = events.iter().filter_map(|record| match &record.body {
        Event::Call(call) if call.success.is_some() => Some((record.at, call)),
        _ => None,
    });
    let check = SessionCheck::of(&ended.collect::<Vec<_>>(), context.now);
    Ok(SessionTree { session_id: id.clone(), tree: tree::of(&events), check })
}
