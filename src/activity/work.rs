//! Work items, and how well a call fits them.
//!
//! A call's drift from an item is 1 less the greater of the share of its paths that match the item's
//! patterns, and a third of the number of words that it shares with the title. The lowest drift over the
//! active items counts. Calls of a subagent or a skill get none, and neither do those on housekeeping files
//! or outside the project.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use globset::{Glob, GlobBuilder, GlobSet};
use serde::{Deserialize, Serialize};

use super::drift::Queue;
use super::path;
use super::role::Role;
use super::seen::{CallKind, ObservedCall};
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;

pub const MAX_ACTIVE: usize = 3;
/// Every call reads the items, so only the latest finished ones are kept.
const MAX_DONE: usize = 50;
const MAX_PATTERNS: usize = 50;
const TEXT_CHARS: usize = 200;

const STOP_WORDS: [&str; 10] = ["and", "are", "for", "from", "that", "the", "this", "was", "were", "with"];

/// The words of a title that give away its type, the most telling type first.
const CUES: [(WorkType, &[&str]); 5] = [
    (WorkType::Hotfix, &["urgent", "critical", "production", "emergency", "asap"]),
    (WorkType::Bug, &["fix", "error", "broken", "crash", "fail", "issue", "wrong", "incorrect"]),
    (WorkType::Spike, &["research", "explore", "investigate", "understand", "analyze", "learn"]),
    (WorkType::Chore, &["refactor", "cleanup", "update", "upgrade", "maintain", "organize"]),
    (WorkType::Feature, &["add", "implement", "create", "new", "build", "develop"]),
];

/// A project's `work.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Work {
    /// Oldest first.
    pub items: Vec<WorkItem>,
    pub queue: Queue,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkItem {
    /// The type and a number that rises within the project: `bug-3`.
    pub id: String,
    #[serde(rename = "type")]
    pub kind: WorkType,
    pub title: String,
    #[serde(default)]
    pub file_patterns: Vec<String>,
    pub status: ItemStatus,
    pub started_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ItemStatus {
    Active,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum WorkType {
    /// A new capability
    Feature,
    /// Wrong behaviour
    Bug,
    /// A live emergency
    Hotfix,
    /// Finding something out
    Spike,
    /// Upkeep
    Chore,
    /// A large goal made of other items
    Epic,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Attribution {
    pub item: String,
    /// From 0, for a call that fits an active item, to 1. `None` for a call that any work may need.
    pub drift: Option<f64>,
}

impl ItemStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Active => "active",
            Self::Done => "done",
        }
    }
}

impl WorkType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Feature => "feature",
            Self::Bug => "bug",
            Self::Hotfix => "hotfix",
            Self::Spike => "spike",
            Self::Chore => "chore",
            Self::Epic => "epic",
        }
    }

    fn of_title(title: &str) -> Self {
        let words = keywords(title);
        let is_cued = |cue: &&str| {
            ["", "s", "es", "ed", "ing"].iter().any(|end| words.contains(&format!("{cue}{end}")))
        };
        CUES.iter().find(|(_, cues)| cues.iter().any(is_cued)).map_or(Self::Feature, |(kind, _)| *kind)
    }

    fn urgency(self) -> f64 {
        match self {
            Self::Bug | Self::Hotfix => 1.0,
            Self::Feature => 0.8,
            Self::Spike => 0.6,
            Self::Chore => 0.4,
            Self::Epic => 0.2,
        }
    }
}

impl WorkItem {
    /// An item that has no id yet. Without a type, the title decides.
    pub fn new(title: &str, kind: Option<WorkType>, patterns: &[String], now: Timestamp) -> Result<Self> {
        let title = text::one_line(&redact(title));
        ensure!(!title.is_empty(), "the title is empty");
        ensure!(text::length(&title) <= TEXT_CHARS, "the title is longer than {TEXT_CHARS} characters");
        ensure!(patterns.len() <= MAX_PATTERNS, "an item takes at most {MAX_PATTERNS} globs");
        let file_patterns: Vec<String> =
            patterns.iter().map(|pattern| redact(pattern).into_owned()).collect();
        for pattern in &file_patterns {
            ensure!(
                (1..=TEXT_CHARS).contains(&text::length(pattern)),
                "a glob must have 1 to {TEXT_CHARS} characters"
            );
            globs(pattern)?;
        }
        let kind = kind.unwrap_or_else(|| WorkType::of_title(&title));
        Ok(Self {
            id: String::new(),
            kind,
            title,
            file_patterns,
            status: ItemStatus::Active,
            started_at: now,
        })
    }

    /// The share of the paths that match a pattern.
    fn share_of(&self, paths: &[String]) -> f64 {
        if paths.is_empty() || self.file_patterns.is_empty() {
            return 0.0;
        }
        let set = GlobSet::new(self.file_patterns.iter().flat_map(|pattern| globs(pattern)).flatten())
            .unwrap_or_default();
        paths.iter().filter(|path| set.is_match(path)).count() as f64 / paths.len() as f64
    }
}

/// `*` also matches `/`, and a plain path also matches all that lies under it.
fn globs(pattern: &str) -> Result<Vec<Glob>> {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let under = (!pattern.contains(['*', '?', '[', '{'])).then(|| format!("{pattern}/**"));
    let patterns = std::iter::once(pattern).chain(under.as_deref());
    Ok(patterns.map(|pattern| GlobBuilder::new(pattern).build()).collect::<Result<_, _>>()?)
}

impl Work {
    /// The newest comes last, and is the primary one.
    pub fn active(&self) -> impl DoubleEndedIterator<Item = &WorkItem> {
        self.items.iter().filter(|item| item.status == ItemStatus::Active)
    }

    pub fn next_id(&self, kind: WorkType) -> String {
        let numbers = self.items.iter().filter_map(|item| item.id.rsplit('-').next()?.parse::<u32>().ok());
        format!("{}-{}", kind.name(), u64::from(numbers.max().unwrap_or(0)) + 1)
    }

    /// Adds an item, which accounts for the queued calls.
    pub fn start(&mut self, mut item: WorkItem) -> Result<WorkItem> {
        if self.active().count() >= MAX_ACTIVE {
            bail!("{MAX_ACTIVE} work items are already active; finish one with `afterwit work done ID`");
        }
        item.id = self.next_id(item.kind);
        if !self.queue.activities.is_empty() {
            self.queue.classified(item.started_at);
        }
        self.items.push(item.clone());
        let mut surplus = (self.items.len() - self.active().count()).saturating_sub(MAX_DONE);
        self.items.retain(|item| {
            let is_dropped = surplus > 0 && item.status == ItemStatus::Done;
            surplus -= usize::from(is_dropped);
            !is_dropped
        });
        Ok(item)
    }

    /// Finishes an item, by default the primary one.
    pub fn finish(&mut self, id: Option<&str>) -> Result<WorkItem> {
        let item = self
            .items
            .iter_mut()
            .rfind(|item| id.map_or(item.status == ItemStatus::Active, |id| item.id == id));
        let item = item.with_context(|| match id {
            Some(id) => format!("no work item {:?}; see `afterwit work list`", text::head(id, TEXT_CHARS)),
            None => "no work item is active".to_owned(),
        })?;
        item.status = ItemStatus::Done;
        let item = item.clone();
        if self.active().next().is_none() {
            self.queue.activities.clear();
        }
        Ok(item)
    }

    /// `None` with no active item. `delegated` says that a subagent or a skill caused the call.
    pub fn attribute(&self, seen: &ObservedCall, delegated: bool) -> Option<Attribution> {
        let primary = self.active().next_back()?;
        if delegated || is_routine(seen) {
            return Some(Attribution { item: primary.id.clone(), drift: None });
        }
        let said = keywords(&format!("{} {}", &seen.summary[seen.tool.len()..], seen.paths.join(" ")));
        let mut best = (f64::MIN, primary);
        let mut drift = 1.0_f64;
        for item in self.active() {
            let wanted = keywords(&item.title);
            let shared = wanted.intersection(&said).count() as f64;
            let paths = item.share_of(&seen.paths);
            let primacy = if item.id == primary.id { 0.1 } else { 0.0 };
            let fit =
                0.4 * paths + 0.3 * shared / wanted.len().max(1) as f64 + 0.2 * item.kind.urgency() + primacy;
            if fit >= best.0 {
                best = (fit, item);
            }
            drift = drift.min(1.0 - paths.max((shared / 3.0).min(1.0)));
        }
        Some(Attribution { item: best.1.id.clone(), drift: Some((drift * 100.0).round() / 100.0) })
    }
}

/// Housekeeping files, and commands such as `git status` or `cargo test` that name no file.
fn is_routine(seen: &ObservedCall) -> bool {
    match &seen.kind {
        CallKind::Aside | CallKind::Delegate | CallKind::Skill => true,
        _ if !seen.paths.is_empty() => seen.paths.iter().all(|path| path::is_housekeeping(path)),
        CallKind::Run(run) => {
            run.steps.iter().all(|step| step.role != Role::Change && step.role != Role::DropTest)
        }
        CallKind::Look => true,
        _ => seen.summary == seen.tool,
    }
}

fn keywords(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphabetic()).filter(|word| text::length(word) >= 3);
    words.map(str::to_lowercase).filter(|word| !STOP_WORDS.contains(&word.as_str())).collect()
}
