//! Plain values and helpers that every layer shares.

pub mod block;
pub mod config;
pub mod days;
pub mod extension;
pub mod id;
pub mod input;
pub mod json;
pub mod limits;
pub mod path;
pub mod record;
pub mod redact;
pub mod skim;
pub mod text;
pub mod time;
