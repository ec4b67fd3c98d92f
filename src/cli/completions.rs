//! `afterwit completions`

use std::io::{self, Write};

use anyhow::Result;
use clap::CommandFactory;
use clap_complete::Shell;

use super::Cli;
use crate::host::setup::NAME;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "Examples:
  afterwit completions bash > ~/.local/share/bash-completion/completions/afterwit
  afterwit completions zsh > ~/.zfunc/_afterwit
  afterwit completions fish > ~/.config/fish/completions/afterwit.fish")]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

impl Args {
    pub fn run(self) -> Result<()> {
        // Into memory first, because the generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), NAME, &mut script);
        Ok(io::stdout().write_all(&script)?)
    }
}
