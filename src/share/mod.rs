//! Writing lessons into the repository, to be reviewed and committed like code.

use anyhow::{Result, bail, ensure};
use serde::Serialize;

use crate::activity::sighting::Sighting;
use crate::base::id::MemoryId;
use crate::base::redact::redact;
use crate::base::{limits, text};
use crate::briefing;
use crate::card::CardLine;
use crate::context::Memories;
use crate::memory::shared::{self, SharedLesson};
use crate::memory::{Kind, Memory};
use crate::project::shared_file;

#[derive(Debug, Serialize)]
pub struct SharedLine {
    pub id: MemoryId,
    pub text: String,
    /// False if the file had it already.
    pub added: bool,
}

/// Shares all of them, or none.
pub fn share(memories: &Memories<'_>, ids: &[String]) -> Result<Vec<SharedLine>> {
    let root = &memories.root;
    ensure!(root.join(".git").exists(), "{} is not in a git repository", root.display());
    memories.project.register()?;
    let lessons = ids.iter().map(|id| lesson(memories, id)).collect::<Result<Vec<_>>>()?;
    let _lock = memories.project.lock()?;
    let (mut file, mut lines) = (shared_file::read(root)?, Vec::new());
    for (id, lesson) in lessons {
        let longer = shared::with_lesson(&file, &lesson)?;
        lines.push(SharedLine { id, text: lesson.text, added: longer.is_some() });
        file = longer.unwrap_or(file);
    }
    if lines.iter().any(|line| line.added) {
        shared_file::write(root, &file)?;
    }
    Ok(lines)
}

fn lesson(memories: &Memories<'_>, id: &str) -> Result<(MemoryId, SharedLesson)> {
    let (id, lesson) = match memories.resolve(id) {
        Ok(doc) => {
            let memory = memories.memory(doc)?;
            ensure!(
                memories.corpus().row(doc).is_current(memories.context.now),
                "{} is retired or replaced",
                memory.id()
            );
            (memory.id(), of_memory(&memory)?)
        }
        Err(error) => {
            briefing::card_line(memories, id)?.map(|line| (line.id, of_card(&line))).ok_or(error)?
        }
    };
    // An earlier release knew fewer secrets.
    let text = redact(&lesson.text).into_owned();
    let length = text::length(&text);
    ensure!(
        length <= limits::RULE_CHARS,
        "{id} has {length} characters and the limit is {}",
        limits::RULE_CHARS
    );
    Ok((id, SharedLesson { text, ..lesson }))
}

fn of_memory(Memory { content, state, .. }: &Memory) -> Result<SharedLesson> {
    match state.kind {
        Kind::Exchange => bail!(
            "{} holds a prompt, which is never shared; `remember` its lesson and share that",
            content.memory
        ),
        Kind::Profile => bail!("{} is about you, and is never shared", content.memory),
        Kind::Note | Kind::Fix => Ok(SharedLesson {
            text: content.text.clone(),
            rule: state.is_rule,
            card: false,
            error: content.error.clone(),
            folder: content.folder.clone(),
        }),
    }
}

/// With no count, so that the line stays as it is.
fn of_card(line: &CardLine) -> SharedLesson {
    let text = match &line.sighting {
        Sighting::Lint { .. } => format!("A lint rule that gets broken here: {line}"),
        Sighting::Error { .. } => format!("An error that recurs here: {line}"),
        Sighting::Path { .. } => format!("A path that gets guessed, and does not exist: {line}"),
        Sighting::Request { request } => format!("Often asked for: \"{request}\""),
    };
    SharedLesson { text, card: true, ..SharedLesson::default() }
}
