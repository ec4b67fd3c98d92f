//! `afterwit mcp`

use anyhow::Result;

/// Serve the agent's tools over MCP, on stdin and stdout
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        crate::mcp::serve()
    }
}
