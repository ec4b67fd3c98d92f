//! Recording tool calls, and learning from them: fixes are stored, and those that were followed are scored.

pub mod work;

use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use crate::activity::drift::SessionCheck;
use crate::activity::event::{CallEvent, SessionEvent};
use crate::activity::fix::Lesson;
use crate::activity::path::Place;
use crate::activity::seen::{CallKind, ObservedCall};
use crate::activity::tree;
use crate::activity::tree::Node;
use crate::base::id::SessionId;
use crate::context::{Context, OpenSession};
use crate::memory::{Content, Scope};
use crate::project::checkout::Checkout;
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
    let is_root = |folder: &&Path| dunce::canonicalize(folder).is_ok_and(|real| real == root);
    Place {
        root: if cwd.starts_with(root) { root } else { cwd.ancestors().find(is_root).unwrap_or(root) },
        cwd,
    }
}

/// The checkout that a command or an edit acted in, if that is not the session's own or a submodule of it.
fn other_worktree(place: Place<'_>, seen: &ObservedCall) -> Option<String> {
    if !matches!(seen.kind, CallKind::Run(_) | CallKind::Edit(_)) {
        return None;
    }
    let mut folders = seen.site.ancestors().take_while(|folder| !place.root.starts_with(folder));
    let top = folders.find(|folder| folder.join(".git").exists())?;
    let (other, own) = (Checkout::of(top), Checkout::of(place.root));
    let is_apart = other.main == own.main || !other.root.starts_with(&own.root);
    (is_apart && other.root != own.root).then(|| place.name(&top.to_string_lossy()))
}

pub fn call_started(session: &mut OpenSession<'_>, seen: &ObservedCall) {
    if let Some(link) = session.state.watch.start(seen, session.context.now) {
        session.logs.add_event(SessionEvent::Call(CallEvent::started(seen, link)));
    }
}

/// Returns the call as it was logged, or `None` for a repeated report.
pub fn call_finished(session: &mut OpenSession<'_>, seen: &ObservedCall) -> Option<CallEvent> {
    let worktree = other_worktree(place(session), seen);
    let (link, lessons) = session.state.watch.finish(seen, worktree.as_deref(), session.context.now)?;
    session.state.sighted.has_called = true;
    session.state.sighted.add(seen.sightings.iter().cloned());
    let work = session.context.store.work(&session.state.project);
    let attribution = session.errors.tolerate(work).and_then(|work| work.attribute(seen, link.delegated));
    let call = CallEvent::finished(seen, link, attribution);
    session.logs.add_event(SessionEvent::Call(call.clone()));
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
        SessionEvent::Call(call) if call.success.is_some() => Some((record.at, call)),
        _ => None,
    });
    let check = SessionCheck::of(&ended.collect::<Vec<_>>(), context.now);
    Ok(SessionTree { session_id: id.clone(), tree: tree::of(&events), check })
}
