//! Retention, and all other upkeep, run to the end. It is safe beside live hooks.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use crate::context::{Caller, Context, indexing};
use crate::digest::retention::{self, Logs, Reason, SweepTimes};
use crate::store::SessionFolder;
use crate::turn::SessionState;
use crate::{sessions, upkeep};

/// Finishing a session adds records to its project's log, which each later one would read again until they are
/// indexed. A choice.
const FINISHED_BETWEEN_INDEXING: usize = 32;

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
    /// Lines that a killed writer left, and that were moved out of their logs.
    pub torn_lines: usize,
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
    let (mut torn_lines, mut warnings) = (0, Vec::new());
    for log in context.store.logs() {
        match context.store.set_aside_torn_lines(&log) {
            Ok(lines) => torn_lines += lines,
            Err(error) => warnings.push(format!("{error:#}")),
        }
    }
    // Finishing a session holds its lock, so that must not be when a whole log is first indexed.
    for log in upkeep::memory_logs(&context.store)? {
        let _ = indexing::reindex(context, &log);
    }
    if context.store.root().exists() {
        // Without the stamp, the sweep only spares more.
        let _ = context.store.claim_daily_sweep(context.now);
    }
    // This is the upkeep, so it starts no other.
    let mut report =
        GcReport { torn_lines, ..sweep(&Context { caller: Caller::Upkeep, ..context.clone() })? };
    report.warnings.append(&mut warnings);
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
    if context.store.claim_daily_sweep(context.now)? { sweep(context).map(drop) } else { Ok(()) }
}

fn sweep(context: &Context) -> Result<GcReport> {
    context.store.finish_merges()?;
    let leftovers = context.store.remove_leftovers()?;
    let mut report = GcReport {
        temporary_files: leftovers.len(),
        bytes_freed: leftovers.iter().sum(),
        ..GcReport::default()
    };
    let (mut all, mut finished) = (Vec::new(), BTreeMap::new());
    for folder in context.store.sessions()? {
        // One session that cannot be read or finished must not keep the others from being swept.
        match finish(context, &folder) {
            Ok(false) => {}
            Ok(true) => {
                report.finished += 1;
                let project = folder.state().ok().flatten().map(|state| state.project);
                let count = finished.entry(project.clone()).or_insert(0_usize);
                *count += 1;
                if count.is_multiple_of(FINISHED_BETWEEN_INDEXING) {
                    let _ = indexing::reindex(context, &context.store.memory_log(project.as_deref()));
                }
            }
            Err(error) => report.warnings.push(format!("{error:#}")),
        }
        all.extend(logs(folder).ok());
    }
    report.session_bytes = all.iter().map(|logs| logs.bytes).sum();
    let times = SweepTimes { now: context.now, earlier: context.store.earlier_sweep() };
    for (logs, reason) in retention::sweep(all, &context.config.retention, times) {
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

fn logs(folder: SessionFolder) -> Result<Logs<(SessionFolder, Option<SessionState>)>> {
    let (state, bytes) = (folder.state()?, folder.bytes());
    let (last_active, is_digested, has_ended) = match &state {
        Some(state) => (state.last_activity_at, !state.is_unfinished(), state.has_ended()),
        None => (folder.modified(), bytes == 0, true),
    };
    Ok(Logs { session: (folder, state), last_active, bytes, is_digested, has_ended })
}
