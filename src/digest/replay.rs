//! A transcript's turns and calls, as the hooks would have seen them.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::entry::{Sequel, TranscriptEntry, TranscriptEvent};
use crate::activity::call::{Call, Change};
use crate::activity::path::Place;
use crate::activity::seen::ObservedCall;
use crate::base::time::Timestamp;

#[derive(Debug)]
pub struct Replay {
    root: PathBuf,
    cwd: PathBuf,
    branch: Option<String>,
    calls: FxHashMap<Option<String>, Call>,
    open: Option<OpenTurn>,
    /// The user stopped the last turn.
    was_stopped: bool,
}

#[derive(Debug, Default)]
struct OpenTurn {
    turn: Turn,
    /// The answer that it had when it was last carried on, which stands if no other comes.
    earlier: Option<String>,
    /// The ids of its calls, and of the agents that they started.
    started: FxHashSet<String>,
    topic: Topic,
}

/// What the agent is responding to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Topic {
    #[default]
    Prompt,
    /// Our own hold.
    Hold,
    /// Our own hold, to which it has replied.
    FollowedUp,
    /// Something that is no part of the turn, such as a scheduled prompt.
    Other,
}

/// Its prompt and answer are not redacted yet.
#[derive(Debug, Default, PartialEq)]
pub struct Turn {
    pub at: Option<Timestamp>,
    /// The working directory when it began.
    pub folder: PathBuf,
    /// The branch when it ended.
    pub branch: Option<String>,
    pub prompt: String,
    /// The text that ended the turn. `None` if it was cut short.
    pub answer: Option<String>,
    pub edited: Vec<String>,
    /// It came after the user stopped the agent, or began by taking back earlier edits.
    pub overturns: bool,
}

pub enum Played {
    Call(ObservedCall),
    Turn(Turn),
}

impl Replay {
    /// Paths are given relative to `root`. `cwd` holds until the transcript names another.
    pub fn new(root: &Path, cwd: &Path) -> Self {
        Self {
            root: root.to_owned(),
            cwd: cwd.to_owned(),
            branch: None,
            calls: FxHashMap::default(),
            open: None,
            was_stopped: false,
        }
    }

    pub fn play(&mut self, entry: TranscriptEntry) -> Option<Played> {
        let open = if entry.aside { None } else { self.open.as_mut() };
        match (entry.event, open) {
            (TranscriptEvent::Folder(cwd), _) if !entry.aside => self.cwd = cwd,
            (TranscriptEvent::Branch(branch), open) if !entry.aside => {
                if let Some(open) = open.filter(|open| !open.has_answer()) {
                    open.turn.branch.clone_from(&branch);
                }
                self.branch = branch;
            }
            (TranscriptEvent::Call { call, .. }, open) => {
                if let Some(open) = open.filter(|open| open.topic == Topic::Prompt) {
                    open.turn.answer = None;
                    open.started.extend(call.id.clone());
                }
                self.calls.insert(call.id.clone(), call);
            }
            (TranscriptEvent::Result { call_id, result }, _) => {
                let place = Place { root: &self.root, cwd: &self.cwd };
                let seen =
                    ObservedCall::new(&self.calls.remove(&call_id)?, &result, Change::default(), place);
                if let Some(open) = &mut self.open {
                    open.note_result(&seen);
                }
                return Some(Played::Call(seen));
            }
            (TranscriptEvent::Answer(answer), Some(open)) if open.topic == Topic::Prompt => {
                (open.turn.answer, open.turn.at) = (Some(answer), entry.at.or(open.turn.at))
            }
            (TranscriptEvent::Answer(_), Some(open)) if open.topic == Topic::Hold => {
                open.topic = Topic::FollowedUp
            }
            // Typed while the agent worked, so one answer serves both.
            (TranscriptEvent::Prompt(more), Some(open)) if !open.has_answer() => {
                open.turn.prompt.extend(["\n\n", &more])
            }
            (TranscriptEvent::Prompt(prompt), _) if !entry.aside => {
                let (folder, branch) = (self.cwd.clone(), self.branch.clone());
                let overturns = std::mem::take(&mut self.was_stopped);
                let turn = Turn { at: entry.at, folder, branch, prompt, overturns, ..Turn::default() };
                let finished = self.finish();
                self.open = Some(OpenTurn { turn, ..OpenTurn::default() });
                return finished.map(Played::Turn);
            }
            (TranscriptEvent::Injected, Some(open))
                if open.turn.answer.is_some() || open.topic == Topic::FollowedUp =>
            {
                open.turn_to(Topic::Other)
            }
            (TranscriptEvent::Sequel(sequel), Some(open)) => open.carry_on(&sequel),
            (TranscriptEvent::Completion, Some(_)) => return self.finish().map(Played::Turn),
            (event @ (TranscriptEvent::Interrupt | TranscriptEvent::Error(_)), Some(open)) => {
                self.was_stopped = matches!(event, TranscriptEvent::Interrupt);
                open.turn.answer = None;
                return self.finish().map(Played::Turn);
            }
            _ => {}
        }
        None
    }

    /// The turn that the transcript ends in.
    pub fn finish(&mut self) -> Option<Turn> {
        let OpenTurn { turn, earlier, .. } = self.open.take()?;
        Some(Turn { answer: turn.answer.or(earlier), ..turn })
    }
}

impl OpenTurn {
    fn has_answer(&self) -> bool {
        self.turn.answer.is_some() || self.earlier.is_some()
    }

    fn turn_to(&mut self, topic: Topic) {
        self.earlier = self.turn.answer.take().or(self.earlier.take());
        self.topic = topic;
    }

    fn carry_on(&mut self, sequel: &Sequel) {
        let is_at_work = self.topic == Topic::Prompt && self.turn.answer.is_none();
        let topic = match sequel {
            Sequel::Hold => Topic::Hold,
            // It held the same stop as our hook did, or a stop that was not the turn's.
            Sequel::Feedback if matches!(self.topic, Topic::Hold | Topic::Other) => return,
            Sequel::Feedback => Topic::Prompt,
            Sequel::Report { task: None, call: None } if !self.started.is_empty() => Topic::Prompt,
            Sequel::Report { task, call } if task.iter().chain(call).any(|id| self.started.contains(id)) => {
                Topic::Prompt
            }
            Sequel::Report { .. } if is_at_work => return,
            Sequel::Report { .. } => Topic::Other,
        };
        self.turn_to(topic);
    }

    fn note_result(&mut self, seen: &ObservedCall) {
        // Our hold asks for no work, so another hook must have.
        if matches!(self.topic, Topic::Hold | Topic::FollowedUp)
            && seen.agent.is_none()
            && !seen.edited.is_empty()
        {
            self.topic = Topic::Prompt;
        }
        if self.topic == Topic::Prompt {
            self.turn.overturns |= self.turn.edited.is_empty() && seen.discards_changes();
            self.turn.edited.retain(|path| !seen.edited.contains(path));
            self.turn.edited.extend_from_slice(&seen.edited);
            self.started.extend(seen.started_agent.clone());
        }
    }
}
