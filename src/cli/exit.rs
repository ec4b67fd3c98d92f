//! The one place that decides exit codes.
//!
//! Hosts read 2 and 101 as "block the user", so usage errors, failures and panics all exit 1, with one line.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches};

use super::{Cli, help, hook, overview, progress};
use crate::base::text;
use crate::host::reply::HookEvent;
use crate::{host, store};

pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| {
        complain(&format!("internal error: {panic}"));
        std::process::exit(1);
    }));
    let args: Vec<OsString> = std::env::args_os().collect();
    let result = match installed_hook(&args) {
        Some((event, hook)) => hook.run(event),
        None if args.len() == 1 && io::stdout().is_terminal() => overview::run(),
        None => match help::command().try_get_matches() {
            Ok(matches) => run(&matches, &args),
            Err(error) => usage(&error),
        },
    };
    progress::end();
    match result {
        Err(error) if !is_closed_pipe(&error) => {
            complain(&format!("{error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(matches: &ArgMatches, args: &[OsString]) -> anyhow::Result<()> {
    let command = match Cli::from_arg_matches(matches) {
        Ok(cli) => cli.command,
        Err(error) => return usage(&error),
    };
    if !command.is_unattended() {
        let _ = store::LISTENER.set(complain);
        // Progress would wipe the input as it is typed.
        let is_typed_into =
            io::stdin().is_terminal() && args.iter().any(|arg| arg == "-" || arg == "--jsonl");
        if !is_typed_into {
            progress::begin(matches.subcommand_name().unwrap_or_default());
        }
    }
    command.run()
}

/// Recognises the command lines that hosts run at every step, so that they need not build clap's whole tree.
fn installed_hook(args: &[OsString]) -> Option<(HookEvent, hook::Args)> {
    use HookEvent::{PostToolUse, PreToolUse, Prompt, SessionEnd, SessionStart, Stop, SubagentStart};
    let (command, host) = match args {
        [_, command] => (command, host::DEFAULT),
        [_, command, flag, name] if flag == "--host" => (command, host::named(name.to_str()?)?),
        _ => return None,
    };
    let events = [SessionStart, Prompt, PreToolUse, PostToolUse, SubagentStart, Stop, SessionEnd];
    Some((events.into_iter().find(|event| command == event.command())?, hook::Args { host }))
}

/// Prints one line on stderr, whatever the message holds.
pub fn complain(message: &str) {
    let message = text::gist(&text::printable(message), 1_000);
    progress::aside(|| _ = writeln!(io::stderr(), "afterwit: {message}"));
}

fn usage(error: &clap::Error) -> anyhow::Result<()> {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => Ok(error.print()?),
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            write!(anstream::stdout(), "{}", error.render().ansi())?;
            anyhow::bail!("a command is needed")
        }
        _ => {
            let rendered = error.to_string();
            let paragraphs = rendered.trim_start_matches("error: ").split("\n\n").map(str::trim);
            let cause: Vec<_> = paragraphs
                .take_while(|part| !part.starts_with("Usage:") && !part.starts_with("For more"))
                .collect();
            anyhow::bail!("{}; see --help", cause.join("; "))
        }
    }
}

/// The reader of a pipeline has all that it wants.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
