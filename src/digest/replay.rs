//! A transcript's turns and calls, as the hooks would have seen them.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::entry::{TranscriptEntry, TranscriptEvent};
use crate::activity::call::{Call, Change};
use crate::activity::path::Place;
use crate::activity::seen::ObservedCall;
use crate::base::time::Timestamp;

#[derive(Debug)]
pub struct Replay {
    root: PathBuf,
    cwd: PathBuf,
    calls: FxHashMap<Option<String>, Call>,
    open: Option<Turn>,
}

/// Its prompt and answer are not redacted yet.
#[derive(Debug, Default, PartialEq)]
pub struct Turn {
    pub at: Option<Timestamp>,
    /// The working directory when it began.
    pub folder: PathBuf,
    pub prompt: String,
    /// The text that ended the turn. `None` if it was cut short.
    pub answer: Option<String>,
    pub edited: Vec<String>,
}

pub enum Played {
    Call(ObservedCall),
    Turn(Turn),
}

impl Replay {
    /// Paths are given relative to `root`. `cwd` holds until the transcript names another.
    pub fn new(root: &Path, cwd: &Path) -> Self {
        Self { root: root.to_owned(), cwd: cwd.to_owned(), calls: FxHashMap::default(), open: None }
    }

    pub fn play(&mut self, entry: TranscriptEntry) -> Option<Played> {
        let open = if entry.aside { None } else { self.open.as_mut() };
        match (entry.event, open) {
            (TranscriptEvent::Folder(cwd), _) if !entry.aside => self.cwd = cwd,
            (TranscriptEvent::Call { call, .. }, open) => {
                if let Some(turn) = open {
                    turn.answer = None;
                }
                self.calls.insert(call.id.clone(), call);
            }
            (TranscriptEvent::Result { call_id, result }, _) => {
                let place = Place { root: &self.root, cwd: &self.cwd };
                let seen =
                    ObservedCall::new(&self.calls.remove(&call_id)?, &result, Change::default(), place);
                if let Some(turn) = &mut self.open {
                    turn.edited.retain(|path| !seen.edited.contains(path));
                    turn.edited.extend_from_slice(&seen.edited);
                }
                return Some(Played::Call(seen));
            }
            (TranscriptEvent::Answer(answer), Some(turn)) => {
                (turn.answer, turn.at) = (Some(answer), entry.at.or(turn.at))
            }
            // Typed while the agent worked, so one answer serves both.
            (TranscriptEvent::Prompt(more), Some(Turn { prompt, answer: None, .. })) => {
                prompt.extend(["\n\n", &more])
            }
            (TranscriptEvent::Prompt(prompt), _) if !entry.aside => {
                let turn = Turn { at: entry.at, folder: self.cwd.clone(), prompt, ..Turn::default() };
                return self.open.replace(turn).map(Played::Turn);
            }
            // What follows a hook's feedback or a notification is not the answer to the user.
            (TranscriptEvent::Injected, Some(Turn { answer: Some(_), .. }))
            | (TranscriptEvent::Completion, Some(_)) => {
                return self.finish().map(Played::Turn);
            }
            (TranscriptEvent::Interrupt | TranscriptEvent::Error(_), Some(_)) => {
                return self.finish().map(|turn| Played::Turn(Turn { answer: None, ..turn }));
            }
            _ => {}
        }
        None
    }

    /// The turn that the transcript ends in.
    pub fn finish(&mut self) -> Option<Turn> {
        self.open.take()
    }
}
