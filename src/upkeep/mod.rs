//! The work that must never delay a hook: indexing, embedding, finishing sessions that were cut short, reading
//! new commits, and retention.
//!
//! It runs in a short-lived process of its own, under a try-lock. Nothing waits for it or depends on it.

pub mod gc;

use anyhow::Result;

use crate::context::{Context, embedding, indexing};
use crate::repository;
use crate::store::lock::Lock;
use crate::store::{MemoryLog, Store, then_global};

/// The body of the upkeep process.
pub fn run(context: &Context, project: &str, with_sessions: bool) -> Result<()> {
    if !context.store.root().exists() {
        return Ok(());
    }
    // Every step is tried, so that one which always fails does not hold up the others for good.
    let mut outcomes = Vec::new();
    for log in [context.store.memory_log(Some(project)), context.store.global()] {
        outcomes.push(indexing::update_if_free(context, &log));
    }
    if let Some(project) = context.store.project(project)?
        && with_sessions
    {
        for session in &project.info.recent_sessions {
            outcomes.push(gc::finish(context, &context.store.session(session)).map(drop));
        }
        outcomes.push(repository::follow(context, &project));
    }
    outcomes.push(gc::sweep_daily(context));
    outcomes.into_iter().collect()
}

/// Every log of memories that exists.
pub fn memory_logs(store: &Store) -> Result<Vec<MemoryLog>> {
    let all = then_global(store.projects()?).map(|project| store.log_of(project.as_ref()));
    Ok(all.filter(|log| log.file().path().exists()).collect())
}

/// How many texts in the whole store have no vector.
pub fn backlog(context: &Context) -> Result<usize> {
    memory_logs(&context.store)?.iter().map(|log| embedding::backlog(log, context.now)).sum()
}

/// Runs all cache upkeep to the end, for every project, waiting for any that is running.
/// `advance` is told how many more texts have been embedded.
pub fn complete(context: &Context, advance: &dyn Fn(usize)) -> Result<()> {
    for log in memory_logs(&context.store)? {
        let lock = match log.try_lock_cache()? {
            Some(lock) => lock,
            None => wait_for_upkeep(context, &log, advance)?,
        };
        log.discard_damaged_index(&lock)?;
        indexing::update(context, &log, &lock, advance)?;
        embedding::prune(&log, context.now)?;
    }
    Ok(())
}

/// Embedding can rightly take minutes, so the wait goes on for as long as the holder makes progress.
fn wait_for_upkeep(context: &Context, log: &MemoryLog, advance: &dyn Fn(usize)) -> Result<Lock> {
    loop {
        let before = embedding::backlog(log, context.now)?;
        let lock = log.lock_cache();
        let embedded = before.saturating_sub(embedding::backlog(log, context.now)?);
        advance(embedded);
        if lock.is_ok() || embedded == 0 {
            return lock;
        }
    }
}
