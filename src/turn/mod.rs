//! Turns, and the state and records of a session.

pub mod erase;
pub mod exchange;
mod machine;
pub mod record;
mod sequel;
mod state;

pub use machine::{Arrival, Finished, Prompt, Stop, Turns};
pub use sequel::StopEvent;
pub use state::{LeftOff, ModelContext, Outgoing, SessionState};
