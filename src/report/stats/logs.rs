//! What the sessions' own logs add up to: cost and benefit, over one and the same period.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use strum::{IntoStaticStr, VariantArray};

use super::{Counts, Period};
use crate::base::id::{MemoryId, RecordId, SessionId};
use crate::base::record::Record;
use crate::memory::{Judge, Kind, Outcome, Verdict};
use crate::turn::record::{Injected, Purpose, TurnRecord};

/// Hosts do not say how many tokens a hook's text took, so this usual ratio stands in.
const CHARS_PER_TOKEN: u64 = 4;

#[derive(Debug, Default, Serialize)]
pub struct LogStats {
    pub turns: TurnStats,
    pub verdicts: VerdictStats,
    pub injected: InjectionStats,
    pub recalled: RecallStats,
    pub fixes: FixStats,
    pub drift: DriftStats,
}

#[derive(Debug, Default, Serialize)]
pub struct TurnStats {
    /// The period of all the logs.
    pub period: Period,
    /// The sessions whose logs are still kept.
    pub sessions: u64,
    /// Prompts that got an answer.
    pub total: u64,
    pub with_recall: u64,
    pub interrupted: u64,
}

/// Verdicts on turns. `given` and `missing` add up to the turns.
#[derive(Debug, Default, Serialize)]
pub struct VerdictStats {
    pub given: u64,
    pub missing: u64,
    pub agent: Counts<Outcome>,
    pub observed: Counts<Outcome>,
    pub disputed: u64,
    /// The turns that the agent was asked to judge.
    pub asked: u64,
    /// Those of them that it did not, whether or not the evidence stood in.
    pub unanswered: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct InjectionStats {
    pub chars: u64,
    pub estimated_tokens: u64,
    pub chars_by_purpose: Counts<Purpose>,
    pub times_by_purpose: Counts<Purpose>,
    pub compared: TokenComparison,
}

/// Over the sessions of which both sides are known.
#[derive(Debug, Default, Serialize)]
pub struct TokenComparison {
    pub sessions: u64,
    pub estimated_tokens: u64,
    /// Those sessions' [`super::new_tokens`].
    pub session_tokens: u64,
}

/// Each time that a memory was shown for a prompt, and what came of it.
#[derive(Debug, Default, Serialize)]
pub struct RecallStats {
    pub shown: u64,
    #[serde(flatten)]
    pub results: Counts<VerdictResult>,
    /// The agent named it as having helped.
    pub used: u64,
    /// The agent judged the turn, and left it out of the memories that it used.
    pub unused: u64,
    /// The agent named it as failed, or the user has overruled it since.
    pub misleading: u64,
    /// The memories that were most often unused or misleading, and are still being shown.
    pub noisiest: Vec<Noise>,
    #[serde(skip)]
    pub(super) noise: FxHashMap<MemoryId, Noise>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Noise {
    pub id: MemoryId,
    pub text: String,
    pub shown: u64,
    pub unused: u64,
    pub misleading: u64,
}

impl RecallStats {
    /// `verdict` is the memory's own, with whether it was named.
    fn add(
        &mut self,
        id: MemoryId,
        verdict: Option<(VerdictResult, bool)>,
        is_judged: bool,
        is_overruled: bool,
    ) {
        self.shown += 1;
        self.results.add(verdict.map_or(VerdictResult::Unjudged, |(result, _)| result));
        let noise = self.noise.entry(id).or_insert_with(|| Noise { id, ..Noise::default() });
        noise.shown += 1;
        match verdict {
            Some((VerdictResult::Worked | VerdictResult::Partial, true)) => self.used += 1,
            _ if is_overruled || verdict == Some((VerdictResult::Failed, true)) => {
                (self.misleading, noise.misleading) = (self.misleading + 1, noise.misleading + 1);
            }
            None if is_judged => (self.unused, noise.unused) = (self.unused + 1, noise.unused + 1),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum VerdictResult {
    Worked,
    Partial,
    Failed,
    Disputed,
    Unjudged,
}

/// Each time that a fix was shown for an error, and what came of it.
#[derive(Debug, Default, Serialize)]
pub struct FixStats {
    pub shown: u64,
    /// It was followed, and the check passed.
    pub worked: u64,
    /// It was followed, and the error came back.
    pub failed: u64,
    pub unjudged: u64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct DriftStats {
    /// The calls that were weighed against a work item.
    pub calls: u64,
    pub drifted: u64,
}

/// The verdicts on memories, by the occasion that earned them.
#[derive(Default)]
pub struct VerdictsByOccasion {
    on_turns: FxHashMap<(MemoryId, RecordId), (VerdictResult, bool)>,
    pub overruled: FxHashSet<MemoryId>,
    /// A session is shown a fix once.
    on_errors: FxHashMap<(MemoryId, SessionId), Outcome>,
}

impl VerdictsByOccasion {
    pub fn add(&mut self, kind: Kind, Verdict { memory, outcome, by, named, session, turn, .. }: Verdict) {
        // The evidence names no memory but a fix that it saw followed.
        if kind == Kind::Fix && by == Judge::Observed && named {
            self.on_errors.insert((memory, session), outcome);
        } else {
            self.on_turns.entry((memory, turn)).or_insert((VerdictResult::of(outcome, by), named));
        }
    }
}

impl LogStats {
    /// Adds one session, and returns the characters injected into it. `own_tokens` comes from its digest.
    pub(super) fn add(
        &mut self,
        session: &SessionId,
        records: &[Record<TurnRecord>],
        on_memories: &VerdictsByOccasion,
        own_tokens: Option<u64>,
    ) -> u64 {
        self.turns.sessions += 1;
        // A hook that was killed may have logged what its successor logs again, so turns are counted by id.
        let (mut finished, mut verdicts) = (FxHashMap::default(), FxHashMap::default());
        let (mut interrupted, mut asked) = (FxHashSet::default(), FxHashSet::default());
        let chars_before = self.injected.chars;
        for record in records {
            self.turns.period.include(record.at);
            match &record.body {
                TurnRecord::Exchange(exchange) => _ = finished.insert(&exchange.turn, &exchange.shown),
                TurnRecord::Interrupted { lapsed: true, .. } => {}
                TurnRecord::Interrupted { turn, .. } => _ = interrupted.insert(turn),
                TurnRecord::Verdict { turn, outcome, by } => _ = verdicts.insert(turn, (*outcome, *by)),
                TurnRecord::Injected(injected) => {
                    asked.extend(&injected.about);
                    self.injected.add(injected);
                    if injected.purpose == Purpose::Fix {
                        for &fix in &injected.memories {
                            self.fixes.add(on_memories.on_errors.get(&(fix, session.clone())).copied());
                        }
                    }
                }
            }
        }
        self.turns.interrupted += interrupted.len() as u64;
        for (turn, shown) in finished {
            self.turns.total += 1;
            self.turns.with_recall += u64::from(!shown.is_empty());
            self.verdicts.add(verdicts.get(turn).copied(), asked.contains(turn));
            let is_judged =
                matches!(verdicts.get(turn), Some((outcome, Judge::Agent)) if *outcome != Outcome::Unknown);
            for &memory in shown {
                let verdict = on_memories.on_turns.get(&(memory, turn.clone())).copied();
                self.recalled.add(memory, verdict, is_judged, on_memories.overruled.contains(&memory));
            }
        }
        let chars = self.injected.chars - chars_before;
        if let Some(tokens @ 1..) = own_tokens {
            self.injected.compared.add(chars, tokens);
        }
        chars
    }
}

impl VerdictStats {
    fn add(&mut self, verdict: Option<(Outcome, Judge)>, was_asked: bool) {
        match verdict {
            Some((outcome, Judge::Agent)) => self.agent.add(outcome),
            Some((outcome, Judge::Observed)) => self.observed.add(outcome),
            Some((_, Judge::Disputed)) => self.disputed += 1,
            None => self.missing += 1,
        }
        self.given += u64::from(verdict.is_some());
        self.asked += u64::from(was_asked);
        self.unanswered += u64::from(was_asked && verdict.is_none_or(|(_, by)| by == Judge::Observed));
    }

    /// Each of the agent's verdicts is a tool call, also when it is disputed.
    pub fn calls(&self) -> u64 {
        self.agent.total() + self.disputed
    }
}

impl InjectionStats {
    fn add(&mut self, &Injected { purpose, chars, .. }: &Injected) {
        self.chars_by_purpose.add_many(purpose, chars as u64);
        self.times_by_purpose.add(purpose);
        self.chars = self.chars_by_purpose.total();
        self.estimated_tokens = self.chars.div_ceil(CHARS_PER_TOKEN);
    }

    /// Each held stop is one more request to the model.
    pub fn holds(&self) -> u64 {
        self.times_by_purpose.of(Purpose::Hold)
    }
}

impl TokenComparison {
    fn add(&mut self, chars: u64, own_tokens: u64) {
        self.sessions += 1;
        self.estimated_tokens = self.estimated_tokens.saturating_add(chars.div_ceil(CHARS_PER_TOKEN));
        self.session_tokens = self.session_tokens.saturating_add(own_tokens);
    }
}

impl FixStats {
    fn add(&mut self, outcome: Option<Outcome>) {
        self.shown += 1;
        match outcome {
            Some(Outcome::Worked) => self.worked += 1,
            Some(Outcome::Failed) => self.failed += 1,
            _ => self.unjudged += 1,
        }
    }
}

impl DriftStats {
    pub(super) fn add(&mut self, drifted: bool) {
        self.calls += 1;
        self.drifted += u64::from(drifted);
    }
}

impl VerdictResult {
    pub fn of(outcome: Outcome, by: Judge) -> Self {
        match (outcome, by) {
            (_, Judge::Disputed) => Self::Disputed,
            (Outcome::Worked, _) => Self::Worked,
            (Outcome::Partial, _) => Self::Partial,
            (Outcome::Failed, _) => Self::Failed,
            (Outcome::Unknown, _) => Self::Unjudged,
        }
    }
}
