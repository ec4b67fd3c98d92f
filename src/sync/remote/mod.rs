//! A branch of a git remote, as a set of files that can be read and replaced.
//!
//! ```text
//! global.jsonl
//! projects/<name>-<hash>.jsonl
//! vercel.json
//! ```
//!
//! Its tip is fetched into a bare repository that lasts for one sync. Nothing is checked out, so no name or
//! link on the remote ever becomes a path here.

mod address;
mod builds;
mod git;
mod scratch;
mod settings;
mod target;

use std::io::Write;
use std::process::Output;

use anyhow::{Context, Result};

use crate::base::id;
use crate::store::{Project, file};
pub use address::RemoteUrl;
use git::ObjectFormat;
pub use scratch::Scratch;
use settings::{GitSettings, REMOTE};
pub use target::{GitFolder, SyncTarget};

pub const BRANCH: &str = "afterwit-memory";
const REF: &str = "refs/heads/afterwit-memory";
const GLOBAL_FILE: &str = "global.jsonl";
/// Stands for the address. Git rewrites a URL only once, so the user's rules cannot apply a second time.
const PLACEHOLDER: &str = "afterwit-scratch://remote";

pub struct Remote<'a> {
    target: &'a SyncTarget<'a>,
    address: &'a RemoteUrl,
    settings: GitSettings,
    hash: ObjectFormat,
    /// The commit that was fetched last. `None` while the branch does not exist.
    tip: Option<String>,
}

pub enum Push {
    Accepted,
    /// With the reason, which may be that another machine pushed first.
    Rejected(anyhow::Error),
}

/// The file for a project that the branch does not have yet, or for the global memories.
pub fn file_for(project: Option<&Project>) -> String {
    let Some(Project { info, .. }) = project else { return GLOBAL_FILE.to_owned() };
    format!("projects/{}-{}.jsonl", file::slug(&info.name), id::short_hash(&[&info.id]))
}

fn is_our_file(path: &str) -> bool {
    let stem = path.strip_prefix("projects/").and_then(|name| name.strip_suffix(".jsonl"));
    path == GLOBAL_FILE || stem.is_some_and(|stem| file::safe_name(stem) == stem)
}

impl<'a> Remote<'a> {
    /// Fetches the branch from the target's source or its destination.
    pub fn open(target: &'a SyncTarget<'a>, address: &'a RemoteUrl) -> Result<Self> {
        let mut settings = target.transport.clone();
        settings.add(&format!("url.{}.insteadOf", address.url), PLACEHOLDER);
        settings.add_to_remote("url", PLACEHOLDER);
        settings.add_to_remote("pushurl", PLACEHOLDER);
        let mut remote = Self { target, address, settings, hash: ObjectFormat::Sha1, tip: None };
        remote.fetch()?;
        Ok(remote)
    }

    /// Gets the branch as it is now. False if it has not moved.
    pub fn fetch(&mut self) -> Result<bool> {
        let unreachable = || format!("could not reach {}", self.address);
        let listed = self.git_text(&["ls-remote", REMOTE, REF]).with_context(unreachable)?;
        let tip = listed.lines().find_map(|line| line.strip_suffix(REF)?.strip_suffix('\t'));
        if tip == self.tip.as_deref() {
            return Ok(false);
        }
        self.tip = None;
        if let Some(tip) = tip {
            self.hash = ObjectFormat::of(tip);
            let refspec = format!("+{REF}:{REF}");
            let fetch =
                ["fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", REMOTE, &refspec];
            self.git(&fetch, b"").with_context(|| format!("could not fetch from {}", self.address))?;
            self.tip = Some(self.git_text(&["rev-parse", "--verify", REF])?.trim().to_owned());
        }
        Ok(true)
    }

    /// The paths of our files on the branch. Links, and whatever else is there, are left alone.
    pub fn files(&self) -> Result<Vec<String>> {
        Ok(self.regular_files()?.into_iter().filter(|path| is_our_file(path)).collect())
    }

    fn regular_files(&self) -> Result<Vec<String>> {
        let Some(tip) = &self.tip else { return Ok(Vec::new()) };
        let tree = self.git_text(&["ls-tree", "-r", "-z", tip])?;
        let regular = tree.split('\0').filter(|entry| entry.starts_with("100"));
        Ok(regular.filter_map(|entry| Some(entry.split_once('\t')?.1.to_owned())).collect())
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        self.git(&["cat-file", "blob", &format!("{}:{path}", self.tip.as_deref().unwrap_or(REF))], b"")
    }

    /// Pushes one commit that replaces these files. It is never forced, so it cannot undo another machine's.
    pub fn push(&mut self, files: &[(&str, Vec<u8>)]) -> Result<Push> {
        let commit = self.commit(files)?;
        let mut output = self.send(&commit)?;
        // A remote with no branch of ours has not shown which hash it uses.
        if self.tip.is_none() && String::from_utf8_lossy(&output.stderr).contains("hash algorithm") {
            self.hash = ObjectFormat::Sha256;
            output = self.send(&commit)?;
        }
        if output.status.success() {
            return Ok(Push::Accepted);
        }
        let report = String::from_utf8_lossy(&output.stdout);
        let error = self.failure(&output);
        let context = format!("could not push to {}", self.address);
        match report.lines().find(|line| line.starts_with('!')).and_then(|line| line.rsplit('\t').next()) {
            Some(reason) => {
                Ok(Push::Rejected(error.context(self.address.hide_credentials(reason)).context(context)))
            }
            None => Err(error.context(context)),
        }
    }

    /// As a stream for fast-import, which takes the committer as data: git needs no identity and signs nothing.
    fn commit(&self, files: &[(&str, Vec<u8>)]) -> Result<Vec<u8>> {
        let mut stream = Vec::new();
        writeln!(stream, "commit {REF}\ncommitter afterwit <afterwit@localhost> now")?;
        write!(stream, "data {}\n{}", builds::COMMIT_MESSAGE.len(), builds::COMMIT_MESSAGE)?;
        if let Some(tip) = &self.tip {
            writeln!(stream, "from {tip}")?;
        }
        let mut add = |path: &str, bytes: &[u8]| {
            writeln!(stream, "M 100644 inline {path}\ndata {}", bytes.len())?;
            stream.write_all(bytes)
        };
        for (path, bytes) in files {
            add(path, bytes)?;
        }
        let present = self.regular_files()?;
        for path in builds::vercel_files(self.target) {
            if !present.contains(&path) {
                add(&path, builds::VERCEL_SETTINGS)?;
            }
        }
        Ok(stream)
    }

    fn send(&self, commit: &[u8]) -> Result<Output> {
        self.git(&["update-ref", "-d", REF], b"")?;
        self.git(&["fast-import", "--quiet", "--date-format=now"], commit)?;
        self.run(&["push", "--porcelain", "--no-recurse-submodules", REMOTE, &format!("{REF}:{REF}")], b"")
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let repository = self.target.scratch.repository(self.hash)?;
        git::run(git::on_scratch(&repository, &self.target.folder, &self.settings).args(args), input)
    }

    fn git(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.run(args, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(self.failure(&output)) }
    }

    fn git_text(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(args, b"")?).into_owned())
    }

    fn failure(&self, output: &Output) -> anyhow::Error {
        git::failure(output, &self.address.hide_credentials(&String::from_utf8_lossy(&output.stderr)))
    }
}
