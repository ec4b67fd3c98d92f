//! The tree of calls and the fixes that the hooks would have recorded for a session.

use crate::activity::event::{CallEvent, SessionEvent};
use crate::activity::fix::Lesson;
use crate::activity::seen::ObservedCall;
use crate::activity::watch::Watch;
use crate::base::id::RecordId;
use crate::base::time::Timestamp;
use crate::digest::entry::{TranscriptEntry, TranscriptEvent};
use crate::memory::Content;
use crate::turn::exchange;

#[derive(Default)]
pub struct PastActivity {
    watch: Watch,
    /// Of the latest entry that had one.
    at: Timestamp,
    pub events: Vec<(Timestamp, SessionEvent)>,
    pub fixes: Vec<(Timestamp, Content)>,
}

impl PastActivity {
    pub fn note_entry(&mut self, entry: &TranscriptEntry) {
        self.at = entry.at.unwrap_or(self.at);
        if let (TranscriptEvent::Prompt(prompt), false) = (&entry.event, entry.aside) {
            let turn = RecordId::new(self.at);
            self.watch.begin_turn(&turn);
            self.events.push((self.at, SessionEvent::prompt(&turn, &exchange::clean(prompt))));
        }
    }

    pub fn note_call(&mut self, seen: &ObservedCall) {
        let Some((link, lessons)) = self.watch.finish(seen, None, self.at) else { return };
        self.events.push((self.at, SessionEvent::Call(CallEvent::finished(seen, link, None))));
        for lesson in lessons {
            if let Lesson::Fix { fingerprint, fix } = lesson {
                self.fixes.push((self.at, Content::of_fix(fix, fingerprint)));
            }
        }
    }
}
