//! Findings about indexes that are not keeping up with their logs.

use super::Finding;
use crate::base::text;
use crate::context::{Context, HOOK_READS_BYTES};
use crate::recall::index::Words;
use crate::store::{MemoryLog, then_global};

const CHECK: &str = "index";

pub fn check(context: &Context) -> Vec<Finding> {
    // Projects and logs that cannot be read are the store's findings.
    let projects = context.store.projects().unwrap_or_default();
    let mut findings = Vec::new();
    for project in then_global(&projects) {
        let name = project.map_or("the global memories", |project| &project.info.id);
        findings.extend(of_log(context, &context.store.log_of(project), name));
    }
    findings
}

fn of_log(context: &Context, log: &MemoryLog, name: &str) -> Option<Finding> {
    let snapshot = log
        .snapshot(context.now, HOOK_READS_BYTES, Words::Skipped)
        .ok()
        .filter(|snapshot| snapshot.is_behind)?;
    let effect = match snapshot.is_partial {
        true => "so sessions get no briefing and recall only the newest records",
        false => "so hooks are slower",
    };
    if let Some(note) = context.store.failed_rebuilds(log)
        && let Some(cause) = note.cause
    {
        let (attempts, when) =
            (text::count(note.count as usize, "attempt", "attempts"), note.last_at.ago(context.now));
        let message = format!(
            "the index of {name} could not be rebuilt, {effect} ({attempts}, the last {when}): {cause}"
        );
        let finding = if snapshot.is_partial { Finding::problem } else { Finding::warning };
        return Some(finding(CHECK, message, "mend that cause, and run `afterwit gc`"));
    }
    if !snapshot.is_partial {
        return None;
    }
    Some(match log.try_lock_cache() {
        Ok(Some(_)) => Finding::warning(
            CHECK,
            format!("the index of {name} is far behind, {effect}"),
            "run `afterwit gc`",
        ),
        Ok(None) => Finding::problem(
            CHECK,
            format!("the index of {name} is far behind and another process holds its lock, {effect}"),
            "if that lasts for minutes, an afterwit process is stopped: resume or end it, and run `afterwit gc`",
        ),
        Err(error) => Finding::problem(
            CHECK,
            format!("the index of {name} cannot be rebuilt, {effect}: {error:#}"),
            "mend that cause, and run `afterwit gc`",
        ),
    })
}
