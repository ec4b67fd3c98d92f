//! Following a failed check until it passes, to learn what fixed it and whether a shown fix helped.
//!
//! Each open failure gathers the commands and edits that come after it. If the same error comes back,
//! those did not help and are dropped. When the check passes, what is left is the fix.

use serde::{Deserialize, Deserializer, Serialize};

use super::call::Change;
use super::fingerprint::Fingerprint;
use super::path;
use super::role::Role;
use super::run::{self, Check, Run};
use super::seen::{Deed, Seen};
use crate::base::id::MemoryId;
use crate::base::json::is_default;
use crate::memory::Outcome;
use crate::memory::fix::{Fix, Step};

const MAX_FAILURES: usize = 4;
/// After more steps than this, nobody can tell which one helped.
const MAX_STEPS: usize = 5;
const MAX_SHOWN: usize = 50;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Failures {
    /// Oldest first.
    open: Vec<Failure>,
    /// The fixes that this session has been shown.
    shown: Vec<MemoryId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Failure {
    check: Check,
    error: Fingerprint,
    agent: Option<String>,
    steps: Vec<Step>,
    /// The error has given way to another, so later steps are not about it.
    #[serde(default, skip_serializing_if = "is_default")]
    gone: bool,
    advice: Option<Advice>,
}

/// A fix that was shown for a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Advice {
    id: MemoryId,
    #[serde(alias = "remedy", deserialize_with = "steps_or_text")]
    steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Lesson {
    Fix {
        fingerprint: String,
        fix: Fix,
    },
    /// A shown fix was followed, with this result.
    Verdict {
        fix: MemoryId,
        outcome: Outcome,
    },
}

impl Failures {
    pub fn observe(&mut self, seen: &Seen) -> Vec<Lesson> {
        let agent = seen.agent.as_deref();
        let mut lessons = Vec::new();
        match &seen.deed {
            Deed::Edit(change) => seen.edited.iter().for_each(|path| self.note_edit(path, change, seen)),
            Deed::Run(run) if !seen.stopped => {
                for (role, check) in run.completed() {
                    if run.passed == Some(true) {
                        lessons.extend(self.pass(check));
                    }
                    self.note_command(*role, check, agent);
                }
                if run.passed == Some(false) {
                    lessons.extend(self.fail(run, agent));
                }
            }
            _ => {}
        }
        self.open.retain(|failure| failure.steps.len() <= MAX_STEPS);
        lessons
    }

    pub fn was_shown(&self, fix: MemoryId) -> bool {
        self.shown.contains(&fix)
    }

    pub fn show(&mut self, error: &Fingerprint, id: MemoryId, steps: Vec<Step>) {
        super::push_bounded(&mut self.shown, id, MAX_SHOWN);
        if let Some(failure) = self.open.iter_mut().rfind(|failure| failure.error.key == error.key) {
            failure.advice = Some(Advice { id, steps });
        }
    }

    /// The check that failed last and has not passed since, with its error.
    pub fn latest(&self) -> Option<String> {
        let failure = self.open.iter().rfind(|failure| failure.check.verifies && !failure.gone)?;
        Some(format!("`{}`: {}", failure.check.command, failure.error.sample))
    }

    /// Two subagents work apart; the main agent and a subagent work together.
    fn watching(&mut self, agent: Option<&str>) -> impl Iterator<Item = &mut Failure> {
        self.open.iter_mut().filter(move |failure| {
            !failure.gone && (agent.is_none() || failure.agent.is_none() || failure.agent.as_deref() == agent)
        })
    }

    fn note_edit(&mut self, path: &str, change: &Change, seen: &Seen) {
        let name = path::file_name(path);
        // A settings file's values may be secrets that no rule knows.
        let line = change
            .line
            .as_ref()
            .filter(|_| seen.paths.len() == 1 && !name.starts_with('.') && !name.ends_with(".env"));
        for failure in self.watching(seen.agent.as_deref()) {
            if !path::is_inert(path) || failure.error.sample.contains(name) {
                failure.add(Step::Edited { path: path.to_owned(), line: line.cloned() });
            }
        }
    }

    fn note_command(&mut self, role: Role, check: &Check, agent: Option<&str>) {
        for failure in self.watching(agent) {
            let is_relevant =
                role == Role::Change || role == Role::Record && failure.check.command.starts_with("git ");
            if is_relevant && !check.covers(&failure.check) {
                failure.add(Step::Ran { command: check.command.clone() });
            }
        }
    }

    fn pass(&mut self, check: &Check) -> Vec<Lesson> {
        let is_ended = |failure: &mut Failure| {
            check.covers(&failure.check) || check.is_like(&failure.check) && check.selects(&failure.error)
        };
        self.open.extract_if(.., is_ended).filter_map(|failure| failure.lesson(check)).collect()
    }

    fn fail(&mut self, run: &Run, agent: Option<&str>) -> Option<Lesson> {
        let (_, check) = run.main();
        let error = run.errors.first()?;
        let recurs = |failure: &Failure| run.errors.iter().any(|error| error.key == failure.error.key);
        for failure in self.open.iter_mut().filter(|failure| check.covers(&failure.check)) {
            // An error that stops the tests from running hides a failed assertion, and does not end it.
            let is_hidden = failure.error.is_assertion() && !error.is_assertion();
            failure.gone |= !recurs(failure) && !is_hidden;
        }
        let known = self.open.iter().position(|failure| check.is_like(&failure.check) && recurs(failure));
        let mut failure = known.map(|index| self.open.remove(index)).unwrap_or_else(|| Failure {
            check: check.clone(),
            error: error.clone(),
            agent: agent.map(str::to_owned),
            steps: Vec::new(),
            gone: false,
            advice: None,
        });
        let refuted = failure.advice.take_if(|advice| advice.is_done(&failure.steps));
        // Steps that follow the advice stay, since the rest of it may yet come.
        failure.steps.retain(|step| failure.advice.as_ref().is_some_and(|advice| advice.includes(step)));
        if !check.covers(&failure.check) || check.differs_from(&failure.check) {
            failure.check = check.clone();
        }
        failure.gone = false;
        super::push_bounded(&mut self.open, failure, MAX_FAILURES);
        refuted.map(|advice| Lesson::Verdict { fix: advice.id, outcome: Outcome::Failed })
    }
}

impl Failure {
    fn add(&mut self, step: Step) {
        let is_same = |known: &Step| follows(known, &step) && follows(&step, known);
        if !self.steps.iter().any(is_same) {
            self.steps.push(step);
        }
    }

    fn lesson(mut self, passed: &Check) -> Option<Lesson> {
        if self.steps.is_empty() && !self.gone && passed.differs_from(&self.check) {
            self.add(Step::RanAs { command: passed.command.clone() });
        }
        if let Some(advice) =
            self.advice.as_ref().filter(|advice| self.steps.iter().any(|step| advice.includes(step)))
        {
            return Some(Lesson::Verdict { fix: advice.id, outcome: Outcome::Worked });
        }
        if self.steps.is_empty() {
            return None;
        }
        let Self { check, error, steps, .. } = self;
        Some(Lesson::Fix {
            fingerprint: error.key,
            fix: Fix { command: check.command, line: error.sample, steps },
        })
    }
}

impl Advice {
    fn includes(&self, step: &Step) -> bool {
        self.steps.iter().any(|advised| follows(step, advised))
    }

    fn is_done(&self, steps: &[Step]) -> bool {
        !self.steps.is_empty()
            && self.steps.iter().all(|advised| steps.iter().any(|step| follows(step, advised)))
    }
}

/// Whether a step does what an advised one says, however it is spelled.
fn follows(step: &Step, advised: &Step) -> bool {
    match (step, advised) {
        (Step::Ran { command }, Step::Ran { command: advised }) => {
            run::essential_words(command).iter().all(|word| advised.contains(word))
        }
        (Step::RanAs { .. }, Step::RanAs { .. }) => true,
        (Step::Edited { path, .. }, Step::Edited { path: advised, .. }) => path == advised,
        _ => false,
    }
}

/// The first release kept a shown fix's steps as text.
fn steps_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Step>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Steps(Vec<Step>),
        Text(String),
    }
    Ok(match Stored::deserialize(deserializer)? {
        Stored::Steps(steps) => steps,
        Stored::Text(text) => Step::all_from_text(&text),
    })
}
