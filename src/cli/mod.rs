//! The command line: one file to a command, each of which parses, calls an operation and prints.

mod briefing;
mod compact;
mod completions;
mod demo;
mod digest;
mod doctor;
mod exit;
mod export;
mod forget;
mod gc;
mod help;
mod hook;
mod import;
mod install;
mod items;
mod list;
mod log;
mod mcp;
mod model;
mod output;
mod overview;
mod patterns;
mod pin;
mod progress;
mod record_response;
#[cfg(test)]
mod reference;
mod remember;
mod report;
mod retire;
mod search;
mod session;
mod share;
mod show;
mod stats;
mod sync;
mod uninstall;
mod upkeep;
mod why;
mod work;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::host::reply::HookEvent;
pub use exit::main;

const EXAMPLES: &str = "\
Examples:
  afterwit demo                          See the whole loop in a throwaway store
  afterwit install                       Set up the agents on this machine
  afterwit remember --rule 'Use pnpm, never npm'
  afterwit search deploy --explain       See what would be recalled, and why
  afterwit list --json | jq -r '.[].id'";

/// Memory for coding agents that learns from what worked.
#[derive(Parser)]
#[command(name = "afterwit", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

/// Declares `Command` from one list. Each command's arguments have a `run`, which is also given what follows `=>`.
macro_rules! commands {
    ($($(#[$attribute:meta])* $name:ident($arguments:ty) $(=> $extra:expr)?,)*) => {
        #[derive(Subcommand)]
        enum Command {
            $($(#[$attribute])* $name($arguments),)*
        }

        impl Command {
            fn run(self) -> Result<()> {
                match self {
                    $(Self::$name(arguments) => arguments.run($($extra)?),)*
                }
            }
        }
    };
}

// In the order of the reference. `--help` has its own groups.
commands! {
    Demo(demo::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Model(model::Args),
    Remember(remember::Args),
    Why(why::Args),
    Briefing(briefing::Args),
    Log(log::Args),
    Search(search::Args),
    List(list::Args),
    Show(show::Args),
    /// Keep a memory in every briefing, and never let it fade
    Pin(pin::Args) => true,
    /// Let a pinned memory take its chances again
    Unpin(pin::Args) => false,
    Retire(retire::Args),
    Forget(forget::Args),
    Session(session::Args),
    Work(work::Args),
    Patterns(patterns::Args),
    Stats(stats::Args),
    Report(report::Args),
    Import(import::Args),
    Share(share::Args),
    Export(export::Args),
    Sync(sync::Args),
    Gc(gc::Args),
    Digest(digest::Args),
    Compact(compact::Args),
    Completions(completions::Args),
    RecordResponse(record_response::Args),
    Mcp(mcp::Args),
    /// Hook: show the briefing, or the handoff after compaction
    SessionStart(hook::Args) => HookEvent::SessionStart,
    /// Hook: open a turn, ask for a verdict on the last one, and recall
    UserPromptSubmit(hook::Args) => HookEvent::Prompt,
    /// Hook: note a call that starts a subagent or a skill, and tell afterwit's tools the session
    PreToolUse(hook::Args) => HookEvent::PreToolUse,
    /// Hook: record a call, and show what fixed its error before
    PostToolUse(hook::Args) => HookEvent::PostToolUse,
    /// Hook: give a subagent the rules and the card
    SubagentStart(hook::Args) => HookEvent::SubagentStart,
    /// Hook: store the exchange, and hold the stop once for a missing verdict
    Stop(hook::Args) => HookEvent::Stop,
    /// Hook: promote what proved useful, and write the digest
    SessionEnd(hook::Args) => HookEvent::SessionEnd,
    #[command(hide = true)]
    Upkeep(upkeep::Args),
}

impl Command {
    /// Whether a host runs it, and no person waits for it.
    fn is_unattended(&self) -> bool {
        match self {
            Self::Compact(compact) => compact.is_hook(),
            Self::SessionStart(_)
            | Self::UserPromptSubmit(_)
            | Self::PreToolUse(_)
            | Self::PostToolUse(_)
            | Self::SubagentStart(_)
            | Self::Stop(_)
            | Self::SessionEnd(_)
            | Self::Mcp(_)
            | Self::Upkeep(_) => true,
            _ => false,
        }
    }
}
