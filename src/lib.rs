//! Memory for coding agents that learns from what worked.
//!
//! The crate is one binary and has no library API. `docs/architecture.md` says what each module is for, and in
//! which order they may use one another.

mod activity;
mod base;
mod briefing;
mod card;
mod cli;
mod compaction;
mod context;
mod digest;
mod doctor;
mod export;
mod forget;
mod hook;
mod host;
mod import;
mod inject;
mod install;
#[doc(hidden)]
pub mod internals;
mod mcp;
mod memory;
mod model;
mod project;
mod recall;
mod remember;
mod report;
mod repository;
mod search;
mod sessions;
mod share;
mod store;
mod sync;
mod turn;
mod upkeep;
mod verdict;
mod watch;

#[doc(hidden)]
pub use cli::main;
