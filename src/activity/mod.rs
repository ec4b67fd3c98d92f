//! What tool calls show: their causes, drift from the work in hand, fixes, and evidence for a verdict.

pub mod call;
pub mod check;
pub mod event;
pub mod fingerprint;
mod output;
mod shell;
pub mod watch;
