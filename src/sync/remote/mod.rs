//! A branch of a git remote, as a set of files that can be read and replaced.
//!
//! Its tip is fetched into a bare repository that lasts for one sync: at first only the list of files, if the remote
//! allows that, and then the files that are read. Nothing is checked out, so no name or link on the remote ever
//! becomes a path here.

mod address;
mod builds;
mod git;
mod scratch;
mod settings;
mod target;

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::process::Output;

use anyhow::{Context, Result, ensure};

use super::layout::Files;
pub use address::RemoteUrl;
use git::ObjectFormat;
pub use scratch::Scratch;
use settings::{GitSettings, REMOTE};
pub use target::{GitFolder, SyncTarget};

pub const BRANCH: &str = "afterwit-memory";
const REF: &str = "refs/heads/afterwit-memory";
/// Stands for the address. Git rewrites a URL only once, so the user's rules cannot apply a second time.
const PLACEHOLDER: &str = "afterwit-scratch://remote";
const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
/// A server that does not allow this sends every file.
const NO_BLOBS: &str = "--filter=blob:none";
/// A repository on this machine allows it without a change to its settings.
const FILTERING_UPLOAD_PACK: &str =
    "git -c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack";

/// Is told that git is about to reach a remote, and whether it may ask the user for a password there. What it
/// returns is dropped when git has ended.
pub type Contact = fn(remote: &str, may_ask: bool) -> Box<dyn Any>;

pub struct Remote<'a> {
    target: &'a SyncTarget<'a>,
    address: &'a RemoteUrl,
    contact: Contact,
    settings: GitSettings,
    hash: ObjectFormat,
    /// The commit that was fetched last. `None` while the branch does not exist.
    tip: Option<String>,
    blobs: BTreeMap<String, String>,
    /// The blobs that have not been downloaded.
    absent: BTreeSet<String>,
}

pub enum Push {
    Accepted,
    /// With the reason, which may be that another machine pushed first.
    Rejected(anyhow::Error),
}

impl<'a> Remote<'a> {
    /// Fetches the branch from the target's source or its destination.
    pub fn open(target: &'a SyncTarget<'a>, address: &'a RemoteUrl, contact: Contact) -> Result<Self> {
        let mut settings = target.transport.clone();
        settings.add(&format!("url.{}.insteadOf", address.url), PLACEHOLDER);
        settings.add_to_remote("url", PLACEHOLDER);
        settings.add_to_remote("pushurl", PLACEHOLDER);
        if address.path().is_some() && settings.of_remote(REMOTE, "uploadpack").is_empty() {
            settings.add_to_remote("uploadpack", FILTERING_UPLOAD_PACK);
        }
        let (hash, blobs, absent) = (ObjectFormat::Sha1, BTreeMap::new(), BTreeSet::new());
        let mut remote = Self { target, address, contact, settings, hash, tip: None, blobs, absent };
        remote.fetch()?;
        Ok(remote)
    }

    /// Drops what was fetched. Another remote would take it that we have all the files of any commit that is here.
    pub fn close(self) -> Result<()> {
        self.target.scratch.remove_repository(self.hash)
    }

    /// Without credentials.
    pub fn address(&self) -> String {
        self.address.to_string()
    }

    /// Gets the branch as it is now. False if it has not moved.
    pub fn fetch(&mut self) -> Result<bool> {
        let unreachable = || format!("could not reach {}", self.address);
        let listed = self.git_text(&["ls-remote", REMOTE, REF]).with_context(unreachable)?;
        let tip = listed.lines().find_map(|line| line.strip_suffix(REF)?.strip_suffix('\t'));
        if tip == self.tip.as_deref() {
            return Ok(false);
        }
        (self.tip, self.blobs, self.absent) = Default::default();
        if let Some(tip) = tip {
            self.hash = ObjectFormat::of(tip);
            self.tip = Some(self.fetch_tip(NO_BLOBS)?);
            self.list_files()?;
            let objects = self.git_text(&["rev-list", "--objects", "--missing=print", "-1", REF])?;
            self.absent =
                objects.lines().filter_map(|line| line.strip_prefix('?')).map(str::to_owned).collect();
        }
        Ok(true)
    }

    fn fetch_tip(&self, filter: &str) -> Result<String> {
        let refspec = format!("+{REF}:{REF}");
        self.git(&[&FETCH[..], &["--depth=1", filter, REMOTE, &refspec]].concat(), b"")
            .with_context(|| format!("could not fetch from {}", self.address))?;
        Ok(self.git_text(&["rev-parse", "--verify", REF])?.trim().to_owned())
    }

    /// Links, and whatever else is no plain file, are left alone.
    fn list_files(&mut self) -> Result<()> {
        let tree = self.git_text(&["ls-tree", "-r", "-z", REF])?;
        let file = |entry: &str| {
            let (about, path) = entry.strip_prefix("100")?.split_once('\t')?;
            Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
        };
        self.blobs = tree.split('\0').filter_map(file).collect();
        Ok(())
    }

    /// Git's name for the content of each file on the branch, by path.
    pub fn blobs(&self) -> &BTreeMap<String, String> {
        &self.blobs
    }

    /// Gets those of the files that are not here yet, in one request.
    pub fn download<'p>(&mut self, paths: impl IntoIterator<Item = &'p String>) -> Result<()> {
        let blobs = paths.into_iter().filter_map(|path| self.absent.take(&self.blobs[path]));
        let wanted: String = blobs.map(|blob| blob + "\n").collect();
        // To offer the tip would be to claim all its files.
        let offer_nothing = ["-c", "fetch.negotiationAlgorithm=noop"];
        let by_name =
            [&offer_nothing[..], &FETCH, &["--no-write-fetch-head", NO_BLOBS, "--stdin", REMOTE]].concat();
        if wanted.is_empty() || self.git(&by_name, wanted.as_bytes()).is_ok() {
            return Ok(());
        }
        // Some servers leave files out, and then refuse to be asked for one.
        self.target.scratch.remove_repository(self.hash)?;
        self.absent.clear();
        let tip = self.fetch_tip("--no-filter")?;
        ensure!(
            Some(tip) == self.tip,
            "the branch changed while it was read from {}; sync again",
            self.address
        );
        Ok(())
    }

    pub fn read<'p>(&mut self, paths: impl IntoIterator<Item = &'p String>) -> Result<Files> {
        let (paths, mut files): (Vec<_>, _) = (paths.into_iter().collect(), Files::new());
        if paths.is_empty() {
            return Ok(files);
        }
        self.download(paths.iter().copied())?;
        let wanted: String = paths.iter().map(|&path| format!("{}\n", self.blobs[path])).collect();
        let output = self.git(&["cat-file", "--batch=%(objectsize)"], wanted.as_bytes())?;
        let mut rest = &output[..];
        for path in paths {
            let bytes = git::next_object(&mut rest).with_context(|| format!("git did not get {path}"))?;
            files.insert(path.clone(), bytes.to_vec());
        }
        Ok(files)
    }

    /// Pushes one commit that replaces these files. It is never forced, so it cannot undo another machine's.
    pub fn push(&mut self, files: &Files) -> Result<Push> {
        if files.is_empty() {
            return Ok(Push::Accepted);
        }
        let commit = self.commit(files)?;
        let mut output = self.send(&commit)?;
        // A remote with no branch of ours has not shown which hash it uses.
        if self.tip.is_none() && String::from_utf8_lossy(&output.stderr).contains("hash algorithm") {
            self.hash = ObjectFormat::Sha256;
            output = self.send(&commit)?;
        }
        if output.status.success() {
            self.list_files()?;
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
    fn commit(&self, files: &Files) -> Result<Vec<u8>> {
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
        for path in builds::vercel_files(self.target) {
            if !self.blobs.contains_key(&path) {
                add(&path, builds::VERCEL_SETTINGS)?;
            }
        }
        Ok(stream)
    }

    fn send(&self, commit: &[u8]) -> Result<Output> {
        self.git(&["update-ref", "-d", REF], b"")?;
        self.git(&["fast-import", "--quiet", "--depth=0", "--date-format=now"], commit)?;
        // A thin pack would build on files that may not have been downloaded.
        self.run(
            &["push", "--porcelain", "--no-thin", "--no-recurse-submodules", REMOTE, &format!("{REF}:{REF}")],
            b"",
        )
    }

    fn run(&self, args: &[&str], input: &[u8]) -> Result<Output> {
        let repository = self.target.scratch.repository(self.hash)?;
        let _contact =
            args.contains(&REMOTE).then(|| (self.contact)(&self.address(), self.address.path().is_none()));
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
