//! A memory's score, tier and status, folded from its facts.
//!
//! The points, thresholds, ages and weights here are choices. None was measured.
//!
//! A memory rises from `working` to `history` with a score of 0.70 after 2 verdicts, or by its salience at a
//! session's end. It rises to `patterns` with 0.90 and 5 successes since then, and falls back below 0.40. It
//! is retired when a verdict that names it leaves it below 0.20, or below 0.10 in its first week. A takeaway
//! starts at 0.70 if it was filed as `worked` or corrects another note, and at 0.55 as `partial`.
//!
//! Salience weighs importance, score, the number of accesses and how recent the last was. An access is being
//! recalled, being stored again by another session or by `remember`, or a `worked` verdict.

use chrono::TimeDelta;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::fact::RecordKey;
use super::{Earned, Fact, FactKind, Judge, Kind, Location, Outcome, SessionKey, Source, living};
use crate::base::id::MemoryId;
use crate::base::time::Timestamp;

const ALWAYS: Timestamp = Timestamp::from_millis(i64::MIN);
const NEVER: Timestamp = Timestamp::from_millis(i64::MAX);
const RECENCY_HALF_LIFE_DAYS: f64 = 14.0;
/// The score of a memory that has worked once and never failed.
const PROVEN_SCORE: u8 = 70;
/// Further accesses add nothing to salience.
const FREQUENT_ACCESSES: f64 = 10.0;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Working,
    History,
    Patterns,
}

/// A dormant memory is recalled only by a strong match. `search --all` alone finds the retired and the replaced.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Display, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Active,
    Dormant,
    Retired,
    Replaced,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryState {
    pub kind: Kind,
    pub tier: Tier,
    /// In hundredths, because 0.7 + 0.2 falls short of 0.9 in floating point.
    pub score: u8,
    pub worked: u32,
    pub partial: u32,
    pub failed: u32,
    pub last_outcome: Option<Outcome>,
    pub last_used: Option<Timestamp>,
    pub accesses: u32,
    pub last_access: Option<Timestamp>,
    pub pinned: bool,
    pub is_rule: bool,
    pub replaced_by: Option<MemoryId>,
    /// The user said that it is wrong.
    pub is_overruled: bool,
    /// It is an exchange, and the agent found from the user's next message that it had worked.
    pub was_accepted: bool,
    /// It is an exchange, and its own turn was judged to have failed.
    pub was_rejected: bool,
    /// Someone chose to store it, here or where it was imported from.
    pub is_chosen: bool,
    /// When it was last stored, or named as having worked.
    pub confirmed: Timestamp,
    pub created: Timestamp,
    /// The time of the newest record about it.
    pub updated: Timestamp,
    /// The session that first stored it.
    pub session: Option<SessionKey>,
    /// The record that gave it its text.
    pub origin: Location,
    /// `forget` has taken something out of that text.
    is_cut: bool,
    /// The later records that stored the same text, perhaps with more tags.
    pub restatements: Vec<Location>,
    pub summary: Option<Location>,
    last_seen: Timestamp,
    /// Since the last change of tier.
    half_successes: u32,
    /// The score that the last verdict to name it left.
    named_score: Option<u8>,
    /// Whether that verdict was `failed`.
    pub is_discredited: bool,
    /// A later turn's verdict has named it, and said that it worked.
    is_vouched_for: bool,
    /// Every turn that stored it was taken back.
    pub is_rewound: bool,
}

impl MemoryState {
    /// Folds facts that are in order, and gives `note` what the memory has earned.
    /// `None` if it was never stored, or is forgotten.
    pub fn fold(facts: &[Fact], mut note: impl FnMut(Earned)) -> Option<Self> {
        let facts = living(facts);
        let (first, mut state) =
            facts.iter().enumerate().find_map(|(at, fact)| Some((at, Self::initial(fact)?)))?;
        if let FactKind::Stored { filed_as: Some(Outcome::Worked), about: Some(exchange), .. } =
            facts[first].change
        {
            note(Earned { exchange, halves: halves(Outcome::Worked) });
        }
        // Facts dated before the memory itself, by a clock that was behind, count too.
        state.apply_all(facts[..first].iter().chain(&facts[first + 1..]), note);
        state.is_rewound = is_rewound(facts);
        Some(state)
    }

    pub(super) fn apply_all<'a>(
        &mut self,
        facts: impl Iterator<Item = &'a Fact> + Clone,
        mut note: impl FnMut(Earned),
    ) {
        let (mut judged_turns, mut repeating_sessions) = (FxHashSet::default(), FxHashSet::default());
        // A turn may go on after its evidence was taken, and then the last evidence holds.
        let last_evidence: FxHashMap<_, _> = facts.clone().filter_map(Self::evidence).collect();
        for fact in facts {
            let counts = match fact.change {
                _ if Self::evidence(fact).is_some_and(|(turn, outcome)| last_evidence[&turn] != outcome) => {
                    false
                }
                FactKind::Judged { turn, .. } => judged_turns.insert(turn),
                // A session that goes round in circles has not found the text useful.
                FactKind::Repeated { session } => {
                    self.session != Some(session) && repeating_sessions.insert(session)
                }
                change => !change.is_link(),
            };
            if counts {
                self.apply(fact, &mut note);
            }
        }
    }

    /// The turn and the outcome, if the fact is a turn's evidence standing in for a verdict.
    fn evidence(fact: &Fact) -> Option<(RecordKey, Outcome)> {
        match fact.change {
            FactKind::Judged { turn, outcome, by: Judge::Observed, named: false, .. } => {
                Some((turn, outcome))
            }
            _ => None,
        }
    }

    fn initial(fact: &Fact) -> Option<Self> {
        let FactKind::Stored { kind, source, session, filed_as, is_cut, is_rule, .. } = fact.change else {
            return None;
        };
        Some(Self {
            kind,
            tier: if source.is_explicit() { Tier::History } else { Tier::Working },
            // A lesson drawn from a failure starts level, since it is not what failed.
            score: match filed_as {
                Some(Outcome::Worked) => 70,
                Some(Outcome::Partial) => 55,
                _ => 50,
            },
            worked: 0,
            partial: 0,
            failed: 0,
            last_outcome: None,
            last_used: None,
            accesses: 0,
            last_access: None,
            pinned: false,
            is_rule,
            replaced_by: None,
            is_overruled: false,
            was_accepted: false,
            was_rejected: false,
            is_chosen: source.is_explicit() || source == Source::Import && kind == Kind::Note,
            confirmed: fact.at,
            created: fact.at,
            updated: fact.at,
            session,
            origin: fact.location,
            is_cut,
            restatements: Vec::new(),
            summary: None,
            last_seen: fact.at,
            half_successes: 0,
            named_score: None,
            is_discredited: false,
            is_vouched_for: false,
            is_rewound: false,
        })
    }

    fn apply(&mut self, fact: &Fact, mut note: impl FnMut(Earned)) {
        self.updated = self.updated.max(fact.at);
        match fact.change {
            FactKind::Stored { kind, source, is_cut, is_rule, .. } => {
                self.is_rule |= is_rule;
                if self.is_cut && !is_cut && source.is_explicit() {
                    self.restatements.push(self.origin);
                    (self.origin, self.is_cut) = (fact.location, false);
                } else {
                    self.restatements.push(fact.location);
                }
                self.access(fact.at);
                self.confirmed = self.confirmed.max(fact.at);
                if source.is_explicit() {
                    (self.is_chosen, self.is_overruled) = (true, false);
                    self.kind = if kind == Kind::Profile { kind } else { self.kind };
                    (self.replaced_by, self.named_score, self.is_discredited) = (None, None, false);
                    self.promote();
                }
            }
            FactKind::Repeated { .. } => {
                self.access(fact.at);
                self.confirmed = self.confirmed.max(fact.at);
            }
            FactKind::Shown { .. } => self.access(fact.at),
            FactKind::Summarised => self.summary = Some(fact.location),
            FactKind::Judged { outcome: Outcome::Unknown, .. }
            | FactKind::Judged { by: Judge::Disputed, .. } => {}
            FactKind::Judged { outcome, named, is_own_turn, on, .. } => {
                self.judge(outcome, fact.at);
                if named {
                    (self.named_score, self.is_discredited) = (Some(self.score), outcome == Outcome::Failed);
                }
                self.was_accepted |= named && outcome == Outcome::Worked && is_own_turn;
                self.was_rejected |= outcome == Outcome::Failed && is_own_turn;
                if named && outcome == Outcome::Worked && !is_own_turn {
                    (self.is_vouched_for, self.confirmed) = (true, self.confirmed.max(fact.at));
                }
                if let Some(exchange) = on {
                    note(Earned { exchange, halves: halves(outcome) });
                }
            }
            FactKind::Promoted => self.promote(),
            FactKind::Pinned(pinned) => self.pinned = pinned,
            FactKind::Replaced { by } => self.replaced_by = Some(by),
            FactKind::Overruled => self.is_overruled = true,
            FactKind::Forgotten { .. }
            | FactKind::KnewOf { .. }
            | FactKind::Rewound { .. }
            | FactKind::Succeeded { .. }
            | FactKind::Tested { .. }
            | FactKind::Taught { .. } => {}
        }
    }

    fn access(&mut self, at: Timestamp) {
        self.accesses += 1;
        self.last_access = self.last_access.max(Some(at));
        self.last_seen = self.last_seen.max(at);
    }

    fn judge(&mut self, outcome: Outcome, at: Timestamp) {
        let (count, points) = match outcome {
            Outcome::Worked => (&mut self.worked, 20),
            Outcome::Partial => (&mut self.partial, 5),
            Outcome::Failed => (&mut self.failed, -30),
            Outcome::Unknown => return,
        };
        *count += 1;
        self.score = self.score.saturating_add_signed(points).min(100);
        self.half_successes += u32::from(halves(outcome));
        (self.last_outcome, self.last_used) = (Some(outcome), Some(at));
        self.last_seen = self.last_seen.max(at);
        if outcome == Outcome::Worked {
            self.access(at);
        }
        match self.tier {
            Tier::Working if self.score >= 70 && self.uses() >= 2 => self.move_to(Tier::History),
            Tier::History if self.score >= 90 && self.uses() >= 3 && self.half_successes >= 10 => {
                self.move_to(Tier::Patterns)
            }
            Tier::Patterns if self.score < 40 => self.move_to(Tier::History),
            _ => {}
        }
    }

    fn promote(&mut self) {
        if self.tier == Tier::Working {
            self.move_to(Tier::History);
        }
    }

    fn move_to(&mut self, tier: Tier) {
        (self.tier, self.half_successes) = (tier, 0);
    }

    pub fn uses(&self) -> u32 {
        self.worked + self.partial + self.failed
    }

    pub fn successes(&self) -> f64 {
        f64::from(self.worked) + f64::from(self.partial) / 2.0
    }

    pub fn trust(&self) -> f64 {
        f64::from(self.score) / 100.0
    }

    /// The 95% Wilson lower bound of successes over uses; 0.5 with no uses.
    pub fn confidence(&self) -> f64 {
        const Z: f64 = 1.96;
        let uses = f64::from(self.uses());
        if self.uses() == 0 {
            return 0.5;
        }
        let rate = self.successes() / uses;
        let spread = Z * (rate * (1.0 - rate) / uses + Z * Z / (4.0 * uses * uses)).sqrt();
        thousandths(((rate + Z * Z / (2.0 * uses) - spread) / (1.0 + Z * Z / uses)).max(0.0))
    }

    /// How much the memory has mattered lately, from 0 to 1. With no new fact it can only fall.
    pub fn salience(&self, importance: f64, now: Timestamp) -> f64 {
        let days_since = |at| (now - at).as_seconds_f64().max(0.0) / 86_400.0;
        let recency = self.last_access.map_or(0.0, |at| (-days_since(at) / RECENCY_HALF_LIFE_DAYS).exp2());
        let frequency = (f64::from(self.accesses) / FREQUENT_ACCESSES).min(1.0);
        thousandths(0.15 * importance + 0.15 * self.trust() + 0.40 * frequency + 0.30 * recency)
    }

    pub fn status(&self, now: Timestamp) -> Status {
        match self.replaced_by {
            Some(_) => Status::Replaced,
            None if now >= self.withdrawn_from() => Status::Retired,
            None if now >= self.dormant_from() => Status::Dormant,
            None => Status::Active,
        }
    }

    /// When it is retired or replaced, unless a new fact comes first.
    pub fn withdrawn_from(&self) -> Timestamp {
        match self.named_score.map(|named| named.max(self.score)) {
            _ if self.replaced_by.is_some() || self.is_overruled => ALWAYS,
            _ if self.is_kept() => NEVER,
            _ if self.is_rewound => ALWAYS,
            Some(..10) => ALWAYS,
            // Up to seven whole days old, it gets the benefit of the doubt.
            Some(..20) => self.created + TimeDelta::days(8),
            _ => NEVER,
        }
    }

    /// When it goes dormant, unless a new fact comes first.
    pub fn dormant_from(&self) -> Timestamp {
        match self.tier {
            _ if self.is_kept() => NEVER,
            Tier::Working => self.last_seen + TimeDelta::days(30),
            Tier::History => self.last_seen + TimeDelta::days(180),
            Tier::Patterns => NEVER,
        }
    }

    /// Neither age nor verdicts take it out of recall.
    pub fn is_kept(&self) -> bool {
        self.pinned || self.is_rule || self.kind == Kind::Profile
    }

    /// Whether it has been named as having worked, and not failed since. Being shown proves nothing.
    pub fn is_proven(&self) -> bool {
        self.is_vouched_for && !self.is_discredited && self.score >= PROVEN_SCORE
    }

    /// Its verdicts in a few words, if it has any: `worked 3 of 4`, `failed`.
    pub fn track_record(&self) -> Option<String> {
        Some(match (self.worked, self.partial, self.failed) {
            (0, 0, 0) => return None,
            (1, 0, 0) => "worked".to_owned(),
            (0, 1, 0) => "partly worked".to_owned(),
            (0, 0, 1) => "failed".to_owned(),
            (0, _, 0) => format!("partly worked {0} of {0}", self.uses()),
            (0, _, failed) => format!("failed {failed} of {}", self.uses()),
            (worked, ..) => format!("worked {worked} of {}", self.uses()),
        })
    }
}

fn halves(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Worked => 2,
        Outcome::Partial => 1,
        Outcome::Failed | Outcome::Unknown => 0,
    }
}

fn is_rewound(facts: &[Fact]) -> bool {
    let is_taken_back = |number: usize, session| {
        facts[number..].iter().any(|later| later.change == FactKind::Rewound { session })
    };
    facts.iter().enumerate().all(|(number, fact)| match fact.change {
        FactKind::Stored { source, .. } if source.is_explicit() => false,
        FactKind::Stored { session, .. } => session.is_some_and(|session| is_taken_back(number, session)),
        FactKind::Repeated { session } => is_taken_back(number, session),
        _ => true,
    })
}

pub(super) fn thousandths(value: f64) -> f64 {
    (value * 1_000.0).round() / 1_000.0
}

#[cfg(test)]
mod tests;
