//! Collecting what the hosts' readers find, each thing once.

use super::{Entry, Event, Header, Ledger, ledger, wire};
use crate::base::id::Host;
use crate::base::redact;
use crate::base::time::Timestamp;
use crate::host::prompt;

/// Where a host's reader puts what it finds in one record.
pub struct Output<'a> {
    pub ledger: &'a mut Ledger,
    pub header: Header,
    pub entries: Vec<Entry>,
    pub has_messages: bool,
    /// Of the record in hand.
    pub at: Option<Timestamp>,
    pub aside: bool,
    /// The folder that was last announced.
    folder: Option<String>,
}

impl<'a> Output<'a> {
    pub fn new(ledger: &'a mut Ledger, header: Header) -> Self {
        Self {
            ledger,
            header,
            entries: Vec::new(),
            has_messages: false,
            at: None,
            aside: false,
            folder: None,
        }
    }

    pub fn push(&mut self, event: Event) {
        self.entries.push(Entry { at: self.at, aside: self.aside, event });
    }

    /// Hosts repeat records when they resume, fork or update, so an event counts once for each `id`.
    pub fn push_once(&mut self, id: Option<&str>, event: Event) {
        let (kind, content) = match &event {
            Event::Prompt(text) => ("prompt", text.as_str()),
            Event::Answer(text) => ("answer", text.as_str()),
            Event::Call { .. } => (ledger::CALL, ""),
            Event::Result { .. } => ("result", ""),
            Event::Thinking => ("thinking", ""),
            _ => ("other", ""),
        };
        if id.is_none_or(|id| self.ledger.admit(&[kind, id, content])) {
            self.push(event);
        }
    }

    /// A message in the user's role, whoever wrote it. One part may be the host's and the next the user's.
    pub fn user_message(&mut self, host: Host, id: Option<&str>, parts: impl IntoIterator<Item = String>) {
        let typed = wire::join(parts.into_iter().filter_map(|part| prompt::typed(host, &part)));
        self.push_once(id, typed.map_or(Event::Injected, Event::Prompt));
    }

    pub fn answer(&mut self, id: Option<&str>, answer: String) {
        if !answer.trim().is_empty() {
            self.push_once(id, Event::Answer(answer));
        }
    }

    pub fn enter(&mut self, folder: Option<String>) {
        if let Some(path) = folder.as_deref().filter(|path| !path.is_empty() && folder != self.folder) {
            self.header.folder.get_or_insert_with(|| path.into());
            self.push(Event::Folder(path.into()));
            self.folder = folder;
        }
    }

    pub fn set_remote(&mut self, url: &str) {
        self.header.remote = Some(redact::redact(url).into_owned());
    }
}
