//! Finding the lines of an output that state an error.

use super::reports;
use crate::activity::summary;

/// An output of up to this many lines is about its failure and little else.
const BRIEF_LINES: usize = 6;

/// rustc's "mismatched types" says which ones under the code, within this many lines.
const LABEL_LINES: usize = 8;

const NO_SYMBOL: &str = "cannot find symbol";
const FAILED_TEST: &str = "the test failed";

/// Words that label the rest of a line as an error, before a colon or a code.
const LABELS: [&str; 6] = ["error", "fatal", "fatal error", "panic", "[error]", "conflict"];

/// How shells, linkers and the system state an error.
const PHRASES: [&str; 12] = [
    "cannot find module '",
    "command not found",
    ": not found",
    ": no such file or directory",
    ": permission denied",
    ": no module named ",
    "address already in use",
    "connection refused",
    "missing script: ",
    "no rule to make target",
    "undefined reference to",
    ": unbound variable",
];

/// Lines that only sum up errors stated elsewhere.
const SUMMARIES: [&str; 12] = [
    "aborting due to",
    "command failed",
    "could not compile",
    "exit code ",
    "exit status ",
    "exited with",
    "failed to run custom build command",
    "subprocess-exited-with-error",
    "task failed",
    "test failed, to rerun",
    "test run failed",
    "] error ",
];

const TROUBLE_WORDS: [&str; 12] = [
    "error",
    "fail",
    "cannot",
    "can't",
    "could not",
    "denied",
    "invalid",
    "missing",
    "not ",
    "refused",
    "unable",
    "unknown",
];

/// A line that has no other words than these and numbers is a heading or a count.
#[rustfmt::skip]
const GENERAL_WORDS: &[&str] = &[
    "a", "aborted", "above", "an", "and", "are", "assertions", "build", "call", "check", "checked", "checks", "code",
    "compilation", "compile", "completed", "details", "detected", "done", "during", "encountered", "err", "error",
    "errors", "example", "examples", "exception", "execution", "exit", "fail", "failed", "failing", "failure", "failures",
    "fatal", "file", "files", "finished", "following", "for", "found", "generated", "has", "have", "in", "info",
    "inspected", "issue", "issues", "last", "lint", "more", "most", "no", "npm", "occurred", "of", "offense", "offenses",
    "ok", "one", "or", "pass", "passed", "problem", "problems", "ran", "recent", "results", "run", "running", "runs",
    "seconds", "see", "short", "skipped", "some", "source", "suite", "suites", "summary", "test", "tests", "the", "there",
    "total", "traceback", "warning", "warnings", "was", "went", "were", "what", "with", "wrong",
];

pub struct Stated<'a> {
    /// `None` where it says nothing without the other lines.
    pub line: Option<&'a str>,
    /// With what other lines add to it.
    pub described: String,
}

/// The lines that hold anything, trimmed.
pub fn of(output: &str) -> Vec<&str> {
    output.lines().map(str::trim).filter(|line| !line.is_empty()).collect()
}

/// The errors that the output states. A failed assertion says little by itself, so it gets its test's name.
pub fn stated(output: &str) -> impl Iterator<Item = Stated<'_>> {
    let lines = of(output);
    let mut test = None;
    (0..lines.len()).filter_map(move |index| {
        let (line, rest) = (lines[index], &lines[index + 1..]);
        let heading = || Some(reports::test_heading(&lines[index..])?.0);
        test = failing_test(line).map(str::to_owned).or_else(heading).or(test.take());
        let error = error_in(line, rest.first().copied().unwrap_or_default())?;
        // Bun names a test after its error.
        let named_later = || rest.iter().find_map(|line| line.strip_prefix("(fail) "))?.split(" [").next();
        let described = if error.starts_with("error[") && !error.contains('`') {
            let label = rest.iter().take(LABEL_LINES).find_map(|line| Some(line.rsplit_once("^ ")?.1));
            label.map_or_else(|| error.to_owned(), |label| format!("{error}: {label}"))
        } else if is_assertion(error)
            && let Some(test) = test.as_deref().or_else(named_later)
        {
            format!("{test}: {error}")
        } else {
            with_symbol(error, rest)
        };
        let says_nothing = error.ends_with(':') || error.ends_with(NO_SYMBOL) || is_heading(error);
        // A test may be named with general words alone.
        let is_error = !is_heading(error) || described != error;
        is_error.then_some(Stated { line: (!says_nothing).then_some(error), described })
    })
}

/// Java's "cannot find symbol" says which one a few lines on.
pub fn with_symbol(error: &str, rest: &[&str]) -> String {
    let symbol =
        rest.iter().take(LABEL_LINES).find_map(|line| summary::untagged(line).strip_prefix("symbol:"));
    match symbol {
        Some(symbol) if error.ends_with(NO_SYMBOL) => format!("{error}: {}", symbol.trim()),
        _ => error.to_owned(),
    }
}

pub fn is_brief(output: &str) -> bool {
    of(output).len() <= BRIEF_LINES
}

/// For output in no known form: the first line that speaks of trouble, else the last line.
pub fn likeliest(output: &str) -> Option<&str> {
    first_trouble(output).or_else(|| candidates(output).next_back())
}

/// The first line that speaks of trouble, else the first in which a program speaks under its name.
pub fn complaint(output: &str) -> Option<&str> {
    let is_signed = |line: &&str| {
        line.split_once(": ")
            .is_some_and(|(program, _)| program.bytes().all(|byte| byte.is_ascii_lowercase()))
    };
    first_trouble(output).or_else(|| candidates(output).find(is_signed))
}

pub fn is_go_failure(error: &str) -> bool {
    error.ends_with(FAILED_TEST)
        || error.starts_with("panic")
        || error.starts_with("fatal error")
        || reports::starts_with_column(summary::untagged(error))
}

fn first_trouble(output: &str) -> Option<&str> {
    candidates(output).find(|line| contains_any(&line.to_ascii_lowercase(), &TROUBLE_WORDS))
}

fn candidates(output: &str) -> impl DoubleEndedIterator<Item = &str> {
    output.lines().map(str::trim).filter(|line| {
        let lower = line.to_ascii_lowercase();
        let is_progress = ["=== ", "--- pass", "$ ", "> ", "? "]
            .iter()
            .any(|start| summary::untagged(&lower).starts_with(start));
        let is_remark = ["warn", "[warn", "[info", "deprecat"].iter().any(|start| lower.starts_with(start));
        !(is_progress
            || is_remark
            || is_heading(line)
            || summary::is_summary(&lower)
            || contains_any(&lower, &SUMMARIES))
    })
}

fn is_heading(line: &str) -> bool {
    let words = summary::untagged(line).split(|c: char| !c.is_alphanumeric() && c != '_');
    let mut words = words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()));
    words.all(|word| GENERAL_WORDS.iter().any(|general| word.eq_ignore_ascii_case(general)))
}

fn error_in<'a>(line: &'a str, next: &'a str) -> Option<&'a str> {
    if line.starts_with("thread '") && line.contains(" panicked at ") || line == "error: |-" {
        return Some(next);
    }
    if line.starts_with("--- FAIL: ") {
        // A subtest or a panic that follows says more. The message does not, since `-v` moves it.
        return (!next.starts_with("--- FAIL") && !next.starts_with("panic")).then_some(FAILED_TEST);
    }
    if let Some(detail) = line.strip_prefix("E  ").map(str::trim_start) {
        return (is_exception(detail) || detail.starts_with("assert ") || detail.starts_with("fixture "))
            .then_some(detail);
    }
    if line.starts_with("expect(") && !line.ends_with(';') {
        return Some(line);
    }
    let lower = line.to_ascii_lowercase();
    let from_go = line.split_once(".go:").is_some_and(|(file, _)| !file.contains(' ')) && has_column(line);
    let is_error = from_go
        || is_exception(line)
        || is_labelled(&lower)
        || after_place(&lower).is_some_and(is_labelled)
        || lower.split_once(": ").is_some_and(|(program, rest)| !program.contains(' ') && is_labelled(rest))
        || contains_any(&lower, &PHRASES) && !lower.contains("warning");
    (is_error && !contains_any(&lower, &SUMMARIES)).then_some(line)
}

/// `error: …`, `error[E0425]: …`, `error TS2304: …`, `CONFLICT (content): …`.
fn is_labelled(lower: &str) -> bool {
    lower.split_once(": ").is_some_and(|(start, _)| {
        LABELS.iter().filter_map(|label| start.strip_prefix(label)).any(|code| {
            code.is_empty()
                || code.ends_with([']', ')'])
                || code.len() < 10 && code.ends_with(|c: char| c.is_ascii_digit())
        })
    })
}

/// `KeyError: 'id'`, `java.io.IOException: closed`, `TypeError [ERR_INVALID_ARG_TYPE]: …`, `AssertionError`.
fn is_exception(line: &str) -> bool {
    let line = line
        .strip_prefix("Exception in thread ")
        .and_then(|rest| rest.split_once("\" "))
        .map_or(line, |(_, rest)| rest);
    let end =
        line.find(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '.' | '_')).unwrap_or(line.len());
    let (name, rest) = line.split_at(end);
    ["Error", "Exception", "Exists", "Exist", "NotFound"].iter().any(|ending| name.ends_with(ending))
        && (rest.starts_with(": ") || rest.starts_with(" [") || rest.is_empty() && name == "AssertionError")
}

/// What follows `src/a.c:3:1: `, `a.ts(3,1): ` or `a.ts:3:1 - `.
pub fn after_place(line: &str) -> Option<&str> {
    let (place, rest) = line.split_once(' ')?;
    let numbered = place.trim_end_matches([':', ')']).ends_with(|c: char| c.is_ascii_digit());
    (numbered && place.contains('.') && place.contains([':', '('])).then(|| rest.trim_start_matches("- "))
}

/// Go's compiler gives a column, and a test's log does not.
fn has_column(line: &str) -> bool {
    after_place(line).is_some() && line.split(' ').next().is_some_and(|place| place.matches(':').count() >= 3)
}

/// The test whose failure this line introduces, as Rust, pytest, unittest, Go, Jest and Node's runner do.
fn failing_test(line: &str) -> Option<&str> {
    let between = |start: &str, end: &str| Some(line.strip_prefix(start)?.split_once(end)?.0);
    between("thread '", "'")
        .or_else(|| {
            line.starts_with("__").then(|| line.trim_matches(['_', ' '])).filter(|_| line.ends_with("__"))
        })
        .or_else(|| between("--- FAIL: ", " "))
        .or_else(|| between("FAIL: ", " "))
        .or_else(|| between("✖ ", " ("))
        .or_else(|| line.strip_prefix("● "))
        .or_else(|| Some(line.strip_prefix("not ok ")?.split_once(" - ")?.1))
        .or_else(|| Some(line.strip_prefix("FAIL ")?.split_once(" > ")?.1))
}

pub fn is_assertion(error: &str) -> bool {
    [FAILED_TEST, "assert", "Assert", "expect(", "Expected values"].iter().any(|word| error.contains(word))
}

fn contains_any(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| text.contains(phrase))
}
