//! The memories that the page lists, each with its record and the commands that correct it.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::chart::Tone;
use super::stats::figures::{counted, date, grouped};
use super::stats::{ScannedMemory, Stats, StoreScan, VerdictResult};
use super::{line, passage};
use crate::context::Memories;
use crate::memory::{Judge, Kind, Scope, Status, Tier};
use crate::recall::Doc;
use crate::search::item;
use crate::search::item::{Detail, PastVerdict};

/// More would make the page slow to open.
const MOST_LISTED: usize = 3_000;
/// These are listed whatever else there is.
const NEWEST: usize = 1_000;
const MOST_VERDICTS: usize = 10;

#[derive(Template)]
#[template(path = "memories.html")]
pub struct MemoriesSection<'a> {
    stats: &'a Stats,
    /// Newest first.
    pub rows: Vec<MemoryRow>,
    pub left_out: u64,
}

pub struct MemoryRow {
    detail: Detail,
    /// A raw exchange's prompt, or a fix's error. Otherwise empty.
    lead: String,
    body: String,
    /// Named only on a page of several projects.
    project: Option<String>,
    reach: CommandReach,
}

/// Commands act on the project of the current directory.
enum CommandReach {
    Here,
    /// The folder to change to, quoted for a shell.
    From(String),
    /// The project has no folder on this machine.
    Nowhere,
}

impl<'a> MemoriesSection<'a> {
    pub fn of(scan: &'a StoreScan<'_>) -> Result<Self> {
        let (chosen, mut rows) = (choose(&scan.memories), Vec::new());
        scan.each_project(|project, memories| {
            // One that was forgotten a moment ago is no longer found.
            let own = chosen.iter().filter(|found| found.project == project);
            for doc in own.filter_map(|found| memories.corpus().find(found.id)) {
                let reach = if project == 0 { CommandReach::Here } else { CommandReach::of(memories) };
                rows.push(MemoryRow::of(memories, doc, reach, scan.stats.project.is_none())?);
            }
            Ok(())
        })?;
        rows.sort_by_key(|row| Reverse(row.detail.item.created_at));
        Ok(Self { stats: &scan.stats, left_out: (scan.memories.len() - rows.len()) as u64, rows })
    }
}

/// The newest, and then those that a person is most likely to look for.
fn choose(memories: &[ScannedMemory]) -> Vec<&ScannedMemory> {
    let mut chosen: Vec<&ScannedMemory> = memories.iter().collect();
    chosen.sort_by_key(|found| Reverse(found.state.created));
    chosen[NEWEST.min(memories.len())..].sort_by_key(|ScannedMemory { state, .. }| {
        let is_kept = state.pinned || state.kind == Kind::Profile;
        Reverse((is_kept, state.tier == Tier::Patterns, state.kind != Kind::Exchange, state.uses()))
    });
    chosen.truncate(MOST_LISTED);
    chosen
}

impl MemoryRow {
    fn of(memories: &Memories<'_>, doc: Doc, reach: CommandReach, among_projects: bool) -> Result<Self> {
        let memory = memories.memory(doc)?;
        let (lead, body) = match &memory.summary {
            Some(summary) => ("", summary.as_str()),
            None if memory.state.kind == Kind::Fix => {
                memory.text().split_once('\n').unwrap_or(("", memory.text()))
            }
            None => (memory.content.prompt(), memory.content.answer()),
        };
        let is_named = among_projects && memory.scope == Scope::Project;
        Ok(Self {
            detail: item::detail(memories, doc)?,
            lead: passage(lead),
            body: passage(body),
            project: is_named.then(|| line(&memories.project.info.name)),
            reach,
        })
    }

    fn heading(&self) -> String {
        line(if self.lead.is_empty() { &self.body } else { &self.lead })
    }

    /// Whether the heading leaves any of the text out.
    fn has_more(&self) -> bool {
        !self.lead.is_empty() || self.heading() != self.body
    }

    fn is_disputed(&self) -> bool {
        self.detail.verdicts.iter().any(|past| past.by == Judge::Disputed)
    }

    fn tone(&self) -> Tone {
        let item = &self.detail.item;
        match item.success_count / f64::from(item.uses) {
            0.7.. => Tone::Good,
            ..0.35 => Tone::Bad,
            _ => Tone::Mixed,
        }
    }

    /// The words by which the page's "Record" filter finds it.
    fn marks(&self) -> String {
        let Detail { item, verdicts, .. } = &self.detail;
        let mut marks: Vec<&str> =
            verdicts.iter().map(|past| VerdictResult::of(past.outcome, past.by).name()).collect();
        marks.extend(verdicts.is_empty().then_some(VerdictResult::Unjudged.name()));
        marks.extend(item.pinned.then_some("pinned"));
        marks.extend((!item.missing_files.is_empty()).then_some("stale"));
        marks.sort_unstable();
        marks.dedup();
        marks.join(" ")
    }

    fn latest_verdicts(&self) -> impl Iterator<Item = &PastVerdict> {
        self.detail.verdicts.iter().rev().take(MOST_VERDICTS)
    }

    /// What each command is for, and its text.
    fn commands(&self) -> Vec<(&'static str, String)> {
        let start = match &self.reach {
            CommandReach::Here => String::new(),
            CommandReach::From(folder) => format!("cd {folder} && "),
            CommandReach::Nowhere => return Vec::new(),
        };
        let (id, pinned) = (self.detail.item.id, self.detail.item.pinned);
        let pin = if pinned { ("Unpin", format!("unpin {id}")) } else { ("Pin", format!("pin {id}")) };
        let commands = [
            ("Correct", format!("remember --replaces {id} 'The corrected text'")),
            ("Forget", format!("forget {id}")),
            pin,
            ("See all", format!("show {id}")),
        ];
        commands.map(|(purpose, command)| (purpose, format!("{start}afterwit {command}"))).into()
    }
}

impl CommandReach {
    fn of(memories: &Memories<'_>) -> Self {
        let folder = memories.root.to_str().filter(|_| memories.root.is_dir());
        let quoted = folder.and_then(|folder| shlex::try_quote(folder).ok());
        quoted.map_or(Self::Nowhere, |quoted| Self::From(quoted.into_owned()))
    }
}
