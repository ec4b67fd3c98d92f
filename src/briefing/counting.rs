//! Filing what sessions have seen, and counting it there and then, so that a session's start has only to read.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use crate::activity::hash;
use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::card::branches::{self, Work};
use crate::card::{self, Counts, SessionReport, history};
use crate::context::{Memories, OpenSession};
use crate::digest;
use crate::memory::Scope;
use crate::project::checkout;
use crate::store::file::Durability;
use crate::store::lock::Lock;

/// Sessions that are no longer counted stay until there are this many, so that the log is seldom rewritten.
const SPARE_SESSIONS: usize = 30;
/// The share of its letters that a name must have in common with a missing one. `a.yaml` and `a.yml` have 0.9.
const SIMILAR_NAME: f32 = 0.8;
/// A larger folder holds data, and would take time to list.
const LISTED_NAMES: usize = 500;

/// Files what a live session has seen since its last report, if anything.
pub fn report(session: &mut OpenSession<'_>) -> Result<()> {
    let state = &session.state;
    let failing = state.watch.failing_check();
    let work = Work {
        prompt: state.left_off.first_prompt.clone(),
        topic: state.topic.clone(),
        has_checked: failing.is_some() || state.watch.has_passed_a_check,
        failing,
    };
    let branch = match work.prompt {
        Some(_) => state.left_off.branch.clone(),
        None => checkout::branch(&state.project_path),
    };
    let stamp = hash(&format!("{branch:?} {work:?}"));
    let is_known = state.sighted.reported.map_or(work == Work::default(), |reported| reported == stamp);
    if is_known && state.sighted.unreported.is_empty() {
        return Ok(());
    }
    let session_uid = digest::session_uid(state.host, state.id.as_str());
    let report = SessionReport { session_uid, branch, sightings: state.sighted.unreported.clone(), work };
    let at = state.last_activity_at.min(session.context.now);
    let memories = session.memories_by_id()?;
    if memories.is_partial() {
        // Nobody knows which lines were forgotten, so it waits for a later report.
        return Ok(());
    }
    file(&memories, vec![(at, report)])?;
    session.state.sighted.unreported.clear();
    session.state.sighted.reported = Some(stamp);
    Ok(())
}

pub fn file(memories: &Memories<'_>, mut reports: Vec<(Timestamp, SessionReport)>) -> Result<()> {
    for (_, report) in &mut reports {
        report
            .sightings
            .retain(|seen| !card::line_ids(seen).into_iter().any(|id| is_forgotten(memories, id)));
    }
    let project = &memories.project;
    project.register()?;
    let lock = project.lock()?;
    project.report_log().append(&lock, Durability::Buffered, reports)?;
    recount(memories, &lock).map(drop)
}

/// The counts as they were last saved, unless something else has changed the log since.
pub fn counts(memories: &Memories<'_>) -> Result<Counts> {
    match memories.project.counts() {
        Some(counts) => Ok(counts),
        None => recount(memories, &memories.project.lock()?),
    }
}

/// Erases the sightings behind some lines of the card.
pub fn erase(memories: &Memories<'_>, lines: &[MemoryId]) -> Result<()> {
    let lock = memories.project.lock()?;
    memories.project.report_log().change_records(&lock, |report| {
        let before = report.sightings.len();
        report.sightings.retain(|sighting| !card::line_ids(sighting).iter().any(|id| lines.contains(id)));
        report.sightings.len() < before
    })?;
    recount(memories, &lock).map(drop)
}

fn is_forgotten(memories: &Memories<'_>, line: MemoryId) -> bool {
    memories.facts(Scope::Project, line).iter().any(|fact| fact.change.is_marker())
}

fn recount(memories: &Memories<'_>, lock: &Lock) -> Result<Counts> {
    let (log, root) = (memories.project.report_log(), &memories.root);
    let mut records = log.read()?;
    history::correct_times(&mut records, memories.context.now);
    shorten_paths(&mut records, root);
    let mut sessions = history::sessions(&records);
    let spare = sessions.split_off(sessions.len().min(history::SESSIONS));
    if spare.len() >= SPARE_SESSIONS {
        let spare: BTreeSet<&str> = spare.iter().map(history::PastSession::uid).collect();
        log.remove_records(lock, |report| spare.contains(report.session_uid.as_str()))?;
    }
    let mut card = card::count(&sessions, |line| is_forgotten(memories, line));
    for line in &mut card {
        if let Sighting::Path { path } = &line.sighting {
            line.nearest = nearest_name(&root.join(path));
        }
    }
    let counts = Counts { card, branches: branches::latest(&sessions) };
    memories.project.save_counts(lock, &counts)?;
    Ok(counts)
}

/// Guesses at different files in one folder that is not there are one mistake.
fn shorten_paths(records: &mut [Record<SessionReport>], root: &Path) {
    for sighting in records.iter_mut().flat_map(|record| &mut record.body.sightings) {
        if let Sighting::Path { path } = sighting {
            let mut ends = path.match_indices('/').map(|(end, _)| end);
            if let Some(end) = ends.find(|&end| !root.join(&path[..end]).exists()) {
                path.truncate(end);
            }
        }
    }
}

fn nearest_name(missing: &Path) -> Option<String> {
    let entries = missing.parent()?.read_dir().ok()?.take(LISTED_NAMES).flatten();
    let names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    similar::get_close_matches(missing.file_name()?.to_str()?, &names, 1, SIMILAR_NAME)
        .pop()
        .map(str::to_owned)
}
