//! The fold from a session's entries to its digest.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::ending::Ending;
use super::entry::{TranscriptEntry, TranscriptEvent};
use super::step::{DigestStep, StepKind};
use super::{Cost, Digest, DigestOrigin, ErrorSnippet, MarkerCounts};
use crate::activity::call::{Action, Call, CallResult, CallStatus};
use crate::activity::{check, fingerprint};
use crate::base::limits::DIGEST_QUOTE_CHARS;
use crate::base::record::FORMAT;
use crate::base::redact::redact;
use crate::base::text;
use crate::base::time::Timestamp;

const ERRORS_TRACKED: usize = 500;
const ERRORS_LISTED: usize = 20;

/// What is saved of it is redacted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tally {
    kinds: BTreeMap<StepKind, u64>,
    tools: BTreeMap<String, u64>,
    tool_errors: u64,
    compactions: u64,
    span: Option<(Timestamp, Timestamp)>,
    first_prompt: Option<QuotedMessage>,
    last_assistant: Option<QuotedMessage>,
    errors: Vec<ErrorSnippet>,
    ending: Ending,
    previous: StepKind,
    /// The tool and a hash of the input of each call that has no result yet, by id.
    open: BTreeMap<String, (String, u64)>,
    /// The hashes of the calls that have failed since the last edit.
    failed: BTreeSet<u64>,
}

/// A whole message, of which only the start is ever shown or saved. Most are replaced by a later one,
/// so redacting waits until then.
#[derive(Clone, Debug, Deserialize)]
struct QuotedMessage(String);

impl QuotedMessage {
    fn text(&self) -> String {
        text::head(&redact(&self.0), DIGEST_QUOTE_CHARS).to_owned()
    }
}

impl Serialize for QuotedMessage {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.text())
    }
}

impl Tally {
    pub fn add(&mut self, entry: &TranscriptEntry) {
        if let Some(at) = entry.at
            && !entry.event.is_place()
        {
            self.span = Some(self.span.map_or((at, at), |(start, end)| (start.min(at), end.max(at))));
        }
        let step = |kind, body| DigestStep { kind, body, aside: entry.aside, ..DigestStep::default() };
        match &entry.event {
            TranscriptEvent::Call { call, input } => self.call(call, input, entry.aside),
            TranscriptEvent::Result { call_id, result } => {
                self.result(call_id.as_deref(), result, entry.aside)
            }
            TranscriptEvent::Error(message) => self.error(step(StepKind::Error, message)),
            // A digest tells what was done and spent, whether or not it stands.
            TranscriptEvent::Withdrawn(event) => {
                self.add(&TranscriptEntry { event: *event.clone(), ..*entry })
            }
            _ if entry.aside => {}
            TranscriptEvent::Folder(_)
            | TranscriptEvent::Branch(_)
            | TranscriptEvent::Injected
            | TranscriptEvent::Sequel(_) => {}
            TranscriptEvent::Prompt(prompt) => self.count(step(StepKind::UserMsg, prompt)),
            TranscriptEvent::Answer(answer) => self.count(step(StepKind::AssistantMsg, answer)),
            TranscriptEvent::Thinking => self.count(step(StepKind::Thinking, "")),
            // Rejecting a call also interrupts the turn, and is one intervention.
            TranscriptEvent::Interrupt if self.previous == StepKind::HumanIntervention => {}
            TranscriptEvent::Interrupt => self.count(step(StepKind::HumanIntervention, "")),
            // Codex CLI closes a turn that failed as it does any other.
            TranscriptEvent::Completion if self.previous == StepKind::Error => {}
            TranscriptEvent::Completion => self.count(step(StepKind::Completion, "")),
            TranscriptEvent::Compaction => {
                self.compactions += 1;
                self.count(step(StepKind::Lifecycle, ""));
            }
        }
    }

    fn call(&mut self, call: &Call, input: &str, aside: bool) {
        let (kind, input) = match &call.action {
            Action::Edit { .. } => (StepKind::Edit, input),
            // The description that goes with a command varies from one try to the next.
            Action::Shell { command, .. } if check::is_test_command(command) => {
                (StepKind::TestRun, command.as_str())
            }
            Action::Shell { command, .. } => (StepKind::ToolCall, command.as_str()),
            _ => (StepKind::ToolCall, input),
        };
        let hash = xxh3_64_with_seed(input.as_bytes(), xxh3_64(call.tool.as_bytes()));
        if self.failed.remove(&hash) {
            self.count(DigestStep { kind: StepKind::Retry, aside, ..DigestStep::default() });
        }
        if kind == StepKind::Edit {
            self.failed.clear();
        }
        self.open.insert(call.id.clone().unwrap_or_default(), (call.tool.clone(), hash));
        self.count(DigestStep {
            kind,
            tool: Some(&call.tool),
            call_id: call.id.as_deref(),
            command: matches!(call.action, Action::Shell { .. }).then_some(input),
            aside,
            ..DigestStep::default()
        });
    }

    fn result(&mut self, call_id: Option<&str>, result: &CallResult, aside: bool) {
        let (tool, hash) = self.open.remove(call_id.unwrap_or_default()).unzip();
        let (tool, body) = (tool.as_deref(), result.output.as_str());
        let is_error = result.status == CallStatus::Failed;
        let step =
            DigestStep { kind: StepKind::ToolResult, tool, call_id, command: None, is_error, body, aside };
        match result.status {
            CallStatus::Succeeded | CallStatus::Running | CallStatus::PartlySeen | CallStatus::Unknown => {
                return self.count(step);
            }
            CallStatus::Failed => {
                self.failed.extend(hash);
                self.count(step);
                self.error(DigestStep { kind: StepKind::Error, ..step });
            }
            // The host's words of refusal are no verdict on a test, and no error to learn from.
            CallStatus::Stopped => {
                for kind in [StepKind::ToolResult, StepKind::Error, StepKind::HumanIntervention] {
                    self.count(DigestStep { kind, body: "", ..step });
                }
            }
        }
        self.tool_errors += 1;
    }

    fn error(&mut self, step: DigestStep<'_>) {
        self.count(step);
        let Some(error) = fingerprint::of(step.body) else { return };
        if let Some(known) = self.errors.iter_mut().find(|known| known.fingerprint == error.key) {
            known.count += 1;
        } else if self.errors.len() < ERRORS_TRACKED {
            let tool = step.tool.map(str::to_owned);
            self.errors.push(ErrorSnippet { fingerprint: error.key, sample: error.sample, count: 1, tool });
        }
    }

    fn count(&mut self, step: DigestStep<'_>) {
        *self.kinds.entry(step.kind).or_default() += 1;
        if let (StepKind::ToolCall | StepKind::Edit | StepKind::TestRun, Some(tool)) = (step.kind, step.tool)
        {
            *self.tools.entry(tool.to_owned()).or_default() += 1;
        }
        if step.aside {
            return;
        }
        match step.kind {
            StepKind::UserMsg if self.first_prompt.is_none() => {
                self.first_prompt = Some(QuotedMessage(step.body.into()))
            }
            StepKind::AssistantMsg => self.last_assistant = Some(QuotedMessage(step.body.into())),
            _ => {}
        }
        self.previous = step.kind;
        self.ending.add(&step);
    }

    /// Drops the messages that it quotes, which may be some that were since forgotten.
    pub fn unquote(&mut self) {
        for quote in [&mut self.first_prompt, &mut self.last_assistant].into_iter().flatten() {
            quote.0.clear();
        }
    }

    /// Replaces each message and error line for which `erased` gives another text.
    pub fn erase(&mut self, erased: impl Fn(&str) -> Option<String>) {
        for quote in [&mut self.first_prompt, &mut self.last_assistant].into_iter().flatten() {
            if let Some(text) = erased(&quote.0) {
                quote.0 = text;
            }
        }
        for error in &mut self.errors {
            if let Some(sample) = erased(&error.sample) {
                (error.fingerprint, error.sample) = (sample.clone(), sample);
            }
        }
    }

    pub fn digest(&self, source: DigestOrigin) -> Digest {
        let count = |kind| self.kinds.get(&kind).copied().unwrap_or_default();
        let mut error_snippets = self.errors.clone();
        error_snippets.sort_by_key(|error| std::cmp::Reverse(error.count));
        error_snippets.truncate(ERRORS_LISTED);
        let (started_at, ended_at) = self.span.unzip();
        let millis = self.span.map_or(0, |(start, end)| (end - start).num_milliseconds());
        Digest {
            session_uid: super::session_uid(source.host, &source.id),
            flavor: source.host,
            repo: source.repo,
            domain: None,
            model: source.model,
            started_at,
            ended_at,
            outcome: self.ending.outcome(),
            cost: Cost {
                input_tokens: source.tokens.input,
                output_tokens: source.tokens.output,
                cache_tokens: source.tokens.cache_creation.saturating_add(source.tokens.cache_read),
                cache_creation_tokens: source.tokens.cache_creation,
                cache_read_tokens: source.tokens.cache_read,
                incomplete: source.tokens.incomplete,
                wall_clock_s: millis as f64 / 1e3,
                turns: count(StepKind::UserMsg),
                retries: count(StepKind::Retry),
            },
            event_count: self.kinds.values().sum(),
            kind_counts: self.kinds.clone(),
            tool_histogram: self.tools.clone(),
            markers: MarkerCounts {
                errors: count(StepKind::Error),
                retries: count(StepKind::Retry),
                test_runs: count(StepKind::TestRun),
                edits: count(StepKind::Edit),
                human_interventions: count(StepKind::HumanIntervention),
            },
            tool_errors: self.tool_errors,
            compactions: self.compactions,
            first_prompt: self.first_prompt.as_ref().map(QuotedMessage::text),
            last_assistant: self.last_assistant.as_ref().map(QuotedMessage::text),
            error_snippets,
            unparseable_lines: source.unparseable_lines,
            imported_from: None,
            schema_version: FORMAT,
        }
    }
}

#[cfg(test)]
mod tests;
