//! What caused a call, as far as that is known when it ends.
//!
//! A subagent's call names the subagent, but the host may name the subagent's own cause only later.
//! Those are joined when the log is read, in `tree`.
//!
//! Codex CLI does not say which call started a subagent, so its subagents are paired with those calls in
//! order.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::seen::{CallKind, ObservedCall};
use crate::base::id::RecordId;
use crate::base::time::Timestamp;

/// A skill or subagent that has caused nothing for this long is over: its end may never be reported.
const IDLE: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Links {
    turn: Option<RecordId>,
    open: Option<Opener>,
}

/// A call that later calls of the main agent belong to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Opener {
    call: String,
    tool: String,
    at: Timestamp,
    has_children: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    /// The host's id for the call, or one made up for it.
    pub call: String,
    /// A turn's id or a call's.
    pub parent: Option<String>,
    /// Whether a subagent or a skill caused it.
    pub delegated: bool,
}

impl Links {
    pub fn begin_turn(&mut self, turn: &RecordId) {
        *self = Self { turn: Some(turn.clone()), open: None };
    }

    /// Links a subagent or a skill that is about to run.
    pub fn start(&mut self, seen: &ObservedCall, now: Timestamp) -> Link {
        if matches!(seen.kind, CallKind::Skill) && seen.agent.is_none() {
            self.open = None;
        }
        let link = self.link(seen, now);
        // Hosts that give calls ids also mark a subagent's calls, so an unmarked one is the main agent's.
        if seen.agent.is_none() && (matches!(seen.kind, CallKind::Skill) || seen.id.is_none()) {
            self.open = Some(Opener {
                call: link.call.clone(),
                tool: seen.tool.clone(),
                at: now,
                has_children: false,
            });
        }
        link
    }

    pub fn finish(&mut self, seen: &ObservedCall, now: Timestamp) -> Link {
        let is_skill = matches!(seen.kind, CallKind::Skill);
        let is_this =
            |open: &mut Opener| open.tool == seen.tool && seen.id.as_ref().is_none_or(|id| *id == open.call);
        match self.open.take_if(is_this) {
            Some(opener) => {
                let link = Link { call: opener.call.clone(), ..self.link(seen, now) };
                // A skill that ends at once has only loaded instructions, which the next calls follow.
                self.open = (is_skill && seen.success && !opener.has_children).then_some(opener);
                link
            }
            None if is_skill && seen.success => self.start(seen, now),
            None => self.link(seen, now),
        }
    }

    fn link(&mut self, seen: &ObservedCall, now: Timestamp) -> Link {
        self.open.take_if(|open| (now - open.at).abs() > IDLE);
        let opener = self.open.as_mut().map(|open| {
            (open.at, open.has_children) = (now, true);
            open.call.clone()
        });
        Link {
            call: seen.id.clone().unwrap_or_else(|| RecordId::new(now).as_str().to_owned()),
            delegated: seen.agent.is_some() || opener.is_some(),
            parent: opener.or_else(|| Some(self.turn.as_ref()?.as_str().to_owned())),
        }
    }
}
