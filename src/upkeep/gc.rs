//! Retention, and all other upkeep, run to the end. It is safe beside live hooks.

use anyhow::Result;
use chrono::TimeDelta;
use serde::Serialize;

use crate::base::time::Timestamp;
use crate::context::{Context, indexing};
use crate::digest::retention::{self, Logs, Reason};
use crate::store::SessionFolder;
use crate::turn::SessionState;
use crate::{sessions, upkeep};

/// A session that has not ended counts as in use for this long after its last event. A choice.
const IN_USE: TimeDelta = TimeDelta::hours(1);

#[derive(Debug, Default, Serialize)]
pub struct GcReport {
    /// Sessions whose digest was missing or out of date.
    pub finished: usize,
    /// The sessions whose logs were evicted, for each reason.
    pub expired: Vec<String>,
    pub over_soft_cap: Vec<String>,
    pub over_hard_cap: Vec<String>,
    /// Those of the last that had no digest.
    pub data_loss: Vec<String>,
    pub temporary_files: usize,
    pub bytes_freed: u64,
    /// What is left.
    pub session_bytes: u64,
    pub digest_bytes: u64,
    pub cache_bytes: u64,
    pub warnings: Vec<String>,
}

/// `advance` is told how many more texts have been embedded.
pub fn run(context: &Context, advance: &dyn Fn(usize)) -> Result<GcReport> {
    // Nothing is deleted by settings that are partly wrong.
    context.exclusions()?;
    // Finishing a session holds its lock, so that must not be when a whole log is first indexed.
    for log in upkeep::memory_logs(&context.store)? {
        let _ = indexing::reindex(context, &log);
    }
    let mut report = sweep(context)?;
    for project in context.store.projects()? {
        if let Err(error) = crate::repository::follow(context, &project) {
            report.warnings.push(format!("could not read the commits of {}: {error:#}", project.info.id));
        }
    }
    let before = context.store.cache_bytes();
    upkeep::complete(context, advance)?;
    report.cache_bytes = context.store.cache_bytes();
    report.bytes_freed += before.saturating_sub(report.cache_bytes);
    report.digest_bytes = context.store.digest_bytes()?;
    let limit = context.config.retention.digests_warn_mib;
    if report.digest_bytes > retention::mebibytes(limit) {
        report.warnings.push(format!("the digests take more than {limit} MiB; they are never evicted"));
    }
    Ok(report)
}

/// For the upkeep process, so that retention holds without anyone running `gc`.
pub fn sweep_daily(context: &Context) -> Result<()> {
    if context.store.claim_daily_sweep()? { sweep(context).map(drop) } else { Ok(()) }
}

fn sweep(context: &Context) -> Result<GcReport> {
    context.store.finish_merges()?;
    let leftovers = context.store.remove_leftovers()?;
    let mut report = GcReport {
        temporary_files: leftovers.len(),
        bytes_freed: leftovers.iter().sum(),
        ..GcReport::default()
    };
    let mut all = Vec::new();
    for folder in context.store.sessions()? {
        // One session that cannot be read or finished must not keep the others from being swept.
        match finish(context, &folder) {
            Ok(was_due) => report.finished += usize::from(was_due),
            Err(error) => report.warnings.push(format!("{error:#}")),
        }
        all.extend(logs(folder, context.now).ok());
    }
    report.session_bytes = all.iter().map(|logs| logs.bytes).sum();
    for (logs, reason) in retention::sweep(all, &context.config.retention, context.now) {
        let (folder, state) = logs.session;
        let lock = folder.lock()?;
        // It may have been resumed since it was measured.
        if folder.state()? != state {
            continue;
        }
        context.store.evict(&folder, lock)?;
        report.bytes_freed += logs.bytes;
        report.session_bytes -= logs.bytes;
        let is_lost = state.as_ref().is_none_or(SessionState::is_unfinished);
        let name = state.map_or_else(|| folder.name(), |state| state.id.as_str().to_owned());
        match reason {
            _ if logs.bytes == 0 => {}
            Reason::Expired => report.expired.push(name),
            Reason::OverSoftCap => report.over_soft_cap.push(name),
            Reason::OverHardCap => {
                if is_lost {
                    report.data_loss.push(name.clone());
                }
                report.over_hard_cap.push(name);
            }
        }
    }
    Ok(report)
}

/// Whether there was anything to finish. A digest is read from the transcript, so it is capture too.
pub(super) fn finish(context: &Context, folder: &SessionFolder) -> Result<bool> {
    let Some(state) = folder.state()?.filter(SessionState::is_unfinished) else { return Ok(false) };
    if context.is_excluded(&state.project_path) {
        return Ok(false);
    }
    sessions::finish(context, &state.id, None)?;
    Ok(true)
}

fn logs(folder: SessionFolder, now: Timestamp) -> Result<Logs<(SessionFolder, Option<SessionState>)>> {
    let (state, bytes) = (folder.state()?, folder.bytes());
    let (last_active, is_settled) = match &state {
        Some(state) => {
            let is_in_use =
                state.ended_at < Some(state.last_activity_at) && now - state.last_activity_at < IN_USE;
            (state.last_activity_at, !state.is_unfinished() && !is_in_use)
        }
        None => (folder.modified(), bytes == 0),
    };
    Ok(Logs { session: (folder, state), last_active, bytes, is_settled })
}
