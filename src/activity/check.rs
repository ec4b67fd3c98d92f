//! Which commands run tests, and which only build.

use super::shell::{self, SimpleCommand};

/// When a program runs tests.
enum Tests {
    Always,
    /// When its first plain argument names tests, as in `npm run test:unit`.
    Subcommand,
    /// When any of its targets names tests, or is one of these, which include them.
    Targets(&'static [&'static str]),
}

struct Runner {
    programs: &'static [&'static str],
    tests: Tests,
    /// How the targets start that compile and do nothing else.
    builds: &'static [&'static str],
}

const fn runner(programs: &'static [&'static str], tests: Tests, builds: &'static [&'static str]) -> Runner {
    Runner { programs, tests, builds }
}

#[rustfmt::skip]
const RUNNERS: [Runner; 17] = [
    // The JVM
    runner(&["mvn", "mvnd", "mvnw"], Tests::Targets(&["deploy", "install", "package", "verify"]), &["compile", "test-compile"]),
    runner(&["gradle", "gradlew"], Tests::Targets(&["build", "check"]), &["assemble", "classes", "compile", "testClasses"]),
    runner(&["ant", "lein", "mill", "sbt"], Tests::Targets(&["check", "verify"]), &["compile"]),
    // .NET, Swift, Go and Rust
    runner(&["cargo", "cross", "dotnet", "go", "swift"], Tests::Subcommand, &["build"]),
    runner(&["xcodebuild"], Tests::Targets(&[]), &["build"]),
    runner(&["ginkgo", "gotestsum", "nunit3-console", "vstest.console", "xctest"], Tests::Always, &[]),
    // PHP
    runner(&["behat", "codecept", "paratest", "pest", "phpspec", "phpunit", "simple-phpunit"], Tests::Always, &[]),
    runner(&["artisan", "composer"], Tests::Subcommand, &[]),
    // Ruby
    runner(&["cucumber", "parallel_rspec", "rspec"], Tests::Always, &[]),
    runner(&["fastlane", "rails", "rake"], Tests::Targets(&["check", "scan", "spec", "verify"]), &[]),
    // Node
    runner(&["ava", "jasmine", "jest", "karma", "mocha", "tap", "vitest"], Tests::Always, &[]),
    runner(&["bun", "deno", "lerna", "ng", "npm", "nx", "playwright", "pnpm", "react-scripts", "yarn"], Tests::Subcommand, &[]),
    // Python
    runner(&["behave", "nose2", "nosetests", "nox", "py.test", "pytest", "tox", "unittest"], Tests::Always, &[]),
    runner(&["django-admin", "hatch", "manage.py"], Tests::Subcommand, &[]),
    // Other languages, and any
    runner(&["bats", "busted", "ctest"], Tests::Always, &[]),
    runner(&["bazel", "cabal", "dart", "flutter", "meson", "mise", "mix", "stack", "zig"], Tests::Subcommand, &[]),
    runner(&["just", "make", "task", "turbo"], Tests::Targets(&["check", "verify"]), &[]),
];

/// Options that take the next word as their value, which is then no subcommand or target.
#[rustfmt::skip]
const VALUE_OPTIONS: [&str; 14] = [
    "-C", "-F", "-I", "-pl", "-scheme", "-w", "--cwd", "--deselect", "--dir", "--exclude-task", "--filter", "--ignore",
    "--prefix", "--workspace",
];

/// With these, a runner at most compiles its tests.
#[rustfmt::skip]
const DRY_OPTIONS: [&str; 16] = [
    "-DskipTests", "-DskipTests=true", "-Dmaven.test.skip", "-Dmaven.test.skip=true", "-list", "--co", "--collect-only",
    "--dry-run", "--help", "--list", "--list-tests", "--listTests", "--no-run", "--notest", "--showConfig", "--version",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckKind {
    Test,
    Build,
}

pub fn is_test_command(command: &str) -> bool {
    shell::steps(command).iter().any(|step| purpose(step) == Some(CheckKind::Test))
}

pub fn purpose(step: &SimpleCommand) -> Option<CheckKind> {
    let (program, arguments) = step.invocation()?;
    let purpose = purpose_of(program, arguments)?;
    let excludes_tests = |pair: &[&str]| {
        program.starts_with("gradle") && matches!(pair[0], "-x" | "--exclude-task") && is_test_target(pair[1])
    };
    let is_dry = arguments.iter().any(|argument| DRY_OPTIONS.contains(argument))
        || arguments.windows(2).any(excludes_tests)
        || program == "go" && arguments.contains(&"-c");
    Some(if is_dry { CheckKind::Build } else { purpose })
}

fn purpose_of(program: &str, arguments: &[&str]) -> Option<CheckKind> {
    let mut plain = plain_arguments(arguments).filter(|word| !matches!(*word, "run" | "run-script"));
    if is_interpreter(program) {
        if arguments.contains(&"--test") {
            return Some(CheckKind::Test);
        }
        let script = plain.next()?;
        let position = arguments.iter().position(|word| *word == script)?;
        return purpose_of(super::path::file_name(script), &arguments[position + 1..]);
    }
    let Some(runner) = RUNNERS.iter().find(|runner| runner.programs.contains(&program)) else {
        return is_test_script(program).then_some(CheckKind::Test);
    };
    let (targets, including): (Vec<&str>, &[&str]) = match runner.tests {
        Tests::Always => return Some(CheckKind::Test),
        // `yarn workspace web test` names a package first.
        Tests::Subcommand if arguments.first() == Some(&"workspace") => (Vec::from_iter(plain.nth(2)), &[]),
        Tests::Subcommand => (Vec::from_iter(plain.next()), &[]),
        Tests::Targets(including) => (plain.collect(), including),
    };
    let mut purpose = None;
    for target in targets {
        let task = target.rsplit(':').next().unwrap_or(target);
        if runner.builds.iter().any(|start| task.starts_with(start)) {
            purpose = Some(CheckKind::Build);
        } else if is_test_target(target) || including.contains(&task) {
            return Some(CheckKind::Test);
        }
    }
    purpose
}

pub fn is_interpreter(program: &str) -> bool {
    program.starts_with("python")
        || matches!(program, "bash" | "node" | "perl" | "php" | "py" | "ruby" | "sh" | "tsx" | "zsh")
}

/// The arguments that are neither options nor their values.
pub fn plain_arguments<'a>(arguments: &[&'a str]) -> impl Iterator<Item = &'a str> {
    let previous = std::iter::once(&"").chain(arguments);
    let pairs = previous.zip(arguments);
    pairs
        .filter(|(before, word)| !word.starts_with(['-', '+']) && !VALUE_OPTIONS.contains(before))
        .map(|(_, word)| *word)
}

/// `test`, `test:unit`, `:app:testDebugUnitTest`, `integration-tests`, or a runner that a package manager starts.
fn is_test_target(word: &str) -> bool {
    let is_runner =
        |runner: &Runner| matches!(runner.tests, Tests::Always) && runner.programs.contains(&word);
    let names_tests = |part: &str| {
        matches!(part, "test" | "tests" | "testOnly")
            || part.starts_with(char::is_lowercase) && part.ends_with("Test")
    };
    // `db:test:prepare` sets a database up.
    let is_task = !word.contains(['/', '.', '=']) && !word.starts_with("db:");
    RUNNERS.iter().any(is_runner)
        || matches!(word, "t" | "nextest" | "vstest")
        || is_task && word.split([':', '-', '_']).any(names_tests)
}

/// `run_tests.sh`, `test_cart.py`, `cart.test.js`.
fn is_test_script(name: &str) -> bool {
    name.rsplit_once('.').filter(|_| !name.contains(' ')).is_some_and(|(stem, _)| {
        stem.split(['.', '-', '_']).any(|part| matches!(part, "test" | "tests" | "runtests"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_purpose(commands: &str, expected: Option<CheckKind>) {
        for step in shell::steps(commands) {
            assert_eq!(purpose(&step), expected, "{}", step.text);
        }
    }

    #[test]
    fn a_test_command_invokes_a_test_runner() {
        assert_purpose(
            "pytest -x tests/; python3 -m unittest discover; coverage run -m pytest; python manage.py test
            conda run -n shop pytest; docker compose exec -T web pytest; docker run --rm -v .:/app shop go test
            kubectl exec web -c app -- rspec; CI=1 npx vitest run; npm --prefix web run test:unit; yarn jest
            yarn workspace web test; ng test; node --test; cross-env CI=1 nyc mocha
            cargo +nightly test --lib; cargo nextest run; go test ./...; bash -lc 'go test'
            mvn -q clean test; mvn package; ./mvnw install; ./gradlew build; ./gradlew :app:testDebugUnitTest
            gradlew.bat test; dotnet test; swift test; xcodebuild -scheme Shop test
            php artisan test; vendor/bin/pest; php vendor/bin/phpunit; sail artisan test
            bundle exec rake spec; bin/rails test; ruby -I lib test/cart_test.rb
            make -j4 lint test; mise run test:ci; ./scripts/run_tests.sh",
            Some(CheckKind::Test),
        );
    }

    #[test]
    fn a_build_runs_no_test() {
        assert_purpose(
            "./gradlew build -x test; ./gradlew compileTestJava; mvn test -DskipTests; mvn compile; dotnet build
            swift build; cargo build --tests; cargo test --no-run; go build ./test; go test -c",
            Some(CheckKind::Build),
        );
    }

    #[test]
    fn a_mention_of_tests_runs_none() {
        assert_purpose(
            "pip install pytest; npm install jest; cat tests/test_cart.py; git commit -m 'make test; cargo test'
            test -f Cargo.toml; which pytest; docker run -d postgres; rails db:test:prepare",
            None,
        );
        assert!(!is_test_command("pytest --version"));
    }
}
