//! Reading the hosts' transcripts as one stream of [`TranscriptEntry`] values.
//!
//! A [`Transcript`] is how far one file has been read and what it has said about its session. A [`Counted`]
//! knows which messages and calls were counted, so the files of one session share one. Both can be saved,
//! hold no text of the conversation, and let a growing file be read on from where reading stopped.

pub mod conversation;
pub(super) mod counted;
pub mod database;
pub mod files;
mod format;
pub mod latest;
mod output;
pub mod rewinds;
pub(super) mod wire;
mod zstd;

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::{ControlFlow, Range};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::base::input::{self, Encoding, Unreadable};
use crate::base::json::{self, Lines};
use crate::base::text;
pub use crate::digest::entry::{TranscriptEntry, TranscriptEvent};
use crate::host::{self, Host};
pub use counted::{Counted, ForkedHistory};
use format::HostReader;
pub use format::TranscriptFormat;
pub(super) use format::{Outline, RecordReader, restore};
pub(super) use output::Output;
pub use wire::logged_action;

/// Bytes of a transcript that is one JSON document, and so has to be held whole.
pub const DOCUMENT_BYTES: usize = 256 << 20;
const BUFFER_BYTES: usize = 128 << 10;

/// What a transcript says about its session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionHeader {
    pub id: Option<String>,
    pub is_subagent: bool,
    /// The session that a subagent worked for. Claude Code gives that as `id`, and Gemini CLI not at all.
    pub parent: Option<String>,
    /// The folder in which the session started. Some hosts give only `folder_hash`.
    pub folder: Option<PathBuf>,
    pub folder_hash: Option<String>,
    /// The git remote, which only Codex CLI records.
    pub remote: Option<String>,
    /// The model that answered last.
    pub model: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Transcript {
    pub header: SessionHeader,
    format: Option<HostReader>,
    offset: u64,
    /// A hash of the bytes before `offset`, which tells a file that grew from one that was replaced.
    anchor: u64,
    lines: usize,
    has_messages: bool,
    broken_lines: usize,
    first_broken_line: Option<usize>,
    /// The last line is incomplete, and is left to be read again.
    is_cut: bool,
    #[serde(default)]
    encoding: Encoding,
    #[serde(skip)]
    withdrawn: Vec<Range<u64>>,
}

/// A host's transcript in which nothing was said, or whose messages have a form that is not known.
#[derive(Debug)]
pub struct NoMessages(&'static dyn Host);

impl std::fmt::Display for NoMessages {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "it is from {} but holds no messages in a known format", self.0.title())
    }
}

impl std::error::Error for NoMessages {}

/// Reads a whole file, or stdin for `-`, counted alone.
pub fn read(path: &Path, mut visit: impl FnMut(TranscriptEntry)) -> Result<(Transcript, Counted)> {
    let (mut transcript, mut counted) = (Transcript::default(), Counted::default());
    let visit = |entry| {
        visit(entry);
        ControlFlow::Continue(())
    };
    let result = open(path).and_then(|stream| transcript.read_stream(stream, &mut counted, visit));
    result.map(|_| (transcript, counted)).with_context(|| could_not_read(path))
}

/// A file, or stdin for `-`.
pub fn open(path: &Path) -> Result<impl BufRead> {
    open_at(path, 0)
}

/// The offset in a compressed file counts the bytes that it unpacks to.
fn open_at(path: &Path, offset: u64) -> Result<impl BufRead + use<>> {
    let stream: Box<dyn Read> = if path == "-" {
        Box::new(std::io::stdin())
    } else if let Some(session) = database::session_at(path) {
        Box::new(std::io::Cursor::new(session.lines()?))
    } else if zstd::is_named(path) {
        let mut unpacked = zstd::Decoder::new(BufReader::new(File::open(path)?))?;
        std::io::copy(&mut unpacked.by_ref().take(offset), &mut std::io::sink())?;
        Box::new(unpacked)
    } else {
        let mut file = File::open(path)?;
        // A pipe cannot seek, even to where it stands.
        if offset > 0 {
            file.seek(SeekFrom::Start(offset))?;
        }
        Box::new(file)
    };
    Ok(BufReader::with_capacity(BUFFER_BYTES, stream))
}

pub fn could_not_read(path: &Path) -> String {
    format!("could not read {}", name(path))
}

fn name(path: &Path) -> String {
    if path == "-" { "stdin".to_owned() } else { path.display().to_string() }
}

impl Transcript {
    /// One that gives what the user took back as [`TranscriptEvent::Withdrawn`].
    pub fn of(part: &rewinds::TranscriptPart) -> Self {
        Self { withdrawn: part.withdrawn.clone(), ..Self::default() }
    }

    /// The default until the format is known, which it is after any read that succeeded.
    pub fn host(&self) -> &'static dyn Host {
        self.format.as_ref().map_or(host::DEFAULT, |format| format.host)
    }

    pub fn skipped_lines(&self) -> usize {
        self.broken_lines + usize::from(self.is_cut)
    }

    /// What was skipped, in words.
    pub fn damage_in(&self, path: &Path) -> Option<String> {
        self.damage().map(|damage| format!("{}: {damage}", name(path)))
    }

    fn damage(&self) -> Option<String> {
        let lines = text::count(self.skipped_lines(), "line", "lines");
        match self.first_broken_line {
            Some(first) => Some(format!("skipped {lines} that could not be read, starting at line {first}")),
            None => self.is_cut.then(|| "skipped the last line, which is cut short".to_owned()),
        }
    }

    /// Reads what the file has gained since the last call, or all of it if it was replaced.
    /// When `visit` breaks, reading stops after the entries of the line in hand.
    pub fn read_on(
        &mut self,
        path: &Path,
        counted: &mut Counted,
        visit: impl FnMut(TranscriptEntry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let attempt = || {
            if database::session_at(path).is_some() {
                // Its records change where they stand, so it is read afresh, and `counted` drops what is not new.
                self.restart();
                return self.read_stream(open(path)?, counted, visit);
            }
            // Opening a named pipe would wait for ever.
            ensure!(path.metadata()?.is_file(), "it is not a regular file");
            // A compressed file does not grow.
            if zstd::is_named(path) {
                return self.read_stream(open_at(path, self.offset)?, counted, visit);
            }
            let mut file = File::open(path)?;
            if anchor(&mut file, self.offset)? != self.anchor {
                self.restart();
                file.rewind()?;
            }
            let flow = self.read_stream(BufReader::with_capacity(BUFFER_BYTES, &file), counted, visit);
            self.anchor = anchor(&mut file, self.offset)?;
            flow
        };
        attempt().with_context(|| could_not_read(path))
    }

    fn restart(&mut self) {
        *self = Self { withdrawn: std::mem::take(&mut self.withdrawn), ..Self::default() };
    }

    /// Passes over all but the last `bytes` of the file. The line in which that lands counts as broken.
    pub fn skip_to_last(&mut self, path: &Path, bytes: u64) -> Result<()> {
        if database::session_at(path).is_some() {
            return Ok(());
        }
        let mut file = File::open(path)?;
        self.offset = self.offset.max(rewinds::tail_start(path, bytes)?);
        self.anchor = anchor(&mut file, self.offset)?;
        Ok(())
    }

    /// [`Self::read_on`] for a stream that stands where reading last stopped.
    fn read_stream(
        &mut self,
        mut stream: impl BufRead,
        counted: &mut Counted,
        mut visit: impl FnMut(TranscriptEntry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        if self.offset == 0 {
            input::check_objects(stream.fill_buf()?)?;
        }
        let mut lines = Lines::new(stream, self.offset);
        let mut out = Output::new(counted, std::mem::take(&mut self.header));
        let mut stopped = false;
        let mut deliver = |out: &mut Output| {
            let mut stopped = false;
            for entry in out.entries.drain(..) {
                stopped |= visit(entry).is_break();
            }
            stopped
        };
        let lines_before = self.lines;
        self.is_cut = false;
        while !stopped && let Some(line) = lines.next_line()? {
            let (bytes, number) = (json::without_bom(line.bytes).trim_ascii(), lines_before + line.number);
            if self.offset == 0 && bytes == b"{" {
                // A document is rewritten whole, so the offset stays at 0; `counted` drops what is not new.
                self.read_document(&mut lines, &mut out)?;
                break;
            }
            self.encoding.note(bytes, number);
            let is_withdrawn = self.withdrawn.iter().any(|span| span.contains(&line.offset));
            if is_withdrawn != out.is_withdrawn {
                self.flush(&mut out);
                out.is_withdrawn = is_withdrawn;
            }
            if !self.read_line(bytes, &mut out) {
                if !line.ended {
                    self.is_cut = true;
                    break;
                }
                self.broken_lines += 1;
                self.first_broken_line.get_or_insert(number);
            }
            // The newline of a last line that lacked one will be read as a blank line.
            self.lines = number - usize::from(!line.ended);
            self.offset = lines.offset();
            stopped = deliver(&mut out);
        }
        self.flush(&mut out);
        deliver(&mut out);
        self.has_messages |= out.has_messages;
        self.header = out.header;
        if stopped { Ok(ControlFlow::Break(())) } else { self.check().map(ControlFlow::Continue) }
    }

    fn flush(&mut self, out: &mut Output) {
        if let Some(format) = &mut self.format {
            format.reader.flush(out);
        }
    }

    /// False if the line is broken.
    fn read_line(&mut self, line: &[u8], out: &mut Output) -> bool {
        if !line.starts_with(b"{") {
            return false;
        }
        if self.format.is_none() {
            self.format = HostReader::recognising(line);
        }
        let result = match &mut self.format {
            Some(format) => format.reader.read_line(line, out),
            None => json::from_slice::<IgnoredAny>(line).map(drop),
        };
        // A record of a new type may use a familiar field in another way.
        result.is_ok() || Outline::of(line).is_some_and(|outline| !outline.is_message())
    }

    fn read_document(&mut self, lines: &mut Lines<impl BufRead>, out: &mut Output) -> Result<()> {
        let mut document = b"{".to_vec();
        while let Some(line) = lines.next_line()? {
            document.resize(document.len() + 1, b'\n');
            document.extend(line.bytes);
            ensure!(document.len() <= DOCUMENT_BYTES, "it is over the limit of {} MiB", DOCUMENT_BYTES >> 20);
        }
        self.encoding.note(&document, 1);
        match json::from_slice::<IgnoredAny>(&document) {
            Err(_) if input::first_value_length(&document).is_some() => bail!(Unreadable::PrettyPrinted),
            Err(error) if error.is_eof() => bail!("it is cut short"),
            Err(error) => bail!("it is not valid JSON: {error}"),
            Ok(_) => self.lines = 1,
        }
        let is_broken = !self.read_line(&document, out);
        (self.broken_lines, self.first_broken_line) = (is_broken.into(), is_broken.then_some(1));
        Ok(())
    }

    fn check(&self) -> Result<()> {
        self.encoding.check()?;
        if self.has_messages {
            return Ok(());
        }
        match (&self.format, self.damage()) {
            (Some(_), None) => bail!(NoMessages(self.host())),
            (Some(_), Some(damage)) => bail!("it holds no whole message: {damage}"),
            (None, None) if self.lines == 0 && self.offset == 0 => bail!("it is empty"),
            (None, Some(_)) if self.offset == 0 => bail!("it is cut short, or not a transcript"),
            (None, _) => bail!("it is not a transcript of {}", host::titles("or")),
        }
    }
}

/// Leaves the file at `offset`.
fn anchor(file: &mut File, offset: u64) -> std::io::Result<u64> {
    let start = offset.saturating_sub(256);
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(offset - start).read_to_end(&mut bytes)?;
    Ok(xxhash_rust::xxh3::xxh3_64(&bytes))
}

#[cfg(test)]
mod tests;
