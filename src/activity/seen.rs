//! A finished call, redacted and reduced to what the rules read.

use std::path::PathBuf;

use super::call::{Action, Call, CallResult, CallStatus, Change};
use super::path::{self, Place};
use super::run::Run;
use super::sighting::{self, Sighting};
use super::{output, role, shell};
use crate::base::redact::redact;
use crate::base::{limits, text};

const SUMMARY_CHARS: usize = 160;
const COMMAND_SUMMARY_CHARS: usize = 60;
const NAME_CHARS: usize = 100;
const SHELL_PATHS: usize = 3;
const MAX_PATHS: usize = 20;

#[derive(Debug)]
pub struct ObservedCall {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub started_agent: Option<String>,
    pub tool: String,
    /// The tool's name and its main argument.
    pub summary: String,
    pub paths: Vec<String>,
    /// The files that it changed.
    pub edited: Vec<String>,
    /// Where it acted: the folder that a command moved to, or the file that it edited.
    pub site: PathBuf,
    pub success: bool,
    pub stopped: bool,
    pub kind: CallKind,
    pub sightings: Vec<Sighting>,
}

#[derive(Debug)]
pub enum CallKind {
    Run(Run),
    /// A shell command that only looks around.
    Look,
    Edit(Change),
    Read,
    Delegate,
    Skill,
    /// Planning, asking, and afterwit's own tools.
    Aside,
    Other,
}

impl ObservedCall {
    pub fn new(call: &Call, result: &CallResult, change: Change, place: Place) -> Self {
        let named = |paths: &[String]| paths.iter().take(MAX_PATHS).map(|path| place.name(path)).collect();
        let (mut edited, mut sightings) = (Vec::new(), Vec::new());
        let mut site = place.cwd.to_owned();
        let (kind, paths, subject): (_, Vec<String>, _) = match &call.action {
            Action::Shell { command, description } => {
                let command = output::redacted_ends(command);
                let steps = shell::steps(&command);
                if result.status != CallStatus::Stopped {
                    edited.extend(
                        steps
                            .iter()
                            .filter_map(role::written_file)
                            .filter(|file| !file.contains('$'))
                            .map(|file| place.name(file)),
                    );
                }
                site.extend(shell::folders(&steps));
                let subject =
                    description.as_deref().map_or_else(|| text::gist(&command, COMMAND_SUMMARY_CHARS), gist);
                let only_looks = steps.iter().all(|step| role::of(step) == role::Role::Look);
                sightings = sighting::of_command(&command, only_looks, result, Place { cwd: &site, ..place });
                let kind = Run::read(&steps, result).map_or(CallKind::Look, CallKind::Run);
                (kind, named(&files_in(&steps)), Some(subject))
            }
            Action::Edit { paths } => {
                // Each folder above a site is looked at, and no real path is longer.
                site.extend(paths.first().filter(|path| path.len() <= limits::PATH_BYTES));
                (CallKind::Edit(change), named(paths), None)
            }
            Action::Read { paths } => (CallKind::Read, named(paths), None),
            Action::Search { pattern, paths } => (CallKind::Other, named(paths), Some(gist(pattern))),
            Action::Other { paths } => (CallKind::Other, named(paths), None),
            Action::Delegate { description } => (CallKind::Delegate, Vec::new(), Some(gist(description))),
            Action::Skill { name } => (CallKind::Skill, Vec::new(), Some(gist(name))),
            Action::Plan { .. } | Action::Task(_) | Action::Question | Action::Afterwit => {
                (CallKind::Aside, Vec::new(), None)
            }
        };
        if matches!(call.action, Action::Read { .. } | Action::Search { .. }) {
            sightings = sighting::of_lookup(&paths, result);
        }
        let name = |name: &str| text::clip(&redact(name), NAME_CHARS);
        let tool = name(&call.tool);
        let subject = subject.unwrap_or_else(|| text::clip(&paths.join(", "), SUMMARY_CHARS));
        let printed_failure = matches!(&kind, CallKind::Run(run) if run.has_failed());
        let success = !printed_failure && !matches!(result.status, CallStatus::Failed | CallStatus::Stopped);
        Self {
            id: call.id.as_deref().map(name),
            agent: call.agent.as_deref().map(name),
            started_agent: result.started_agent.as_deref().map(name),
            summary: if subject.is_empty() { tool.clone() } else { format!("{tool}: {subject}") },
            edited: if success && matches!(kind, CallKind::Edit(_)) { paths.clone() } else { edited },
            site: path::tidy(&site),
            success,
            stopped: result.status == CallStatus::Stopped,
            tool,
            paths,
            kind,
            sightings,
        }
    }

    /// Whether it took changes back, as `git restore` does. To move to another branch takes none back.
    pub fn discards_changes(&self) -> bool {
        let CallKind::Run(run) = &self.kind else { return false };
        let takes_back = |word| matches!(word, "restore" | "revert" | "undo" | "--" | "." | "-R");
        run.effective()
            .any(|step| step.role == role::Role::Discard && step.check.command.split(' ').any(takes_back))
    }

    /// The keys of a failed command's errors, the main one first.
    pub fn error_keys(&self) -> Vec<&str> {
        let CallKind::Run(run) = &self.kind else { return Vec::new() };
        run.errors.iter().map(|error| &error.key).chain(&run.former_keys).map(String::as_str).collect()
    }
}

fn gist(argument: &str) -> String {
    text::gist(&output::redacted_ends(argument), SUMMARY_CHARS)
}

fn files_in(steps: &[shell::SimpleCommand]) -> Vec<String> {
    let arguments = steps.iter().filter(|step| step.words[0] != "cd").flat_map(|step| {
        let (_, arguments) = step.invocation().unwrap_or_default();
        arguments.iter().copied().chain(step.writes)
    });
    let files = arguments.filter_map(|word| word.split("::").next()).filter(|word| path::is_file_like(word));
    files.take(SHELL_PATHS).map(str::to_owned).collect()
}
