//! What recurs across sessions. Each digest gives signals, and like signals make a pattern.
//!
//! A budget overrun is more input and output tokens than nine in ten sessions have. Overhead is the share of
//! calls that track tasks or look up tools. A clean pass is a success with tests and no error.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Digest, SessionOutcome};
use crate::base::id::HostId;

const STORM_RETRIES: u64 = 3;
const REPEATED_ERRORS: u64 = 3;
const OVERHEAD_FROM_CALLS: u64 = 20;
const OVERHEAD_PERCENT: u64 = 30;
const THRASH_LOOKUPS: u64 = 5;
const THRASH_CALLS: u64 = 80;

const LOOKUP_TOOLS: [&str; 4] = ["ToolSearch", "tool_search", "list_mcp_resources", "ListMcpResourcesTool"];
const TRACKING_TOOLS: [&str; 7] =
    ["TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "update_plan", "write_todos"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    RecurringError,
    RetryStorm,
    RepeatedErrors,
    BudgetOverrun,
    Abandoned,
    InfraOverhead,
    SchemaThrash,
    ToolThrash,
    CleanPass,
    ErrorThenRecovery,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Polarity {
    Problem,
    Success,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pattern {
    pub polarity: Polarity,
    pub r#type: Type,
    /// What the signals are about: an error's fingerprint, a tool, or a measure such as `retries`.
    pub locus: String,
    /// For an error, how it read once.
    pub sample: Option<String>,
    /// The number of sessions.
    pub frequency: usize,
    /// The sum of the signals' sizes: retries, errors, calls or tokens, as the type implies.
    pub magnitude: u64,
    pub sessions: BTreeSet<String>,
    pub repos: BTreeSet<String>,
    pub flavors: BTreeSet<HostId>,
    pub cross_flavor: bool,
    /// The input and output tokens of those sessions.
    pub cost_impact: u64,
}

struct Signal<'a> {
    r#type: Type,
    locus: &'a str,
    sample: Option<&'a str>,
    magnitude: u64,
}

/// The patterns of at least `min_sessions` sessions: those seen in several hosts first, then problems.
pub fn find(digests: &[Digest], min_sessions: usize) -> Vec<Pattern> {
    // A session that called no tool is a health check or a passing question.
    let real: Vec<&Digest> = digests.iter().filter(|digest| digest.tool_calls() > 0).collect();
    let mut costs: Vec<u64> = real.iter().map(|digest| digest.tokens()).collect();
    costs.sort_unstable();
    let ninetieth = costs.get((costs.len() * 9).div_ceil(10).saturating_sub(1)).copied().unwrap_or_default();

    let mut patterns = BTreeMap::new();
    for digest in real {
        for signal in signals(digest, ninetieth) {
            let key = (signal.r#type, signal.locus);
            patterns.entry(key).or_insert_with(|| Pattern::new(&signal)).add(digest, signal.magnitude);
        }
    }
    let mut patterns: Vec<_> =
        patterns.into_values().filter(|found| found.frequency >= min_sessions).collect();
    patterns.sort_by_key(|found| {
        (!found.cross_flavor, found.polarity, Reverse((found.frequency, found.cost_impact)))
    });
    patterns
}

fn signals(digest: &Digest, budget: u64) -> Vec<Signal<'_>> {
    let calls_to = |tools: &[&str]| {
        tools.iter().filter_map(|tool| digest.tool_histogram.get(*tool)).copied().fold(0, u64::saturating_add)
    };
    let (calls, lookups) = (digest.tool_calls(), calls_to(&LOOKUP_TOOLS));
    let overhead = lookups.saturating_add(calls_to(&TRACKING_TOOLS));
    let is_overhead = overhead.saturating_mul(100) >= calls.saturating_mul(OVERHEAD_PERCENT);
    let (errors, retries, tests) = (digest.markers.errors, digest.markers.retries, digest.markers.test_runs);
    let succeeded = digest.outcome == SessionOutcome::Success;
    let measures = [
        (retries >= STORM_RETRIES, Type::RetryStorm, "retries", retries),
        (errors >= REPEATED_ERRORS, Type::RepeatedErrors, "errors", errors),
        (digest.tokens() > budget, Type::BudgetOverrun, "tokens", digest.tokens()),
        (digest.outcome == SessionOutcome::Abandoned, Type::Abandoned, "outcome", 1),
        (calls >= OVERHEAD_FROM_CALLS && is_overhead, Type::InfraOverhead, "calls", overhead),
        (lookups >= THRASH_LOOKUPS, Type::SchemaThrash, "lookups", lookups),
        (succeeded && tests > 0 && errors == 0 && retries == 0, Type::CleanPass, "outcome", 1),
        (succeeded && errors > 0, Type::ErrorThenRecovery, "errors", errors),
    ];
    let busiest = digest.tool_histogram.iter().max_by_key(|(_, calls)| **calls);
    let thrash =
        busiest.map(|(tool, &calls)| (calls >= THRASH_CALLS, Type::ToolThrash, tool.as_str(), calls));
    let measured = measures.into_iter().chain(thrash).filter_map(|(holds, r#type, locus, magnitude)| {
        holds.then_some(Signal { r#type, locus, sample: None, magnitude })
    });
    let recurring = digest.error_snippets.iter().map(|error| Signal {
        r#type: Type::RecurringError,
        locus: &error.fingerprint,
        sample: Some(&error.sample),
        magnitude: error.count,
    });
    measured.chain(recurring).collect()
}

impl Pattern {
    fn new(signal: &Signal<'_>) -> Self {
        let is_success = matches!(signal.r#type, Type::CleanPass | Type::ErrorThenRecovery);
        Self {
            polarity: if is_success { Polarity::Success } else { Polarity::Problem },
            r#type: signal.r#type,
            locus: signal.locus.to_owned(),
            sample: signal.sample.map(str::to_owned),
            frequency: 0,
            magnitude: 0,
            sessions: BTreeSet::new(),
            repos: BTreeSet::new(),
            flavors: BTreeSet::new(),
            cross_flavor: false,
            cost_impact: 0,
        }
    }

    fn add(&mut self, digest: &Digest, magnitude: u64) {
        self.sessions.insert(digest.session_uid.clone());
        self.repos.extend(digest.repo.clone());
        self.flavors.insert(digest.flavor);
        (self.frequency, self.cross_flavor) = (self.sessions.len(), self.flavors.len() > 1);
        self.magnitude = self.magnitude.saturating_add(magnitude);
        self.cost_impact = self.cost_impact.saturating_add(digest.tokens());
    }

    /// What the sessions had in common, in words.
    pub fn description(&self) -> String {
        match self.r#type {
            Type::RecurringError => self.sample.as_ref().unwrap_or(&self.locus).clone(),
            Type::RetryStorm => format!("{STORM_RETRIES} or more retries of a failed call"),
            Type::RepeatedErrors => format!("{REPEATED_ERRORS} or more errors"),
            Type::BudgetOverrun => "more tokens than nine in ten sessions".to_owned(),
            Type::Abandoned => "abandoned before any answer".to_owned(),
            Type::InfraOverhead => {
                format!("{OVERHEAD_PERCENT}% or more of calls track tasks or look up tools")
            }
            Type::SchemaThrash => format!("{THRASH_LOOKUPS} or more tool look-ups"),
            Type::ToolThrash => format!("{THRASH_CALLS} or more calls to {}", self.locus),
            Type::CleanPass => "succeeded with tests and no error".to_owned(),
            Type::ErrorThenRecovery => "succeeded after errors".to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn digest(number: usize, fields: &Value) -> Digest {
        let mut digest = json!({"session_uid": number.to_string(), "tool_histogram": {"Read": 1}});
        digest.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        serde_json::from_value(digest).unwrap()
    }

    fn types(sessions: &[&Value]) -> Vec<Type> {
        let digests: Vec<_> =
            sessions.iter().enumerate().map(|(number, fields)| digest(number, fields)).collect();
        find(&digests, 2).iter().map(|pattern| pattern.r#type).collect()
    }

    #[test]
    fn each_signal_starts_at_its_threshold_and_needs_two_sessions() {
        let tools = |tools| json!({"tool_histogram": tools});
        let success = |markers| json!({"outcome": "success", "markers": markers});
        for (expected, hit, miss) in [
            (Type::RetryStorm, json!({"markers": {"retries": 3}}), json!({"markers": {"retries": 2}})),
            (Type::RepeatedErrors, json!({"markers": {"errors": 3}}), json!({"markers": {"errors": 2}})),
            (
                Type::Abandoned,
                json!({"outcome": "abandoned"}),
                json!({"outcome": "abandoned", "tool_histogram": {}}),
            ),
            (
                Type::InfraOverhead,
                tools(json!({"TodoWrite": 6, "Read": 14})),
                tools(json!({"TodoWrite": 6, "Read": 15})),
            ),
            (Type::SchemaThrash, tools(json!({"ToolSearch": 5})), tools(json!({"ToolSearch": 4}))),
            (Type::ToolThrash, tools(json!({"Bash": 80})), tools(json!({"Bash": 79}))),
            (Type::CleanPass, success(json!({"test_runs": 1})), success(json!({}))),
            (Type::ErrorThenRecovery, success(json!({"errors": 1})), json!({"markers": {"errors": 1}})),
        ] {
            assert_eq!(types(&[&hit, &hit]), [expected]);
            assert_eq!(types(&[&hit, &miss]), []);
        }
    }

    #[test]
    fn only_the_dearest_tenth_overruns_the_budget() {
        let digests: Vec<_> =
            (1..=20).map(|n| digest(n, &json!({"cost": {"output_tokens": n * 10}}))).collect();
        let found = find(&digests, 2);
        assert_eq!((found.len(), found[0].r#type, found[0].cost_impact), (1, Type::BudgetOverrun, 390));
    }

    #[test]
    fn a_pattern_seen_in_several_hosts_comes_first() {
        let storm = json!({"markers": {"retries": 3}});
        let error = |flavor| json!({"flavor": flavor, "error_snippets": [{"fingerprint": "f", "sample": "s", "count": 1}]});
        let found = types(&[&storm, &storm, &storm, &error("codex"), &error("gemini")]);
        assert_eq!(found, [Type::RecurringError, Type::RetryStorm]);
    }
}
