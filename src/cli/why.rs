//! `afterwit why`

use std::io::{self, Write};

use anyhow::Result;
use chrono::Local;
use serde::Serialize;

use super::output::{FAINT, Format, ID, STRONG};
use crate::base::id::SessionId;
use crate::base::text;
use crate::context::{Context, Memories};
use crate::sessions;
use crate::sessions::told::{self, Telling, Told};

/// Show what the latest session was told at each prompt, and why
#[derive(clap::Args)]
pub struct Args {
    /// Another session: its id, or a unique start of it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    #[command(flatten)]
    format: Format,
}

#[derive(Serialize)]
struct Why {
    session_id: Option<SessionId>,
    told: Vec<Telling>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let session_id = match &self.session {
            Some(id) => Some(sessions::resolve(&context, id)?),
            None => told::latest_session(&context)?,
        };
        let told = match &session_id {
            Some(id) => told::of(&Memories::for_session(&context, Some(id))?, id)?,
            None => Vec::new(),
        };
        self.format.print(&Why { session_id, told }, render)
    }
}

fn render(out: &mut dyn Write, why: &Why) -> io::Result<()> {
    let Some(id) = &why.session_id else {
        return writeln!(
            out,
            "No session has run here yet. `afterwit briefing` shows what one would be told."
        );
    };
    writeln!(out, "Session {ID}{}{ID:#}", text::printable(id.as_str()))?;
    if why.told.is_empty() {
        writeln!(out, "It has been told nothing.")?;
    }
    for telling in &why.told {
        let time = telling.at.utc().with_timezone(&Local).format("%H:%M");
        let prompt = text::printable(telling.prompt.as_deref().unwrap_or("(briefing)"));
        writeln!(out, "\n{FAINT}{time}{FAINT:#}  {STRONG}{prompt}{STRONG:#}")?;
        if telling.items.is_empty() {
            writeln!(out, "       {FAINT}nothing{FAINT:#}")?;
        }
        telling.items.iter().try_for_each(|told| write_told(out, told))?;
    }
    Ok(())
}

pub fn write_told(out: &mut dyn Write, told: &Told) -> io::Result<()> {
    let Some(id) = told.id else { return writeln!(out, "       {FAINT}{}{FAINT:#}", told.because) };
    let said = text::printable(told.text.as_deref().unwrap_or("(no longer stored)"));
    writeln!(out, "       {ID}{id}{ID:#}  {}", text::gist(&said, 200))?;
    let remedy = match (&told.command, &told.text) {
        (Some(command), _) => format!("; if it is wrong: {command}"),
        (None, Some(_)) => "; it is hidden now".to_owned(),
        (None, None) => String::new(),
    };
    writeln!(out, "       {FAINT}{:12}  {}{remedy}{FAINT:#}", "", told.because)
}
