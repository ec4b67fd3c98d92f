//! The work that must never delay a hook: indexing, embedding, finishing sessions that were cut short, and retention.
//!
//! It runs in a short-lived process of its own, under a try-lock. Nothing waits for it or depends on it.

pub mod gc;

use anyhow::Result;

use crate::context::{Context, indexing, meaning};
use crate::store::lock::Lock;
use crate::store::{MemoryLog, Store};

/// The body of the upkeep process.
pub fn run(context: &Context, project: &str, with_sessions: bool) -> Result<()> {
    if !context.store.root().exists() {
        return Ok(());
    }
    let memory_logs = [context.store.memory_log(Some(project)), context.store.global()];
    let indexed = memory_logs.map(|memory_log| indexing::update_if_free(context, &memory_log));
    let recent =
        context.store.project(project)?.map(|project| project.info.recent_sessions).unwrap_or_default();
    let finished = recent
        .iter()
        .filter(|_| with_sessions)
        .map(|session| gc::finish(context, &context.store.session(session)).map(drop));
    // Every step is tried, so that one which always fails does not hold up the others for good.
    let outcomes: Vec<_> = indexed.into_iter().chain(finished).collect();
    outcomes.into_iter().chain([gc::sweep_daily(context)]).collect()
}

/// Every log of memories that exists.
pub fn memory_logs(store: &Store) -> Result<Vec<MemoryLog>> {
    let all = store.projects()?.into_iter().map(|project| project.memory_log()).chain([store.global()]);
    Ok(all.filter(|memory_log| memory_log.file().path().exists()).collect())
}

/// How many texts in the whole store have no vector.
pub fn backlog(context: &Context) -> Result<usize> {
    memory_logs(&context.store)?.iter().map(|memory_log| backlog_of(context, memory_log)).sum()
}

fn backlog_of(context: &Context, memory_log: &MemoryLog) -> Result<usize> {
    Ok(meaning::backlog(memory_log, &memory_log.snapshot(context.now, u64::MAX)?))
}

/// Runs all cache upkeep to the end, for every project, waiting for any that is running.
/// `advance` is told how many more texts have been embedded.
pub fn complete(context: &Context, advance: &dyn Fn(usize)) -> Result<()> {
    memory_logs(&context.store)?.iter().try_for_each(|memory_log| {
        let lock =
            memory_log.try_lock_cache()?.map_or_else(|| wait_for_upkeep(context, memory_log, advance), Ok)?;
        indexing::update(context, memory_log, &lock, advance)?;
        meaning::prune(memory_log, &memory_log.snapshot(context.now, u64::MAX)?)
    })
}

/// Embedding can rightly take minutes, so the wait goes on for as long as the holder makes progress.
fn wait_for_upkeep(context: &Context, memory_log: &MemoryLog, advance: &dyn Fn(usize)) -> Result<Lock> {
    loop {
        let before = backlog_of(context, memory_log)?;
        let lock = memory_log.lock_cache();
        let embedded = before.saturating_sub(backlog_of(context, memory_log)?);
        advance(embedded);
        if lock.is_ok() || embedded == 0 {
            return lock;
        }
    }
}
