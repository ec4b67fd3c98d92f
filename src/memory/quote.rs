//! Finding where a text is quoted: by whole words, whatever its case, spacing or emphasis.
//!
//! A text that is still at hand is also found where it was cut short. Once it is forgotten only its
//! [`Trace`] is left, which finds it whole.

use std::ops::Range;

use caseless::Caseless;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use xxhash_rust::xxh3::xxh3_64;

use crate::base::id;
use crate::base::json::is_default;

const ELLIPSIS: &str = "…";
/// Texts are filed by this many bytes of their start. Anything shorter is too common to be a quotation.
const KEY_BYTES: usize = 4;
/// A single plain word that is shorter than this, such as "test", is found only where it stands alone.
const PLAIN_WORD_BYTES: usize = 8;
/// The least of a text's start that counts as a quotation of it when an ellipsis follows.
const CUT_BYTES: usize = 16;

/// A text as folded words and symbols, with one space between each two.
#[derive(Default)]
pub struct Words {
    folded: String,
    /// For each word, where it is in `folded` and where it was in the source.
    places: Vec<(Range<usize>, Range<usize>)>,
}

impl Words {
    pub fn of(source: &str) -> Self {
        let mut words = Self::default();
        let mut start = 0;
        while let Some(first) = source[start..].chars().next() {
            let end = start + word_length(&source[start..], first);
            // A backslash escapes a quote for the shell, and `>` starts each line of a quotation in Markdown.
            let is_emphasis = matches!(first, '`' | '*' | '"' | '\'' | '“' | '”' | '‘' | '’' | '\\' | '>');
            if !first.is_whitespace() && !is_emphasis {
                words.push(source, start..end);
            }
            start = end;
        }
        words
    }

    fn push(&mut self, source: &str, place: Range<usize>) {
        if !self.folded.is_empty() {
            self.folded.push(' ');
        }
        let (start, word) = (self.folded.len(), &source[place.clone()]);
        let before_dash = source[..place.start].strip_suffix('-');
        let is_flag =
            before_dash.is_some_and(|before| !before.ends_with(|c: char| c == '-' || c.is_alphanumeric()));
        if word.starts_with("...") {
            self.folded.push_str(ELLIPSIS);
        } else if is_flag {
            self.folded.push_str(word);
        } else if word.is_ascii() {
            self.folded.push_str(word);
            self.folded[start..].make_ascii_lowercase();
        } else {
            self.folded.extend(word.nfd().default_case_fold().nfc());
        }
        self.places.push((start..self.folded.len(), place));
    }

    /// Without what ends a sentence, which a quotation need not repeat.
    pub fn trimmed(&self) -> &str {
        self.folded.trim_end_matches([' ', '.', ',', ';', ':', '!', '?', '…', '。', '！', '？'])
    }

    /// The source's bytes from the start of word `first` to the end of the word that ends at `end` of `folded`.
    fn source_of(&self, first: usize, end: usize) -> Option<Range<usize>> {
        let last = self.places.binary_search_by_key(&end, |(folded, _)| folded.end).ok()?;
        Some(self.places[first].1.start..self.places[last].1.end)
    }
}

/// `ship-eu` and `v1.2` are one word each. In scripts that use no spaces, each character is one.
fn word_length(text: &str, first: char) -> usize {
    if text.starts_with("...") {
        return text.len() - text.trim_start_matches('.').len();
    }
    if !is_letter(first) {
        let rest = &text[first.len_utf8()..];
        return text.len() - rest.trim_start_matches(is_combining_mark).len();
    }
    for (at, c) in text.char_indices() {
        let joins = matches!(c, '-' | '_' | '.') && text[at + 1..].starts_with(is_letter);
        if !(is_letter(c) || joins || is_combining_mark(c)) {
            return at;
        }
    }
    text.len()
}

fn is_letter(c: char) -> bool {
    // Thai and Lao, Burmese, Khmer, then Chinese, Japanese and Korean, whose particles join the word before.
    let is_unspaced = matches!(c,
        '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
        | '\u{2e80}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}');
    c.is_alphanumeric() && !is_unspaced
}

/// A text to be looked for.
#[derive(Clone, Debug)]
pub struct Phrase {
    folded: String,
    /// It counts only as the whole of a field.
    alone: bool,
}

impl Phrase {
    /// `None` for a text with no words.
    pub fn of(text: &str) -> Option<Self> {
        let folded = Words::of(text).trimmed().to_owned();
        let is_plain_word = folded.len() < PLAIN_WORD_BYTES && folded.chars().all(char::is_alphabetic);
        let alone = is_plain_word || folded.len() < KEY_BYTES;
        (!folded.is_empty()).then_some(Self { folded, alone })
    }

    pub fn only_alone(self) -> Self {
        Self { alone: true, ..self }
    }

    pub fn bytes(&self) -> usize {
        self.folded.len()
    }

    /// Whether `words` stand somewhere in it, perhaps starting or ending inside a word.
    pub fn holds(&self, words: &Words) -> bool {
        !words.trimmed().is_empty() && self.folded.contains(words.trimmed())
    }

    /// Whether its start is somewhere in `words`, whatever follows.
    pub fn starts_in(&self, words: &Words) -> bool {
        !self.alone && words.folded.contains(self.start())
    }

    /// A pattern that any quotation of it matches in a line of JSON, if case is ignored and its letters are plain.
    pub fn clue(&self) -> Option<String> {
        const GAP: &str = r"(?:[^a-z0-9]|\\[a-z]|\\u[0-9a-f]{4})*";
        let runs = self.start().split(|c: char| !c.is_ascii_alphanumeric()).filter(|run| !run.is_empty());
        self.start().is_ascii().then(|| Vec::from_iter(runs).join(GAP))
    }

    fn start(&self) -> &str {
        &self.folded[..self.folded.floor_char_boundary(CUT_BYTES)]
    }

    pub fn trace(&self) -> Trace {
        Trace {
            bytes: self.folded.len(),
            first: first_word_key(&self.folded),
            hash: id::short_hash(&[&self.folded]),
            alone: self.alone,
        }
    }
}

/// What is left of a phrase: enough to know it again, and not to read it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trace {
    bytes: usize,
    /// Too little to tell the first word by, yet it spares hashing at nearly every other.
    first: u8,
    hash: String,
    #[serde(default, skip_serializing_if = "is_default")]
    alone: bool,
}

fn first_word_key(folded: &str) -> u8 {
    xxh3_64(folded.split(' ').next().unwrap_or_default().as_bytes()) as u8
}

fn start_key(folded: &str) -> &[u8] {
    &folded.as_bytes()[..folded.len().min(KEY_BYTES)]
}

/// Many phrases and traces, each with a label, to be found in one pass.
pub struct Finder<T> {
    phrases: FxHashMap<Vec<u8>, Vec<(Phrase, T)>>,
    traces: FxHashMap<u8, Vec<(Trace, T)>>,
}

pub struct Quotation<'a, T> {
    /// The bytes of the source that quote it.
    pub place: Range<usize>,
    /// It is all that the source says.
    pub is_everything: bool,
    pub label: &'a T,
}

impl<T> Default for Finder<T> {
    fn default() -> Self {
        Self { phrases: FxHashMap::default(), traces: FxHashMap::default() }
    }
}

impl<T> Finder<T> {
    pub fn add_phrase(&mut self, phrase: Phrase, label: T) {
        self.phrases.entry(start_key(&phrase.folded).to_vec()).or_default().push((phrase, label));
    }

    pub fn add_trace(&mut self, trace: Trace, label: T) {
        self.traces.entry(trace.first).or_default().push((trace, label));
    }

    pub fn is_empty(&self) -> bool {
        self.phrases.is_empty() && self.traces.is_empty()
    }

    pub fn phrases(&self) -> impl Iterator<Item = &(Phrase, T)> {
        self.phrases.values().flatten()
    }

    /// In the order in which they start. They may overlap.
    pub fn find(&self, words: &Words) -> Vec<Quotation<'_, T>> {
        let (mut found, length) = (Vec::new(), words.trimmed().len());
        for (number, (word, _)) in
            words.places.iter().enumerate().filter(|(_, (word, _))| word.start < length)
        {
            let (rest, trimmed) = (&words.folded[word.start..], &words.folded[word.start..length]);
            let mut note = |bytes: usize, alone: bool, label| {
                let is_everything = number == 0 && bytes >= length;
                if let Some(place) = words.source_of(number, word.start + bytes)
                    && (is_everything || !alone)
                {
                    found.push(Quotation { place, is_everything, label });
                }
            };
            for (phrase, label) in self.phrases.get(start_key(trimmed)).into_iter().flatten() {
                if let Some(bytes) = quoted_bytes(rest, &phrase.folded) {
                    note(bytes, phrase.alone, label);
                }
            }
            for (trace, label) in self.traces.get(&first_word_key(rest)).into_iter().flatten() {
                if let Some((quoted, after)) = rest.split_at_checked(trace.bytes)
                    && (after.is_empty() || after.starts_with(' '))
                    && id::short_hash(&[quoted]) == trace.hash
                {
                    note(trace.bytes, trace.alone, label);
                }
            }
        }
        found
    }
}

/// How much of the start of `text` is the phrase, or the phrase's start and an ellipsis.
fn quoted_bytes(text: &str, phrase: &str) -> Option<usize> {
    if text.starts_with(phrase) {
        return Some(phrase.len());
    }
    let shared = text.bytes().zip(phrase.bytes()).take_while(|(a, b)| a == b).count();
    let after = text[text.floor_char_boundary(shared)..].trim_start_matches([' ', '-', '_', '.']);
    (shared >= CUT_BYTES && after.starts_with(ELLIPSIS)).then(|| text.len() - after.len() + ELLIPSIS.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found of `phrase` in `text`: by the phrase, and by its trace.
    fn found(phrase: &str, text: &'static str) -> [Vec<&'static str>; 2] {
        let (mut finder, phrase) = (Finder::default(), Phrase::of(phrase).unwrap());
        finder.add_trace(phrase.trace(), 1);
        finder.add_phrase(phrase, 0);
        let mut found = [Vec::new(), Vec::new()];
        for quotation in finder.find(&Words::of(text)) {
            found[*quotation.label as usize].push(&text[quotation.place]);
        }
        found
    }

    #[test]
    fn a_quotation_is_found_whatever_its_case_spacing_or_emphasis() {
        for (phrase, text, quotation) in [
            ("Use pnpm.", "So USE\n  pnpm, always", "USE\n  pnpm"),
            ("Deploy with make ship", "You said: deploy with `make ship`.", "deploy with `make ship"),
            ("Die Straße am Café", "die STRASSE am cafe\u{301}!", "die STRASSE am cafe\u{301}"),
            ("门的密码在冰箱上", "记住门的密码在冰箱上面", "门的密码在冰箱上"),
            ("Call it \"zebra\" here", r#"echo "call it \"zebra\" here""#, r#"call it \"zebra\" here"#),
            ("Deploy with make ship", "> deploy with\n> make ship", "deploy with\n> make ship"),
            ("Pass `-DFOO` to cmake", "So pass -DFOO to cmake", "pass -DFOO to cmake"),
            ("hunter2", "psql://ana:hunter2@db", "hunter2"),
            ("test", "Test.", "Test"),
            ("ok", "OK!", "OK"),
        ] {
            assert_eq!(found(phrase, text), [[quotation], [quotation]], "{phrase}");
        }
    }

    #[test]
    fn part_of_a_word_is_no_quotation() {
        for (phrase, text) in [
            ("Use pnpm", "We cache it because pnpm hoists nothing"),
            ("Deploy with make ship", "Deploy with make ship-eu, never the plain target"),
            ("Use port 80", "The admin panel must use port 8080"),
            ("Pin node 20", "Pin node 20.11"),
            ("Never run git branch -D", "never run git branch -d"),
            ("Write it in C++", "Write it in C"),
            ("test", "Run the test again"),
        ] {
            assert_eq!(found(phrase, text), [[""; 0], []], "{phrase}");
        }
    }

    #[test]
    fn a_text_at_hand_is_also_found_where_it_was_cut() {
        let phrase = "The office door code is on the fridge-top. Ask Ana.";
        for (text, quotation) in [
            ("Bash: echo the office door code is...", "the office door code is..."),
            ("the office door co… and so on", "the office door co…"),
            ("the office door code is on the fridge-...", "the office door code is on the fridge-..."),
            (
                "the office door code is on the fridge-top....",
                "the office door code is on the fridge-top....",
            ),
        ] {
            assert_eq!(found(phrase, text), [vec![quotation], vec![]]);
        }
        assert_eq!(found(phrase, "The office... The office door code is new"), [[""; 0], []]);
    }
}
