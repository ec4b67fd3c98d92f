//! What each host's tools do. Their names do not collide, so one table serves hooks and transcripts.

use serde_json::Value;

use crate::activity::call::{Action, Status};

/// How each host, and the Claude Code plugin, prefixes the tools of the server named `afterwit`.
const OWN_PREFIXES: [&str; 3] = ["mcp__afterwit__", "mcp__plugin_afterwit_afterwit__", "mcp_afterwit_"];
const PATH_FIELDS: [&str; 5] = ["file_path", "path", "filepath", "notebook_path", "absolute_path"];
const PATCH_HEADERS: [&str; 4] =
    ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];

/// Claude Code reports failures and refusals alike; only these words tell them apart.
const REFUSALS: [&str; 7] = [
    "The user doesn't want to ",
    "[Request interrupted by user",
    "Claude requested permissions to ",
    "Permission to use ",
    "requires approval",
    "require approval",
    "was blocked. For security",
];

pub fn action(tool: &str, input: &Value) -> Action {
    let field = |names: &[&str]| names.iter().find_map(|name| input.get(name)?.as_str()).map(str::to_owned);
    let paths = || PATH_FIELDS.iter().filter_map(|name| field(&[name])).collect();
    match tool {
        "Bash" | "PowerShell" | "shell" | "shell_command" | "exec_command" | "run_shell_command" => {
            Action::Shell { command: command(input), description: field(&["description"]) }
        }
        "Edit" | "Write" | "MultiEdit" | "NotebookEdit" | "write_file" | "replace" => {
            Action::Edit { paths: paths() }
        }
        "apply_patch" => {
            let patch = input.as_str().map(str::to_owned).or_else(|| field(&["command", "input", "patch"]));
            Action::Edit { paths: patched_files(&patch.unwrap_or_default()) }
        }
        "Read" | "NotebookRead" | "read_file" => Action::Read { paths: paths() },
        "Grep" | "Glob" | "grep_search" | "search_file_content" | "glob" => {
            Action::Search { pattern: field(&["pattern"]).unwrap_or_default(), paths: paths() }
        }
        "Task" | "Agent" | "spawn_agent" | "collaborationspawn_agent" | "invoke_agent" => Action::Delegate {
            description: field(&["description", "task_name", "message", "prompt"]).unwrap_or_default(),
        },
        "Skill" | "activate_skill" => {
            Action::Skill { name: field(&["skill", "name", "command"]).unwrap_or_default() }
        }
        "TodoWrite" | "update_plan" | "write_todos" => Action::Plan { pending: pending_steps(input) },
        "AskUserQuestion" | "ask_user" | "request_user_input" => Action::Question,
        _ if OWN_PREFIXES.iter().any(|prefix| tool.starts_with(prefix)) => Action::Afterwit,
        _ => Action::Other { paths: paths() },
    }
}

pub fn is_refusal(error: &str) -> bool {
    let first_line = error.lines().next().unwrap_or_default();
    REFUSALS.iter().any(|words| first_line.contains(words))
}

/// How a command ended, which only Gemini CLI's report to the model says, and what it printed.
pub fn gemini_shell(report: &str) -> (Status, &str) {
    let body = report.split_once("Output: ").map_or(report, |(_, body)| body);
    let code =
        body.rsplit_once("\nExit Code: ").and_then(|(_, rest)| rest.lines().next()?.parse::<i64>().ok());
    let trailers = ["\n</untrusted_context>", "\nProcess Group PGID: ", "\nExit Code: ", "\nError: (none)"];
    let output =
        trailers.iter().fold(body, |body, trailer| body.rsplit_once(trailer).map_or(body, |cut| cut.0));
    let start = crate::base::text::head(report, 100);
    let status = match code {
        Some(code) if code != 0 => Status::Failed,
        None if start.contains("cancelled") => Status::Stopped,
        None if start.contains("background") => Status::Running,
        _ => Status::Succeeded,
    };
    (status, output)
}

/// Older Codex versions give a command as `["bash", "-lc", script]`.
fn command(input: &Value) -> String {
    match input.get("command").or_else(|| input.get("cmd")) {
        Some(Value::Array(words)) => match words.iter().filter_map(Value::as_str).collect::<Vec<_>>()[..] {
            [_, "-c" | "-lc", script] => script.to_owned(),
            ref words => words.join(" "),
        },
        command => command.and_then(Value::as_str).unwrap_or_default().to_owned(),
    }
}

fn patched_files(patch: &str) -> Vec<String> {
    let path_in = |line: &str| {
        Some(PATCH_HEADERS.iter().find_map(|header| line.strip_prefix(header))?.trim().to_owned())
    };
    patch.lines().filter_map(path_in).collect()
}

fn pending_steps(input: &Value) -> Vec<String> {
    let steps =
        input.get("todos").or_else(|| input.get("plan")).and_then(Value::as_array).into_iter().flatten();
    steps
        .filter(|step| !matches!(step["status"].as_str(), Some("completed" | "cancelled")))
        .filter_map(|step| ["content", "step", "description"].iter().find_map(|name| step[name].as_str()))
        .map(str::to_owned)
        .collect()
}
