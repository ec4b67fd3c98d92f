//! Git as `sync` runs it: in a scratch repository to do the work, and in the user's only to ask.

use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;

use super::settings::GitSettings;
pub use crate::project::git::{failure, in_folder, locate, run, text};

/// Nothing is checked out or added, so line endings, attributes and filters never apply.
const SETTINGS: [&str; 10] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "push.gpgSign=false",
    "push.negotiate=false",
    // The parts of a log have no lines in common, so looking for deltas would be time lost.
    "pack.window=0",
    "protocol.ext.allow=never",
    // A server that goes silent is given up on after a minute.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=60",
];

/// How a repository names its objects. Both ends of a fetch or a push must agree.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectFormat {
    Sha1,
    Sha256,
}

impl ObjectFormat {
    pub fn of(object: &str) -> Self {
        if object.len() == 64 { Self::Sha256 } else { Self::Sha1 }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sha1 => "sha1",
            Self::Sha256 => "sha256",
        }
    }
}

/// Git on a scratch repository. It runs in `folder`, from which relative paths in the settings start.
pub fn on_scratch(repository: &Path, folder: &Path, settings: &GitSettings) -> Command {
    let mut git = in_folder(folder);
    // One of git's messages is recognised by its words.
    git.env("GIT_DIR", repository).env("LANGUAGE", "en");
    if !std::io::stdin().is_terminal() {
        git.env("GIT_TERMINAL_PROMPT", "0");
    }
    settings.apply_to(&mut git);
    git.args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    git
}

/// Takes the first object off what `cat-file --batch=%(objectsize)` printed.
pub fn next_object<'a>(output: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (size, rest) = output.split_at(memchr::memchr(b'\n', output)?);
    let (object, rest) = rest[1..].split_at_checked(str::from_utf8(size).ok()?.parse().ok()?)?;
    *output = rest.strip_prefix(b"\n")?;
    Some(object)
}
