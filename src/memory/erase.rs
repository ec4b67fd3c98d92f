//! Taking the copies of forgotten text out of other text.

use std::cell::OnceCell;
use std::rc::Rc;

use regex::bytes::Regex;
use rustc_hash::FxHashSet;

use super::quote::{Finder, Phrase, Quotation, Words};
use super::{Content, Entry, Kind, Marker};
use crate::base::id::{MemoryId, SessionId};
use crate::base::text;

pub const MARK: &str = "[forgotten]";

/// From this length a prompt, an answer or a command is taken to be nobody else's.
pub const DISTINCTIVE_BYTES: usize = 32;
/// With more clues than this, looking for them in a line costs more than parsing it.
const MOST_CLUES: usize = 32;

/// Whether `forget` has left nothing of a text but its marks.
pub fn is_emptied(text: &str) -> bool {
    text.contains(MARK) && !text.split(MARK).any(|rest| rest.contains(char::is_alphanumeric))
}

/// The texts of a memory that is being forgotten.
#[derive(Clone, Debug, Default)]
pub struct Copies {
    pub memory: MemoryId,
    /// Erased wherever they are quoted.
    pub quotes: Vec<Phrase>,
    /// Erased only in `sessions`.
    pub parts: Vec<Phrase>,
    pub sessions: Vec<SessionId>,
}

impl Copies {
    pub fn marker(&self, everywhere: bool) -> Marker {
        Marker {
            memory: self.memory,
            quotes: Some(self.quotes.iter().map(Phrase::trace).collect()),
            parts: self.parts.iter().map(Phrase::trace).collect(),
            sessions: if self.parts.is_empty() { Vec::new() } else { self.sessions.clone() },
            everywhere,
        }
    }
}

/// What a text stands in, which decides what may be taken out of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder<'a> {
    /// A note, a fix or the profile.
    Note,
    /// An exchange, a log, a digest or a handoff, and the id of its session if that is known.
    Record(Option<&'a str>),
}

/// Where a phrase is erased.
#[derive(Clone)]
enum ErasedIn {
    Records,
    RecordsAndNotes,
    Sessions(Rc<[SessionId]>),
}

impl ErasedIn {
    fn covers(&self, holder: Holder<'_>) -> bool {
        match (self, holder) {
            (Self::RecordsAndNotes, _) | (Self::Records, Holder::Record(_)) => true,
            (Self::Sessions(sessions), Holder::Record(Some(id))) => {
                sessions.iter().any(|session| session.as_str() == id)
            }
            _ => false,
        }
    }

    fn is_only_for(&self, session: &str) -> bool {
        matches!(self, Self::Sessions(_)) && self.covers(Holder::Record(Some(session)))
    }

    fn of_quotes(everywhere: bool) -> Self {
        if everywhere { Self::RecordsAndNotes } else { Self::Records }
    }
}

/// Knows some forgotten memories and sessions, by their texts or by their markers.
#[derive(Default)]
pub struct Eraser {
    memories: FxHashSet<MemoryId>,
    /// The sessions that are forgotten as a whole.
    forgotten_sessions: FxHashSet<String>,
    /// The sessions that any of it came from.
    origins: FxHashSet<String>,
    finder: Finder<ErasedIn>,
    clues: Vec<String>,
    any_clue: OnceCell<Option<Regex>>,
    /// Something is looked for that no clue gives away.
    lacks_clues: bool,
}

impl Eraser {
    pub fn add_copies(&mut self, copies: &Copies, everywhere: bool) {
        self.any_clue.take();
        let in_sessions = self.add_origins(copies.memory, &copies.sessions);
        for (phrases, extent) in
            [(&copies.quotes, ErasedIn::of_quotes(everywhere)), (&copies.parts, in_sessions)]
        {
            for phrase in phrases {
                match phrase.clue() {
                    Some(clue) if self.clues.len() < MOST_CLUES => self.clues.push(clue),
                    _ => self.lacks_clues = true,
                }
                self.finder.add_phrase(phrase.clone(), extent.clone());
            }
        }
    }

    pub fn add_marker(&mut self, marker: &Marker) {
        self.lacks_clues = true;
        self.forgotten_sessions.extend(marker.session().map(|id| id.as_str().to_owned()));
        let in_sessions = self.add_origins(marker.memory, &marker.sessions);
        for trace in marker.quotes.iter().flatten() {
            self.finder.add_trace(trace.clone(), ErasedIn::of_quotes(marker.everywhere));
        }
        for trace in &marker.parts {
            self.finder.add_trace(trace.clone(), in_sessions.clone());
        }
    }

    fn add_origins(&mut self, memory: MemoryId, sessions: &[SessionId]) -> ErasedIn {
        self.memories.insert(memory);
        self.origins.extend(sessions.iter().map(|id| id.as_str().to_owned()));
        ErasedIn::Sessions(sessions.into())
    }

    pub fn is_empty(&self) -> bool {
        self.memories.is_empty()
    }

    pub fn forgets(&self, memory: MemoryId) -> bool {
        self.memories.contains(&memory)
    }

    pub fn forgets_session(&self, session: &str) -> bool {
        self.forgotten_sessions.contains(session)
    }

    pub fn came_from(&self, session: &str) -> bool {
        self.origins.contains(session)
    }

    /// A quick test that is false for most lines of JSON that quote nothing.
    pub fn might_be_in(&self, line: &str) -> bool {
        // Such a letter may fold to plain ones, as `ß` does.
        let has_other_letters = || line.contains(|c: char| !c.is_ascii() && c.is_alphabetic());
        if self.lacks_clues || !line.is_ascii() && has_other_letters() {
            return true;
        }
        let any_clue =
            self.any_clue.get_or_init(|| Regex::new(&format!("(?i-u){}", self.clues.join("|"))).ok());
        any_clue.as_ref().is_none_or(|clue| clue.is_match(line.as_bytes()))
    }

    /// The text without its quotations, or `None` if it has none.
    pub fn erase(&self, text: &str, holder: Holder<'_>) -> Option<String> {
        if matches!(holder, Holder::Record(Some(session)) if self.forgets_session(session)) {
            return (!text.is_empty() && text != MARK).then(|| MARK.to_owned());
        }
        if self.finder.is_empty() {
            return None;
        }
        let (mut kept, mut from) = (String::new(), 0);
        for quotation in self.finder.find(&Words::of(text)) {
            // The word inside a mark is no quotation of a note that said "forgotten".
            let is_mark = text[quotation.place.start..].starts_with(&MARK[1..]);
            if is_mark || !quotation.label.covers(holder) {
                continue;
            }
            if quotation.is_everything {
                return Some(MARK.to_owned());
            }
            if quotation.place.start >= from {
                kept.extend([&text[from..quotation.place.start], MARK]);
            }
            from = from.max(quotation.place.end);
        }
        (from > 0).then(|| kept + &text[from..])
    }

    /// Whether the text is the very prompt, answer or command of a memory that came from this session.
    pub fn is_part(&self, text: &str, session: &str) -> bool {
        let is_it = |quotation: &Quotation<'_, ErasedIn>| {
            quotation.is_everything && quotation.label.is_only_for(session)
        };
        self.came_from(session) && self.finder.find(&Words::of(text)).iter().any(is_it)
    }

    /// Whether a sentence that was picked from a longer text may have been picked from a forgotten one.
    pub fn is_source_of(&self, sentence: &str, holder: Holder<'_>) -> bool {
        let words = Words::of(sentence);
        self.finder.phrases().any(|(phrase, extent)| extent.covers(holder) && phrase.holds(&words))
    }

    /// Whether the text is a piece of a prompt, an answer or a command that came from this session.
    pub fn is_piece_of_part(&self, text: &str, session: &str) -> bool {
        if !self.came_from(session) {
            return false;
        }
        let words = Words::of(text);
        self.finder.phrases().any(|(phrase, extent)| extent.is_only_for(session) && phrase.holds(&words))
    }

    /// Whether part of a record, such as a torn line, holds a forgotten text or the start of one.
    pub fn is_in_fragment(&self, fragment: &str, holder: Holder<'_>) -> bool {
        let words = Words::of(fragment);
        self.finder.phrases().any(|(phrase, extent)| extent.covers(holder) && phrase.starts_in(&words))
    }

    /// Whether another memory's record says any of it, wherever it may be erased.
    pub fn is_quoted_by(&self, entry: &Entry) -> bool {
        let (Entry::Memory(Content { text, .. }) | Entry::Summary { text, .. }) = entry else { return false };
        self.finder.find(&Words::of(text)).iter().any(|quotation| {
            !matches!(quotation.label, ErasedIn::Sessions(_)) || quotation.place.len() >= DISTINCTIVE_BYTES
        })
    }

    /// Takes the quotations out of another memory's record. False if it has none to lose.
    pub fn erase_entry(&self, entry: &mut Entry) -> bool {
        match entry {
            Entry::Summary { text, .. } => self.erase_in_place(text, Holder::Record(None)),
            Entry::Memory(content) if content.kind == Kind::Exchange => self.erase_exchange(content),
            Entry::Memory(Content { text, tags, fix, .. }) => {
                let mut is_changed = self.erase_in_place(text, Holder::Note);
                let is_quoting = |field: &&str| self.erase(field, Holder::Note).is_some();
                is_changed |=
                    fix.take_if(|fix| is_changed || fix.quotations().iter().any(is_quoting)).is_some();
                for tag in tags {
                    is_changed |= self.erase_in_place(tag, Holder::Note);
                }
                is_changed
            }
            _ => false,
        }
    }

    /// The prompt and the answer are erased apart, so that the boundary between them stays true.
    fn erase_exchange(&self, content: &mut Content) -> bool {
        let session = content.session.as_ref().map(SessionId::as_str);
        let (mut prompt, mut answer) = (content.prompt().to_owned(), content.answer().to_owned());
        let mut is_changed = false;
        for text in [&mut prompt, &mut answer] {
            let holder = self.holder_of_turn(text, session);
            is_changed |= self.erase_in_place(text, holder);
        }
        if is_changed {
            let gap = &content.text[content.prompt().len()..content.text.len() - content.answer().len()];
            (content.prompt_chars, content.text) = (text::length(&prompt), format!("{prompt}{gap}{answer}"));
        }
        is_changed
    }

    /// For the prompt or answer of a turn that stays. What was asked or answered twice is this turn's too.
    pub fn holder_of_turn<'a>(&self, text: &str, session: Option<&'a str>) -> Holder<'a> {
        Holder::Record(session.filter(|id| self.forgets_session(id) || !self.is_part(text, id)))
    }

    fn erase_in_place(&self, text: &mut String, holder: Holder<'_>) -> bool {
        self.erase(text, holder).map(|erased| *text = erased).is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::Source;

    const ORIGIN: Holder<'_> = Holder::Record(Some("origin"));
    const OTHER: Holder<'_> = Holder::Record(Some("other"));

    /// One that has the texts, and one that has only their marker.
    fn erasers(quote: &str, part: &str, everywhere: bool) -> [Eraser; 2] {
        let copies = Copies {
            quotes: Vec::from_iter(Phrase::of(quote)),
            parts: Vec::from_iter(Phrase::of(part)),
            sessions: vec!["origin".parse().unwrap()],
            ..Copies::default()
        };
        let mut erasers = [Eraser::default(), Eraser::default()];
        erasers[0].add_copies(&copies, everywhere);
        erasers[1].add_marker(&copies.marker(everywhere));
        erasers
    }

    #[test]
    fn a_note_loses_a_quotation_only_when_everywhere_was_asked_for() {
        for everywhere in [false, true] {
            for eraser in erasers("Use pnpm", "", everywhere) {
                let text = "Here we use pnpm. Use pnpm!";
                let erased = Some("Here we [forgotten]. [forgotten]!".to_owned());
                assert_eq!(eraser.erase(text, OTHER), erased);
                assert_eq!(eraser.erase(text, Holder::Note), erased.filter(|_| everywhere));
            }
        }
    }

    #[test]
    fn a_part_is_erased_only_in_the_sessions_that_it_came_from() {
        for eraser in erasers("", "docker login -p hunter2", true) {
            let summary = "Bash: docker login -p hunter2";
            assert_eq!(eraser.erase(summary, ORIGIN).unwrap(), "Bash: [forgotten]");
            assert_eq!([eraser.erase(summary, OTHER), eraser.erase(summary, Holder::Note)], [None, None]);
        }
    }

    #[test]
    fn an_exchange_keeps_its_boundary_and_a_question_that_was_asked_again() {
        let exchange = |prompt: &str, answer: &str| {
            Entry::Memory(Content {
                prompt_chars: text::length(prompt),
                session: "origin".parse().ok(),
                ..Content::new(Kind::Exchange, Source::Hook, format!("{prompt}\n{answer}"))
            })
        };
        for eraser in erasers("the code is 4711", "How do we get in?", false) {
            for (mut entry, expected) in [
                (exchange("So the code is 4711?", "Yes"), exchange("So [forgotten]?", "Yes")),
                (exchange("How do we get in?", "The code is 4711."), exchange("How do we get in?", MARK)),
            ] {
                assert!(eraser.erase_entry(&mut entry));
                assert_eq!(entry, expected);
                assert!(!eraser.erase_entry(&mut entry));
            }
        }
    }

    #[test]
    fn a_mark_is_not_erased_again() {
        let [eraser, _] = erasers("forgotten", "", false);
        assert_eq!(eraser.erase("It is [forgotten].", OTHER), None);
    }

    #[test]
    fn the_quick_test_passes_every_line_that_quotes_and_few_others() {
        let mut eraser = Eraser::default();
        let quotes = Vec::from_iter(Phrase::of("Use a-b, class it: on port 8080"));
        eraser.add_copies(&Copies { quotes, ..Copies::default() }, false);
        for quoting in [
            "so USE a-b, class it: on port 8080.",
            "Use\n\t**a-b**, \"class\" it: on port 8080",
            "Use\u{a0}a-b,\u{b}“class” it: on port…",
            "Use a-b, claß it: on port 8080",
        ] {
            assert!(eraser.erase(quoting, Holder::Record(None)).is_some(), "{quoting}");
            assert!(eraser.might_be_in(&serde_json::to_string(quoting).unwrap()), "{quoting}");
        }
        assert!(!eraser.might_be_in(r#"{"text": "A class — use it, a-b"}"#));
    }
}
