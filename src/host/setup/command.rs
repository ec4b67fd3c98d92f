//! A hook's command line: written for a host's shell, and recognised again wherever the binary was then.

use serde_json::{Map, Value, json};

use super::layout::{self, NAME};
use super::{SettingsScope, elements};
use crate::host::reply::HookEvent;
use crate::host::{self, Host};

/// Turns the shell's 126 and 127 into the one failure that no host reads as "block".
const GUARD: &str = " || exit 1";
/// Makes a missing binary no failure at all, in words that POSIX shells and PowerShell read alike.
const NEVER_FAIL: &str = "; exit 0";

/// A command line that runs one of afterwit's hooks, and nothing else.
#[derive(Debug, PartialEq, Eq)]
pub struct Invocation {
    pub program: String,
    pub command: String,
    pub host: &'static dyn Host,
}

impl Invocation {
    /// The fields of a hook that runs it. On Windows the hosts use PowerShell, and Claude Code Git Bash if it is there.
    pub fn fields(&self, scope: SettingsScope, is_windows: bool) -> Map<String, Value> {
        let layout = self.host.settings();
        // The hosts that borrow a project's hooks know nothing of `args`.
        let is_borrowed = layout.is_lent && scope == SettingsScope::Project;
        let may_refuse =
            self.command == HookEvent::PreToolUse.command() && (layout.refuses_on_failure || is_borrowed);
        let guard = if layout.blocks_on_any_failure && !is_windows { GUARD } else { "" };
        let ending = if may_refuse { NEVER_FAIL } else { guard };
        let line = |program: &str| format!("{program} {} --host {}{ending}", self.command, self.host.name());
        let with_slashes = if is_windows { self.program.replace('\\', "/") } else { self.program.clone() };
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c) || is_windows && c == ':';
        let called = format!("& '{}'", self.program.replace('\'', "''"));

        let fields = if is_windows && layout.takes_arguments && !is_borrowed && self.program != NAME {
            json!({"command": self.program, "args": [self.command, "--host", self.host.name()]})
        } else if with_slashes.chars().all(is_plain) {
            json!({"command": line(&with_slashes)})
        } else if !is_windows {
            json!({"command": line(&format!("'{}'", self.program.replace('\'', r"'\''")))})
        } else if layout.takes_arguments {
            json!({"command": line(&called), "shell": "powershell"})
        } else {
            json!({"command": line(&called)})
        };
        fields.as_object().cloned().unwrap_or_default()
    }

    /// `None` for other tools' hooks, and for a person's own scripts around ours. The binary may
    /// have any name that starts with `afterwit`, or be `own_program`.
    pub fn of(handler: &Value, own_program: &str) -> Option<Self> {
        let line = handler["command"].as_str()?;
        let line = line.strip_suffix(GUARD).or(line.strip_suffix(NEVER_FAIL)).unwrap_or(line);
        let words: Vec<String> = if handler["args"].is_array() {
            let arguments = elements(&handler["args"]).filter_map(Value::as_str);
            [line].into_iter().chain(arguments).map(str::to_owned).collect()
        } else if let Some(rest) = line.strip_prefix("& '") {
            let (program, arguments) = rest.rsplit_once('\'')?;
            [vec![program.replace("''", "'")], shlex::split(arguments)?].concat()
        } else {
            shlex::split(line)?
        };
        let (program, command, host) = match &words[..] {
            [program, command] => (program, command, host::DEFAULT),
            [program, command, flag, name] if flag == "--host" => (program, command, host::named(name)?),
            _ => return None,
        };
        let is_ours = file_name(program).starts_with(NAME) || file_name(program) == file_name(own_program);
        let is_hook = layout::hooks(host).iter().any(|hook| hook.command == command);
        (is_ours && is_hook).then(|| Self { program: program.clone(), command: command.clone(), host })
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::claude::Claude;
    use crate::host::gemini::Gemini;
    use SettingsScope::{Project, User};

    fn hook(program: &str, command: &str, host: &'static dyn Host) -> Invocation {
        Invocation { program: program.to_owned(), command: command.to_owned(), host }
    }

    #[test]
    fn a_windows_hook_needs_no_git_bash() {
        let (awkward, plain) = (r"C:\Users\Ana O'Hara\afterwit.exe", r"C:\bin\afterwit.exe");
        let called = r"& 'C:\Users\Ana O''Hara\afterwit.exe' stop --host";
        for (program, host, scope, expected) in [
            (awkward, &Gemini as &dyn Host, User, json!({"command": format!("{called} gemini")})),
            (plain, &Gemini, User, json!({"command": "C:/bin/afterwit.exe stop --host gemini"})),
            (awkward, &Claude, User, json!({"command": awkward, "args": ["stop", "--host", "claude"]})),
            (
                awkward,
                &Claude,
                Project,
                json!({"command": format!("{called} claude"), "shell": "powershell"}),
            ),
            ("afterwit", &Claude, Project, json!({"command": "afterwit stop --host claude"})),
        ] {
            assert_eq!(Value::from(hook(program, "stop", host).fields(scope, true)), expected);
        }
    }

    #[test]
    fn a_written_hook_is_recognised_after_the_binary_moved() {
        for program in ["afterwit", "/Ana María (dev)/it's $5 `x`/afterwit-0.1", r"C:\a b\afterwit.exe"] {
            for (scope, is_windows) in [(User, false), (User, true), (Project, false), (Project, true)] {
                for &host in host::ALL {
                    let invocation = hook(program, "pre-tool-use", host);
                    let handler = invocation.fields(scope, is_windows).into();
                    assert_eq!(Invocation::of(&handler, "/new/afterwit"), Some(invocation));
                }
            }
        }
    }

    #[test]
    fn other_commands_are_not_ours() {
        for line in [
            "memtool stop --host claude",
            "/opt/afterwit/notify stop",
            "echo afterwit",
            "afterwit stats",
            "afterwit stop && notify-send done",
            "afterwit 'stop",
        ] {
            assert_eq!(Invocation::of(&json!({"command": line}), "afterwit"), None, "{line}");
        }
    }
}
