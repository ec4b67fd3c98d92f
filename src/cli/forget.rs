//! `afterwit forget`

use std::io::{self, Write};

use anyhow::Result;

use super::output::{FAINT, Format, ID};
use crate::base::text;
use crate::context::Context;
use crate::forget::{self, ForgetRequest, Forgotten};
use crate::memory::shared;

/// Memories that are named one by one. `--json` has them all.
const LISTED: usize = 20;

/// Erase memories for good, and their quotations in the project's exchanges and logs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  afterwit forget 3f9k 7h2k --dry-run
  afterwit forget --session 4fec7ea0
  afterwit forget --project old-shop")]
#[group(id = "target", required = true, multiple = true, args = ["id", "session", "project"])]
pub struct Args {
    /// The id of a memory or of a line of the card, or a unique start of it
    id: Vec<String>,
    /// Erase this session: the memories that it stored, its logs and its digest
    #[arg(long, value_name = "ID", conflicts_with = "project")]
    session: Option<String>,
    /// Erase this whole project, by its name, id or path. With ids, erase only those from it
    #[arg(long, value_name = "NAME")]
    project: Option<String>,
    /// Also take quotations out of other notes and other projects
    #[arg(long)]
    everywhere: bool,
    /// Say what would be erased, and change nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { id, session, project, everywhere, dry_run, format } = self;
        let request = ForgetRequest { ids: id, session, project, everywhere, is_dry: dry_run };
        format.print(&forget::forget(&Context::from_environment()?, &request)?, render)
    }
}

fn render(out: &mut dyn Write, forgotten: &Forgotten) -> io::Result<()> {
    let (forgot, erased) = if forgotten.dry_run { ("Would forget", "erase") } else { ("Forgot", "erased") };
    let mut what = match &forgotten.memories[..] {
        [gone] => format!("{ID}{}{ID:#}", gone.id),
        memories => text::count(memories.len(), "memory", "memories"),
    };
    if !forgotten.sessions.is_empty() {
        what += &format!(" and {}", text::count(forgotten.sessions.len(), "session", "sessions"));
    }
    write!(out, "{forgot} {what}")?;
    if forgotten.copies_erased > 0 {
        let files = text::count(forgotten.copies_erased, "file", "files");
        write!(out, ", and {erased} copies of its text in {files}")?;
    }
    writeln!(out)?;
    if forgotten.dry_run || forgotten.memories.len() > 1 {
        let lines = forgotten.memories.iter().map(|gone| {
            let kind = gone.kind.unwrap_or("forgotten before");
            let text = text::printable(gone.text.as_deref().unwrap_or_default());
            format!("{ID}{}{ID:#}  {FAINT}{kind}{FAINT:#}  {text}", gone.id)
        });
        list(out, lines)?;
    }
    if forgotten.is_synced {
        writeln!(out, "The next sync of this project erases the same for everyone who shares its remote.")?;
    }
    if forgotten.still_shared {
        writeln!(out, "{} still has the text. Delete its line there, and commit that.", shared::PATH)?;
    }
    for exchange in &forgotten.drawn_from {
        writeln!(out, "It came from the exchange {ID}{exchange}{ID:#}, which stays and may say the same.")?;
    }
    if !forgotten.still_quoted_by.is_empty() {
        writeln!(out, "These memories still quote the text, and are left as they are:")?;
        let lines = forgotten.still_quoted_by.iter().map(|other| match &other.project {
            Some(project) => {
                format!("{ID}{}{ID:#}  in {}", other.id, text::gist(&text::printable(project), 200))
            }
            None => format!("{ID}{}{ID:#}", other.id),
        });
        list(out, lines)?;
        write!(out, "Forget them too, with --project for one in another project")?;
        if let [only] = &forgotten.memories[..] {
            write!(out, ", or cut their quotations out with `afterwit forget {} --everywhere`", only.id)?;
        }
        writeln!(out, ".")?;
    }
    Ok(())
}

fn list(out: &mut dyn Write, lines: impl ExactSizeIterator<Item = String>) -> io::Result<()> {
    let more = lines.len().saturating_sub(LISTED);
    for line in lines.take(LISTED) {
        writeln!(out, "  {}", line.trim_end())?;
    }
    if more > 0 {
        writeln!(out, "  and {more} more, which --json lists")?;
    }
    Ok(())
}
