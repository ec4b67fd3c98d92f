//! Recording tool calls, and learning from them: fixes are stored, and those that were followed are scored.

pub mod work;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::activity::drift::SessionCheck;
use crate::activity::event::{CallEvent, Event};
use crate::activity::fix::Lesson;
use crate::activity::path::Place;
use crate::activity::seen::Seen;
use crate::activity::tree;
use crate::activity::tree::Node;
use crate::base::id::SessionId;
use crate::context::{Context, OpenSession};
use crate::memory::{Content, Scope};
use crate::verdict;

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
        session.logs.add_event(Event::Call(CallEvent::started(seen, link)));
    }
}

/// Returns the call as it was logged, or `None` for a repeated report.
pub fn call_finished(session: &mut OpenSession<'_>, seen: &Seen) -> Option<CallEvent> {
    let (link, lessons) = session.state.watch.finish(seen, session.context.now)?;
    let work = session.context.store.work(&session.state.project);
    let attribution = session.errors.tolerate(work).and_then(|work| work.attribute(seen, link.delegated));
    let call = CallEvent::finished(seen, link, attribution);
    session.logs.add_event(Event::Call(call.clone()));
    // Most calls end no failure, and never open the memories.
    if !lessons.is_empty() {
        let learned = learn(session, lessons);
        session.errors.tolerate(learned);
    }
    Some(call)
}

fn learn(session: &mut OpenSession<'_>, lessons: Vec<Lesson>) -> Result<()> {
    let memories = session.memories()?;
    for lesson in lessons {
        match lesson {
            Lesson::Fix { fingerprint, fix } => {
                let fix =
                    Content { session: Some(session.state.id.clone()), ..Content::of_fix(fix, fingerprint) };
                if let (_, Some(entry)) = memories.stage(Scope::Project, fix) {
                    session.store(&memories, Scope::Project, entry);
                }
            }
            Lesson::Verdict { fix, outcome } => verdict::judge_fix(session, &memories, fix, outcome),
        }
    }
    Ok(())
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
