//! Collecting what the hosts' readers find, each thing once.

use super::{Counted, SessionHeader, TranscriptEntry, TranscriptEvent, counted, wire};
use crate::base::redact;
use crate::base::time::Timestamp;
use crate::host::{Host, prompt};
use crate::project::checkout;

/// Where a host's reader puts what it finds in one record.
pub struct Output<'a> {
    pub counted: &'a mut Counted,
    pub header: SessionHeader,
    pub entries: Vec<TranscriptEntry>,
    pub has_messages: bool,
    /// Of the record in hand.
    pub at: Option<Timestamp>,
    pub aside: bool,
    pub(super) is_withdrawn: bool,
    /// The folder and the branch that were last announced.
    folder: Option<String>,
    branch: Option<String>,
}

impl<'a> Output<'a> {
    pub fn new(counted: &'a mut Counted, header: SessionHeader) -> Self {
        Self {
            counted,
            header,
            entries: Vec::new(),
            has_messages: false,
            at: None,
            aside: false,
            is_withdrawn: false,
            folder: None,
            branch: None,
        }
    }

    pub fn push(&mut self, mut event: TranscriptEvent) {
        // A place is announced only once, so it has to stand.
        if self.is_withdrawn && !event.is_place() {
            event = TranscriptEvent::Withdrawn(Box::new(event));
        }
        self.entries.push(TranscriptEntry { at: self.at, aside: self.aside, event });
    }

    /// Hosts repeat records when they resume, fork or update, so an event counts once for each `id`.
    pub fn push_once(&mut self, id: Option<&str>, event: TranscriptEvent) {
        let (kind, content) = match &event {
            TranscriptEvent::Prompt(text) => ("prompt", text.as_str()),
            TranscriptEvent::Answer(text) => ("answer", text.as_str()),
            TranscriptEvent::Call { .. } => (counted::CALL, ""),
            TranscriptEvent::Result { .. } => ("result", ""),
            TranscriptEvent::Thinking => ("thinking", ""),
            _ => ("other", ""),
        };
        if id.is_none_or(|id| self.counted.admit(&[kind, id, content])) {
            self.push(event);
        }
    }

    /// A message in the user's role, whoever wrote it. One part may be the host's and the next the user's.
    pub fn user_message(
        &mut self,
        host: &dyn Host,
        id: Option<&str>,
        parts: impl IntoIterator<Item = String>,
    ) {
        let parts: Vec<String> = parts.into_iter().collect();
        match wire::join(parts.iter().filter_map(|part| prompt::typed(host, part))) {
            Some(typed) => self.push_once(id, TranscriptEvent::Prompt(typed)),
            None => self.injected(host, id, &parts),
        }
    }

    /// A message in the user's role of which nothing was typed.
    pub fn injected(&mut self, host: &dyn Host, id: Option<&str>, parts: &[String]) {
        let sequel = host.sequel(parts.concat().trim_start());
        self.push_once(id, sequel.map_or(TranscriptEvent::Injected, TranscriptEvent::Sequel));
    }

    pub fn answer(&mut self, id: Option<&str>, answer: String) {
        if !answer.trim().is_empty() {
            self.push_once(id, TranscriptEvent::Answer(answer));
        }
    }

    pub fn enter(&mut self, folder: Option<String>) {
        if let Some(path) = folder.as_deref().filter(|path| !path.is_empty() && folder != self.folder) {
            self.header.folder.get_or_insert_with(|| path.into());
            self.push(TranscriptEvent::Folder(path.into()));
            self.folder = folder;
        }
    }

    pub fn check_out(&mut self, branch: Option<String>) {
        if let Some(name) = branch.as_deref().filter(|name| !name.is_empty() && branch != self.branch) {
            self.push(TranscriptEvent::Branch(checkout::branch_name(name)));
            self.branch = branch;
        }
    }

    pub fn set_remote(&mut self, url: &str) {
        self.header.remote = Some(redact::redact(url).into_owned());
    }
}
