//! Printing for a terminal, a pipe or a program. Colour is dropped for pipes and under `NO_COLOR`.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use comfy_table::{ContentArrangement, Table, presets};
use serde::Serialize;

pub use super::progress::counter as progress;
use super::progress::end as end_progress;
use crate::base::{json, text};

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ID: Style = AnsiColor::Yellow.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();

/// The `--json` flag of every command that reports.
#[derive(Clone, Copy, clap::Args)]
pub struct Format {
    /// Print one JSON document
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints `value` as JSON, or what `render` writes for a person. Stored text in that must be [`text::printable`].
    pub fn print<T: Serialize + ?Sized>(
        self,
        value: &T,
        render: impl FnOnce(&mut dyn Write, &T) -> io::Result<()>,
    ) -> Result<()> {
        end_progress();
        if self.json {
            let document = json::printable(&serde_json::to_string_pretty(value)?) + "\n";
            return Ok(io::stdout().write_all(document.as_bytes())?);
        }
        let mut page = Vec::new();
        render(&mut page, value)?;
        Ok(anstream::stdout().write_all(&page)?)
    }

    /// Prints one line for a person. Only JSON pays for `value`.
    pub fn confirm<T: Serialize>(self, line: &str, value: impl FnOnce() -> Result<T>) -> Result<()> {
        let value = if self.json { Some(value()?) } else { None };
        self.print(&value, |out, _| writeln!(out, "{line}"))
    }
}

/// Columns with no borders, under a bold header. Cells are made printable and put on one line.
pub fn table<const N: usize>(
    out: &mut dyn Write,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> io::Result<()> {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Disabled)
        .set_header(header);
    table.add_rows(rows.into_iter().map(|row| row.map(|cell| text::one_line(&text::printable(&cell)))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    for (number, line) in table.lines().enumerate() {
        let style = if number == 0 { STRONG } else { Style::new() };
        writeln!(out, "{style}{}{style:#}", line.trim_end())?;
    }
    Ok(())
}

/// Stdout for a command that prints as it works. The first bytes end the progress, unless they go to a file: whatever
/// reads a pipe may print on the same terminal.
pub struct Stream {
    is_file: bool,
}

impl Stream {
    pub fn new() -> Self {
        Self { is_file: std::fs::metadata("/dev/stdout").is_ok_and(|stdout| stdout.is_file()) }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_file {
            end_progress();
        }
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
