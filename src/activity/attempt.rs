//! What a command tries, so that a later one can be told to try the same.

use serde::{Deserialize, Serialize};

use super::check::{is_interpreter, plain_arguments};
use super::fingerprint::Fingerprint;
use super::hash;
use super::role::{self, Role};
use super::shell::{self, SimpleCommand};
use crate::base::json::is_default;
use crate::base::text;

const COMMAND_CHARS: usize = 140;
const MAX_WORDS: usize = 8;

/// Options that narrow a test run by the word after them, or after their `=`.
const SELECTING: [&str; 9] = ["-Dtest", "-k", "-m", "-p", "-run", "-t", "--filter", "--grep", "--test"];

/// Options that leave out tests, rules or hooks.
#[rustfmt::skip]
const EXCLUDING: [&str; 14] = [
    "-short", "-skip", "--deselect", "--disable", "--exclude", "--exclude-group", "--exit-zero", "--ignore",
    "--ignore-glob", "--no-verify", "--passWithNoTests", "--skip", "--testPathIgnorePatterns", "-Dmaven.test.failure.ignore",
];

/// A command, reduced to what decides whether another one tries the same thing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    /// As it was written.
    pub command: String,
    /// `pytest`, `cargo test`.
    name: String,
    /// The other plain arguments: the tests selected, the files or the packages.
    subjects: Vec<String>,
    /// What stands before the arguments (`CI=1`, `uv run`, `python3`), and but for tests, the options.
    manner: Vec<String>,
    /// Hashes of the options that leave something out, each with its value.
    #[serde(skip_serializing_if = "is_default")]
    excluded: Vec<u32>,
    /// Whether it tests, compiles or lints.
    #[serde(skip_serializing_if = "is_default")]
    pub verifies: bool,
}

impl Check {
    pub fn of(step: &SimpleCommand, role: Role) -> Self {
        let (program, arguments) = step.invocation().unwrap_or_default();
        let verifies = role >= Role::Verify;
        let mut plain =
            plain_arguments(arguments).filter(|word| !matches!(*word, "run" | "run-script")).peekable();
        let is_verb = |word: &&str| {
            let is_name = word.bytes().all(|byte| byte.is_ascii_lowercase() || b"-:".contains(&byte));
            is_interpreter(program)
                || is_name && (role != Role::Test || word.contains("test") && !program.contains("test"))
        };
        let verb = plain.next_if(is_verb).unwrap_or_default();
        let family = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let selections = arguments
            .iter()
            .filter_map(|word| word.split_once('='))
            .filter(|(option, _)| SELECTING.contains(option));
        // Before a subcommand `--filter` picks a package, and after it tests. Either narrows the run.
        let filters = arguments.windows(2).filter(|pair| pair[0] == "--filter").map(|pair| pair[1]);
        let subjects = plain.chain(selections.map(|(_, selection)| selection)).chain(filters);
        let is_neutral = |word: &&str| {
            matches!(*word, "time" | "timeout") || word.starts_with(|c: char| c.is_ascii_digit())
        };
        let launcher = step.words[..step.words.len() - arguments.len()].iter().copied();
        let options = arguments.iter().copied().filter(|word| word.starts_with('-') && !verifies);
        Self {
            command: text::gist(step.text.trim_end_matches("2>&1"), COMMAND_CHARS),
            name: text::gist(&format!("{family} {verb}"), COMMAND_CHARS),
            subjects: kept(subjects.filter(|word| !matches!(*word, "." | "./..." | ""))),
            manner: kept(launcher.chain(options).filter(|word| !is_neutral(word))),
            excluded: exclusions(arguments),
            verifies,
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.name == other.name
    }

    /// Whether this check tries all that `failed` did. A wider selection of tests or files does.
    pub fn covers(&self, failed: &Self) -> bool {
        let is_inside = |subject: &String| {
            self.subjects
                .iter()
                .any(|wider| subject.starts_with(wider.trim_end_matches("...").trim_end_matches('/')))
        };
        let is_wider = || {
            self.subjects.is_empty() || !failed.subjects.is_empty() && failed.subjects.iter().all(is_inside)
        };
        self.is_like(failed)
            && !self.leaves_out_more_than(failed)
            && (self.subjects == failed.subjects || self.verifies && is_wider())
    }

    pub fn leaves_out_more_than(&self, other: &Self) -> bool {
        self.excluded.iter().any(|exclusion| !other.excluded.contains(exclusion))
    }

    /// Equal for commands that are [`Self::is_like`] each other.
    pub fn kind(&self) -> u32 {
        hash(&self.name)
    }

    /// Whether it selects the test or file that an error names.
    pub fn selects(&self, error: &Fingerprint) -> bool {
        let names = self
            .subjects
            .iter()
            .filter_map(|subject| subject.trim_matches(['^', '$']).rsplit(['/', ':']).next());
        let test = error.sample.split(": ").next().unwrap_or_default();
        self.verifies && names.filter(|name| name.len() >= 4).any(|name| test.contains(name))
    }

    /// Whether it was started in a way that `failed` was not.
    pub fn differs_from(&self, failed: &Self) -> bool {
        self.manner.iter().any(|word| !failed.manner.contains(word))
    }
}

/// The words of a command that another spelling of it would share: its name and subjects.
pub fn essential_words(command: &str) -> Vec<String> {
    let steps = shell::steps(command);
    let Some(step) = steps.first() else { return Vec::new() };
    let check = Check::of(step, role::of(step));
    check.name.split(' ').map(str::to_owned).chain(check.subjects).collect()
}

fn exclusions(arguments: &[&str]) -> Vec<u32> {
    let mut hashes = Vec::new();
    for (index, word) in arguments.iter().enumerate() {
        let (option, value) = word.split_once('=').unwrap_or((word, arguments.get(index + 1).unwrap_or(&"")));
        if EXCLUDING.contains(&option) && hashes.len() < MAX_WORDS {
            hashes.push(hash(&format!("{option} {value}")));
        }
    }
    hashes
}

fn kept<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words
        .take(MAX_WORDS)
        .map(|word| text::head(word.trim_start_matches("./"), COMMAND_CHARS).to_owned())
        .collect()
}
