//! How a turn went.

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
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
    pub fn name(self) -> &'static str {
        self.into()
    }
}
