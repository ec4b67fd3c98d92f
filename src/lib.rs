//! Memory for coding agents that learns from what worked.
//!
//! The crate is one binary and has no library API. Modules depend only on those listed after them:
//!
//! - `cli`, `mcp`, `hook`: parse, call, print.
//! - `ops`: what those three do, joining rules to the store.
//! - `host`: the formats of Claude Code, Codex CLI and Gemini CLI.
//! - `store`: the only code that knows the data directory.
//! - `project`: which repository a folder is in, and whether it is left out.
//! - `compaction`, `digest`, `turn`, `recall`, `activity`, `memory`: rules, as functions of plain values.
//! - `base`: text, time, ids, limits and settings.

mod activity;
mod base;
mod cli;
mod compaction;
mod digest;
mod hook;
mod host;
#[doc(hidden)]
pub mod internals;
mod mcp;
mod memory;
mod ops;
mod project;
mod recall;
mod store;
mod turn;

#[doc(hidden)]
pub use cli::main;
