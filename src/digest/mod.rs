//! What a session cost and how it ended.

pub mod entry;
