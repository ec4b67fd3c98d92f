//! What a session's tool calls have shown so far: a bounded state, kept in its `state.json`.

use serde::{Deserialize, Serialize};

use crate::base::id::RecordId;
use crate::memory::Outcome;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watch {
    touched: Vec<String>,
}

/// What one turn did. Paths are relative to the project's root where they lie inside it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TurnWork {
    pub edited: Vec<String>,
    pub calls: usize,
    /// The outcome that tests, errors and interruptions show, if they show one.
    pub observed: Option<Outcome>,
}

impl Watch {
    /// Makes `turn` the cause of the calls that follow.
    pub fn begin_turn(&mut self, _turn: &RecordId) {}

    /// `interrupted` says that the user stopped the turn before its answer.
    pub fn end_turn(&mut self, _interrupted: bool) -> TurnWork {
        TurnWork::default()
    }

    /// The files that the session has read or edited most recently.
    pub fn touched(&self) -> &[String] {
        &self.touched
    }

    /// The check that failed last and has not passed since, with its error, on one line.
    pub fn failing_check(&self) -> Option<String> {
        None
    }
}
