//! What a session should know before its first prompt. It holds lessons, and never a piece of an old chat.

pub mod counting;
pub mod instructions;
pub mod past;

use std::cmp::Reverse;

use anyhow::Result;
use chrono::TimeDelta;

use crate::activity::sighting::Sighting;
use crate::card::{CardLine, Counts};
use crate::context::Memories;
use crate::memory::Memory;
use crate::recall::{Doc, hot_set};
use crate::search::conclusion;

const GROUPS: [&str; 5] = ["identity", "preference", "goal", "project", "other"];
/// A choice: beside the card, the default budget has room for about this many. Only the budget limits pins.
const PROVEN_NOTES: usize = 5;
const PROVEN_CANDIDATES: usize = 30;
/// From this many verdicts, they say more of a fact than its wording does. A choice.
const PROVEN_USES: u32 = 3;
/// In a project that has lain still for this long, other people have changed what the counts are about. Choices.
const CARD_LASTS: TimeDelta = TimeDelta::days(180);
const BRANCH_WORK_LASTS: TimeDelta = TimeDelta::days(30);

pub fn rules(memories: &Memories<'_>) -> Result<Vec<Memory>> {
    load(memories, hot_set::rules(memories.corpus(), memories.context.now))
}

pub fn pins(memories: &Memories<'_>) -> Result<Vec<Memory>> {
    load(memories, hot_set::pins(memories.corpus(), memories.context.now))
}

pub fn proven(memories: &Memories<'_>) -> Result<Vec<Memory>> {
    let (notes, has_gaps) = proven_among(memories, PROVEN_NOTES)?;
    // Each candidate costs a page of the index, so more are read only when some were left out.
    Ok(if has_gaps { proven_among(memories, PROVEN_CANDIDATES)?.0 } else { notes })
}

/// Those of the best `count` that hold here, and whether any did not.
fn proven_among(memories: &Memories<'_>, count: usize) -> Result<(Vec<Memory>, bool)> {
    let (mut notes, mut has_gaps) = (Vec::new(), false);
    for doc in hot_set::proven(memories.corpus(), count, memories.context.now) {
        let note = memories.memory(doc)?;
        let is_elsewhere = memories.package().is_some() && memories.other_package(&note).is_some();
        if is_elsewhere || !still_holds(memories, &note)? {
            has_gaps = true;
        } else if notes.len() < PROVEN_NOTES {
            notes.push(note);
        }
    }
    Ok((notes, has_gaps))
}

/// Whether a lesson may be given to every session as true. One that fails this is still recalled, with its label.
pub fn still_holds(memories: &Memories<'_>, lesson: &Memory) -> Result<bool> {
    let is_superseded = match &lesson.content.error {
        Some(error) => memories.best_fix(error)?.is_some_and(|best| best.id() != lesson.id()),
        None => conclusion::repeats_a_falsehood(memories, lesson)?,
    };
    Ok(!is_superseded
        && lesson.content.commit.is_none()
        && memories.other_branch(lesson).is_none()
        && memories.missing_files(lesson).next().is_none()
        && memories.rewritten_files(lesson).next().is_none())
}

/// The profile by tag. Within a group come the proven facts, by confidence, then the rest by importance.
pub fn profile(memories: &Memories<'_>) -> Result<Vec<(&'static str, Vec<Memory>)>> {
    let mut profile = load(memories, hot_set::profile(memories.corpus(), memories.context.now))?;
    profile.sort_by_cached_key(|memory| {
        let is_proven = memory.state.uses() >= PROVEN_USES;
        let merit = if is_proven { memory.state.confidence() } else { memory.importance() };
        Reverse((is_proven, (merit * 1_000.0) as u16))
    });
    let mut groups = Vec::new();
    for group in GROUPS {
        let belongs = |memory: &mut Memory| {
            group == "other" || memory.content.tags.iter().any(|tag| tag.eq_ignore_ascii_case(group))
        };
        groups.push((group, profile.extract_if(.., belongs).collect()));
    }
    Ok(groups)
}

/// The lines of the card that still hold, and the work on the branch that is checked out.
pub fn counted(memories: &Memories<'_>) -> Result<Counts> {
    let Counts { mut card, mut branches } = counting::counts(memories)?;
    card.retain(|line| holds(memories, line));
    if !branches.is_empty() {
        branches.retain(|work| {
            work.branch.as_deref() == memories.branch() && memories.context.now - work.at < BRANCH_WORK_LASTS
        });
    }
    Ok(Counts { card, branches })
}

/// The line of the card that an id, or a unique start of one, names.
pub fn card_line(memories: &Memories<'_>, id: &str) -> Result<Option<CardLine>> {
    let mut card = counting::counts(memories)?.card;
    card.retain(|line| line.id.starts_with(id.trim().trim_matches(['[', ']'])));
    Ok(if card.len() == 1 { card.pop() } else { None })
}

fn holds(memories: &Memories<'_>, line: &CardLine) -> bool {
    let is_mended = match &line.sighting {
        Sighting::Path { path } => memories.root.join(path).exists(),
        Sighting::Error { key, .. } => memories.fixes_for(key).is_ok_and(|fixes| !fixes.is_empty()),
        Sighting::Lint { .. } | Sighting::Request { .. } => false,
    };
    !is_mended && memories.context.now - line.last_seen < CARD_LASTS
}

fn load(memories: &Memories<'_>, docs: Vec<Doc>) -> Result<Vec<Memory>> {
    docs.into_iter().map(|doc| memories.memory(doc)).collect()
}
