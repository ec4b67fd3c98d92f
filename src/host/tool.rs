//! What a tool does. Every host is asked, because scripts relay one host's calls to another's hook, and a
//! name means the same in all that have it. The hosts name the tools, and read their inputs with the functions here.

use serde_json::Value;

use crate::activity::call::{Action, TaskChange};

const PATH_FIELDS: [&str; 6] =
    ["file_path", "path", "filepath", "filePath", "notebook_path", "absolute_path"];

pub fn action(tool: &str, input: &Value) -> Action {
    let known = super::ALL.iter().find_map(|host| host.action(tool, input));
    known.unwrap_or_else(|| Action::Other { paths: paths(input) })
}

pub fn is_refusal(error: &str) -> bool {
    let first_line = error.lines().next().unwrap_or_default();
    super::ALL.iter().flat_map(|host| host.protocol().refusals).any(|words| first_line.contains(words))
}

/// The first of these fields that is text.
pub fn field(input: &Value, names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| input.get(name)?.as_str()).map(str::to_owned)
}

pub fn paths(input: &Value) -> Vec<String> {
    PATH_FIELDS.iter().filter_map(|name| field(input, &[name])).collect()
}

pub fn shell(input: &Value) -> Action {
    Action::Shell { command: command(input), description: field(input, &["description"]) }
}

pub fn search(input: &Value) -> Action {
    Action::Search { pattern: field(input, &["pattern"]).unwrap_or_default(), paths: paths(input) }
}

pub fn delegate(input: &Value) -> Action {
    let description = field(input, &["description", "task_name", "message", "prompt"]);
    Action::Delegate { description: description.unwrap_or_default() }
}

pub fn skill(input: &Value) -> Action {
    Action::Skill { name: field(input, &["skill", "name", "command"]).unwrap_or_default() }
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

pub fn task(input: &Value) -> Action {
    let id = match input.get("taskId").or_else(|| input.get("id")) {
        Some(Value::Number(id)) => Some(id.to_string()),
        id => id.and_then(Value::as_str).map(str::to_owned),
    };
    let is_open =
        input["status"].as_str().map(|status| !matches!(status, "completed" | "deleted" | "closed"));
    Action::Task(TaskChange { id, title: field(input, &["subject", "title"]), is_open })
}

pub fn plan(input: &Value) -> Action {
    let steps =
        input.get("todos").or_else(|| input.get("plan")).and_then(Value::as_array).into_iter().flatten();
    let pending = steps
        .filter(|step| !matches!(step["status"].as_str(), Some("completed" | "cancelled")))
        .filter_map(|step| ["content", "step", "description"].iter().find_map(|name| step[name].as_str()))
        .map(str::to_owned)
        .collect();
    Action::Plan { pending }
}
