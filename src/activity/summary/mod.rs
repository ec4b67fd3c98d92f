//! What a check's output says about how it ended.
//!
//! Tests may print anything, so the tool's own closing words and summaries outrank a count that stands alone.

mod counts;
#[cfg(test)]
mod tests;

use counts::TestCounts;

use super::output;
use crate::base::text;

/// How the lines start, in lower case, with which a runner says that tests failed.
#[rustfmt::skip]
const FAILED: [&str; 14] = [
    "** test failed **", "--- fail: ", "error: test failed", "error: test run failed", "errors!", "fail\t",
    "fail required test coverage", "failed (", "failed!", "failures!", "not ok ", "test result: failed",
    "test run failed", "there were failing tests",
];

/// The same for a build tool or a task runner, which does not say which of its steps failed.
#[rustfmt::skip]
const ABORTED: [&str; 18] = [
    "** build failed **", "build failed", "build failure", "elifecycle", "error command failed", "error task failed",
    "error: could not compile", "error: coverage for", "error: recipe", "error: script", "evaluation failed",
    "failure: build failed", "npm err!", "npm error", "rake aborted!", "segmentation fault", "task: failed to run task",
    "test run aborted",
];

#[rustfmt::skip]
const PASSED: [&str; 9] = [
    "** test succeeded **", "build success", "congratulations :)", "ok  \t", "ok (", "ok, but", "passed!",
    "test result: ok", "test run successful",
];

/// Words anywhere in a line which say that there was nothing to run, at least in one package.
#[rustfmt::skip]
const NO_TESTS: [&str; 11] = [
    "executed 0 of", "no matching test cases", "no specs found", "no test files", "no test is available",
    "no test matches", "no tests executed", "no tests found", "no tests ran", "no tests to run", "tests are skipped",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestResult {
    Passed,
    /// A test failed, or the tests could not be loaded.
    Failed,
    /// The tool that ran the check gave up, perhaps on another of its steps.
    Aborted,
    NoTests,
    /// The output says both that it passed and that it failed.
    Mixed,
}

/// What the lines have said so far.
#[derive(Default)]
struct Reading {
    failed: bool,
    aborted: bool,
    /// A closing word or a summary said that nothing failed.
    closed: bool,
    /// Some test passed.
    ran: bool,
    /// Some part of the run had no test to run.
    empty: bool,
    /// A count of failures, or of errors, that stood alone and that nothing has outranked.
    lone_failures: bool,
    lone_errors: bool,
    /// Python's unittest gives its total on one line, and the skipped on another.
    total: Option<u32>,
    /// Go says `ok` of a package whose tests were all skipped, and only names them with `-v`.
    named_skip: bool,
    named_pass: bool,
    /// Gradle counts nothing, and only lists its tasks.
    ran_test_task: bool,
}

/// `None` if the output does not say.
pub fn verdict(output: &str) -> Option<TestResult> {
    let output = text::printable(&output::ends(output)).to_ascii_lowercase();
    let mut reading = Reading::default();
    let mut last = "";
    for line in output.lines().map(untagged).filter(|line| !line.is_empty()) {
        reading.add(line);
        last = line;
    }
    reading.verdict().or_else(|| last_word(last))
}

/// Whether the lower-case line sums a run up, and so states no error of its own.
pub fn is_summary(line: &str) -> bool {
    let line = untagged(line);
    let counts = TestCounts::of(line);
    counts.passed.is_some()
        || counts.failed.is_some()
        || line.starts_with("fail\t")
        || starts_with_any(line, &PASSED)
}

/// The line without a tag such as `[INFO]` or `[test]`, which a build tool puts before it.
pub fn untagged(line: &str) -> &str {
    let line = line.trim();
    match line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((tag, rest)) if !tag.contains(' ') => rest.trim_start(),
        _ => line,
    }
}

impl Reading {
    fn add(&mut self, line: &str) {
        if line == "fail" || starts_with_any(line, &FAILED) && !line.contains("# todo") {
            self.failed = true;
        } else if starts_with_any(line, &ABORTED) || is_make_error(line) {
            self.aborted = true;
        } else if NO_TESTS.iter().any(|words| line.contains(words)) || is_dotnet_restore(line) {
            self.empty = true;
        } else if let Some(ran) = gradle_test_task(line) {
            self.ran_test_task |= ran;
            self.empty |= !ran;
        } else {
            self.named_skip |= line.starts_with("--- skip: ");
            self.named_pass |= line.starts_with("--- pass: ");
            self.ran |= line.starts_with("ok  \t");
            self.count(line);
            if line == "ok" || starts_with_any(line, &PASSED) {
                self.close();
            }
        }
    }

    fn count(&mut self, line: &str) {
        let counts = TestCounts::of(line);
        if counts == TestCounts::default() {
            return;
        }
        let is_timed =
            line.trim_end_matches(['=', ' ']).rsplit_once(" in ").is_some_and(|(_, time)| is_seconds(time));
        let is_summary = is_timed || counts.total.is_some();
        if counts.has_failures() {
            self.failed |= is_summary || counts.passed.is_some();
            self.lone_failures |= counts.failed > Some(0);
            self.lone_errors |= counts.errors > Some(0);
            return;
        }
        // A file passes even if all its tests were skipped.
        if line.starts_with("test files") || line.starts_with("test suites") {
            return;
        }
        if line.starts_with("ran ") {
            self.total = counts.total;
        }
        let (total, skipped) = (counts.total.or(self.total), counts.skipped.unwrap_or(0));
        match counts.passed {
            Some(1..) => (self.ran, self.lone_errors) = (true, false),
            Some(0) => self.empty = true,
            None if total.map_or(skipped > 0, |total| total <= skipped) => self.empty = true,
            None => self.ran |= counts.total.is_some() && counts.failed.is_some(),
        }
        if is_summary && (counts.passed.is_some() || counts.failed.is_some()) {
            self.close();
        }
    }

    fn close(&mut self) {
        (self.closed, self.lone_failures, self.lone_errors) = (true, false, false);
    }

    fn verdict(&self) -> Option<TestResult> {
        let is_doubted = self.lone_failures || self.lone_errors;
        let is_empty = self.empty && !self.ran && !self.ran_test_task || self.named_skip && !self.named_pass;
        if self.failed || self.lone_failures && !self.closed {
            Some(TestResult::Failed)
        } else if self.aborted {
            Some(TestResult::Aborted)
        } else if is_doubted {
            Some(if self.closed || self.ran { TestResult::Mixed } else { TestResult::Aborted })
        } else if is_empty {
            Some(TestResult::NoTests)
        } else {
            (self.ran || self.closed).then_some(TestResult::Passed)
        }
    }
}

/// For a script that reports in its own words.
fn last_word(line: &str) -> Option<TestResult> {
    let counts = TestCounts::of(line);
    if counts.failed == Some(0) || counts.errors == Some(0) {
        return Some(TestResult::Passed);
    }
    let words = line.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let has_any = |wanted: &[&str]| words.clone().any(|word| wanted.contains(&word));
    if has_any(&["error", "exception", "fail", "failed", "fatal", "non-zero", "traceback"]) {
        Some(TestResult::Aborted)
    } else {
        has_any(&["ok", "passed", "success", "successful"]).then_some(TestResult::Passed)
    }
}

/// `make: *** [test] Error 1`, or `make[2]: *** …`.
fn is_make_error(line: &str) -> bool {
    line.split_once(": *** ").is_some_and(|(program, _)| program.contains("make"))
}

/// `dotnet test` prints no more than this where there is no test project.
fn is_dotnet_restore(line: &str) -> bool {
    line.starts_with("determining projects to restore") || line.starts_with("restore complete")
}

/// Whether a test task had tests, from `> Task :app:test` or `:test NO-SOURCE`.
fn gradle_test_task(line: &str) -> Option<bool> {
    let line = line.strip_prefix("> task ").unwrap_or(line).strip_prefix(':')?;
    let (path, state) = line.split_once(' ').unwrap_or((line, ""));
    let task = path.rsplit(':').next()?;
    let is_test =
        task.ends_with("test") && !task.starts_with("compile") && !task.starts_with("javaprecompile");
    is_test.then_some(!matches!(state, "no-source" | "skipped"))
}

fn is_seconds(time: &str) -> bool {
    let number = time.split(' ').next().and_then(|word| word.strip_suffix('s'));
    number.is_some_and(|number| number.parse::<f32>().is_ok())
}

fn starts_with_any(line: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| line.starts_with(start))
}
