//! Finding files, rules and unfinished work in what was said.

use serde::Deserialize;

const EXTENSIONS: [&str; 20] = [
    "py", "rs", "go", "ts", "tsx", "js", "jsx", "json", "yaml", "yml", "toml", "md", "sh", "sql", "html",
    "css", "c", "h", "cpp", "hpp",
];
const PENDING_WORDS: [&str; 5] = ["todo", "next", "pending", "follow up", "remaining"];
#[rustfmt::skip]
const RULE_WORDS: [&str; 20] = [
    "always", "avoid", "careful", "do not", "don't", "don’t", "dont", "ensure", "important", "instead", "keep",
    "make sure", "must", "never", "no need", "only", "prefer", "remember", "should not", "shouldn't",
];
const WRAPPERS: [char; 14] = ['(', ')', '[', ']', '{', '}', '<', '>', '"', '\'', '`', ',', ':', ';'];

/// The words that are paths of source files, without their punctuation and line numbers.
pub fn files_in_text(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace().filter(|word| word.contains('/') && !word.contains("://"));
    words.map(bare).filter(|word| is_source(word))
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

fn bare(word: &str) -> &str {
    let word =
        word.trim_start_matches(WRAPPERS).trim_end_matches(|c| WRAPPERS.contains(&c) || ".!?".contains(c));
    let without_number = |word| match str::rsplit_once(word, ':') {
        Some((path, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => path,
        _ => word,
    };
    without_number(without_number(word))
}

fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
}

/// The first line that speaks of work still to do.
pub fn pending_line(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| has_phrase(line, &PENDING_WORDS))
}

/// [`pending_line`] or, if that only heads a list, the list's items.
pub fn pending_lines(text: &str) -> Vec<&str> {
    let Some(first) = pending_line(text) else { return Vec::new() };
    if !first.trim_end_matches('*').ends_with(':') && !first.starts_with('#') {
        return vec![first];
    }
    let after = text.lines().map(str::trim).skip_while(|line| *line != first).skip(1);
    let item =
        |line| str::trim_start_matches(line, |c: char| c.is_ascii_digit()).strip_prefix(['-', '*', '.', ')']);
    after.filter(|line| !line.is_empty()).map_while(item).map(str::trim).collect()
}

/// The sentences that say how the work is or is not to be done. Fenced code and quotations are not the user's.
pub fn rules(prompt: &str) -> impl Iterator<Item = &str> {
    let lines = prompt.split("```").step_by(2).flat_map(str::lines).filter(|line| !line.starts_with('>'));
    let sentences = lines.flat_map(|line| line.split_inclusive(". ")).map(str::trim);
    sentences.filter(|sentence| !sentence.ends_with('?') && has_phrase(sentence, &RULE_WORDS))
}

/// Whether the text holds one of the lower-case phrases as whole words, in any case.
fn has_phrase(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    let is_inside = |c: char| c.is_alphanumeric() || c == '_';
    phrases.iter().flat_map(|phrase| text.match_indices(phrase)).any(|(start, phrase)| {
        !text[..start].ends_with(is_inside) && !text[start + phrase.len()..].starts_with(is_inside)
    })
}
