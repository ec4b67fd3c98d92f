//! The formats of Claude Code, Codex CLI and Gemini CLI, to and from common types.

pub mod call;
pub mod payload;
pub mod prompt;
pub mod reply;
pub mod setup;
pub mod tool;
pub mod transcript;
