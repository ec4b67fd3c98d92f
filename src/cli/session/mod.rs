//! `afterwit session`

mod show;

use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;

use super::output::{self, FAINT, Format, ID, STRONG};
use crate::base::id::SessionId;
use crate::base::text;
use crate::context::Context;
use crate::sessions::{self, SessionSummary};

/// Look at sessions, name them and end them
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: SessionCommand,
}

#[derive(clap::Subcommand)]
enum SessionCommand {
    /// List this project's sessions, by latest activity
    List {
        /// The most to list
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
        /// Include every project
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Draw a session's prompts, subagents and calls as a tree
    Show(SessionArgument),
    /// Print a session's last prompts and answers, oldest first
    History {
        #[command(flatten)]
        target: SessionArgument,
        /// The most messages to print; a turn has two
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Sort what a session stored into decisions, insights and things to do
    Summary(SessionArgument),
    /// Say what a session is about
    Topic {
        #[command(flatten)]
        target: SessionArgument,
        /// A few words, which the next briefing shows
        topic: String,
    },
    /// Promote what proved useful in a session, as its host's end does
    End(SessionArgument),
}

#[derive(clap::Args)]
struct SessionArgument {
    /// A session's id, or a unique start of it
    id: String,
    #[command(flatten)]
    format: Format,
}

impl SessionArgument {
    /// With `--json`, a failure is also reported on stdout.
    fn resolve(&self, context: &Context) -> Result<SessionId> {
        sessions::resolve(context, &self.id).or_else(|error| {
            self.format.print(&json!({"success": false, "error": format!("{error:#}")}), |_, _| Ok(()))?;
            Err(error)
        })
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = &Context::from_environment()?;
        match self.command {
            SessionCommand::List { limit, all, format } => list(context, limit, all, format),
            SessionCommand::Show(target) => show::run(context, &target.resolve(context)?, target.format),
            SessionCommand::History { target, limit } => history(context, &target, limit),
            SessionCommand::Summary(target) => {
                target.format.print(&sessions::summarise(context, &target.resolve(context)?)?, write_summary)
            }
            SessionCommand::Topic { target, topic } => {
                let id = target.resolve(context)?;
                let topic = sessions::set_topic(context, &id, &topic)?;
                let result = json!({"success": true, "session_id": id, "topic": topic});
                target.format.print(&result, |out, _| writeln!(out, "Set the topic of {ID}{id}{ID:#}"))
            }
            SessionCommand::End(target) => {
                let ended = sessions::end(context, &target.resolve(context)?)?;
                let (id, promoted) = (&ended.session_id, ended.promoted_count);
                let working = text::count(ended.episodic_count, "working memory", "working memories");
                let line = format!("Ended {ID}{id}{ID:#}, and promoted {promoted} of its {working}");
                target.format.print(&ended, |out, _| writeln!(out, "{line}"))
            }
        }
    }
}

fn list(context: &Context, limit: usize, all: bool, format: Format) -> Result<()> {
    let mut listed =
        sessions::list(context, &if all { context.store.projects()? } else { vec![context.project()?] })?;
    listed.truncate(limit);
    format.print(&listed, |out, listed| {
        if listed.is_empty() {
            return writeln!(out, "No sessions here yet.");
        }
        let rows = listed.iter().map(|session| {
            let about =
                session.topic.as_ref().or(session.last_prompt.as_ref()).map(|about| text::gist(about, 50));
            let host = session.host.as_ref().map_or("", |host| host.as_str()).to_owned();
            [
                session.id.to_string(),
                host,
                session.last_activity_at.ago(context.now),
                session.memory_count.to_string(),
                about.unwrap_or_default(),
            ]
        });
        output::table(out, ["Session", "Host", "Active", "Memories", "About"], rows)
    })
}

fn history(context: &Context, target: &SessionArgument, limit: usize) -> Result<()> {
    target.format.print(&sessions::history(context, &target.id, limit)?, |out, messages| {
        if messages.is_empty() && limit > 0 {
            writeln!(out, "No finished turns are recorded for that session.")?;
        }
        for message in messages {
            let outcome = message.outcome.map(|outcome| format!(", {}", outcome.name())).unwrap_or_default();
            let ago = message.timestamp.ago(context.now);
            writeln!(out, "{STRONG}{}{STRONG:#} {FAINT}{ago}{outcome}{FAINT:#}", message.role)?;
            writeln!(out, "{}\n", text::printable(&message.content))?;
        }
        Ok(())
    })
}

fn write_summary(out: &mut dyn Write, summary: &SessionSummary) -> io::Result<()> {
    let topic =
        summary.topic.as_ref().map(|topic| format!(", on {}", text::printable(topic))).unwrap_or_default();
    let memories = text::count(summary.total_memories, "memory", "memories");
    writeln!(out, "{ID}{}{ID:#} stored {memories}{topic}", summary.session_id)?;
    let counts = &summary.summary;
    let sections = [
        ("Decisions", &summary.decisions, counts.decisions_count),
        ("Insights", &summary.insights, counts.insights_count),
        ("To do", &summary.action_items, counts.action_items_count),
        ("Context", &summary.context, counts.context_count),
    ];
    for (heading, points, count) in sections.into_iter().filter(|&(.., count)| count > 0) {
        writeln!(out, "\n{STRONG}{heading} ({count}){STRONG:#}")?;
        for point in points {
            writeln!(out, "{ID}{}{ID:#}  {}", point.id, text::gist(&text::printable(&point.content), 100))?;
        }
    }
    Ok(())
}
