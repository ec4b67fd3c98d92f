//! Turns, the verdicts on them, and the state and records of a session.

pub mod erase;
pub mod exchange;
mod machine;
pub mod record;
pub mod request;
pub mod scoring;
mod state;

pub use machine::{Arrival, Finished, Prompt, Stop, Turns};
pub use state::{Outgoing, SessionState};
