//! Findings about afterwit's own settings and data.

use chrono::TimeDelta;

use super::Finding;
use crate::base::text;
use crate::context::{Context, Memories, capture};
use crate::inject;
use crate::model;
use crate::model::ModelState;
use crate::store::file::NewerFormat;

/// After this, an error that the hooks got past is no longer worth a warning.
const RECENT: TimeDelta = TimeDelta::days(7);
/// Damaged files that are named one by one.
const NAMED: usize = 5;
const NAMED_LINES: usize = 20;

pub fn check(context: &Context) -> Vec<Finding> {
    let mut findings = vec![config(context)];
    findings.extend(store(context));
    findings.extend([capture(context), model(context)]);
    // Whatever keeps the memories from being read has been reported above.
    let Ok(memories) = Memories::here(context) else { return findings };
    if let Ok(Some(notice)) = inject::rules_overflow(&memories) {
        findings.push(Finding::warning("rules", notice, "`afterwit briefing` shows what fits"));
    }
    for fault in memories.shared.faults.iter().take(NAMED_LINES) {
        findings.push(Finding::warning("shared", fault, "correct that file, and commit it"));
    }
    findings
}

fn config(context: &Context) -> Finding {
    let path = context.store.config_path();
    if let Err(error) = context.store.config() {
        let remedy = "correct that, or delete it for the default; until then nothing is captured or deleted";
        return Finding::problem("config", format!("{}: {error:#}", capture::PAUSED), remedy);
    }
    let exclusions = match context.exclusions() {
        Ok(exclusions) => exclusions,
        Err(error) => {
            return Finding::problem("config", format!("{error:#}"), "correct or delete that entry");
        }
    };
    if capture::is_disabled() {
        let message = "AFTERWIT_DISABLE is set, so nothing is captured";
        Finding::warning("config", message, "unset AFTERWIT_DISABLE")
    } else if exclusions.cover(&context.cwd) {
        let remedy = format!("to remember here, take it out of `capture.exclude` in {}", path.display());
        Finding::warning("config", "this folder is excluded, so the hooks do nothing in it", remedy)
    } else if let Some(folder) = exclusions.absent_folders().next() {
        let message = format!("`capture.exclude` names {}, and there is no such folder", folder.display());
        let remedy = "check its spelling; a folder that is made there later is left out";
        Finding::warning("config", message, remedy)
    } else if path.exists() {
        Finding::ok("config", format!("settings are read from {}", path.display()))
    } else {
        Finding::ok("config", format!("settings are the defaults; {} would change them", path.display()))
    }
}

fn store(context: &Context) -> Vec<Finding> {
    let mut damage = match context.store.check_writable().and_then(|()| context.store.find_damage()) {
        Ok(damage) => damage,
        Err(error) => {
            let remedy = if error.is::<NewerFormat>() {
                "upgrade afterwit"
            } else {
                "give yourself access and free space there, or set AFTERWIT_HOME to another folder"
            };
            return vec![Finding::problem("store", format!("{error:#}"), remedy)];
        }
    };
    if damage.is_empty() {
        let message = format!("{} is writable and undamaged", context.store.root().display());
        return vec![Finding::ok("store", message)];
    }
    if damage.len() > NAMED {
        let rest = damage.split_off(NAMED).len();
        damage.push(text::count(rest, "more file is damaged", "more files are damaged"));
    }
    let remedy = "run `afterwit gc`, which sets aside lines that were cut short, and correct or delete what is left; until then it is skipped";
    damage.into_iter().map(|message| Finding::warning("store", message, remedy)).collect()
}

fn capture(Context { store, now, .. }: &Context) -> Finding {
    let last_write = store.last_write(*now);
    let written = match last_write {
        Some(at) => format!("the last successful write was {} ({at})", at.ago(*now)),
        None => "nothing has been written yet".to_owned(),
    };
    let Some(error) = store.last_trouble(*now) else { return Finding::ok("capture", written) };
    let when = error.at.ago(*now);
    let message = format!("{written}; the last error was {when}, in {}: {}", error.event, error.message);
    if error.at.is_ahead_of(*now) && last_write.is_some() {
        // No write could come after it, so it would stay a problem until that day.
        Finding::ok("capture", message)
    } else if last_write.is_none_or(|at| at <= error.at) {
        Finding::problem("capture", message, "mend that cause; the next prompt that is stored clears this")
    } else if *now - error.at < RECENT {
        Finding::warning("capture", message, "nothing, unless it happens again: writing has worked since")
    } else {
        Finding::ok("capture", written)
    }
}

fn model(context: &Context) -> Finding {
    match model::status(&context.store).state {
        ModelState::Absent => {
            Finding::ok("model", "recall is by words; `afterwit model install` adds meaning")
        }
        ModelState::Installed => Finding::ok("model", "recall is by words and meaning"),
        ModelState::Damaged { problem } => Finding::warning(
            "model",
            format!("the embedding model is damaged, so recall is by words alone: {problem}"),
            "run `afterwit model install`",
        ),
    }
}
