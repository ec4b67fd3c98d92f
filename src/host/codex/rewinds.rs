//! Codex CLI takes turns back in two ways. It starts a new rollout for the same thread, which names the bytes
//! of an earlier one that it builds on. In older threads it appends an event that counts the turns undone.

use std::io::{self, BufRead};
use std::ops::Range;
use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::Codex;
use super::transcript::neighbours;
use crate::base::json::Lines;
use crate::base::skim;
use crate::host::prompt;
use crate::host::transcript::files::{self, TranscriptFile};
use crate::host::transcript::rewinds::{Rewinds, TranscriptPart};
use crate::host::transcript::wire::{ContentParts, Text};

const ROLLBACK: &str = "thread_rolled_back";

pub struct Rollbacks;

#[derive(Deserialize)]
struct RecordOutline {
    payload: Body,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Body {
    r#type: String,
    role: Option<String>,
    content: ContentParts<Text>,
    num_turns: usize,
}

#[derive(Deserialize)]
struct Base {
    /// The id at the end of a rollout's name.
    thread_id: String,
    end_byte_offset: u64,
}

impl Rewinds for Rollbacks {
    fn spans(&self, lines: &mut Lines<&mut dyn BufRead>) -> io::Result<Vec<Range<u64>>> {
        let signs = [memmem::Finder::new(ROLLBACK), memmem::Finder::new("\"user\"")];
        let (mut prompts, mut spans) = (Vec::new(), Vec::new());
        while let Some(line) = lines.next_line()? {
            if signs.iter().all(|sign| sign.find(line.bytes).is_none()) {
                continue;
            }
            let Ok(RecordOutline { payload }) = skim::fields(line.bytes) else { continue };
            if payload.r#type == ROLLBACK {
                let undone = prompts.split_off(prompts.len().saturating_sub(payload.num_turns));
                spans.extend(undone.first().map(|&start| start..line.offset));
            } else if payload.role.as_deref() == Some("user")
                && payload.content.into_texts().any(|text| prompt::typed(&Codex, &text).is_some())
            {
                prompts.push(line.offset);
            }
        }
        Ok(spans)
    }

    /// A later rollout of a thread has an id of its own after the thread's, behind a `_`.
    fn is_sequel(&self, path: &Path) -> bool {
        let name = files::stem(path);
        name.starts_with("rollout-") && name.contains('_')
    }

    /// Only a thread that is known to have been rewound is worth a search of every day's folder.
    fn other_files(&self, main: &TranscriptFile) -> Vec<PathBuf> {
        let mut found = if self.is_sequel(&main.path) {
            neighbours(&main.path)
        } else {
            files::walk(main.path.parent().unwrap_or(Path::new(".")), 1)
        };
        let (first, later) = (format!("-{}", main.session), format!("-{}_", main.session));
        found.retain(|path| files::stem(path).ends_with(&first) || files::stem(path).contains(&later));
        found
    }

    fn cut(&self, parts: &mut [TranscriptPart]) {
        let Some((newest, earlier)) = parts.split_last_mut() else { return };
        if !self.is_sequel(&newest.path) {
            return;
        }
        let mut base = base_of(&newest.path);
        for part in earlier.iter_mut().rev() {
            match base.take_if(|base| files::stem(&part.path).ends_with(&base.thread_id)) {
                Some(kept) => {
                    part.withdrawn.push(kept.end_byte_offset..u64::MAX);
                    base = base_of(&part.path);
                }
                None => part.withdrawn.push(0..u64::MAX),
            }
        }
    }
}

fn base_of(path: &Path) -> Option<Base> {
    let mut lines = Lines::new(crate::host::transcript::open(path).ok()?, 0);
    let meta: Value = skim::tree(lines.next_line().ok()??.bytes).ok()?;
    Base::deserialize(&meta["payload"]["history_base"]).ok()
}
