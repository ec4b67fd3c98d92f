//! `afterwit remember`

use std::io::{self, BufRead, Write};

use anyhow::{Context as _, Result, anyhow};

use super::exit::complain;
use super::output::{Format, ID, Stream};
use crate::base::input;
use crate::base::json::Lines;
use crate::context::{Context, Memories};
use crate::host::environment;
use crate::inject;
use crate::memory::Source;
use crate::remember::{self, Filing, Note, Remembered};
use crate::search::item::MemoryItem;

/// Store a rule or a note for later sessions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  afterwit remember --rule 'Use pnpm, never npm'
  afterwit remember 'Deploy with make ship, never from a laptop' --pin
  afterwit remember --profile --tag preference 'Prefers small commits'
  afterwit remember --replaces 3f9k 'Deploy with make release'")]
pub struct Args {
    /// What to remember
    #[arg(required_unless_present = "jsonl")]
    text: Option<String>,
    /// It is a standing instruction, given to the agent at the start of every session
    #[arg(long)]
    rule: bool,
    /// Recall it in every project
    #[arg(long)]
    global: bool,
    /// It is a standing fact about you, shown at the start of every session
    #[arg(long)]
    profile: bool,
    /// Keep it in every briefing, and never let it fade
    #[arg(long)]
    pin: bool,
    /// A label, which may be repeated. The profile is grouped by identity, preference, goal and project
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The memory that this corrects, which is then no longer recalled
    #[arg(long, value_name = "ID")]
    replaces: Option<String>,
    /// Read {text, session?, timestamp?} lines from stdin, store all or none, and print an {id} line for each
    #[arg(long, conflicts_with_all = ["text", "replaces"])]
    jsonl: bool,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let context = Context::from_environment()?;
        let Self { text, rule, global, profile, pin, tags, replaces, format, .. } = self;
        let filing = Filing { source: Source::Remember, global, profile, pin, rule, tags };
        let Some(text) = text else { return remember_lines(&context, &filing) };
        let note = Note { text, session: environment::session_of_shell(), timestamp: None };
        let Remembered { id, is_rule, remark } =
            remember::remember(&Memories::here(&context)?, note, filing, replaces.as_deref())?;
        let what = if is_rule { " as a rule" } else { "" };
        format.confirm(&format!("Remembered {ID}{id}{ID:#}{what}"), || MemoryItem::reread(&context, id))?;
        remark.iter().for_each(|remark| complain(remark));
        if is_rule { warn_of_overflow(&context) } else { Ok(()) }
    }
}

fn warn_of_overflow(context: &Context) -> Result<()> {
    inject::rules_overflow(&Memories::here(context)?)?.iter().for_each(|notice| complain(notice));
    Ok(())
}

fn remember_lines(context: &Context, filing: &Filing) -> Result<()> {
    let mut stdin = io::stdin().lock();
    input::check_lines(stdin.fill_buf().context("could not read stdin")?)
        .context("nothing was stored: stdin")?;
    let (mut lines, mut notes) = (Lines::new(stdin, 0), Vec::new());
    while let Some(line) = lines.next_line().context("could not read stdin")? {
        let note = match line.parse() {
            Err(_) if !line.bytes.is_empty() && !line.bytes.contains(&b'{') => {
                Err(anyhow!("it is not a JSON object such as {{\"text\": \"…\"}}"))
            }
            parsed => parsed,
        };
        notes.push((line.number, note.with_context(|| format!("nothing was stored: line {}", line.number))?));
    }
    let ids = remember::remember_all(&Memories::here(context)?, notes, filing)?;
    let printed: String = ids.iter().map(|id| format!("{{\"id\":\"{id}\"}}\n")).collect();
    Stream::new().write_all(printed.as_bytes())?;
    if filing.rule { warn_of_overflow(context) } else { Ok(()) }
}
