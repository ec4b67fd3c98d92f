//! Two stores' records as one.
//!
//! A record never changes, except that text may be taken out of it: by `forget`, or by redaction. So the
//! union holds every record of either side that no marker voids, each with only the text that both kept.

use rustc_hash::FxHashSet;
use similar::{ChangeTag, TextDiff};

use super::fix::Fix;
use super::{Content, Entry, erase, marker};
use crate::base::id::RecordId;
use crate::base::record::Record;
use crate::base::time::Timestamp;
use crate::base::{block, limits, redact, text};

type RecordOrder = (Timestamp, RecordId);

/// The body of a record that travels between stores.
pub trait Portable: Clone + PartialEq {
    /// Every field that may hold what a person, the agent or a tool wrote.
    fn texts(&mut self) -> Vec<&mut String>;

    /// Where the first text divides into a prompt and an answer.
    fn prompt_chars(&mut self) -> Option<&mut usize> {
        None
    }

    /// Cuts what has a tighter limit than any text has.
    fn apply_limits(&mut self) {}

    /// Drops the fields that repeat a text which has changed.
    fn drop_outdated(&mut self) {}

    /// Whether it is there to hold a text, and holds none.
    fn is_blank(&self) -> bool {
        false
    }

    /// Takes over the fields that an earlier release dropped when it passed this record on. False if there are none.
    fn complete_from(&mut self, _duplicate: &Self) -> bool {
        false
    }

    /// Drops the records that others among them cancel.
    fn drop_void(_records: &mut Vec<Record<Self>>) {}

    /// Makes it fit to be stored, whoever wrote it. What afterwit wrote stays as it is.
    fn clean(&mut self) {
        redact_texts(self);
        for field in self.texts() {
            cut(field, limits::TEXT_CHARS);
        }
        self.apply_limits();
        self.drop_outdated();
    }
}

pub struct Union<T> {
    /// In folding order.
    pub records: Vec<Record<T>>,
    ours: FxHashSet<RecordOrder>,
    /// Those of our records that lost text or were voided.
    altered: FxHashSet<RecordOrder>,
}

impl<T: Portable> Union<T> {
    pub fn of(mut records: Vec<Record<T>>, theirs: Vec<Record<T>>) -> Self {
        let ours: FxHashSet<RecordOrder> = records.iter().map(key).collect();
        let mut altered = ours.clone();
        let mut changed = Vec::new();
        records.extend(theirs);
        records.sort_by(|a, b| (a.at, &a.id).cmp(&(b.at, &b.id)));
        records.dedup_by(|duplicate, kept| {
            let is_duplicate = (duplicate.at, &duplicate.id) == (kept.at, &kept.id);
            if is_duplicate && duplicate.body != kept.body {
                let has_lost_text = apply_erasures(&mut kept.body, &mut duplicate.body);
                if has_lost_text {
                    kept.body.drop_outdated();
                }
                if kept.body.complete_from(&duplicate.body) || has_lost_text {
                    changed.push(key(kept));
                }
            }
            is_duplicate
        });
        T::drop_void(&mut records);
        for record in &records {
            altered.remove(&key(record));
        }
        altered.extend(changed.into_iter().filter(|key| ours.contains(key)));
        Self { records, ours, altered }
    }

    /// The records that we lacked.
    pub fn added(&self) -> impl Iterator<Item = &Record<T>> {
        self.records.iter().filter(|record| !self.ours.contains(&key(record)))
    }

    /// How many of our records lost text or were voided.
    pub fn altered(&self) -> usize {
        self.altered.len()
    }

    pub fn alters(&self, ours: &Record<T>) -> bool {
        self.altered.contains(&key(ours))
    }

    /// What became of one of our records.
    pub fn version_of(&self, ours: &Record<T>) -> Option<&Record<T>> {
        let found = self.records.binary_search_by(|record| (record.at, &record.id).cmp(&(ours.at, &ours.id)));
        found.ok().map(|at| &self.records[at])
    }
}

fn key<T>(record: &Record<T>) -> RecordOrder {
    (record.at, record.id.clone())
}

impl Portable for Entry {
    fn texts(&mut self) -> Vec<&mut String> {
        match self {
            Self::Memory(Content {
                text,
                tags,
                edited,
                mentions,
                error,
                fix,
                branch,
                folder,
                commit,
                ..
            }) => {
                // Last, so that the other texts pair with those of a duplicate that lacks these.
                let later = fix.iter_mut().flat_map(Fix::texts).chain(branch).chain(folder).chain(commit);
                [text]
                    .into_iter()
                    .chain(tags)
                    .chain(edited)
                    .chain(mentions)
                    .chain(error)
                    .chain(later)
                    .collect()
            }
            Self::Summary { text, .. } => vec![text],
            _ => Vec::new(),
        }
    }

    fn prompt_chars(&mut self) -> Option<&mut usize> {
        if let Self::Memory(content) = self { Some(&mut content.prompt_chars) } else { None }
    }

    fn apply_limits(&mut self) {
        match self {
            Self::Memory(content) => {
                content.tags.truncate(limits::TAGS);
                for tag in &mut content.tags {
                    cut(tag, limits::TAG_CHARS);
                }
            }
            Self::Summary { text, .. } => cut(text, limits::SUMMARY_CHARS),
            _ => {}
        }
    }

    fn drop_outdated(&mut self) {
        if let Self::Memory(content) = self {
            content.drop_outdated_fix();
        }
    }

    fn is_blank(&self) -> bool {
        matches!(self, Self::Memory(Content { text, .. }) | Self::Summary { text, .. } if text.trim().is_empty())
    }

    fn complete_from(&mut self, duplicate: &Self) -> bool {
        match (self, duplicate) {
            (Self::Memory(ours), Self::Memory(theirs)) => {
                let fix = theirs.fix.clone().filter(|fix| fix.to_string() == ours.text);
                let filled = [
                    fill(&mut ours.after, &theirs.after),
                    fill(&mut ours.fix, &fix),
                    fill(&mut ours.rule, &theirs.rule),
                    fill(&mut ours.branch, &theirs.branch),
                    fill(&mut ours.folder, &theirs.folder),
                    fill(&mut ours.samples, &theirs.samples),
                    fill(&mut ours.commit, &theirs.commit),
                    fill(&mut ours.recalled, &theirs.recalled),
                    fill(&mut ours.overturns, &theirs.overturns),
                    fill(&mut ours.disputed, &theirs.disputed),
                ];
                return filled.contains(&true);
            }
            (Self::Repeat { rewound: ours @ false, .. }, Self::Repeat { rewound: true, .. }) => *ours = true,
            (Self::Forget(ours), Self::Forget(theirs))
                if ours.memory == theirs.memory && ours.quotes.is_none() && theirs.quotes.is_some() =>
            {
                ours.clone_from(theirs);
            }
            _ => return false,
        }
        true
    }

    fn drop_void(records: &mut Vec<Record<Self>>) {
        marker::drop_forgotten(records);
    }
}

/// Takes over a field that an earlier release left out. False if there was nothing to take.
fn fill<T: Clone + Default + PartialEq>(ours: &mut T, theirs: &T) -> bool {
    let lacks = *ours == T::default() && *theirs != T::default();
    if lacks {
        ours.clone_from(theirs);
    }
    lacks
}

fn cut(field: &mut String, limit: usize) {
    if field.len() > limit {
        field.truncate(text::head(field, limit).len());
    }
}

/// A prompt and its answer are redacted apart, so that the boundary between them stays true.
fn redact_texts(body: &mut impl Portable) {
    let redacted = |text: &str| redact::redact(&block::strip(text)).into_owned();
    let mut prompt_chars = body.prompt_chars().map_or(0, |chars| *chars);
    for (number, field) in body.texts().into_iter().enumerate() {
        let (prompt, rest) = field.split_at(text::head(field, prompt_chars).len());
        match rest.strip_prefix('\n') {
            Some(answer) if number == 0 && prompt_chars > 0 => {
                let prompt = redacted(prompt);
                prompt_chars = text::length(&prompt);
                *field = format!("{prompt}\n{}", redacted(answer));
            }
            _ => *field = redacted(field),
        }
    }
    if let Some(chars) = body.prompt_chars() {
        *chars = prompt_chars;
    }
}

/// Takes out of our version of a record what was taken out of theirs. False if that is nothing.
fn apply_erasures<T: Portable>(ours: &mut T, theirs: &mut T) -> bool {
    let mut pairs: Vec<_> = ours.texts().into_iter().zip(theirs.texts()).collect();
    let mut has_lost_text = false;
    for (ours, theirs) in &mut pairs {
        if let Some(left) = left_by_both(ours, theirs) {
            (**ours, has_lost_text) = (left, true);
        }
    }
    let has_their_text = pairs.first().is_some_and(|(ours, theirs)| ours == theirs);
    if has_lost_text
        && has_their_text
        && let (Some(ours), Some(theirs)) = (ours.prompt_chars(), theirs.prompt_chars())
    {
        *ours = *theirs;
    }
    has_lost_text
}

/// What is left of a text after the erasures of both versions, if that is not ours.
/// A difference that no mark explains is an edit by hand, and never overwrites anything.
fn left_by_both(ours: &str, theirs: &str) -> Option<String> {
    let left = match (is_erasure(ours, theirs), is_erasure(theirs, ours)) {
        (true, true) => ours.min(theirs).to_owned(),
        (false, true) => theirs.to_owned(),
        (false, false) if pieces(ours).len() > 1 && pieces(theirs).len() > 1 => {
            shared_words(ours.min(theirs), ours.max(theirs))
        }
        _ => return None,
    };
    (left != ours).then_some(left)
}

/// The runs of a text between its marks.
fn pieces(text: &str) -> Vec<&str> {
    text.split(erase::MARK).flat_map(|piece| piece.split(redact::MARKER)).collect()
}

/// Whether `erased` is `whole` with marks in place of some of its text.
fn is_erasure(erased: &str, whole: &str) -> bool {
    let [first, middle @ .., last] = &pieces(erased)[..] else { return erased == whole };
    let inside = whole.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    let found = |rest| middle.iter().try_fold(rest, |rest: &str, piece| Some(rest.split_once(piece)?.1));
    inside.and_then(found).is_some()
}

/// For versions from which different things were erased: what they share, and a mark wherever they differ.
fn shared_words(one: &str, other: &str) -> String {
    let mut shared = String::new();
    for change in TextDiff::from_words(one, other).iter_all_changes() {
        match change.tag() {
            ChangeTag::Equal => shared.push_str(change.value()),
            _ if shared.ends_with(erase::MARK) => {}
            _ => shared.push_str(erase::MARK),
        }
    }
    shared
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::memory::{Kind, Source};

    fn exchange(prompt: &str, answer: &str) -> Entry {
        let content = Content::new(Kind::Exchange, Source::Hook, format!("{prompt}\n{answer}"));
        Entry::Memory(Content { prompt_chars: text::length(prompt), ..content })
    }

    fn united(ours: &Entry, theirs: &Entry) -> Entry {
        let log = |body: &Entry| {
            vec![Record { v: 1, id: "a".into(), at: Timestamp::default(), body: body.clone() }]
        };
        let mut union = Union::of(log(ours), log(theirs));
        assert_eq!(union.altered() == 1, union.records[0].body != *ours);
        union.records.remove(0).body
    }

    #[test]
    fn the_more_erased_version_wins_from_either_side() {
        let (whole, erased) = (exchange("is the code 4711?", "yes"), exchange("is [forgotten]?", "yes"));
        assert_eq!([united(&whole, &erased), united(&erased, &whole)], [erased.clone(), erased]);
    }

    #[test]
    fn different_erasures_of_one_record_add_up() {
        let one = exchange("q", "first [forgotten] then beta two at last");
        let other = exchange("q", "first alpha one then [forgotten] at last");
        let both = united(&one, &other);
        assert_eq!(both, united(&other, &one));
        assert_eq!([united(&one, &both), united(&both, &other)], [both.clone(), both.clone()]);
        let Entry::Memory(Content { text, .. }) = both else { unreachable!() };
        assert_eq!(text.replace(erase::MARK, "").split_whitespace().collect::<String>(), "qfirstthenatlast");
    }

    #[test]
    fn other_text_under_a_known_id_overwrites_nothing() {
        let ours = exchange("how?", "with make");
        assert_eq!(united(&ours, &exchange("how?", "no")), ours);
        assert_eq!(united(&ours, &exchange("why?", "[forgotten]")), ours);
    }

    #[test]
    fn cleaning_keeps_the_boundary_between_prompt_and_answer() {
        let mut entry = exchange("log in <private>as ana</private>now", "done");
        entry.clean();
        assert_eq!(entry, exchange("log in now", "done"));
    }
}
