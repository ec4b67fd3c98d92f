//! Which commit messages are worth keeping, and which bears on an edit.

use super::relevance::{self, Term};
use super::terms::{self, Key, Space};
use super::{Corpus, Doc, gate, shortlist};
use crate::base::time::Timestamp;

/// Of 753 real commits these kept 243, and among them all that were found to give a reason.
const LEAST_BODY_WORDS: usize = 12;
const MOST_FILES: usize = 10;
/// Tuned on the decisions, where the file alone brought a commit to 16 of 20 routine edits, and these to none.
const LEAST_SHARED: f32 = 1.5;
const SHARE_OF_BAR: f32 = 0.7;

/// The subject and the body, without trailers and links. `None` if the commit explains nothing.
pub fn explanation(message: &str, files: usize) -> Option<String> {
    let (subject, body) = message.trim().split_once('\n')?;
    let mut paragraphs: Vec<&str> = body.trim().split("\n\n").collect();
    while paragraphs.pop_if(|last| last.lines().all(is_trailer)).is_some() {}
    let lines = paragraphs.iter().flat_map(|paragraph| paragraph.lines()).filter(|line| !is_signature(line));
    let words: Vec<&str> =
        lines.flat_map(str::split_whitespace).filter(|word| !word.contains("://")).collect();
    let body = words.join(" ");
    // Some scripts put no spaces between words, which there are about two characters long.
    let length = words.len().max(super::terms::unspaced_length(&body) / 2);
    (length >= LEAST_BODY_WORDS && files <= MOST_FILES).then(|| format!("{}\n{body}", subject.trim()))
}

/// The hashes that a message names in the words of `git revert`.
pub fn reverted_by(message: &str) -> impl Iterator<Item = &str> {
    let named = message.split("This reverts commit ").skip(1);
    named
        .filter_map(|rest| rest.split(|c: char| !c.is_ascii_hexdigit()).next())
        .filter(|hash| hash.len() >= 40)
}

/// `Refs: #12` is one, and `Reason: it was too slow for large files` is not.
fn is_trailer(line: &str) -> bool {
    let is_field = line.split_once(": ").is_some_and(|(name, value)| {
        !name.contains(' ') && (name.contains('-') || value.split_whitespace().count() <= 3)
    });
    is_field || is_signature(line) || line.trim().is_empty()
}

/// What tools add, and what differs between two copies of one commit.
fn is_signature(line: &str) -> bool {
    let line = line.trim_start_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
    ["co-authored-by:", "signed-off-by:", "change-id:", "cherry picked from", "generated with"]
        .iter()
        .any(|start| line.starts_with(start))
}

/// The commit of `path` that has most in common with the task, if that is enough.
pub fn for_edit(corpus: Corpus<'_>, path: &str, task: &[Term], now: Timestamp) -> Option<Doc> {
    let mut commits = corpus.holders(Key::new(Space::CommittedFile, path)).peekable();
    commits.peek()?;
    let of_path = terms::distinct(path);
    let beyond_path = task.iter().filter(|term| of_path.iter().all(|(key, _)| *key != term.key));
    let mut words = relevance::subject_words(corpus, beyond_path);
    let related = commits.map(|doc| (doc, words.sum(doc))).filter(|&(_, shared)| shared >= LEAST_SHARED);
    let (best, _) = shortlist::best_of(corpus, 1, |row| row.is_current(now), related.collect()).pop()?;
    (relevance::coverage(corpus, task, best) >= SHARE_OF_BAR * gate::bar_by_words(corpus)).then_some(best)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHY: &str = "The gateway drops idle connections after 32 seconds, so a longer sleep is wasted.";

    #[test]
    fn trailers_and_links_are_no_part_of_an_explanation() {
        let kept = Some(format!("Cap the backoff\n{WHY}"));
        for ending in [
            "",
            "\n\nRefs: #12\nReviewed-by: Ann <a@x.test>",
            " https://x.test/1\n(cherry picked from commit 1)",
        ] {
            assert_eq!(explanation(&format!("Cap the backoff\n\n{WHY}{ending}\n"), 1), kept);
        }
        assert!(explanation(&format!("Cap it\n\nReason: {WHY}"), 1).is_some());
        assert!(
            explanation("限制退避\n\n网关会在三十二秒后断开空闲连接，所以更长的等待没有意义。", 1).is_some()
        );
    }

    #[test]
    fn a_bare_subject_or_a_sweeping_change_explains_nothing() {
        assert_eq!(explanation(WHY, 1), None);
        assert_eq!(
            explanation("Cap it\n\nToo slow.\n\nSigned-off-by: A B C D E F G H I J K L <a@x.test>", 1),
            None
        );
        assert_eq!(explanation(&format!("Cap it\n\n{WHY}"), 11), None);
    }
}
