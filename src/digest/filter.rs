//! Keeping forgotten text from coming back out of a host's transcript.

use super::Tally;
use super::replay::Turn;
use crate::base::id::SessionId;
use crate::base::record::Record;
use crate::memory::erase::{Eraser, Holder, MARK};
use crate::turn::exchange;
use crate::turn::record::TurnRecord;

/// Takes out of one session's transcript whatever was forgotten since the host wrote it.
pub struct TranscriptFilter<'a> {
    eraser: &'a Eraser,
    session: &'a SessionId,
}

impl<'a> TranscriptFilter<'a> {
    pub fn new(eraser: &'a Eraser, session: &'a SessionId) -> Self {
        Self { eraser, session }
    }

    /// Whether `forget` has taken something out of a session's turns. The transcript may word that otherwise
    /// than the hooks heard it, and a marker of the first release could not know it again at all.
    pub fn has_erased(turns: &[Record<TurnRecord>]) -> bool {
        turns.iter().any(|record| match &record.body {
            TurnRecord::Exchange(turn) => turn.prompt.contains(MARK) || turn.answer.contains(MARK),
            TurnRecord::Interrupted { prompt, .. } => prompt.contains(MARK),
            _ => false,
        })
    }

    /// The text as it may be stored, if it holds anything forgotten.
    pub fn erase(&self, text: &str) -> Option<String> {
        if self.eraser.is_empty() {
            return None;
        }
        self.eraser.erase(&exchange::clean(text), Holder::Record(Some(self.session.as_str())))
    }

    /// The turn without its quotations of forgotten text. `None` if it is the turn of a forgotten exchange.
    pub fn permitted(&self, turn: Turn) -> Option<Turn> {
        if self.is_forgotten(&turn) {
            return None;
        }
        let prompt = self.erase(&turn.prompt).unwrap_or(turn.prompt);
        let answer = turn.answer.map(|answer| self.erase(&answer).unwrap_or(answer));
        Some(Turn { prompt, answer, ..turn })
    }

    pub fn is_forgotten(&self, turn: &Turn) -> bool {
        self.eraser.came_from(self.session.as_str())
            && self
                .eraser
                .is_part(exchange::kept_prompt(&exchange::clean(&turn.prompt)), self.session.as_str())
    }

    pub fn erase_tally(&self, tally: &mut Tally) {
        tally.erase(|text| self.erase(text));
    }
}
