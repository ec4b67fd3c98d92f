//! How a turn went.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The user is content, or moved on
    Worked,
    /// The user accepted it half-heartedly
    Partial,
    /// The user corrected it, rejected it or asked again
    Failed,
    /// There is no sign either way
    Unknown,
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Worked, Self::Partial, Self::Failed, Self::Unknown];

    pub fn name(self) -> &'static str {
        match self {
            Self::Worked => "worked",
            Self::Partial => "partial",
            Self::Failed => "failed",
            Self::Unknown => "unknown",
        }
    }
}
