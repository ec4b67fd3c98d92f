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
#[template(path = "errors.html")]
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
                Type::RecurringError => errors.push(RecurringError { pattern, has_fix: false }),
                _ => {
                    let (value, whole) = (pattern.frequency as u64, scan.stats.sessions.total);
                    habits.push(share_bar(line(&pattern.description()), value, whole, "session", "sessions"));
                }
            }
        }
        errors.sort_by_key(|error| Reverse((error.pattern.frequency, error.pattern.magnitude)));
        let errors_left_out = errors.len().saturating_sub(MOST_ERRORS) as u64;
        errors.truncate(MOST_ERRORS);
        scan.each_project(|_, memories| {
            for error in &mut errors {
                error.has_fix |= !memories.fixes_for(&error.pattern.locus)?.is_empty();
            }
            Ok(())
        })?;
        Ok(Self {
            stats: &scan.stats,
            errors,
            errors_left_out,
            storms: Bars::ranked(storms),
            habits: Bars::ranked(habits),
            drift: drift(context, scan)?,
        })
    }
}

fn share_bar(label: String, value: u64, whole: u64, one: &str, many: &str) -> Bar {
    let remark = format!("of {} ({})", counted(whole, one, many), percent(value, whole));
    Bar { label, value, whole, remark }
}

fn storm(session: &ScannedSession) -> Option<Bar> {
    let title = sessions::title(session).unwrap_or_else(|| line(session.id()));
    let digest = session.digest.as_ref()?;
    Some(share_bar(title, digest.markers.retries, digest.tool_calls(), "call", "calls"))
}

fn drift(context: &Context, scan: &StoreScan<'_>) -> Result<Bars> {
    let work = scan.projects.iter().map(|project| context.store.work(&project.key));
    let work = work.collect::<Result<Vec<_>>>()?;
    let drifted = scan.drift.iter().filter(|(_, drift)| drift.drifted > 0);
    Ok(Bars::ranked(drifted.map(|((project, id), drift)| {
        let item = work[*project].items.iter().find(|item| item.id == *id);
        let label = item.map_or_else(|| line(id), |item| line(&format!("{id}: {}", item.title)));
        share_bar(label, drift.drifted, drift.calls, "call", "calls")
    })))
}
