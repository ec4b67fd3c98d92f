//! Finding files and unfinished work in what was said.

use serde::Deserialize;

const EXTENSIONS: [&str; 20] = [
    "py", "rs", "go", "ts", "tsx", "js", "jsx", "json", "yaml", "yml", "toml", "md", "sh", "sql", "html",
    "css", "c", "h", "cpp", "hpp",
];
const PENDING_WORDS: [&str; 5] = ["todo", "next", "pending", "follow up", "remaining"];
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

/// Whether the text holds one of the lower-case phrases as whole words, in any case.
pub fn has_phrase(text: &str, phrases: &[&str]) -> bool {
    let text = text.to_ascii_lowercase();
    let is_inside = |c: char| c.is_alphanumeric() || c == '_';
    phrases.iter().flat_map(|phrase| text.match_indices(phrase)).any(|(start, phrase)| {
        !text[..start].ends_with(is_inside) && !text[start + phrase.len()..].starts_with(is_inside)
    })
}
