//! OpenCode. It has no command hooks, so a plugin passes on its events and applies the replies.

mod database;
mod payload;
mod settings;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::kept::KeptResult;
use super::payload::Payload;
use super::prompt::Additions;
use super::reply::HookEvent;
use super::setup::inspect::{Fault, Route};
use super::setup::layers::Layers;
use super::setup::{Machine, SettingsLayout};
use super::transcript::TranscriptFormat;
use super::{Host, Protocol, tool};
use crate::activity::call::{Action, CallStatus};
use crate::base::skim;

pub struct OpenCode;

/// It marks its own parts of a message as synthetic, so none has to be known by its words.
const ADDITIONS: Additions = Additions {
    appendices: &[],
    context: &["system-reminder"],
    fragments: &[],
    preambles: &[],
    envelopes: &[],
    notices: &[],
    wrappers: &[],
};

impl Host for OpenCode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn title(&self) -> &'static str {
        "OpenCode"
    }

    fn protocol(&self) -> Protocol {
        Protocol {
            starts_late: true,
            starts_on_resume: false,
            restarts_after_compaction: false,
            refusals: &[
                "The user rejected permission to use this specific tool call",
                "The user has specified a rule which prevents you from using this specific tool call",
                "Tool execution aborted",
            ],
            ..Protocol::USUAL
        }
    }

    fn additions(&self) -> &'static Additions {
        &ADDITIONS
    }

    fn settings(&self) -> &'static SettingsLayout {
        &settings::LAYOUT
    }

    fn transcripts(&self) -> &'static TranscriptFormat {
        &transcript::FORMAT
    }

    fn instruction_files(&self, folder: &Path, root: &Path) -> Vec<PathBuf> {
        let own = root.join("AGENTS.md");
        vec![folder.join("AGENTS.md"), if own.exists() { own } else { root.join("CLAUDE.md") }]
    }

    fn read_payload(&self, event: HookEvent, raw: Vec<u8>) -> Result<Option<(HookEvent, Payload)>> {
        payload::translate(event, &raw)
    }

    fn action(&self, name: &str, input: &Value) -> Option<Action> {
        Some(match name {
            "bash" => tool::shell(input),
            "write" | "edit" | "multiedit" => Action::Edit { paths: tool::paths(input) },
            "read" => Action::Read { paths: tool::paths(input) },
            "grep" | "glob" => tool::search(input),
            "task" => tool::delegate(input),
            "skill" => tool::skill(input),
            "todowrite" => tool::plan(input),
            "question" => Action::Question,
            _ if name.starts_with("afterwit_") => Action::Afterwit,
            _ => return None,
        })
    }

    fn shell_result<'a>(&self, response: &'a Value) -> Option<(CallStatus, &'a str)> {
        let output = response["output"].as_str().filter(|_| response["metadata"].get("exit").is_some())?;
        Some((transcript::shell_status(&response["metadata"]), output))
    }

    fn kept_result(&self, _payload: &Payload, _call_id: Option<&str>, response: &Value) -> KeptResult {
        if response["metadata"]["truncated"] == true { KeptResult::Lost } else { KeptResult::InPayload }
    }

    fn may_ask(&self, payload: &Payload) -> bool {
        !payload.is_in_plan_mode() && payload.signs.is_attended
    }

    fn names_turns(&self) -> bool {
        false
    }

    fn is_mid_turn(&self, payload: &Payload) -> bool {
        payload.signs.is_mid_turn
    }

    fn starts_afresh(&self, payload: &Payload) -> bool {
        payload.signs.is_empty
    }

    /// A text is added after the last part of the output, so all the parts must be known.
    fn context_reaches_model(&self, payload: &Payload) -> bool {
        !payload.tool_response.is_null() && !skim::is_partial(&payload.tool_response)
    }

    fn context_reply(&self, _event_name: &str, payload: &Payload, text: &str) -> Value {
        payload::addition(&payload.tool_response, text)
    }

    fn session_reply(&self, _event_name: &str, payload: &Payload) -> Option<Value> {
        Some(json!({"merge": {"args": {"session_id": payload.session_id.as_str()}}}))
    }

    fn obstacles(&self, _machine: &Machine, settings: &Layers, _routes: &[Route]) -> Vec<Fault> {
        settings::obstacles(settings)
    }
}
