//! Finding files, rules and unfinished work in what was said.

use serde::Deserialize;

use crate::base::extension::{self, ExtensionUse};

const PENDING_WORDS: [&str; 5] = ["todo", "next", "pending", "follow up", "remaining"];
#[rustfmt::skip]
const RULE_WORDS: [&str; 20] = [
    "always", "avoid", "careful", "do not", "don't", "don’t", "dont", "ensure", "important", "instead", "keep",
    "make sure", "must", "never", "no need", "only", "prefer", "remember", "should not", "shouldn't",
];
const TYPED_BYTES: usize = 1_500;
const PUNCTUATION: [char; 14] = ['(', ')', '[', ']', '{', '}', '<', '>', '"', '\'', '`', ',', ':', ';'];

/// The words that are paths of source files, without their punctuation and line numbers.
pub fn files_in_text(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| word.contains('/') && !word.contains("://"));
    words.map(path_in).filter(|word| is_source(word))
}

/// The source files that a tool's arguments name, or that a patch changes.
pub fn files_in_input(input: &str) -> Vec<String> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Input {
        Patch(String),
        Arguments {
            file_path: Option<String>,
            path: Option<String>,
            filepath: Option<String>,
            notebook_path: Option<String>,
        },
    }
    let mut paths: Vec<String> = match serde_json::from_str(input) {
        Ok(Input::Arguments { file_path, path, filepath, notebook_path }) => {
            [file_path, path, filepath, notebook_path].into_iter().flatten().collect()
        }
        Ok(Input::Patch(patch)) => {
            let headers = patch.lines().filter_map(|line| line.strip_prefix("*** ")?.split_once(" File: "));
            headers.map(|(_, path)| path.to_owned()).collect()
        }
        Err(_) => Vec::new(),
    };
    paths.retain(|path| is_source(path) && !path.contains("://"));
    paths
}

fn path_in(word: &str) -> &str {
    let word = word
        .trim_start_matches(PUNCTUATION)
        .trim_end_matches(|c| PUNCTUATION.contains(&c) || ".!?".contains(c));
    let without_number = |word| match str::rsplit_once(word, ':') {
        Some((path, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => path,
        _ => word,
    };
    without_number(without_number(word))
}

fn is_source(path: &str) -> bool {
    extension::is_known(path, ExtensionUse::Handoff)
}

/// The first line that speaks of work still to do.
pub fn pending_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| has_phrase(line, &PENDING_WORDS))
}

/// The first line that opens by speaking of work to do or, if that only heads a list, the list's items.
pub fn pending_lines(text: &str) -> Vec<&str> {
    let mut lines = prose(text).filter(|line| !line.is_empty());
    let Some(first) = lines.find(|line| has_phrase(&opening(line), &PENDING_WORDS)) else {
        return Vec::new();
    };
    let is_heading = first.trim_end_matches('*').ends_with(':') || first.starts_with('#');
    if is_heading { lines.map_while(list_item).collect() } else { vec![list_item(first).unwrap_or(first)] }
}

/// The sentences that say how the work is or is not to be done. A long prompt is mostly pasted, and its
/// "never" and "only" mostly describe, so there a sentence must open with the word.
pub fn rules(prompt: &str) -> impl Iterator<Item = &str> {
    let is_typed = prompt.len() <= TYPED_BYTES;
    let lines = prose(prompt).map(|line| list_item(line).unwrap_or(line));
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    sentences.filter(move |sentence| {
        !sentence.ends_with('?')
            && has_phrase(sentence, &RULE_WORDS)
            && (is_typed || has_phrase(&opening(sentence), &RULE_WORDS))
    })
}

/// The lines outside fenced code and quotations.
fn prose(text: &str) -> impl Iterator<Item = &str> {
    text.split("```").step_by(2).flat_map(str::lines).map(str::trim).filter(|line| !line.starts_with('>'))
}

fn list_item(line: &str) -> Option<&str> {
    line.trim_start_matches(|c: char| c.is_ascii_digit())
        .strip_prefix(['-', '*', '.', ')'])?
        .strip_prefix(' ')
}

/// The first three words.
fn opening(line: &str) -> String {
    let words = line.split_whitespace().filter(|word| word.contains(char::is_alphabetic));
    words.take(3).collect::<Vec<_>>().join(" ")
}

/// Whether the text holds one of the lower-case phrases as whole words, in any case.
fn has_phrase(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    let is_inside = |c: char| c.is_alphanumeric() || c == '_';
    phrases.iter().flat_map(|phrase| text.match_indices(phrase)).any(|(start, phrase)| {
        !text[..start].ends_with(is_inside) && !text[start + phrase.len()..].starts_with(is_inside)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pending_work_is_announced_rather_than_mentioned() {
        assert_eq!(
            pending_lines("Done.\n\n**Next steps:**\n1. Tag it\n- Ship it\nThanks."),
            ["Tag it", "Ship it"]
        );
        assert_eq!(pending_lines("- Still remaining: the docs"), ["Still remaining: the docs"]);
        assert!(pending_lines("The loop reads the next line.\n```\n// TODO\n```").is_empty());
    }

    #[test]
    fn a_pasted_report_gives_only_the_rules_that_open_a_sentence() {
        let text =
            "Fix it. Never push to main. Should we keep it?\n- The reader in the loop is never closed.";
        assert_eq!(rules(text).count(), 2);
        let long = format!("{text}\n{}", "log line\n".repeat(200));
        assert_eq!(rules(&long).collect::<Vec<_>>(), ["Never push to main."]);
    }
}
