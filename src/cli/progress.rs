//! What a slow command shows meanwhile: one line on stderr, from its first second until its output.
//!
//! It is a spinner, or a bar while the command counts something. Only a terminal gets it. Hooks, upkeep and the MCP
//! server never call [`begin`], and then nothing here does anything.

use std::any::Any;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle, WeakProgressBar};

use super::exit::complain;
use crate::base::text;

const DELAY: Duration = Duration::from_secs(1);
const FRAME: Duration = Duration::from_millis(100);
/// Without a terminal, a remote that takes longer is named. A choice: few transfers do.
const SILENT_CONTACT: Duration = Duration::from_secs(30);

/// `None` when there is no progress to show, or no more.
static LINE: Mutex<Option<Line>> = Mutex::new(None);

struct Line {
    command: String,
    began: Instant,
    counter: WeakProgressBar,
    /// It is wiped when dropped.
    drawn: Option<ProgressBar>,
    /// Another program has the terminal.
    is_lent: bool,
}

fn line() -> MutexGuard<'static, Option<Line>> {
    LINE.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn begin(command: &str) {
    if !io::stderr().is_terminal() {
        return;
    }
    let (command, began) = (command.to_owned(), Instant::now());
    *line() = Some(Line { command, began, counter: WeakProgressBar::new(), drawn: None, is_lent: false });
    let _ = thread::Builder::new().spawn(|| {
        thread::sleep(DELAY);
        while line().as_mut().map(Line::draw).is_some() {
            thread::sleep(FRAME);
        }
    });
}

/// Wipes the line for good.
pub fn end() {
    *line() = None;
}

/// Wipes the line while `print` writes whole lines. The next frame draws it again.
pub fn aside(print: impl FnOnce()) {
    // A thread that panics may be the one that holds the line.
    let mut line = if thread::panicking() { LINE.try_lock().ok() } else { Some(line()) };
    if let Some(Some(line)) = line.as_deref_mut() {
        line.drawn = None;
    }
    print();
}

/// A count that is shown in place of the spinner, from its first step until it is dropped.
pub fn counter(template: &str) -> Result<ProgressBar> {
    let counter = ProgressBar::hidden().with_style(ProgressStyle::with_template(template)?);
    if let Some(line) = line().as_mut() {
        line.counter = counter.downgrade();
    }
    Ok(counter)
}

impl Line {
    fn draw(&mut self) {
        if self.is_lent {
            return;
        }
        let bar =
            self.drawn.get_or_insert_with(|| ProgressBar::no_length().with_finish(ProgressFinish::AndClear));
        match self.counter.upgrade().filter(|counter| counter.position() > 0) {
            Some(counter) => {
                let is_first_frame = bar.position() == 0;
                bar.set_style(counter.style());
                bar.update(|state| {
                    state.set_len(counter.length().unwrap_or_default());
                    state.set_pos(counter.position());
                });
                // What was counted before it would seem to have taken no time.
                if is_first_frame {
                    bar.reset_eta();
                }
            }
            None => {
                bar.set_position(0);
                bar.set_style(ProgressStyle::default_spinner());
                bar.set_message(format!("afterwit {}, {} s", self.command, self.began.elapsed().as_secs()));
            }
        }
        bar.tick();
    }
}

/// Says that a remote is being waited for, until the result is dropped.
pub fn contact(remote: &str, may_ask: bool) -> Box<dyn Any> {
    let waiting = format!("waiting for {}", text::printable(remote));
    match line().as_mut() {
        // A frame would wipe git's question, so these words stand still and the question follows them.
        Some(line) if may_ask => {
            (line.drawn, line.is_lent) = (None, true);
            let _ = write!(io::stderr(), "afterwit: {} ", text::gist(&waiting, 60));
            Box::new(Loan)
        }
        Some(_) => Box::new(()),
        None => {
            let (contact, ended) = mpsc::channel::<()>();
            let _ = thread::Builder::new().spawn(move || {
                if ended.recv_timeout(SILENT_CONTACT) == Err(RecvTimeoutError::Timeout) {
                    complain(&waiting);
                }
            });
            Box::new(contact)
        }
    }
}

struct Loan;

impl Drop for Loan {
    fn drop(&mut self) {
        if let Some(line) = line().as_mut() {
            let _ = write!(io::stderr(), "\r{:72}\r", "");
            line.is_lent = false;
        }
    }
}
