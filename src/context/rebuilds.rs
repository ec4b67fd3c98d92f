//! Rebuilding an index, and what follows when that fails: a pause, and one line for the person.
//!
//! A hook looks at the note of failures only once it has found an index behind.

use anyhow::{Error, Result, bail};

use super::{Caller, Context, Memories};
use crate::store::lock::Lock;
use crate::store::rebuilds::FailedRebuilds;
use crate::store::{MemoryLog, health};

const KILLED: &str = "the process was killed, perhaps for want of memory";

/// [`MemoryLog::reindex`], with its outcome noted.
pub fn reindex(context: &Context, log: &MemoryLog, lock: &Lock) -> Result<()> {
    let earlier = context.store.failed_rebuilds(log);
    // Nobody sees the upkeep process die, so it counts as failed until it has succeeded.
    if context.caller == Caller::Upkeep {
        let cause = earlier.as_ref().map(|note| note.cause.clone().unwrap_or_else(|| KILLED.to_owned()));
        context.store.save_failed_rebuilds(log, &one_more(context, earlier.as_ref(), cause))?;
    }
    let outcome = log.reindex(lock, context.now);
    match &outcome {
        Ok(()) => context.store.clear_failed_rebuilds(log),
        Err(error) => note_failure(context, log, earlier.as_ref(), error),
    }
    outcome
}

/// The right to rebuild, unless another process is at it or it is too soon after a failure.
pub fn try_begin(context: &Context, log: &MemoryLog) -> Result<Option<Lock>> {
    let earlier = context.store.failed_rebuilds(log);
    if earlier.as_ref().is_some_and(|note| note.is_pausing(context.now)) {
        return Ok(None);
    }
    log.try_lock_cache().inspect_err(|error| note_failure(context, log, earlier.as_ref(), error))
}

pub fn is_pausing(context: &Context, log: &MemoryLog) -> bool {
    context.store.failed_rebuilds(log).is_some_and(|note| note.is_pausing(context.now))
}

fn note_failure(context: &Context, log: &MemoryLog, earlier: Option<&FailedRebuilds>, error: &Error) {
    // A parser's error may quote a record, and `forget` does not look here.
    let is_of_system = error.root_cause().is::<std::io::Error>() || error.is::<std::io::Error>();
    let cause = if is_of_system { health::describe(error) } else { error.to_string() };
    let _ = context.store.save_failed_rebuilds(log, &one_more(context, earlier, Some(cause)));
}

fn one_more(context: &Context, earlier: Option<&FailedRebuilds>, cause: Option<String>) -> FailedRebuilds {
    let (count, is_told) = earlier.map_or((0, false), |note| (note.count, note.is_told));
    FailedRebuilds { count: count.saturating_add(1), last_at: context.now, cause, is_told }
}

impl Memories<'_> {
    /// Whether part of a log went unread for want of an index. Any rule, or any sign of a `forget`, may be in it.
    pub fn is_partial(&self) -> bool {
        self.snapshots.iter().any(|snapshot| snapshot.is_partial)
    }

    /// Fails, the first time that it is asked, if an index cannot be rebuilt.
    pub fn report_failed_rebuild(&self) -> Result<()> {
        let store = &self.context.store;
        for (snapshot, project) in self.snapshots.iter().zip([Some(&self.project), None]) {
            if !snapshot.is_behind {
                continue;
            }
            let log = store.log_of(project);
            let untold = || store.failed_rebuilds(&log).filter(|note| note.cause.is_some() && !note.is_told);
            if untold().is_none() {
                continue;
            }
            // One that is running may yet succeed. Under the lock, only one of several hooks tells.
            let lock = log.try_lock_cache();
            if !matches!(lock, Ok(None))
                && let Some(note) = untold()
                && store.save_failed_rebuilds(&log, &FailedRebuilds { is_told: true, ..note.clone() }).is_ok()
            {
                let cause = note.cause.unwrap_or_default();
                bail!("the index could not be rebuilt; mend the cause and run `afterwit gc`: {cause}");
            }
        }
        Ok(())
    }
}
