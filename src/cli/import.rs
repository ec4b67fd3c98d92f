//! `afterwit import`

use anyhow::{Result, bail};

/// One line of help
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
