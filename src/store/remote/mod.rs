//! A branch of a git remote, as a set of files that can be read and replaced.
//!
//! ```text
//! global.jsonl
//! projects/<name>-<hash>.jsonl
//! ```
//!
//! Its tip is fetched into a bare repository that lasts for one sync. That lies outside the data directory,
//! where `forget` could not reach into git's objects. Nothing is checked out, so no name or link on the
//! remote ever becomes a path here.

mod address;
mod git;

use std::fs;
use std::io::Write;
use std::process::Output;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tempfile::TempDir;

use super::lock::Lock;
use super::{Project, Store, file};
use crate::base::{id, text};
pub use address::Address;

pub const BRANCH: &str = "afterwit-memory";
const REF: &str = "refs/heads/afterwit-memory";
const GLOBAL_FILE: &str = "global.jsonl";

pub struct Remote<'a> {
    address: &'a Address,
    scratch: TempDir,
    /// The commit that was fetched last. `None` while the branch does not exist.
    tip: Option<String>,
    /// One sync at a time in a store.
    _lock: Lock,
}

pub enum Push {
    Accepted,
    /// With the reason, which may be that another machine pushed first.
    Rejected(anyhow::Error),
}

impl Store {
    pub fn remote<'a>(&self, address: &'a Address) -> Result<Remote<'a>> {
        let lock = Lock::acquire(&self.cache().join("sync"), Duration::from_secs(300))?;
        let prefix = format!("afterwit-sync-{}-", id::short_hash(&[&self.root.to_string_lossy()]));
        // Under the lock, any such folder was left by a sync that was killed.
        let temporary = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
        for leftover in temporary.filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix)) {
            let _ = fs::remove_dir_all(leftover.path());
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.prefix(&prefix).tempdir().context("could not create a temporary folder")?;
        let remote = Remote { address, scratch, tip: None, _lock: lock };
        remote.git(&["init", "--quiet", "--bare", "--template="], b"")?;
        Ok(remote)
    }
}

/// The file for a project that the branch does not have yet, or for the global memories.
pub fn file_for(project: Option<&Project>) -> String {
    project.map_or_else(
        || GLOBAL_FILE.to_owned(),
        |project| {
            format!(
                "projects/{}.jsonl",
                file::slug(&project.info.name) + "-" + &id::short_hash(&[&project.info.id])
            )
        },
    )
}

fn is_our_file(path: &str) -> bool {
    let stem = path.strip_prefix("projects/").and_then(|name| name.strip_suffix(".jsonl"));
    path == GLOBAL_FILE || stem.is_some_and(|stem| file::safe_name(stem) == stem)
}

impl Remote<'_> {
    /// Gets the branch as it is now. False if it has not moved.
    pub fn fetch(&mut self) -> Result<bool> {
        let url = self.address.url.as_str();
        let unreachable = || format!("could not reach {}", self.address);
        let listed = self.git_text(&["ls-remote", "--", url, REF]).with_context(unreachable)?;
        let tip = listed.lines().find_map(|line| line.strip_suffix(REF)?.strip_suffix('\t'));
        if tip == self.tip.as_deref() {
            return Ok(false);
        }
        self.tip = None;
        if tip.is_some() {
            let refspec = format!("+{REF}:{REF}");
            let fetch = [
                "fetch",
                "--quiet",
                "--depth=1",
                "--no-tags",
                "--no-recurse-submodules",
                "--",
                url,
                &refspec,
            ];
            self.git(&fetch, b"").with_context(|| format!("could not fetch from {}", self.address))?;
            self.tip = Some(self.git_text(&["rev-parse", "--verify", REF])?.trim().to_owned());
        }
        Ok(true)
    }

    /// The paths of our files on the branch. Links, and whatever else is there, are left alone.
    pub fn files(&self) -> Result<Vec<String>> {
        let Some(tip) = &self.tip else { return Ok(Vec::new()) };
        let tree = self.git_text(&["ls-tree", "-r", "-z", tip])?;
        let regular = tree
            .split('\0')
            .filter(|entry| entry.starts_with("100"))
            .filter_map(|entry| entry.split_once('\t'));
        Ok(regular.map(|(_, path)| path.to_owned()).filter(|path| is_our_file(path)).collect())
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.git(&["cat-file", "blob", &format!("{}:{path}", self.tip.as_deref().unwrap_or(REF))], b"")
    }

    /// Pushes one commit that replaces these files. It is never forced, so it cannot undo another machine's.
    pub fn push(&self, files: &[(&str, Vec<u8>)]) -> Result<Push> {
        // fast-import takes the committer as data, so git needs no identity and signs nothing.
        let message = "Sync memories\n";
        let mut stream = Vec::new();
        write!(
            stream,
            "commit {REF}\ncommitter afterwit <afterwit@localhost> now\ndata {}\n{message}",
            message.len()
        )?;
        self.tip.iter().try_for_each(|tip| writeln!(stream, "from {tip}"))?;
        for (path, bytes) in files {
            writeln!(stream, "M 100644 inline {path}\ndata {}", bytes.len())?;
            stream.extend(bytes);
        }
        self.git(&["update-ref", "-d", REF], b"")?;
        self.git(&["fast-import", "--quiet", "--date-format=now"], &stream)?;

        let push = [
            "push",
            "--porcelain",
            "--no-recurse-submodules",
            "--",
            &self.address.url,
            &format!("{REF}:{REF}"),
        ];
        let output = git::run(self.scratch.path(), &push, b"")?;
        if output.status.success() {
            return Ok(Push::Accepted);
        }
        let report = String::from_utf8_lossy(&output.stdout);
        let error = self.failure(&output);
        let context = format!("could not push to {}", self.address);
        match report.lines().find(|line| line.starts_with('!')).and_then(|line| line.rsplit('\t').next()) {
            Some(reason) => Ok(Push::Rejected(error.context(self.address.censor(reason)).context(context))),
            None => Err(error.context(context)),
        }
    }

    fn git(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = git::run(self.scratch.path(), args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    fn git_text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(args, b"")?).into_owned())
    }

    /// Git's first paragraph names the cause; the rest is advice.
    fn failure(&self, output: &Output) -> anyhow::Error {
        let said = self.address.censor(&String::from_utf8_lossy(&output.stderr));
        let lines =
            said.trim().lines().take_while(|line| !line.is_empty()).filter(|line| !line.starts_with("hint:"));
        let cause: Vec<_> = lines
            .map(|line| line.trim_start_matches("fatal: ").trim_start_matches("error: ").trim())
            .collect();
        if cause.is_empty() {
            anyhow!("git ended with {}", output.status)
        } else {
            anyhow!(text::gist(&cause.join("; "), 500))
        }
    }
}
