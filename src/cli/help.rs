//! The top-level help, with the commands grouped by task. clap can only list them flat.

use std::fmt::Write;

use clap::{Command, CommandFactory};

use super::Cli;
use super::output::STRONG;

#[rustfmt::skip]
const GROUPS: [(&str, &[&str]); 7] = [
    ("Set up", &["demo", "install", "import", "doctor", "model", "uninstall"]),
    ("See", &["why", "briefing", "search", "list", "show", "log", "session", "stats", "report", "patterns"]),
    ("Teach and correct", &["remember", "pin", "unpin", "retire", "forget", "work"]),
    ("Carry elsewhere", &["share", "export", "sync"]),
    ("Tools", &["gc", "digest", "compact", "completions"]),
    ("Called by the agent", &["record-response", "mcp"]),
    ("Hooks", &["session-start", "user-prompt-submit", "pre-tool-use", "post-tool-use", "subagent-start", "stop", "session-end"]),
];

pub fn command() -> Command {
    let (root, mut list) = (Cli::command(), String::new());
    for (title, names) in GROUPS {
        let _ = writeln!(list, "{STRONG}{title}:{STRONG:#}");
        for command in names.iter().filter_map(|name| root.find_subcommand(name)) {
            let about = command.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(list, "  {:20}{}", command.get_name(), about.trim_start_matches("Hook: "));
        }
        list.push('\n');
    }
    root.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{STRONG}Options:{STRONG:#}\n{{options}}{{after-help}}"))
}

#[test]
fn every_command_is_in_one_group() {
    let root = Cli::command();
    let visible = root.get_subcommands().filter(|command| !command.is_hide_set());
    let (mut commands, mut grouped): (Vec<_>, Vec<_>) = (
        visible.map(Command::get_name).collect(),
        GROUPS.iter().flat_map(|group| group.1).copied().collect(),
    );
    commands.sort_unstable();
    grouped.sort_unstable();
    assert_eq!(commands, grouped);
}
