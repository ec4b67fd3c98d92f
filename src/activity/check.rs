//! Which commands run tests, and what their output says.

use super::output;
use super::shell::{self, Step};
use crate::base::text;

const TEST_RUNNERS: [&str; 20] = [
    "ava",
    "bats",
    "behave",
    "busted",
    "ctest",
    "cucumber",
    "ginkgo",
    "gotestsum",
    "jest",
    "mocha",
    "nose2",
    "nosetests",
    "nox",
    "phpunit",
    "py.test",
    "pytest",
    "rspec",
    "tox",
    "unittest",
    "vitest",
];

/// Programs whose first plain argument says what they do.
const MULTI_TOOLS: [&str; 23] = [
    "bazel",
    "bun",
    "cabal",
    "cargo",
    "composer",
    "dart",
    "deno",
    "dotnet",
    "flutter",
    "go",
    "hatch",
    "meson",
    "mise",
    "mix",
    "npm",
    "nx",
    "playwright",
    "pnpm",
    "rails",
    "stack",
    "swift",
    "yarn",
    "zig",
];

/// Programs that take any number of targets.
const TASK_RUNNERS: [&str; 11] =
    ["gradle", "gradlew", "just", "make", "manage.py", "mvn", "mvnw", "rake", "sbt", "task", "turbo"];

/// Options that come before a subcommand and take the next word as their value.
const VALUE_OPTIONS: [&str; 8] = ["-C", "-F", "-w", "--cwd", "--dir", "--filter", "--prefix", "--workspace"];

/// With these, a test runner runs nothing.
const DRY_OPTIONS: [&str; 6] = ["--co", "--collect-only", "--help", "--list", "--no-run", "--version"];

pub fn is_test_command(command: &str) -> bool {
    shell::steps(command).iter().any(runs_tests)
}

pub fn runs_tests(step: &Step) -> bool {
    step.invocation().is_some_and(|(program, arguments)| {
        !arguments.iter().any(|argument| DRY_OPTIONS.contains(argument)) && invokes_tests(program, arguments)
    })
}

fn invokes_tests(program: &str, arguments: &[&str]) -> bool {
    let mut plain = plain_arguments(arguments);
    if MULTI_TOOLS.contains(&program) {
        plain.find(|word| !matches!(*word, "run" | "run-script")).is_some_and(is_test_target)
    } else if TASK_RUNNERS.contains(&program) {
        plain.any(|word| is_test_target(word) || matches!(word, "check" | "verify"))
    } else if is_interpreter(program) {
        let script = plain.next().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
        arguments.contains(&"--test")
            || is_test_script(script)
            || script == "manage.py" && plain.any(is_test_target)
    } else {
        TEST_RUNNERS.contains(&program) || is_test_script(program)
    }
}

pub fn is_interpreter(program: &str) -> bool {
    program.starts_with("python")
        || matches!(program, "bash" | "node" | "perl" | "php" | "ruby" | "sh" | "tsx" | "zsh")
}

/// The arguments that are neither options nor their values.
pub fn plain_arguments<'a>(arguments: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let previous = std::iter::once(&"").chain(arguments);
    let pairs = previous.zip(arguments);
    pairs
        .filter(|(before, word)| !word.starts_with(['-', '+']) && !VALUE_OPTIONS.contains(before))
        .map(|(_, word)| *word)
}

/// `test`, `test:unit`, `:app:test`, `integration-tests`, or a runner that a package manager starts.
fn is_test_target(word: &str) -> bool {
    TEST_RUNNERS.contains(&word)
        || matches!(word, "t" | "nextest")
        || !word.contains(['/', '.'])
            && word.split([':', '-', '_']).any(|part| matches!(part, "test" | "tests"))
}

/// `run_tests.sh`, `test_cart.py`, `cart.test.js`.
fn is_test_script(name: &str) -> bool {
    name.rsplit_once('.').filter(|_| !name.contains(' ')).is_some_and(|(stem, _)| {
        stem.split(['.', '-', '_']).any(|part| matches!(part, "test" | "tests" | "runtests"))
    })
}

/// Whether a test run passed, if its output shows. Counts outrank words, which also occur in tests' names.
pub fn test_verdict(output: &str, is_error: bool) -> Option<bool> {
    if is_error {
        return Some(false);
    }
    let output = output::ends(output);
    let output = text::printable(&output).to_ascii_lowercase();
    output
        .lines()
        .filter_map(signal)
        .max()
        .map(|signal| matches!(signal, Signal::PassCount | Signal::PassWord))
}

/// In rising order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Signal {
    PassWord,
    FailWord,
    PassCount,
    FailCount,
}

fn signal(line: &str) -> Option<Signal> {
    // `go test` counts nothing, and starts a line with each package's result.
    match line.split_once('\t') {
        Some(("ok  ", _)) => return Some(Signal::PassCount),
        Some(("fail", _)) => return Some(Signal::FailCount),
        _ => {}
    }
    let words: Vec<&str> = line.split([' ', '\t', '(', ')', '=']).filter(|word| !word.is_empty()).collect();
    let signal_at = |index: usize| {
        let word = words[index].trim_matches(|c: char| !c.is_alphanumeric());
        let failing =
            matches!(word, "fail" | "failed" | "failing" | "failure" | "failures" | "error" | "errors");
        if failing || matches!(word, "pass" | "passed" | "passing") {
            match (failing, count_at(&words, index)) {
                (true, Some(1..)) => return Some(Signal::FailCount),
                (true, Some(0)) | (false, Some(1..)) => return Some(Signal::PassCount),
                (false, Some(0)) => return None,
                (_, None) => {}
            }
        }
        match word {
            "error" | "exception" | "fail" | "failed" | "fatal" | "non-zero" | "traceback" => {
                Some(Signal::FailWord)
            }
            "ok" | "passed" | "success" | "successful" => Some(Signal::PassWord),
            _ => None,
        }
    };
    (0..words.len()).filter_map(signal_at).max()
}

/// The number in `2 failed`, `2 tests failed`, `errors: 2`, `(failures=2)` or `# fail 2`.
fn count_at(words: &[&str], index: usize) -> Option<u32> {
    let after = || words.get(index + 1)?.trim_end_matches([',', ';', '.']).parse().ok();
    match words[..index] {
        _ if words[index].ends_with(':') => after().filter(|_| words[index] != "error:"),
        [.., number, "test" | "tests"] | [.., number] if number.parse::<u32>().is_ok() => number.parse().ok(),
        ["#" | "ℹ"] => after(),
        ["failed", ..] => after(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_command_invokes_a_test_runner() {
        for command in [
            "pytest -x tests/",
            "python3 -m unittest discover",
            "cd web && CI=1 npx vitest run 2>&1 | tail",
            "cargo +nightly test --lib",
            "cargo nextest run",
            "go test ./...",
            "npm --prefix web run test:unit",
            "yarn jest",
            "make -j4 lint test",
            "mvn -q clean test",
            "./gradlew :app:test",
            "mise run test:ci",
            "node --test",
            "bash -lc 'cd api && go test'",
            "python manage.py test",
            "./scripts/run_tests.sh",
        ] {
            assert!(is_test_command(command), "{command}");
        }
        for command in [
            "pip install pytest",
            "npm install jest",
            "cat tests/test_cart.py",
            "git commit -m 'make test pass; cargo test'",
            "test -f Cargo.toml",
            "cargo build --tests",
            "go build ./test",
            "pytest --version",
            "which pytest",
            "",
        ] {
            assert!(!is_test_command(command), "{command}");
        }
    }

    #[test]
    fn counts_outrank_words_in_a_verdict() {
        for (output, verdict) in [
            ("14 passed in 0.31s", Some(true)),
            ("test result: ok. 12 passed; 0 failed; 0 ignored", Some(true)),
            ("tests/test_error_pages.py::test_404 PASSED\n1 passed in 0.02s", Some(true)),
            ("ERROR retrying\n\u{1b}[32m3 passing\u{1b}[0m (4ms)", Some(true)),
            ("Tests run: 5, Failures: 0, Errors: 0", Some(true)),
            ("# pass 3\n# fail 0", Some(true)),
            ("error: expected\nok  \tshop/cart\t0.1s", Some(true)),
            ("Ran 3 tests\n\nOK", Some(true)),
            ("2 failed, 9 passed in 1.2s", Some(false)),
            ("Tests run: 5, Failures: 0, Errors: 2", Some(false)),
            ("3 passed, 1 error in 0.1s", Some(false)),
            ("# pass 3\n# fail 1", Some(false)),
            ("ok  \tshop/cart\t0.1s\nFAIL\tshop/tax [build failed]", Some(false)),
            ("FAILED (failures=1)", Some(false)),
            ("Traceback (most recent call last):", Some(false)),
            ("collected 0 items, token looks fine", None),
            ("", None),
        ] {
            assert_eq!(test_verdict(output, false), verdict, "{output}");
        }
        assert_eq!(test_verdict("6 passed", true), Some(false));
    }
}
