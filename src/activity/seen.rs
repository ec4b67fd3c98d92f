//! A finished call, redacted and reduced to what the rules read.

use super::call::{Action, Call, CallResult, Change, Status};
use super::fingerprint::Fingerprint;
use super::path::{self, Place};
use super::run::Run;
use super::{output, role, shell};
use crate::base::redact::redact;
use crate::base::text;

const SUMMARY_CHARS: usize = 160;
const COMMAND_SUMMARY_CHARS: usize = 60;
const NAME_CHARS: usize = 100;
const SHELL_PATHS: usize = 3;
const MAX_PATHS: usize = 20;

#[derive(Debug)]
pub struct Seen {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub started_agent: Option<String>,
    pub tool: String,
    /// The tool's name and its main argument.
    pub summary: String,
    pub paths: Vec<String>,
    /// The files that it changed.
    pub edited: Vec<String>,
    pub success: bool,
    pub stopped: bool,
    pub deed: Deed,
}

#[derive(Debug)]
pub enum Deed {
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

impl Seen {
    pub fn new(call: &Call, result: &CallResult, change: Change, place: Place) -> Self {
        let named = |paths: &[String]| paths.iter().take(MAX_PATHS).map(|path| place.name(path)).collect();
        let mut edited = Vec::new();
        let (deed, paths, subject): (_, Vec<String>, _) = match &call.action {
            Action::Shell { command, description } => {
                let command = output::redacted_ends(command);
                let steps = shell::steps(&command);
                if result.status != Status::Stopped {
                    edited.extend(
                        steps
                            .iter()
                            .filter_map(role::written_file)
                            .filter(|file| !file.contains('$'))
                            .map(|file| place.name(file)),
                    );
                }
                let subject =
                    description.as_deref().map_or_else(|| text::gist(&command, COMMAND_SUMMARY_CHARS), gist);
                (
                    Run::read(&steps, result).map_or(Deed::Look, Deed::Run),
                    named(&files_in(&steps)),
                    Some(subject),
                )
            }
            Action::Edit { paths } => (Deed::Edit(change), named(paths), None),
            Action::Read { paths } => (Deed::Read, named(paths), None),
            Action::Search { pattern, paths } => (Deed::Other, named(paths), Some(gist(pattern))),
            Action::Other { paths } => (Deed::Other, named(paths), None),
            Action::Delegate { description } => (Deed::Delegate, Vec::new(), Some(gist(description))),
            Action::Skill { name } => (Deed::Skill, Vec::new(), Some(gist(name))),
            Action::Plan { .. } | Action::Question | Action::Afterwit => (Deed::Aside, Vec::new(), None),
        };
        let name = |name: &str| text::clip(&redact(name), NAME_CHARS);
        let tool = name(&call.tool);
        let subject = subject.unwrap_or_else(|| text::clip(&paths.join(", "), SUMMARY_CHARS));
        let printed_failure = matches!(&deed, Deed::Run(run) if run.passed == Some(false));
        let success = !printed_failure && !matches!(result.status, Status::Failed | Status::Stopped);
        Self {
            id: call.id.as_deref().map(name),
            agent: call.agent.as_deref().map(name),
            started_agent: result.started_agent.as_deref().map(name),
            summary: if subject.is_empty() { tool.clone() } else { format!("{tool}: {subject}") },
            edited: if success && matches!(deed, Deed::Edit(_)) { paths.clone() } else { edited },
            success,
            stopped: result.status == Status::Stopped,
            tool,
            paths,
            deed,
        }
    }

    /// The errors of a command that failed, the main one first.
    pub fn errors(&self) -> &[Fingerprint] {
        if let Deed::Run(run) = &self.deed { &run.errors } else { &[] }
    }
}

fn gist(argument: &str) -> String {
    text::gist(&output::redacted_ends(argument), SUMMARY_CHARS)
}

fn files_in(steps: &[shell::Step]) -> Vec<String> {
    let arguments = steps.iter().filter(|step| step.words[0] != "cd").flat_map(|step| {
        let (_, arguments) = step.invocation().unwrap_or_default();
        arguments.iter().copied().chain(step.writes)
    });
    let files = arguments.filter_map(|word| word.split("::").next()).filter(|word| path::is_file_like(word));
    files.take(SHELL_PATHS).map(str::to_owned).collect()
}
