//! `afterwit record-response`

use std::io::{self, IsTerminal, Write};

use anyhow::{Context as _, Result, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::output::Stream;
use crate::base::id::SessionId;
use crate::base::{json, skim};
use crate::context::Context;
use crate::host::{environment, payload};
use crate::memory::Outcome;
use crate::verdict;
use crate::verdict::Response;

/// Score the last turn and the memories shown on it, and store a takeaway
///
/// With no --outcome, --related or --takeaway, reads one JSON object from stdin, bare or as a hook payload's
/// tool_input: {session_id?, outcome?, related?, memory_scores?, key_takeaway?, rule?, wrong?, exchange_summary?, facts?}
#[derive(clap::Args)]
pub struct Args {
    /// The session [default: the one whose shell this is, else this project's newest with an unscored turn]
    #[arg(long, value_name = "ID")]
    session: Option<SessionId>,
    /// How the turn went
    #[arg(long, value_enum)]
    outcome: Option<Outcome>,
    /// The memories that share the outcome [default: all that were shown; given no id, none]
    #[arg(long, value_name = "ID", num_args = 0.., value_delimiter = ',')]
    related: Option<Vec<String>>,
    /// A lesson to store
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    takeaway: Option<String>,
    /// Accepted for symmetry: the result is always JSON
    #[arg(long)]
    json: bool,
}

/// A hook's payload for a call of the MCP tool.
#[derive(Deserialize)]
struct Wrapper {
    session_id: Option<SessionId>,
    cwd: Option<std::path::PathBuf>,
    tool_input: Option<Box<RawValue>>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut context = Context::from_environment()?;
        let related = self.related.map(|ids| ids.into_iter().filter(|id| !id.is_empty()).collect());
        let mut response =
            Response { outcome: self.outcome, related, key_takeaway: self.takeaway, ..Response::default() };
        if response.outcome.is_none() && response.related.is_none() && response.key_takeaway.is_none() {
            ensure!(
                !io::stdin().is_terminal(),
                "nothing to record; give --outcome or --takeaway, or JSON on stdin"
            );
            let input = payload::read_object(io::stdin().lock())?;
            let wrapper: Wrapper = json::from_slice(&input).context("the input is not the JSON expected")?;
            let object = wrapper.tool_input.as_ref().map_or(&input[..], |inner| inner.get().as_bytes());
            response = skim::fields(object).context("the input is not a verdict")?;
            response.session_id = response.session_id.or(wrapper.session_id);
            context.cwd = wrapper.cwd.unwrap_or(context.cwd);
        }
        response.session_id = self.session.or(response.session_id).or_else(environment::session_of_shell);
        let recorded = verdict::record_response(&context, response)?;
        Ok(writeln!(Stream::new(), "{}", serde_json::to_string(&recorded)?)?)
    }
}
