//! What a call shows that may go wrong again in another session: a broken lint rule, an error about usage or the
//! environment, or a path that is not there.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::call::{CallResult, CallStatus};
use super::fingerprint::Fingerprint;
use super::path::Place;
use super::{lint, output};
use crate::base::redact::redact;
use crate::base::text;
use crate::memory::mentions;

const MESSAGE_CHARS: usize = 60;
const COMMAND_CHARS: usize = 40;
const RULE_CHARS: usize = 60;
/// A run that breaks more is a first look at old code, and says little of what new code does wrong.
const MOST_RULES: usize = 12;
/// A program complains at once, or as its last word. Lines in between are what it was asked to print.
const EDGE_LINES: usize = 3;

/// How programs say that they were called wrongly, or cannot reach what they need.
#[rustfmt::skip]
const COMPLAINTS: &[&str] = &[
    // The program or its target
    "command not found", ": not found", "is not recognized as", "no module named", "missing script",
    "no rule to make target", "no such task", "not a git repository", "matched no packages", "no tests found",
    "build constraints exclude", "cd: no such file", "cd:1: no such file",
    // Its arguments
    "unknown flag", "unknown shorthand flag", "unknown option", "unknown command", "unknown switch", "unknown argument",
    "unrecognized option", "unrecognized argument", "unrecognised option", "invalid option", "illegal option",
    "unexpected argument", "no such option", "no such command", "no such subcommand", "flag provided but not defined",
    "usage: ",
    // The machine and the network
    "permission denied", "operation not permitted", "read-only file system", "externally-managed-environment",
    "address already in use", "connection refused", "connection timed out", "could not resolve host", "cannot connect",
    "could not connect", "authentication failed", "certificate verify failed", "(http 401", "(http 403", "is already used by",
];

/// How the hosts' own tools say that a path is not there.
const ABSENT: [&str; 4] = ["does not exist", "no such file", "file not found", "enoent"];

/// All its texts are redacted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Sighting {
    Lint {
        rule: String,
        line: String,
    },
    /// `key` is the fingerprint under which a fix for it would be stored.
    Error {
        key: String,
        sample: String,
        command: String,
    },
    /// From the project's root.
    Path {
        path: String,
    },
    /// A sentence in which the user asked for something.
    Request {
        request: String,
    },
}

impl Sighting {
    pub fn kind_in_words(&self) -> &'static str {
        match self {
            Self::Lint { .. } => "lint rule",
            Self::Error { .. } => "recurring error",
            Self::Path { .. } => "missing path",
            Self::Request { .. } => "repeated request",
        }
    }

    /// Equal for two that a session need not both report.
    pub fn hash(&self) -> u32 {
        super::hash(match self {
            Self::Lint { rule, .. } => rule,
            Self::Error { key, .. } => key,
            Self::Path { path } => path,
            Self::Request { request } => request,
        })
    }
}

/// `command` is redacted, and `place` is where it ran. One that `only_looks` prints files, which may hold anything.
pub fn of_command(command: &str, only_looks: bool, result: &CallResult, place: Place) -> Vec<Sighting> {
    if result.status == CallStatus::Stopped {
        return Vec::new();
    }
    let output = output::ends(&result.output);
    let mut sightings = if only_looks { Vec::new() } else { broken_rules(&text::printable(&output)) };
    let lines = output.lines().filter(|line| !line.trim().is_empty());
    for line in lines.clone().take(EDGE_LINES).chain(lines.rev().take(EDGE_LINES)) {
        let line = text::printable(text::head(line, 300));
        let sighting = match missing_path(&line).filter(|path| command.contains(path)) {
            Some(path) => of_missing(&place.name(path)),
            None if is_complaint(&line) => complaint(&line, command, &result.output),
            None => None,
        };
        if let Some(sighting) = sighting {
            sightings.push(sighting);
            break;
        }
    }
    sightings
}

/// For a host's tool that read or searched `paths`.
pub fn of_lookup(paths: &[String], result: &CallResult) -> Vec<Sighting> {
    let error = text::head(&result.output, 300).to_lowercase();
    match paths {
        [path] if result.status == CallStatus::Failed && ABSENT.iter().any(|words| error.contains(words)) => {
            Vec::from_iter(of_missing(path))
        }
        _ => Vec::new(),
    }
}

fn broken_rules(output: &str) -> Vec<Sighting> {
    let findings = lint::findings(output);
    if findings.len() > MOST_RULES {
        return Vec::new();
    }
    let clean = |text: &str, limit| text::gist(&redact(text), limit);
    let sighting = |found: lint::Finding| Sighting::Lint {
        rule: clean(&found.rule, RULE_CHARS),
        line: clean(&found.message, MESSAGE_CHARS),
    };
    findings.into_iter().map(sighting).collect()
}

fn of_missing(path: &str) -> Option<Sighting> {
    let is_pattern = path.contains(['*', '?', '$', '~', '{']);
    let is_inside = mentions::is_inside(path) && !Path::new(path).starts_with(".git");
    (is_inside && !is_pattern).then(|| Sighting::Path { path: path.to_owned() })
}

/// The path in `cat: a.txt: No such file or directory`, or in `ls: cannot access 'a': No such file…`.
fn missing_path(line: &str) -> Option<&str> {
    let (before, _) = line.split_once(": No such file or directory")?;
    let (program, rest) = before.split_once(": ")?;
    let is_reader = matches!(program, "cat" | "find" | "grep" | "head" | "ls" | "rg" | "sed" | "tail" | "wc");
    is_reader.then(|| rest.rsplit(' ').next().unwrap_or(rest).trim_matches(['\'', '‘', '’']))
}

fn is_complaint(line: &str) -> bool {
    // Code, a test's log and a search's hits are indented, or start with their place.
    let first = line.split(' ').next().unwrap_or_default();
    let has_place = first.split(':').nth(1).is_some_and(|number| number.parse::<u32>().is_ok());
    let is_shell = first.starts_with("(eval):") || first.starts_with("zsh:");
    if !line.starts_with(|c: char| c.is_alphabetic() || "(/.".contains(c)) || has_place && !is_shell {
        return false;
    }
    let lower = line.to_lowercase();
    COMPLAINTS.iter().any(|phrase| lower.contains(phrase))
}

/// A secret may be known only by the lines around it, so the line counts only if it is still there once they are redacted.
fn complaint(line: &str, command: &str, output: &str) -> Option<Sighting> {
    let clean = redact(line);
    let Fingerprint { key, sample } = Fingerprint::new(clean.trim());
    let command = text::gist(command, COMMAND_CHARS);
    output::redacted_ends(output).contains(clean.trim()).then_some(Sighting::Error { key, sample, command })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sighted(command: &str, output: &str) -> Vec<Sighting> {
        let result =
            CallResult { status: CallStatus::Unknown, output: output.to_owned(), started_agent: None };
        of_command(command, false, &result, Place { root: Path::new("/shop"), cwd: Path::new("/shop/web") })
    }

    #[test]
    fn a_path_that_a_command_did_not_find_is_named_from_the_root() {
        for output in [
            "cat: lib/a.ts: No such file or directory",
            "ls: cannot access 'lib/a.ts': No such file or directory",
            "find: ‘lib/a.ts’: No such file or directory",
            "rg: lib/a.ts: No such file or directory (os error 2)",
            "sed: can't read lib/a.ts: No such file or directory",
        ] {
            assert_eq!(sighted("x lib/a.ts", output), [Sighting::Path { path: "web/lib/a.ts".to_owned() }]);
        }
        assert_eq!(sighted("cat /etc/x", "cat: /etc/x: No such file or directory"), []);
        assert_eq!(sighted("ls *.md", "ls: cannot access '*.md': No such file or directory"), []);
        assert_eq!(sighted("cat run.log", "cat: lib/a.ts: No such file or directory"), []);
    }

    #[test]
    fn a_complaint_counts_behind_a_pipe_and_not_inside_what_was_printed() {
        for output in
            ["bash: line 1: pnpm: command not found", "Error: unknown flag: --all\nUsage:\n  x\n  y\n  z"]
        {
            assert!(matches!(sighted("x | head", output)[..], [Sighting::Error { .. }]), "{output}");
        }
        for output in [
            "a.go:12:\treturn errors.New(\"permission denied\")",
            "    db_test.go:40: connection refused",
            "1\n2\n3\nconnection refused\n5\n6\n7",
            "error[E0308]: mismatched types",
        ] {
            assert_eq!(sighted("x", output), [], "{output}");
        }
    }

    #[test]
    fn a_sighting_holds_no_secret() {
        let found = sighted("x", "psql: could not connect to postgres://app:Planted-Planted@db/shop");
        assert!(found.len() == 1 && !format!("{found:?}").contains("Planted"), "{found:?}");
    }
}
