//! `afterwit work`

use std::io::{self, Write};

use anyhow::Result;

use super::output::{self, Format, ID};
use crate::activity::work::{WorkItem, WorkType};
use crate::base::text;
use crate::context::Context;
use crate::watch::work;

/// Say what the work in hand is, and see what drifts from it
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: WorkCommand,
}

#[derive(clap::Subcommand)]
enum WorkCommand {
    /// Start a work item, and empty the drift queue
    Start {
        /// What the work is; calls are matched against its words
        title: String,
        /// The kind of work [default: judged from the title]
        #[arg(long = "type", value_name = "TYPE")]
        kind: Option<WorkType>,
        /// Files that belong to it, from the project's root; may be repeated
        #[arg(long, value_name = "GLOB")]
        files: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// List the work items, active ones first
    List(Format),
    /// Finish a work item
    Done {
        /// The item [default: the newest active one]
        id: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print the queue of calls that fit no active item
    Drift(Format),
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = &Context::from_environment()?;
        match self.command {
            WorkCommand::Start { title, kind, files, format } => {
                let item = work::start(context, &context.project()?, &title, kind, &files)?;
                format.print(&item, |out, item| announce(out, "Started", item))
            }
            WorkCommand::List(format) => list(context, format),
            WorkCommand::Done { id, format } => {
                let item = work::finish(context, id.as_deref())?;
                format.print(&item, |out, item| announce(out, "Finished", item))
            }
            WorkCommand::Drift(format) => drift(context, format),
        }
    }
}

fn announce(out: &mut dyn Write, verb: &str, item: &WorkItem) -> io::Result<()> {
    writeln!(out, "{verb} {ID}{}{ID:#}: {}", text::printable(&item.id), text::printable(&item.title))
}

fn list(context: &Context, format: Format) -> Result<()> {
    format.print(&work::list(context)?, |out, items| {
        if items.is_empty() {
            return writeln!(out, "No work items here. Start one with `afterwit work start TITLE`.");
        }
        let row = |item: &WorkItem| {
            let (status, age) = (item.status.name().to_owned(), item.started_at.ago(context.now));
            [item.id.clone(), status, age, item.title.clone(), item.file_patterns.join(" ")]
        };
        output::table(out, ["Item", "Status", "Started", "Title", "Files"], items.iter().map(row))
    })
}

fn drift(context: &Context, format: Format) -> Result<()> {
    format.print(&work::drift(context)?, |out, queue| {
        if queue.activities.is_empty() {
            return writeln!(out, "No calls have drifted.");
        }
        let rows = queue.activities.iter().map(|call| {
            let age = call.timestamp.map(|at| at.ago(context.now)).unwrap_or_default();
            let item = call.feature_id.clone().unwrap_or_default();
            [age, format!("{:.2}", call.drift_score), item, call.summary.clone()]
        });
        output::table(out, ["When", "Drift", "Item", "Call"], rows)
    })
}
