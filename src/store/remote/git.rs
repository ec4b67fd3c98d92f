//! Running git in a scratch repository, with the user's ways of reaching a remote and none of their other habits.

use std::io::{ErrorKind, IsTerminal, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use anyhow::{Context, Result, bail};

/// These would point git at another repository, as they do inside one of the user's own git hooks.
const REPOSITORY_VARIABLES: [&str; 14] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Nothing is checked out or added, so line endings, attributes and filters never apply.
const SETTINGS: [&str; 9] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "push.negotiate=false",
    "protocol.ext.allow=never",
    // A server that goes silent is given up on after a minute.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

fn command(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    git
}

/// Runs git to its end, whether or not it succeeds.
pub fn run(repository: &Path, args: &[&str], input: &[u8]) -> Result<Output> {
    let mut git = command(repository);
    git.env("GIT_DIR", repository).env("GIT_DEFAULT_HASH", "sha1").stdin(Stdio::piped());
    if !std::io::stdin().is_terminal() {
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
    let mut child = match git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("sync needs git, which is not on the PATH")
        }
        child => child.context("could not run git")?,
    };
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // If git stops reading, its own message says why.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().context("could not run git")
    })
}

/// The URL of one of a checkout's remotes. This only reads its settings.
pub fn url_of_remote(checkout: &Path, name: &str) -> Option<String> {
    let output = command(checkout).args(["config", "--get", &format!("remote.{name}.url")]).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
