//! What keeps going wrong: recurring errors, retry storms, other habits, and drift.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::chart::{Bar, Bars};
use super::stats::figures::{counted, grouped, percent, share};
use super::stats::{ScannedSession, Stats, StoreScan};
use super::{line, sessions};
use crate::context::Context;
use crate::digest::patterns::{Pattern, Polarity, Type};
use crate::digest::{Digest, patterns};

const MOST_ERRORS: usize = 10;

#[derive(Template)]
#[template(path = "trouble.html")]
pub struct ErrorsSection<'a> {
    stats: &'a Stats,
    errors: Vec<RecurringError>,
    errors_left_out: u64,
    storms: Bars,
    habits: Bars,
    drift: Bars,
}

struct RecurringError {
    pattern: Pattern,
    has_fix: bool,
}

impl<'a> ErrorsSection<'a> {
    pub fn of(context: &Context, scan: &'a StoreScan<'_>) -> Result<Self> {
        let digests: Vec<Digest> =
            scan.sessions.iter().filter_map(|session| session.digest.clone()).collect();
        let (mut errors, mut storms, mut habits) = (Vec::new(), Vec::new(), Vec::new());
        for pattern in patterns::find(&digests, 1) {
            match pattern.r#type {
                // One storm is worth a look. Anything else has to recur.
                Type::RetryStorm => {
                    let stormy =
                        scan.sessions.iter().filter(|session| pattern.sessions.contains(&session.uid));
                    storms.extend(stormy.filter_map(storm));
                }
                _ if pattern.frequency < 2 || pattern.polarity == Polarity::Success => {}
                Type::RecurringError => errors.push(pattern),
                _ => {
                    let (value, whole) = (pattern.frequency as u64, scan.stats.sessions.total);
                    habits.push(part(line(&pattern.description()), value, whole, "session", "sessions"));
                }
            }
        }
        errors.sort_by_key(|error| Reverse((error.frequency, error.magnitude)));
        let errors_left_out = errors.len().saturating_sub(MOST_ERRORS) as u64;
        errors.truncate(MOST_ERRORS);
        Ok(Self {
            stats: &scan.stats,
            errors: with_fixes(errors, scan)?,
            errors_left_out,
            storms: Bars::ranked(storms),
            habits: Bars::ranked(habits),
            drift: drift(context, scan)?,
        })
    }
}

fn with_fixes(errors: Vec<Pattern>, scan: &StoreScan<'_>) -> Result<Vec<RecurringError>> {
    let mut errors: Vec<_> =
        errors.into_iter().map(|pattern| RecurringError { pattern, has_fix: false }).collect();
    scan.each_project(|_, memories| {
        for error in &mut errors {
            error.has_fix |= !memories.fixes_for(&error.pattern.locus)?.is_empty();
        }
        Ok(())
    })?;
    Ok(errors)
}

fn part(label: String, value: u64, whole: u64, one: &str, many: &str) -> Bar {
    Bar {
        label,
        value,
        whole,
        remark: format!("of {} ({})", counted(whole, one, many), percent(value, whole)),
    }
}

fn storm(session: &ScannedSession) -> Option<Bar> {
    let title = sessions::title(session).unwrap_or_else(|| line(session.id()));
    let digest = session.digest.as_ref()?;
    Some(part(title, digest.markers.retries, digest.tool_calls(), "call", "calls"))
}

fn drift(context: &Context, scan: &StoreScan<'_>) -> Result<Bars> {
    let work = scan.projects.iter().map(|project| context.store.work(&project.key));
    let work = work.collect::<Result<Vec<_>>>()?;
    let drifted = scan.drift.iter().filter(|(_, drift)| drift.drifted > 0);
    Ok(Bars::ranked(drifted.map(|((project, id), drift)| {
        let item = work[*project].items.iter().find(|item| item.id == *id);
        let label = item.map_or_else(|| line(id), |item| line(&format!("{id}: {}", item.title)));
        part(label, drift.drifted, drift.calls, "call", "calls")
    })))
}
