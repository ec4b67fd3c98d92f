//! Running git, which commands and upkeep may do, and a hook never does.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use crate::base::text::gist;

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

/// Git as it runs in `folder`, on the repository that is there.
pub fn in_folder(folder: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    for name in REPOSITORY_VARIABLES {
        git.env_remove(name);
    }
    git
}

pub fn spawn(git: &mut Command) -> Result<Child> {
    match git.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("this needs git, which is not on the PATH")
        }
        child => child.context("could not run git"),
    }
}

/// Runs git to its end, whether or not it succeeds.
pub fn run(git: &mut Command, input: &[u8]) -> Result<Output> {
    let mut child = spawn(git)?;
    let stdin = child.stdin.take();
    std::thread::scope(|scope| {
        // If git stops reading, its own message says why.
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input)));
        child.wait_with_output().context("could not run git")
    })
}

/// What git prints. It is for commands that reach no remote, whose errors hold no credentials.
pub fn text(git: &mut Command) -> Result<String> {
    let output = run(git, b"")?;
    if !output.status.success() {
        return Err(failure(&output, &String::from_utf8_lossy(&output.stderr)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The folder that `git rev-parse` gives for `option`. `None` outside a repository.
pub fn locate(folder: &Path, option: &str) -> Option<PathBuf> {
    let answer = text(in_folder(folder).args(["rev-parse", option])).ok()?;
    dunce::canonicalize(folder.join(answer.trim_end_matches('\n'))).ok()
}

/// The first paragraph of what git `said` names the cause; the rest is advice.
pub fn failure(output: &Output, said: &str) -> anyhow::Error {
    let lines =
        said.trim().lines().take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("hint:"));
    let cause: Vec<_> =
        lines.map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: ").trim()).collect();
    if cause.is_empty() {
        anyhow!("git ended with {}", output.status)
    } else {
        anyhow!(gist(&cause.join("; "), 500))
    }
}
