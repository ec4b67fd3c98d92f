//! What the end of a live session's transcript says, where a hook's payload does not.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use super::{Counted, ForkedHistory, Transcript, TranscriptEvent};
use crate::activity::call::CallStatus;
use crate::turn::exchange;

/// Room for the bookkeeping that a host writes after a turn's last message.
const TAIL_BYTES: u64 = 1 << 20;

/// The last `bytes` of a regular file, or all of a shorter one.
pub fn tail(path: &Path, bytes: u64) -> Option<Vec<u8>> {
    let length = path.metadata().ok().filter(std::fs::Metadata::is_file)?.len();
    let mut file = File::open(path).ok()?;
    file.seek(SeekFrom::Start(length.saturating_sub(bytes))).ok()?;
    let mut tail = Vec::with_capacity(length.min(bytes) as usize);
    file.take(bytes).read_to_end(&mut tail).ok()?;
    Some(tail)
}

/// What `pick` makes of the last line for which it has an answer. Only the end of the file is searched.
pub fn last_line<T>(path: &Path, mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    for bytes in [16 << 10, 256 << 10, 8 << 20] {
        let tail = tail(path, bytes)?;
        let found = tail.rsplit(|&byte| byte == b'\n').find_map(&mut pick);
        if found.is_some() || (tail.len() as u64) < bytes {
            return found;
        }
    }
    None
}

/// Whether the user stopped the last turn, or the host failed. `None` if the transcript shows neither.
/// It may hold `next_prompt` already.
pub fn was_interrupted(path: &Path, next_prompt: Option<&str>) -> Option<bool> {
    let mut sign = None;
    read_end(path, |event| match event {
        TranscriptEvent::Interrupt => sign = Some(true),
        TranscriptEvent::Result { result, .. } if result.status == CallStatus::Stopped => sign = Some(true),
        TranscriptEvent::Error(_) => sign = Some(false),
        TranscriptEvent::Prompt(text) if Some(exchange::clean(&text).as_str()) == next_prompt => {}
        TranscriptEvent::Prompt(_) | TranscriptEvent::Call { .. } => sign = None,
        _ => {}
    });
    sign
}

/// What the user typed last. No hook hears the reason that they give for refusing a call.
pub fn last_prompt(path: &Path) -> Option<String> {
    let mut last = None;
    read_end(path, |event| {
        if let TranscriptEvent::Prompt(text) = event {
            last = Some(text);
        }
    });
    last
}

fn read_end(path: &Path, mut note: impl FnMut(TranscriptEvent)) {
    let (mut transcript, mut counted) = (Transcript::default(), Counted::new(ForkedHistory::Kept));
    // Only its start tells which host wrote it.
    let start = transcript.read_on(path, &mut counted, |entry| {
        note(entry.event);
        ControlFlow::Break(())
    });
    if start.is_ok_and(|flow| flow.is_break()) && transcript.skip_to_last(path, TAIL_BYTES).is_ok() {
        // What was read before a fault still counts.
        let _ = transcript.read_on(path, &mut counted, |entry| {
            if !entry.aside {
                note(entry.event);
            }
            ControlFlow::Continue(())
        });
    }
}
