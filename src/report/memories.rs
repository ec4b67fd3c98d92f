//! The memories that the page lists, each with its record and the commands that correct it.

use std::cmp::Reverse;
use std::collections::BTreeSet;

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
use crate::search::item::{MemoryDetail, PastVerdict};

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
    detail: MemoryDetail,
    /// A raw exchange's prompt, or a fix's error. Otherwise empty.
    lead: String,
    body: String,
    /// Named only on a page of several projects.
    project: Option<String>,
    folder: CommandFolder,
}

/// Commands act on the project of the current directory.
enum CommandFolder {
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
                let folder = if project == 0 { CommandFolder::Here } else { CommandFolder::of(memories) };
                rows.push(MemoryRow::of(memories, doc, folder, scan.stats.project.is_none())?);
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
        Reverse((state.is_kept(), state.tier == Tier::Patterns, state.kind != Kind::Exchange, state.uses()))
    });
    chosen.truncate(MOST_LISTED);
    chosen
}

impl MemoryRow {
    fn of(memories: &Memories<'_>, doc: Doc, folder: CommandFolder, among_projects: bool) -> Result<Self> {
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
            folder,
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
        let MemoryDetail { item, verdicts, .. } = &self.detail;
        let mut marks: BTreeSet<&str> =
            verdicts.iter().map(|past| VerdictResult::of(past.outcome, past.by).into()).collect();
        if verdicts.is_empty() {
            marks.insert(VerdictResult::Unjudged.into());
        }
        if item.pinned {
            marks.insert("pinned");
        }
        if !item.missing_files.is_empty() {
            marks.insert("stale");
        }
        Vec::from_iter(marks).join(" ")
    }

    fn latest_verdicts(&self) -> impl Iterator<Item = &PastVerdict> {
        self.detail.verdicts.iter().rev().take(MOST_VERDICTS)
    }

    /// What each command is for, and its text.
    fn commands(&self) -> Vec<(&'static str, String)> {
        let start = match &self.folder {
            CommandFolder::Here => String::new(),
            CommandFolder::From(folder) => format!("cd {folder} && "),
            CommandFolder::Nowhere => return Vec::new(),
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

impl CommandFolder {
    fn of(memories: &Memories<'_>) -> Self {
        match memories.root.to_str().map(shlex::try_quote) {
            Some(Ok(quoted)) if memories.root.is_dir() => Self::From(quoted.into_owned()),
            _ => Self::Nowhere,
        }
    }
}
