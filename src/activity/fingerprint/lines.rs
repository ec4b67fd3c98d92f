//! Finding the lines of an output that state an error.

/// rustc's "mismatched types" says which ones under the code, within this many lines.
const LABEL_LINES: usize = 8;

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

/// The errors that the output states. A failed assertion says little by itself, so it gets its test's name.
pub fn stated(output: &str) -> impl Iterator<Item = String> {
    let mut lines = output.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
    let mut test = None;
    std::iter::from_fn(move || {
        while let Some(line) = lines.next() {
            test = failing_test(line).or(test);
            let next = lines.peek().copied().unwrap_or_default();
            if let Some(error) = error_in(line, next) {
                if error.starts_with("error[") && !error.contains('`') {
                    let label =
                        lines.clone().take(LABEL_LINES).find_map(|line| Some(line.rsplit_once("^ ")?.1));
                    return Some(label.map_or_else(|| error.to_owned(), |label| format!("{error}: {label}")));
                }
                return Some(match test.filter(|_| is_assertion(error)) {
                    Some(test) => format!("{test}: {error}"),
                    None => error.to_owned(),
                });
            }
        }
        None
    })
}

/// For output in no known form: the first line that speaks of trouble, else the last line.
pub fn likeliest(output: &str) -> Option<&str> {
    let mut lines = output.lines().map(str::trim).filter(|line| {
        line.contains(char::is_alphabetic) && !contains_any(&line.to_ascii_lowercase(), &SUMMARIES)
    });
    lines.clone().find(|line| contains_any(&line.to_ascii_lowercase(), &TROUBLE_WORDS)).or(lines.next_back())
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
fn after_place(line: &str) -> Option<&str> {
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
