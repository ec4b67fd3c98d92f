//! A session's events as a tree: prompts, the subagents and skills that they caused, and every call.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::event::{CallEvent, SessionEvent};
use crate::base::record::Record;
use crate::base::time::Timestamp;

/// Real subagents nest a few levels. A deeper call is shown at the top.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Node {
    pub id: String,
    pub parent: Option<String>,
    pub timestamp: Timestamp,
    /// `UserQuery` for a prompt.
    pub tool: String,
    pub summary: String,
    pub file_paths: Vec<String>,
    /// `None` for a prompt, and for a call that never ended.
    pub success: Option<bool>,
    pub agent: Option<String>,
    pub feature_id: Option<String>,
    pub drift_score: Option<f64>,
    pub children: Vec<Node>,
}

pub const PROMPT: &str = "UserQuery";

pub fn of(events: &[Record<SessionEvent>]) -> Vec<Node> {
    let calls = merged(events);
    let parents = parents(&calls);
    let mut children = vec![Vec::new(); calls.len()];
    let mut roots = Vec::new();
    for (index, parent) in parents.iter().enumerate() {
        // A hand-edited log may hold a cycle, which has no end to reach.
        let reaches_top = std::iter::successors(*parent, |&above| parents[above]).nth(MAX_DEPTH).is_none();
        parent.filter(|_| reaches_top).map_or(&mut roots, |parent| &mut children[parent]).push(index);
    }
    roots.into_iter().map(|root| node(root, None, &calls, &children)).collect()
}

/// One entry for each prompt and call, where it started, with what its end added.
fn merged(events: &[Record<SessionEvent>]) -> Vec<(Timestamp, CallEvent)> {
    let mut calls: Vec<(Timestamp, CallEvent)> = Vec::new();
    let mut running: FxHashMap<&str, usize> = FxHashMap::default();
    for record in events {
        match &record.body {
            SessionEvent::Prompt { turn, summary } => {
                let (call, tool) = (turn.as_str().to_owned(), PROMPT.to_owned());
                calls.push((
                    record.at,
                    CallEvent { call, tool, summary: summary.clone(), ..CallEvent::default() },
                ));
            }
            SessionEvent::Call(call) => match running.remove(call.call.as_str()) {
                Some(start) => {
                    calls[start].1 = CallEvent { parent: calls[start].1.parent.take(), ..call.clone() }
                }
                None => {
                    if call.success.is_none() {
                        running.insert(&call.call, calls.len());
                    }
                    calls.push((record.at, call.clone()));
                }
            },
        }
    }
    calls
}

/// A subagent whose call does not name it, as in Codex CLI, is paired with the oldest such call of its turn.
fn parents(calls: &[(Timestamp, CallEvent)]) -> Vec<Option<usize>> {
    let calls = || calls.iter().map(|(_, call)| call).enumerate();
    let by_id: FxHashMap<&str, usize> = calls().map(|(index, call)| (call.call.as_str(), index)).collect();
    let mut by_agent: FxHashMap<&str, usize> =
        calls().filter_map(|(index, call)| Some((call.started_agent.as_deref()?, index))).collect();
    let mut unpaired = std::collections::VecDeque::new();
    let mut parents = Vec::new();
    for (index, call) in calls() {
        let starter = call.agent.as_deref().and_then(|agent| match by_agent.get(agent) {
            Some(&starter) => Some(starter),
            None => unpaired.pop_front().inspect(|&starter| _ = by_agent.insert(agent, starter)),
        });
        parents.push(starter.or_else(|| by_id.get(call.parent.as_deref()?).copied()));
        if call.tool == PROMPT {
            unpaired.clear();
        } else if call.delegates && call.started_agent.is_none() && call.success != Some(false) {
            unpaired.push_back(index);
        }
    }
    parents
}

fn node(
    index: usize,
    parent: Option<&str>,
    calls: &[(Timestamp, CallEvent)],
    children: &[Vec<usize>],
) -> Node {
    let (
        timestamp,
        CallEvent { call, tool, summary, file_paths, success, agent, feature_id, drift_score, .. },
    ) = calls[index].clone();
    let children = children[index].iter().map(|&child| node(child, Some(&call), calls, children)).collect();
    let parent = parent.map(str::to_owned);
    Node {
        id: call,
        parent,
        timestamp,
        tool,
        summary,
        file_paths,
        success,
        agent,
        feature_id,
        drift_score,
        children,
    }
}
