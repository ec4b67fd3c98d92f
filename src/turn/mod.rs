//! Turns, and the state and records of a session.

pub mod erase;
pub mod exchange;
mod machine;
pub mod record;
mod state;

pub use machine::{Arrival, Finished, Prompt, Stop, Turns};
pub use state::{LeftOff, ModelContext, Outgoing, SessionState};
