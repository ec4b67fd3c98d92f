//! `afterwit sync`

use std::io::{self, Write};

use anyhow::{Result, bail};

use super::export::{describe, exclusion_notice};
use super::output::{FAINT, Format};
use super::{exit, progress};
use crate::base::text;
use crate::context::Context;
use crate::sync::{self, SyncRequest, Synced, Waiting};

/// Merge this project's memories and digests with your other machines', through a git remote
#[derive(clap::Args)]
pub struct Args {
    /// A git URL, a path, or the name of one of this repository's remotes [default: the last one named here, or with --all]
    remote: Option<String>,
    /// Cover every project, and the global memories. This remembers a remote of its own
    #[arg(long)]
    all: bool,
    /// Send REMOTE only the forgets that it lacks, of any project. It is not remembered, and nothing is received
    #[arg(long, requires = "remote", conflicts_with = "all")]
    forgets: bool,
    /// Say what would be sent and received, and where, without changing anything
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let request = SyncRequest {
            remote: self.remote.as_deref(),
            all: self.all,
            forgets_only: self.forgets,
            dry_run: self.dry_run,
            contact: progress::contact,
        };
        let context = Context::from_environment()?;
        let synced = sync::sync(&context, request)?;
        self.format.print(&synced, |out, synced| write(out, synced, self.all))?;
        if self.all
            && let Some(notice) = exclusion_notice(&context)
        {
            if self.format.json {
                exit::complain(&notice);
            } else {
                writeln!(io::stdout(), "{notice}")?;
            }
        }
        match synced.damage {
            Some(damage) if self.dry_run => bail!("{damage}; the rest would be synced"),
            Some(damage) => {
                bail!("{damage}; the rest was synced, and what is damaged stays there until you mend it")
            }
            None => Ok(()),
        }
    }
}

fn write(out: &mut dyn Write, synced: &Synced, all: bool) -> io::Result<()> {
    let list = |ids: &[String]| text::gist(&text::printable(&ids.join(", ")), 300);
    let [did, sent, received, is] = if synced.dry_run {
        ["Would sync", "Would send    ", "Would receive ", "would be"]
    } else {
        ["Synced", "Sent     ", "Received ", "is now"]
    };
    let destination = text::printable(&synced.destination);
    let remote = text::printable(&synced.remote);
    writeln!(out, "{did} with {remote} {FAINT}(branch {}){FAINT:#}", synced.branch)?;
    writeln!(out, "{sent} {}", describe(synced.sent))?;
    writeln!(out, "{received} {}", describe(synced.received))?;
    if synced.destination != synced.remote {
        writeln!(out, "By your git settings, what is sent goes to {destination}.")?;
    }
    if !synced.mirrors.is_empty() {
        writeln!(out, "Git also pushes this remote to {}; memories do not go there.", list(&synced.mirrors))?;
    }
    if let Some(former) = &synced.replaced {
        let whose = if all { "The remote of `--all`" } else { "This project's remote" };
        writeln!(out, "{whose} {is} {destination}, which replaces {}.", text::printable(former))?;
    }
    for waiting in &synced.waiting {
        writeln!(out, "{}", text::printable(&describe_waiting(waiting)))?;
    }
    if !synced.joined.is_empty() {
        writeln!(out, "This project {is} also known as {}.", list(&synced.joined))?;
    }
    if !synced.not_joined.is_empty() {
        let others = list(&synced.not_joined);
        writeln!(
            out,
            "The remote also has {others}. If that is this project, `export` it there and `import` it here, once."
        )?;
    }
    if synced.sent.forgotten + synced.received.forgotten > 0 {
        writeln!(
            out,
            "Forgetting reaches each store that syncs, but the remote's history still holds any text that was sent before."
        )?;
    }
    if synced.credentials_dropped && !synced.dry_run {
        writeln!(
            out,
            "The remote is remembered without its credentials; give those to git's credential helper."
        )?;
    }
    Ok(())
}

fn describe_waiting(Waiting { project, remote, forgotten, command }: &Waiting) -> String {
    let forgets = text::count(*forgotten, "forget", "forgets");
    let log = project.as_deref().unwrap_or("the global memories");
    let verb = if *forgotten == 1 { "is" } else { "are" };
    format!("{forgets} in {log} {verb} still waiting to be sent to {remote}. Run `{command}`.")
}
