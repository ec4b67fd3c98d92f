//! The reports that the hooks would have filed for a session, from its transcript.

use crate::activity::seen::ObservedCall;
use crate::activity::sighting::Sighting;
use crate::base::time::Timestamp;
use crate::card::branches::Work;
use crate::card::{SessionReport, Sighted, requests};
use crate::digest::entry::{TranscriptEntry, TranscriptEvent};
use crate::digest::filter::TranscriptFilter;
use crate::digest::replay::Turn;
use crate::memory::union::Portable;
use crate::turn::{LeftOff, exchange};

#[derive(Default)]
pub struct PastReports {
    sighted: Sighted,
    left_off: LeftOff,
    /// One for each stay on a branch.
    reports: Vec<(Option<Timestamp>, SessionReport)>,
}

impl PastReports {
    /// Unlike a turn's prompt, this includes the reason that the user gave for refusing a call.
    pub fn note_entry(&mut self, entry: &TranscriptEntry) {
        match &entry.event {
            TranscriptEvent::Prompt(prompt)
                if !entry.aside && prompt.len() <= 4 * requests::SHORT_PROMPT_CHARS =>
            {
                self.sighted.add_prompt(&exchange::clean(prompt));
            }
            TranscriptEvent::Call { .. } => self.sighted.has_called = true,
            _ => {}
        }
    }

    pub fn note_call(&mut self, seen: ObservedCall) {
        self.sighted.add(seen.sightings);
    }

    pub fn note_turn(&mut self, turn: &Turn) {
        self.left_off.update(&exchange::clean(&turn.prompt), turn.branch.clone());
        let earlier = self.reports.pop_if(|(_, report)| report.branch == turn.branch);
        let mut sightings = earlier.map(|(_, report)| report.sightings).unwrap_or_default();
        sightings.append(&mut self.sighted.unreported);
        let work = Work { prompt: self.left_off.first_prompt.clone(), ..Work::default() };
        let report =
            SessionReport { branch: turn.branch.clone(), sightings, work, ..SessionReport::default() };
        self.reports.push((turn.at, report));
    }

    /// What has been seen since the last turn that was noted.
    pub fn into_sightings(self, filter: &TranscriptFilter<'_>, has_erasure: bool) -> Vec<Sighting> {
        let mut report = SessionReport { sightings: self.sighted.unreported, ..SessionReport::default() };
        drop_forgotten(&mut report, filter, has_erasure);
        report.sightings
    }

    /// `has_erasure` says that `forget` has taken something out of the session, in words that may not be known.
    pub fn finish(
        mut self,
        session_uid: &str,
        filter: &TranscriptFilter<'_>,
        has_erasure: bool,
        now: Timestamp,
    ) -> Vec<(Timestamp, SessionReport)> {
        if let Some((_, last)) = self.reports.last_mut() {
            last.sightings.append(&mut self.sighted.unreported);
        }
        let mut reports = Vec::new();
        for (at, mut report) in self.reports {
            drop_forgotten(&mut report, filter, has_erasure);
            reports.push((
                at.unwrap_or(now).min(now),
                SessionReport { session_uid: session_uid.to_owned(), ..report },
            ));
        }
        reports
    }
}

fn drop_forgotten(report: &mut SessionReport, filter: &TranscriptFilter<'_>, has_erasure: bool) {
    if has_erasure || report.texts().into_iter().any(|text| filter.erase(text).is_some()) {
        report.sightings.retain(|sighting| matches!(sighting, Sighting::Path { .. }));
        report.work = Work::default();
    }
}
