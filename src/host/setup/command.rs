//! A hook's command line: written for a host's shell, and recognised again wherever the binary was then.

use super::layout::{self, NAME};
use crate::host::{self, Host};

/// Turns the shell's 126 and 127 into the one failure that no host reads as "block".
const GUARD: &str = " || exit 1";

/// That of the shell through which a host runs its hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    Posix,
    GitBash,
    PowerShell,
}

impl Syntax {
    pub fn of(host: &'static dyn Host) -> Self {
        if cfg!(windows) { host.settings().windows_shell } else { Self::Posix }
    }
}

/// A command line that runs one of afterwit's hooks, and nothing else.
#[derive(Debug, PartialEq, Eq)]
pub struct Invocation {
    pub program: String,
    pub command: String,
    pub host: &'static dyn Host,
}

impl Invocation {
    pub fn line(&self, shell: Syntax) -> String {
        let quoted = |path: &str| {
            let is_plain = path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
            if is_plain { path.to_owned() } else { format!("'{}'", path.replace('\'', r"'\''")) }
        };
        let program = match shell {
            Syntax::Posix => quoted(&self.program),
            Syntax::GitBash => quoted(&self.program.replace('\\', "/")),
            Syntax::PowerShell => format!("& '{}'", self.program.replace('\'', "''")),
        };
        let is_guarded = self.host.settings().blocks_on_any_failure && shell != Syntax::PowerShell;
        format!(
            "{program} {} --host {}{}",
            self.command,
            self.host.name(),
            if is_guarded { GUARD } else { "" }
        )
    }

    /// `None` for other tools' commands, and for a person's own scripts around ours. The binary may
    /// have any name that starts with `afterwit`, or be `own_program`.
    pub fn parse(line: &str, own_program: &str) -> Option<Self> {
        let line = line.strip_suffix(GUARD).unwrap_or(line);
        let words = match line.strip_prefix("& '") {
            Some(rest) => {
                let (program, arguments) = rest.rsplit_once('\'')?;
                [vec![program.replace("''", "'")], shlex::split(arguments)?].concat()
            }
            None => shlex::split(line)?,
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
    use crate::host::codex::Codex;
    use crate::host::gemini::Gemini;

    fn stop(program: &str, host: &'static dyn Host) -> Invocation {
        Invocation { program: program.to_owned(), command: "stop".to_owned(), host }
    }

    #[test]
    fn a_windows_path_is_quoted_for_each_shell() {
        let path = r"C:\Users\Ana O'Hara (dev)\afterwit.exe";
        assert_eq!(
            stop(path, &Gemini).line(Syntax::PowerShell),
            r"& 'C:\Users\Ana O''Hara (dev)\afterwit.exe' stop --host gemini"
        );
        assert_eq!(
            stop(path, &Claude).line(Syntax::GitBash),
            r"'C:/Users/Ana O'\''Hara (dev)/afterwit.exe' stop --host claude"
        );
    }

    #[test]
    fn a_written_line_is_recognised_after_the_binary_moved() {
        for program in ["afterwit", "/Ana María (dev)/it's $5 `x`/afterwit-0.1", r"C:\a b\afterwit.exe"] {
            for (shell, host) in [(Syntax::Posix, &Gemini as &dyn Host), (Syntax::PowerShell, &Codex)] {
                let invocation = stop(program, host);
                assert_eq!(Invocation::parse(&invocation.line(shell), "/new/afterwit"), Some(invocation));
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
            assert_eq!(Invocation::parse(line, "afterwit"), None, "{line}");
        }
    }
}
