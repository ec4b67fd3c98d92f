//! Each host's account of a tool call in a hook payload, as a [`Call`] and a [`CallResult`].
//!
//! Every field is optional and may have any type: a tool that nobody has seen yet is still a call.

use serde_json::Value;

use super::kept::KeptResult;
use super::payload::Payload;
use super::{Host, tool};
use crate::activity::call::{Action, Call, CallResult, CallStatus, Change};
use crate::activity::run;

impl Payload {
    /// `None` if the payload names no tool.
    pub fn call(&self) -> Option<Call> {
        let tool = text(&self.tool_name)?;
        let action = tool::action(&tool, &self.tool_input);
        let agent = self.agent_id.clone().filter(|agent| !agent.is_empty());
        Some(Call { id: text(&self.tool_use_id), tool, action, agent })
    }

    pub fn change(&self) -> Change {
        let input = self.tool_input.pointer("/edits/0").unwrap_or(&self.tool_input);
        let field = |names: &[&str]| names.iter().find_map(|name| input[name].as_str()).unwrap_or_default();
        match field(&["command", "patchText"]) {
            patch if patch.starts_with("*** Begin Patch") => {
                Change::between(&side_of(patch, '-'), &side_of(patch, '+'))
            }
            _ => Change::between(
                field(&["old_string", "old_str", "oldString"]),
                field(&["new_string", "new_str", "newString", "content", "file_text"]),
            ),
        }
    }

    /// The result, completed from the host's files if the call is a command whose result will be judged.
    pub fn whole_result(&self, call: &Call, host: &dyn Host) -> CallResult {
        let result = self.result(&call.action);
        let Action::Shell { command, .. } = &call.action else { return result };
        if matches!(result.status, CallStatus::Stopped | CallStatus::Running) || run::only_looks(command) {
            return result;
        }
        match host.kept_result(self, call.id.as_deref(), &self.tool_response) {
            KeptResult::Found { status, output } => {
                CallResult { status: status.unwrap_or(result.status), output, ..result }
            }
            KeptResult::Lost if result.status != CallStatus::Failed => {
                CallResult { status: CallStatus::PartlySeen, ..result }
            }
            KeptResult::Lost | KeptResult::InPayload => result,
        }
    }

    /// The result as the payload has it.
    pub fn result(&self, action: &Action) -> CallResult {
        let response = &self.tool_response;
        let error =
            self.error.as_str().or(response["error"].as_str()).or(response["error"]["message"].as_str());
        let (status, output) = match (action, error.filter(|error| !error.is_empty())) {
            (_, Some(error)) if tool::is_refusal(error) => (CallStatus::Stopped, String::new()),
            (_, Some(error)) => (CallStatus::Failed, error.to_owned()),
            (Action::Shell { .. }, None) => shell(response),
            (Action::Edit { .. }, None) => {
                (response.as_str().and_then(exit_status).unwrap_or(CallStatus::Succeeded), String::new())
            }
            (_, None) => (CallStatus::Succeeded, String::new()),
        };
        let status = if self.is_interrupt == true || response["interrupted"] == true {
            CallStatus::Stopped
        } else if response["success"] == false || response["is_error"] == true || response["isError"] == true
        {
            CallStatus::Failed
        } else {
            status
        };
        CallResult { status, output, started_agent: text(&response["agentId"]) }
    }
}

/// Lines of context count on both sides, which tells a change from a new file.
fn side_of(patch: &str, sign: char) -> String {
    let mut side = String::new();
    for line in patch.lines().filter_map(|line| line.strip_prefix([sign, ' '])) {
        side.extend([line, "\n"]);
    }
    side.pop();
    side
}

fn shell(response: &Value) -> (CallStatus, String) {
    if let Some(output) = response.as_str() {
        // Codex CLI gives the output alone.
        return (exit_status(output).unwrap_or(CallStatus::Unknown), output.to_owned());
    }
    if let Some((status, output)) = super::ALL.iter().find_map(|host| host.shell_result(response)) {
        return (status, output.to_owned());
    }
    let output = ["stdout", "stderr"].map(|stream| response[stream].as_str().unwrap_or_default()).join("\n");
    let status = match response["exit_code"].as_i64() {
        Some(code) if code != 0 => CallStatus::Failed,
        _ if response["backgroundTaskId"].is_string() => CallStatus::Running,
        _ if response.is_object() => exit_status(output.trim_start()).unwrap_or(CallStatus::Succeeded),
        _ => CallStatus::Unknown,
    };
    (status, output)
}

/// Reads a first line of `Exit code: 1`.
fn exit_status(output: &str) -> Option<CallStatus> {
    let code: i64 =
        output.strip_prefix("Exit code")?.lines().next()?.trim_start_matches([':', ' ']).parse().ok()?;
    Some(if code == 0 { CallStatus::Succeeded } else { CallStatus::Failed })
}

fn text(value: &Value) -> Option<String> {
    value.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
}
