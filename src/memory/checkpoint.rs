//! A fold that has stopped part of the way, so that a much used memory is not folded anew at each use.

use serde::{Deserialize, Serialize};

use super::fact::RecordKey;
use super::{Earned, Fact, FactKind, MemoryState};
use crate::base::id::RecordId;
use crate::base::time::Timestamp;

/// The newest facts stay after the checkpoint, since a parallel session may yet add one among them. A choice.
const LEFT_OPEN: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    state: MemoryState,
    /// The time and record of its last fact.
    last: (Timestamp, RecordKey),
    /// The greatest id of a turn that its facts judge. Ids rise with time, so a new verdict's is greater.
    latest_turn: RecordKey,
    /// Those of its facts that tie the memory to others.
    pub links: Vec<Fact>,
}

impl Checkpoint {
    /// Folds the first of some facts, on top of `earlier` if they continue that, and says how many it took.
    /// The rest continue the new checkpoint. `None` if the memory has no state.
    pub fn among(earlier: Option<&Self>, facts: &[Fact]) -> Option<(Self, usize, Vec<Earned>)> {
        let latest_turn = |facts: &[Fact]| {
            let turns = facts.iter().filter_map(|fact| fact.change.turn());
            turns.chain(earlier.map(|earlier| earlier.latest_turn)).max().unwrap_or_default()
        };
        let can_stop_at = |&count: &usize| {
            let (last, turn) = (facts[count - 1].order(), latest_turn(&facts[..count]));
            facts[count..].iter().all(|fact| follows(fact, last, turn))
        };
        let count = (facts.len().saturating_sub(LEFT_OPEN).max(1)..=facts.len()).find(can_stop_at)?;
        let (taken, mut earned) = (&facts[..count], Vec::new());
        let state = match earlier {
            Some(earlier) => earlier.resume(taken, |one| earned.push(one)),
            None => MemoryState::fold(taken, |one| earned.push(one))?,
        };
        let mut links = earlier.map(|earlier| earlier.links.clone()).unwrap_or_default();
        links.extend(taken.iter().filter(|fact| fact.change.is_link()));
        // A link may be dated before the earlier checkpoint.
        let last = taken[count - 1].order().max(earlier.map(|earlier| earlier.last).unwrap_or_default());
        Some((Self { state, last, latest_turn: latest_turn(taken), links }, count, earned))
    }

    /// Whether folding these on top of it gives what a fold of all the facts would.
    pub fn is_continued_by(&self, facts: &[Fact]) -> bool {
        facts.iter().all(|fact| follows(fact, self.last, self.latest_turn))
    }

    pub fn resume(&self, facts: &[Fact], note: impl FnMut(Earned)) -> MemoryState {
        let mut state = self.state.clone();
        state.apply_all(facts.iter(), note);
        state
    }

    pub fn time(&self) -> Timestamp {
        self.last.0
    }

    pub fn may_have_judged(&self, turn: &RecordId) -> bool {
        super::fact::key_of(turn) <= self.latest_turn
    }
}

/// Whether a fact counts in the same way whatever came before `last`, and leaves that as it counted.
fn follows(fact: &Fact, last: (Timestamp, RecordKey), latest_turn: RecordKey) -> bool {
    match fact.change {
        FactKind::Succeeded { .. } | FactKind::Tested { .. } | FactKind::Taught { .. } => true,
        FactKind::Judged { turn, .. } => fact.order() > last && turn > latest_turn,
        FactKind::Shown { .. }
        | FactKind::Summarised
        | FactKind::Promoted
        | FactKind::Pinned(_)
        | FactKind::Replaced { .. }
        | FactKind::Overruled => fact.order() > last,
        FactKind::Stored { .. }
        | FactKind::Repeated { .. }
        | FactKind::Rewound { .. }
        | FactKind::Forgotten { .. }
        | FactKind::KnewOf { .. } => false,
    }
}
