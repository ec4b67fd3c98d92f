//! What a step of a shell command is for: looking around, checking the work, or changing something.

use super::check::{self, CheckKind, is_interpreter, plain_arguments};
use super::shell::{Joint, SimpleCommand};
use super::{path, test_code};

/// In rising order of what its result says about the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Look,
    /// Stages, commits or publishes, which mends no code.
    Record,
    Stash,
    Unstash,
    /// Throws changes away, or moves to other code.
    Discard,
    /// Deletes a file of tests, or moves it away.
    DropTest,
    /// Any command that is not known to be harmless.
    Change,
    /// Tries something out with an inline script or a request, which may well be expected to fail.
    Probe,
    /// Compiles or lints.
    Verify,
    Test,
}

impl Role {
    /// Whether it can make a check pass without mending anything.
    pub fn sets_aside(self) -> bool {
        matches!(self, Self::Stash | Self::Unstash | Self::Discard | Self::DropTest)
    }
}

#[rustfmt::skip]
const LOOKERS: [&str; 84] = [
    ":", "[", "[[", "afterwit", "ag", "awk", "basename", "bat", "case", "cat", "cd", "cmp", "column", "comm", "command",
    "cut", "date", "df", "diff", "dig", "dirname", "done", "du", "echo", "egrep", "esac", "exit", "false", "fd", "fi",
    "file", "find", "for", "grep", "head", "hexdump", "hostname", "id", "jq", "ldd", "less", "ls", "lsof", "man",
    "netstat", "nl", "nm", "od", "pgrep", "ping", "popd", "printenv", "printf", "ps", "pushd", "pwd", "readlink",
    "realpath", "rg", "sed", "set", "sleep", "sort", "ss", "stat", "strings", "tail", "tee", "test", "tr", "tree", "true",
    "type", "uname", "uniq", "wc", "which", "}",
    "cksum", "md5", "md5sum", "sha256sum", "shasum", "xxd",
];

/// Subcommands that only look, in whichever program has them.
#[rustfmt::skip]
const LOOKING: [&str; 33] = [
    "blame", "cat-file", "describe", "diff", "doc", "env", "explain", "freeze", "get", "grep", "help", "info", "inspect",
    "list", "log", "logs", "ls", "ls-files", "ls-remote", "ls-tree", "merge-base", "metadata", "ps", "reflog",
    "rev-list", "rev-parse", "search", "show", "status", "tasks", "tree", "version", "view",
];

#[rustfmt::skip]
const VERIFIERS: [&str; 25] = [
    "biome", "cc", "clang", "clang++", "eslint", "flake8", "g++", "gcc", "golangci-lint", "javac", "kotlinc", "mypy",
    "phpcs", "phpstan", "psalm", "pylint", "pyright", "rubocop", "ruff", "rustc", "shellcheck", "staticcheck", "swiftc",
    "swiftlint", "tsc",
];

const VERIFYING: [&str; 6] = ["check", "clippy", "lint", "type-check", "typecheck", "vet"];

/// The file that a step edits in place of an editing tool.
pub fn written_file<'a>(step: &SimpleCommand<'a>) -> Option<&'a str> {
    let (program, arguments) = step.invocation()?;
    let is_in_place =
        |option: &&str| option.starts_with("-i") || option.starts_with("-pi") || *option == "--in-place";
    match program {
        "cat" | "echo" | "printf" => step.writes,
        "perl" | "sed" if arguments.iter().any(is_in_place) => arguments.last().copied(),
        _ => None,
    }
}

pub fn of(step: &SimpleCommand) -> Role {
    let Some((program, arguments)) = step.invocation() else { return Role::Look };
    let is_filler =
        |word: &&str| matches!(*word, "run" | "compose" | "pip") || program == "git" && word.contains('=');
    let mut plain = plain_arguments(arguments).filter(|word| !is_filler(word));
    let (verb, object) = (plain.next().unwrap_or_default(), plain.next().unwrap_or_default());
    let has = |options: &[&str]| arguments.iter().any(|argument| options.contains(argument));
    if has(&["--help", "--version"]) {
        return Role::Look;
    }
    match check::purpose(step) {
        Some(CheckKind::Test) => return Role::Test,
        Some(CheckKind::Build) => return Role::Verify,
        None => {}
    }
    match program {
        _ if drops_test(program, arguments) => Role::DropTest,
        _ if written_file(step).is_some() => Role::Change,
        "find" if has(&["-delete"]) => Role::Change,
        _ if LOOKERS.contains(&program) || step.joint == Joint::Pipe && program == "xargs" => Role::Look,
        "git" if verb == "stash" => match object {
            "pop" | "apply" => Role::Unstash,
            "list" | "show" | "drop" | "clear" => Role::Look,
            _ => Role::Stash,
        },
        // A new branch and a change to the index leave the files as they are.
        "git" if matches!(verb, "checkout" | "switch") && has(&["-b", "-c"]) && plain.next().is_none() => {
            Role::Record
        }
        "git" if verb == "reset" && !has(&["--hard", "--keep", "--merge"]) => Role::Record,
        "git" if verb == "restore" && has(&["--staged"]) && !has(&["--worktree"]) => Role::Record,
        "git" if matches!(verb, "checkout" | "clean" | "reset" | "restore" | "revert" | "switch") => {
            Role::Discard
        }
        "git" if has(&["--abort"]) || verb == "apply" && has(&["-R", "--reverse"]) => Role::Discard,
        "hg" | "jj" | "svn" if matches!(verb, "abandon" | "restore" | "revert" | "shelve" | "undo") => {
            Role::Discard
        }
        "git" if matches!(verb, "add" | "commit" | "push" | "tag") => Role::Record,
        "git" if matches!(verb, "branch" | "config" | "remote") && object.is_empty() => Role::Look,
        "go" if matches!(object, "graph" | "why") => Role::Look,
        "gh" => {
            if LOOKING.contains(&object) || matches!(verb, "api" | "search") {
                Role::Look
            } else {
                Role::Record
            }
        }
        "curl" | "wget" if !has(&["-o", "-O", "--output"]) => Role::Probe,
        "go" | "gofmt" | "goimports" if verb == "get" || has(&["-w"]) => Role::Change,
        _ if has(&["--check", "--dry-run"]) || matches!(program, "gofmt" | "goimports") => Role::Verify,
        // A script on stdin has nothing by which it could be known again.
        _ if is_interpreter(program) && verb.is_empty() => Role::Look,
        _ if is_interpreter(program) => {
            if has(&["-c", "-e"]) {
                Role::Probe
            } else {
                Role::Change
            }
        }
        _ if has(&["--fix", "--write"]) || verb == "format" => Role::Change,
        _ if VERIFIERS.contains(&program) || verb.split(':').any(|part| VERIFYING.contains(&part)) => {
            Role::Verify
        }
        "chmod" | "cp" | "ln" | "mkdir" | "mv" | "rm" | "touch" => Role::Change,
        _ if LOOKING.contains(&verb) => Role::Look,
        _ => Role::Change,
    }
}

/// Whether the step only lays code out.
pub fn formats(step: &SimpleCommand) -> bool {
    let Some((program, arguments)) = step.invocation() else { return false };
    matches!(program, "black" | "gofmt" | "prettier" | "rustfmt")
        || plain_arguments(arguments).take(2).any(|word| matches!(word, "fmt" | "format"))
}

fn drops_test(program: &str, arguments: &[&str]) -> bool {
    let is_tests = |name: &&str| path::is_test_code(name) && !path::is_inert(name);
    let plain: Vec<&str> = plain_arguments(arguments).collect();
    match (program, &plain[..]) {
        ("rm", files) | ("git", ["rm", files @ ..]) => files.iter().any(is_tests),
        ("mv", [from, to]) | ("git", ["mv", from, to]) => is_tests(from) && !is_tests(to),
        // A script for `sed` that adds a mark such as `@pytest.mark.skip`.
        ("perl" | "sed", [script, .., file]) => is_tests(file) && test_code::skips(script) > 0,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::activity::shell::steps;

    #[test]
    fn looking_around_is_told_from_changing_things() {
        for (role, line) in [
            (
                Role::Look,
                "ls; sed -n 1p a; git -C x log; git branch; pip show x; docker compose ps; node --version",
            ),
            (Role::Record, "git commit -m x; gh pr create"),
            (
                Role::Change,
                "pip install x; sed -i s/a/b/ c; echo a >> .env; go get x; ruff check --fix; mkdir logs; ./a.sh",
            ),
            (Role::Verify, "cargo clippy; npm run lint:js; npx tsc; go build ./...; gofmt -l ."),
            (Role::Stash, "git stash; git stash push -u"),
            (
                Role::Discard,
                "git checkout -- a.py; git restore .; git reset --hard; git revert HEAD; git switch main",
            ),
            (Role::DropTest, "rm tests/test_a.py; git rm a_test.go; mv a.test.js a.test.js.off; rm -r tests"),
            (Role::Change, "rm -r tests/__pycache__; rm test.db; mv a_test.go b_test.go"),
            (Role::Probe, "python -c 'import x'; curl localhost"),
            (Role::Test, "pytest"),
        ] {
            steps(line).iter().for_each(|step| assert_eq!(of(step), role, "{}", step.text));
        }
    }
}
