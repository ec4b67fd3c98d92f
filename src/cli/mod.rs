//! The command line: one file to a command, each of which parses, calls an operation and prints.

mod compact;
mod completions;
mod digest;
mod doctor;
mod exit;
mod export;
mod gc;
mod import;
mod install;
mod model;
mod output;
mod patterns;
mod report;
mod stats;
mod sync;
mod uninstall;
mod work;

use anyhow::Result;
use clap::{Parser, Subcommand};

pub use exit::main;

/// Memory for coding agents that learns from what worked.
#[derive(Parser)]
#[command(name = "afterwit", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Model(model::Args),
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
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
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
