//! `afterwit log`

use anyhow::Result;

use super::output::{FAINT, Format, ID, STRONG};
use crate::base::days::DayRange;
use crate::base::text;
use crate::context::{Context, Memories};
use crate::search::diary;

/// Without a first day.
const DAYS: usize = 7;

/// Show this project's work by day, newest first
#[derive(clap::Args)]
pub struct Args {
    /// The first day: a date, yesterday, a weekday, or 3d for three days ago [default: the last 7 days with work]
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    /// The last day
    #[arg(long, value_name = "DAY")]
    until: Option<String>,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let range = DayRange::parse(self.since.as_deref(), self.until.as_deref(), context.now)?;
        let most = if range.since.is_some() { usize::MAX } else { DAYS };
        self.format.print(&diary::days(&Memories::here(&context)?, range, most)?, |out, days| {
            if days.is_empty() {
                writeln!(out, "No work is recorded for those days.")?;
            }
            for day in days {
                writeln!(out, "{STRONG}{}{STRONG:#}", day.date.format("%Y-%m-%d %A"))?;
                for session in &day.sessions {
                    writeln!(out, "  {}", text::one_line(&text::printable(&session.to_string())))?;
                }
                for lesson in &day.learned {
                    let said = text::printable(&lesson.text);
                    writeln!(out, "  {ID}{}{ID:#} {FAINT}{}{FAINT:#}  {said}", lesson.id, lesson.kind)?;
                }
            }
            if days.len() == most {
                writeln!(out, "{FAINT}--since goes further back.{FAINT:#}")?;
            }
            Ok(())
        })
    }
}
