//! The command line: one file to a command, each of which parses, calls an operation and prints.

mod compact;
mod completions;
mod demo;
mod digest;
mod doctor;
mod exit;
mod export;
mod forget;
mod gc;
mod hook;
mod import;
mod install;
mod items;
mod list;
mod model;
mod output;
mod patterns;
mod pin;
mod record_response;
#[cfg(test)]
mod reference;
mod remember;
mod report;
mod search;
mod session;
mod show;
mod stats;
mod sync;
mod uninstall;
mod upkeep;
mod work;

use anyhow::Result;
use clap::{Parser, Subcommand};

use crate::host::reply::HookEvent;
pub use exit::main;

const EXAMPLES: &str = "\
Examples:
  afterwit demo                          See the whole loop in a throwaway store
  afterwit install                       Set up the agents on this machine
  afterwit remember 'Deploy with make ship'
  afterwit search deploy --explain       See what would be recalled, and why
  afterwit list --json | jq -r '.[].id'";

/// Memory for coding agents that learns from what worked.
#[derive(Parser)]
#[command(name = "afterwit", version, max_term_width = 100, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Model(model::Args),
    Remember(remember::Args),
    Search(search::Args),
    List(list::Args),
    Show(show::Args),
    /// Keep a memory in every briefing, and never let it fade
    Pin(pin::Args),
    /// Let a pinned memory take its chances again
    Unpin(pin::Args),
    Forget(forget::Args),
    Session(session::Args),
    Work(work::Args),
    Patterns(patterns::Args),
    Stats(stats::Args),
    Report(report::Args),
    Import(import::Args),
    Export(export::Args),
    Sync(sync::Args),
    Gc(gc::Args),
    Digest(digest::Args),
    Compact(compact::Args),
    Completions(completions::Args),
    RecordResponse(record_response::Args),
    /// Serve the agent's tools over MCP, on stdin and stdout
    Mcp,
    /// Hook: show the briefing, or the handoff after compaction
    SessionStart(hook::Args),
    /// Hook: open a turn, ask for a verdict on the last one, and recall
    UserPromptSubmit(hook::Args),
    /// Hook: note a call that starts a subagent or a skill, and tell afterwit's tools the session
    PreToolUse(hook::Args),
    /// Hook: record a call, and show what fixed its error before
    PostToolUse(hook::Args),
    /// Hook: store the exchange, and hold the stop once for a missing verdict
    Stop(hook::Args),
    /// Hook: promote what proved useful, and write the digest
    SessionEnd(hook::Args),
    #[command(hide = true)]
    Upkeep(upkeep::Args),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Demo(args) => args.run(),
            Self::Remember(args) => args.run(),
            Self::Search(args) => args.run(),
            Self::List(args) => args.run(),
            Self::Show(args) => args.run(),
            Self::Forget(args) => args.run(),
            Self::Session(args) => args.run(),
            Self::RecordResponse(args) => args.run(),
            Self::Upkeep(args) => args.run(),
            Self::Pin(args) => args.run(true),
            Self::Unpin(args) => args.run(false),
            Self::Mcp => crate::mcp::serve(),
            Self::SessionStart(args) => args.run(HookEvent::SessionStart),
            Self::UserPromptSubmit(args) => args.run(HookEvent::Prompt),
            Self::PreToolUse(args) => args.run(HookEvent::PreToolUse),
            Self::PostToolUse(args) => args.run(HookEvent::PostToolUse),
            Self::Stop(args) => args.run(HookEvent::Stop),
            Self::SessionEnd(args) => args.run(HookEvent::SessionEnd),
            Self::Install(args) => args.run(),
            Self::Uninstall(args) => args.run(),
            Self::Doctor(args) => args.run(),
            Self::Model(args) => args.run(),
            Self::Work(args) => args.run(),
            Self::Patterns(args) => args.run(),
            Self::Stats(args) => args.run(),
            Self::Report(args) => args.run(),
            Self::Import(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Sync(args) => args.run(),
            Self::Gc(args) => args.run(),
            Self::Digest(args) => args.run(),
            Self::Compact(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
