//! What `forget` takes out: a memory's own records, and its text wherever else that was copied.

use rustc_hash::FxHashMap;

use super::standing::living;
use super::{Change, Entry, Fact, Location, Memory, facts_of};
use crate::base::id::MemoryId;
use crate::base::record::Record;
use crate::base::text;
use crate::base::time::Timestamp;

pub const MARK: &str = "[forgotten]";

/// Shorter texts are common phrases. They are erased only where they stand alone, not inside other text.
const DISTINCTIVE_CHARS: usize = 8;
/// A field that is a piece of the text at least this long was cut from it.
const EXCERPT_CHARS: usize = 24;

/// Drops the records that the `forget` markers among them void. Run after a merge, this spreads forgetting.
pub fn drop_forgotten(records: &mut Vec<Record<Entry>>) {
    let markers = records.iter().filter(|record| matches!(record.body, Entry::Forget { .. }));
    let mut facts: FxHashMap<MemoryId, Vec<Fact>> =
        markers.map(|marker| (marker.body.subjects()[0], Vec::new())).collect();
    for record in records.iter() {
        facts_of(record, Location::default(), |id, fact| {
            facts.get_mut(&id).into_iter().for_each(|facts| facts.push(fact))
        });
    }
    let revival = |mut facts: Vec<Fact>| {
        Fact::arrange(&mut facts);
        living(&facts).iter().find(|fact| matches!(fact.change, Change::Stored { .. })).map(|fact| fact.at)
    };
    let revived: FxHashMap<MemoryId, Option<Timestamp>> =
        facts.into_iter().map(|(id, facts)| (id, revival(facts))).collect();
    records.retain(|record| {
        let is_void = |id| revived.get(id).is_some_and(|since| since.is_none_or(|since| record.at < since));
        !(holds_text(&record.body) && record.body.subjects().iter().any(is_void))
    });
}

/// Other records about a forgotten memory are void too, but they hold no text and say things about
/// the memories that they link to.
pub fn holds_text(entry: &Entry) -> bool {
    matches!(entry, Entry::Memory(_) | Entry::Summary { .. })
}

/// Finds a memory's text in other text, whatever its case and spacing.
pub struct Eraser {
    pub memory: MemoryId,
    /// Erased everywhere.
    wholes: Vec<String>,
    /// An exchange's prompt and answer. Another turn may share one, so they are erased only in its own sessions.
    parts: Vec<String>,
}

/// How closely a file is tied to the memory being forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tie {
    /// It belongs to a session that stored the memory.
    Origin,
    Other,
}

impl Eraser {
    pub fn of(memory: &Memory) -> Self {
        let folded = |texts: &[&str]| {
            texts.iter().map(|text| Folded::of(text).text).filter(|text| !text.is_empty()).collect()
        };
        let content = &memory.content;
        let mut wholes: Vec<String> = folded(&[&content.text, memory.text()]);
        wholes.dedup();
        Self { memory: memory.id(), wholes, parts: folded(&[content.prompt(), content.answer()]) }
    }

    /// A quick test that is false for most lines of JSON that [`Tie::Other`] leaves alone.
    pub fn might_be_in(&self, line: &str) -> bool {
        let line = line.to_ascii_lowercase();
        let plain_words =
            |whole| text::head(whole, EXCERPT_CHARS).split(|c: char| !c.is_ascii_alphanumeric());
        self.wholes
            .iter()
            .any(|whole| !whole.is_ascii() || plain_words(whole).all(|word| line.contains(word)))
    }

    /// Whether part of a record, such as a torn line, holds the text or the start of it.
    pub fn is_in_fragment(&self, fragment: &str, tie: Tie) -> bool {
        let folded = Folded::of(fragment).text;
        let mut starts = self.needles(tie).map(|needle| text::head(needle, EXCERPT_CHARS));
        starts.any(|start| text::length(start) >= DISTINCTIVE_CHARS && folded.contains(start))
    }

    fn needles(&self, tie: Tie) -> impl Iterator<Item = &String> {
        self.wholes.iter().chain(self.parts.iter().filter(move |_| tie == Tie::Origin))
    }

    /// Whether a quotation from the memory's own session, however short, may have been taken from it.
    pub fn is_source_of(&self, quotation: &str, tie: Tie) -> bool {
        let folded = (tie == Tie::Origin).then(|| Folded::of(quotation));
        folded.is_some_and(|folded| self.needles(tie).any(|needle| needle.contains(folded.uncut())))
    }

    /// The field without the memory's text, or `None` if it holds none of it.
    pub fn erase(&self, field: &str, tie: Tie) -> Option<String> {
        let folded = Folded::of(field);
        let is_excerpt = || text::length(folded.uncut()) >= EXCERPT_CHARS && self.is_source_of(field, tie);
        if self.needles(tie).any(|needle| *needle == folded.text) || is_excerpt() {
            return Some(MARK.to_owned());
        }
        let distinctive = self.needles(tie).filter(|needle| text::length(needle) >= DISTINCTIVE_CHARS);
        let mut spans: Vec<_> = distinctive.flat_map(|needle| folded.spans_of(needle)).collect();
        spans.sort_unstable();
        let (mut kept, mut from) = (String::new(), 0);
        for &(start, end) in &spans {
            if start >= from {
                kept.extend([&field[from..start], MARK]);
            }
            from = from.max(end);
        }
        (!spans.is_empty()).then(|| kept + &field[from..])
    }
}

/// Lower-cased text with single spaces, and where each of its bytes came from.
struct Folded {
    text: String,
    /// One more than the bytes: the last is where the source's last word ends.
    sources: Vec<usize>,
}

impl Folded {
    fn of(source: &str) -> Self {
        let source = source.trim_end();
        let (mut text, mut sources) = (String::new(), Vec::new());
        for (at, c) in source.char_indices() {
            if !c.is_whitespace() {
                text.extend(c.to_lowercase());
            } else if !text.is_empty() && !text.ends_with(' ') {
                text.push(' ');
            }
            sources.resize(text.len(), at);
        }
        sources.push(source.len());
        Self { text, sources }
    }

    fn uncut(&self) -> &str {
        self.text.trim_end_matches("...").trim_end_matches('…').trim_end()
    }

    /// Where the source holds `needle`, or the start of it up to a place where it was cut.
    fn spans_of<'a>(&'a self, needle: &'a str) -> impl Iterator<Item = (usize, usize)> + 'a {
        let whole = self.text.match_indices(needle).map(|(at, _)| (at, at + needle.len()));
        let mut end = 0;
        let cut = self.text.match_indices(text::head(needle, EXCERPT_CHARS)).filter_map(move |(at, _)| {
            // Each byte is compared once, however repetitive the text.
            let rest = self.text[at..].chars().take_while(|_| at >= end);
            let shared: usize =
                rest.zip(needle.chars()).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum();
            end = end.max(at + shared);
            // The text's own full stop may have been taken for the first of the three.
            let kept = at + self.text[at..at + shared].trim_end_matches('.').len();
            let dots = ["...", "…"].into_iter().find(|dots| self.text[kept..].starts_with(dots))?;
            (shared > 0).then_some((at, kept + dots.len()))
        });
        whole.chain(cut).map(|(start, end)| (self.sources[start], self.sources[end]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn eraser(whole: &str, parts: &[&str]) -> Eraser {
        Eraser {
            memory: MemoryId::default(),
            wholes: vec![Folded::of(whole).text],
            parts: parts.iter().map(|part| Folded::of(part).text).collect(),
        }
    }

    #[test]
    fn the_text_goes_whatever_its_case_spacing_or_cut() {
        let eraser = eraser("The İzmir office door code is on the fridge", &[]);
        let erase = |field| eraser.erase(field, Tie::Other);
        assert_eq!(
            erase("note: the  İZMIR office\ndoor code is on the fridge, ok").unwrap(),
            "note: [forgotten], ok"
        );
        assert_eq!(
            erase("Bash: remember 'The İzmir office door code is...").unwrap(),
            "Bash: remember '[forgotten]"
        );
        assert_eq!(erase("a: the İzmir office door code…\nb: no").unwrap(), "a: [forgotten]\nb: no");
        assert_eq!(erase("The İzmir office door code is new"), None);
        assert_eq!(erase("the fridge is on"), None);
    }

    #[test]
    fn a_prompt_is_erased_only_in_its_own_sessions() {
        let eraser =
            eraser("how do we deploy to staging?\nwith make", &["how do we deploy to staging?", "with make"]);
        assert_eq!(eraser.erase("How do we deploy to staging?", Tie::Other), None);
        assert_eq!(eraser.erase("How do we deploy to staging?", Tie::Origin).unwrap(), MARK);
        assert_eq!(eraser.erase("how do we deploy to stagi", Tie::Origin).unwrap(), MARK);
    }
}
