//! One shell command and its result: what it tried, and whether that passed.
//!
//! The exit code decides. Where a pipe hides it or the host reports none, the output decides. A run shows
//! nothing either way if only part of its output can be read, if no test ran, if `head` or `grep` may have
//! hidden the failures, or if a chain failed and the output does not show at which step.

use super::attempt::Check;
use super::call::{CallResult, CallStatus};
use super::fingerprint::{self, Fingerprint};
use super::output;
use super::role::{self, Role};
use super::shell::{self, Joint, SimpleCommand};
use super::summary::{self, TestResult};

#[derive(Debug)]
pub struct Run {
    /// Every step that does more than look, in order.
    pub steps: Vec<RunPart>,
    /// The step that is known to have failed.
    failed: Option<usize>,
    /// How many steps are taken to have done their work.
    completed: usize,
    /// Empty unless a step failed.
    pub errors: Vec<Fingerprint>,
    /// The keys under which the first release may have stored a fix for this failure.
    pub former_keys: Vec<String>,
}

#[derive(Debug)]
pub struct RunPart {
    pub role: Role,
    pub check: Check,
    /// Whether it is known to have passed.
    pub passed: bool,
    /// Its place among all the steps of the line.
    position: usize,
}

impl Run {
    /// `None` for a command that only looks around. The command is already redacted.
    pub fn read(all: &[SimpleCommand], result: &CallResult) -> Option<Self> {
        let mut steps = Vec::new();
        for (position, step) in all.iter().enumerate() {
            let role = role::of(step);
            if role != Role::Look {
                steps.push(RunPart { role, check: Check::of(step, role), passed: false, position });
            }
        }
        // Recording comes last in `build && commit`, but only the result of a check says more.
        let main = (0..steps.len()).max_by_key(|&index| Role::Change.max(steps[index].role))?;
        let mut run =
            Self { completed: steps.len(), steps, failed: None, errors: Vec::new(), former_keys: Vec::new() };
        match judge(&run.steps[main], all, result) {
            Some(true) => run.mark_passed(main, all, result),
            Some(false) => run.mark_failed(main, &result.output),
            None => {}
        }
        // A check that was to run in a folder that is not there has not run.
        let is_misplaced =
            |error: &Fingerprint| error.sample.contains(" cd: ") || error.sample.contains(":cd:");
        (!run.errors.first().is_some_and(is_misplaced)).then_some(run)
    }

    pub fn failed(&self) -> Option<&RunPart> {
        self.failed.map(|index| &self.steps[index])
    }

    /// Whether something failed, though it may not be known which step.
    pub fn has_failed(&self) -> bool {
        self.completed < self.steps.len()
    }

    /// The steps that did their work, and those that may have set a change aside before something failed.
    pub fn effective(&self) -> impl Iterator<Item = &RunPart> {
        let steps = self.steps.iter().enumerate();
        steps.filter(|(index, step)| *index < self.completed || step.role.sets_aside()).map(|(_, step)| step)
    }

    fn mark_passed(&mut self, main: usize, all: &[SimpleCommand], result: &CallResult) {
        let last = self.steps[main].position;
        for step in &mut self.steps {
            let led_to_main = step.position <= last && is_chained(&all[step.position..=last]);
            step.passed = led_to_main || judge(step, all, result) == Some(true);
        }
    }

    fn mark_failed(&mut self, main: usize, output: &str) {
        let is_check = self.steps[main].check.verifies;
        let errors = if is_check { fingerprint::of_check(output) } else { fingerprint::all(output) };
        self.failed = self.culprit(main, output, errors.first());
        self.completed = self.failed.filter(|_| is_check).unwrap_or(0);
        if self.failed.is_some() {
            self.errors = errors;
            self.former_keys = fingerprint::former_keys(output);
        }
    }

    /// Which step of `lint && test && deploy` failed, if the output shows.
    fn culprit(&self, main: usize, output: &str, error: Option<&Fingerprint>) -> Option<usize> {
        let last_with = |role| self.steps.iter().rposition(|step| step.role == role);
        let checks = self.steps.iter().filter(|step| step.check.verifies).count();
        if checks == 0 || checks == 1 && main + 1 == self.steps.len() {
            Some(main)
        } else if summary::verdict(output) == Some(TestResult::Failed) {
            last_with(Role::Test)
        } else if error.is_some_and(|error| error.file().is_some() || error.sample.starts_with("error[")) {
            last_with(Role::Verify).or(Some(main))
        } else {
            None
        }
    }
}

/// Whether a command only looks around, so that its result is never judged.
pub fn only_looks(command: &str) -> bool {
    shell::steps(&output::ends(command)).iter().all(|step| role::of(step) == Role::Look)
}

/// Whether a step passed. `None` where its exit code is hidden and the output does not say.
fn judge(step: &RunPart, all: &[SimpleCommand], result: &CallResult) -> Option<bool> {
    let (rest, output) = (&all[step.position..], result.output.as_str());
    let status = match result.status {
        CallStatus::Succeeded | CallStatus::Failed if !is_chained(rest) => CallStatus::Unknown,
        status => status,
    };
    let is_test = step.role == Role::Test;
    match status {
        CallStatus::Stopped | CallStatus::Running | CallStatus::PartlySeen => None,
        CallStatus::Succeeded if is_test => match summary::verdict(output) {
            None | Some(TestResult::Passed | TestResult::Mixed) => Some(true),
            Some(TestResult::Failed | TestResult::Aborted | TestResult::NoTests) => None,
        },
        CallStatus::Succeeded => Some(true),
        CallStatus::Failed if is_test && ran_no_test(output) => None,
        CallStatus::Failed => Some(false),
        CallStatus::Unknown => judge_output(step.role, rest, output),
    }
}

/// Some runners exit with an error when they find no test.
pub fn ran_no_test(output: &str) -> bool {
    let is_about_that = |error: &Fingerprint| summary::verdict(&error.sample) == Some(TestResult::NoTests);
    summary::verdict(output) == Some(TestResult::NoTests)
        && fingerprint::stated(output).iter().all(is_about_that)
}

/// `steps` starts with the step to judge.
fn judge_output(role: Role, steps: &[SimpleCommand], output: &str) -> Option<bool> {
    let has_errors = || !fingerprint::stated(output).is_empty();
    let is_whole = || !may_hide_failure(steps, output);
    match (role, summary::verdict(output)) {
        (Role::Test | Role::Verify, Some(TestResult::Failed | TestResult::Aborted)) => Some(false),
        (Role::Test, Some(TestResult::Passed)) => is_whole().then_some(true),
        (Role::Test, Some(TestResult::NoTests)) => (!ran_no_test(output)).then_some(false),
        (Role::Test, Some(TestResult::Mixed)) => None,
        // Errors among tests that pass are their logs.
        (Role::Test, None) => (has_errors() && !output.contains("PASS")).then_some(false),
        _ if has_errors() => Some(false),
        (_, Some(TestResult::Failed | TestResult::Aborted)) => None,
        _ => (steps[0].writes.is_none() && is_whole()).then_some(true),
    }
}

/// Whether the first step's output went through a `head` that cut it, or a search for something other than failures.
fn may_hide_failure(steps: &[SimpleCommand], output: &str) -> bool {
    let mut pipes =
        steps[1..].iter().take_while(|step| step.joint == Joint::Pipe).filter_map(SimpleCommand::invocation);
    pipes.any(|(program, arguments)| match program {
        "head" => {
            let limit = arguments.iter().find_map(|word| word.trim_start_matches(['-', 'n']).parse().ok());
            output.trim_end().lines().count() >= limit.unwrap_or(10)
        }
        "egrep" | "grep" | "rg" => {
            let pattern = arguments.join(" ").to_ascii_lowercase();
            // The line that counts passes counts failures too.
            !["fail", "error", "-v "].iter().any(|word| pattern.contains(word)) && !output.contains(" passed")
        }
        _ => false,
    })
}

/// Whether a failure of the first step would have stopped the others.
fn is_chained(steps: &[SimpleCommand]) -> bool {
    steps[1..].iter().all(|later| later.joint == Joint::And)
}
