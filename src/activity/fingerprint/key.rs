//! Reducing an error's line to what stays the same when the fault recurs.

use crate::base::extension::{self, ExtensionUse};

/// A line with one of these is about the file or module that it names.
const MISSING: [&str; 11] = [
    "permission denied",
    "resolve",
    "can't open",
    "cannot find",
    "could not find",
    "did not match",
    "does not exist",
    "no required module",
    "no such file",
    "not found",
    "not in std",
];

const SHELLS: [&str; 4] = ["bash:", "sh:", "zsh:", "(eval):"];

pub fn of(error: &str) -> String {
    let lower = error.to_ascii_lowercase();
    let names_missing = MISSING.iter().any(|phrase| lower.contains(phrase));
    let importer =
        [" imported from ", " from '"].iter().find_map(|words| error.find(words)).filter(|_| names_missing);
    let error = &error[..importer.unwrap_or(error.len())];
    let words: Vec<&str> = error.split_whitespace().collect();
    let words = without_origin(&words);
    if let [name, "not", "found"] | [name, "command", "not", "found"] | ["command", "not", "found:", name] =
        words
    {
        return format!("{}: command not found", file_name(name.trim_end_matches(':')));
    }
    let kept = words.iter().filter(|word| !is_place(word));
    kept.map(|word| general(word, names_missing)).filter(|word| word != "-").collect::<Vec<_>>().join(" ")
}

/// The words after `bash:`, `./run.sh: line 3:` or `sh: 1:`.
fn without_origin<'a>(words: &'a [&'a str]) -> &'a [&'a str] {
    let is_number = |word: &str| word.strip_suffix(':').is_some_and(|number| number.parse::<u32>().is_ok());
    match words {
        [_, "line", number, rest @ ..] | [_, _, "line", number, rest @ ..] | [_, number, rest @ ..]
            if is_number(number) =>
        {
            rest
        }
        [shell, rest @ ..] if SHELLS.iter().any(|name| file_name(shell).starts_with(name)) => rest,
        _ => words,
    }
}

/// `src/a.rs:3:1:`, `a.c:(.text+0x5):` or `a.ts(3,1):`, but not `127.0.0.1:5432`.
fn is_place(word: &str) -> bool {
    let file = word.trim_end_matches(|c: char| c.is_ascii_digit() || matches!(c, ':' | ',' | '(' | ')'));
    let position = &word[file.len()..];
    word.contains(":(.")
        || position.starts_with([':', '('])
            && position.contains(|c: char| c.is_ascii_digit())
            && has_extension(file)
}

fn general(word: &str, names_missing: bool) -> String {
    let core = word.trim_matches(|c: char| "'\"`‘’()[]<>,;:".contains(c)).trim_end_matches(['.', '\'', '"']);
    let is_path = core.contains(['/', '\\']) && !core.contains("//");
    let is_package = !core.starts_with(['/', '.', '~'])
        && !core.contains('\\')
        && (!has_extension(core) || core.split('/').next().is_some_and(has_extension));
    // A bare file name looks like `module.symbol`, so only common extensions count.
    let general =
        match (is_path && !is_package || extension::is_known(core, ExtensionUse::Fingerprint), names_missing)
        {
            (true, true) => without_numbers(file_name(core)),
            (true, false) => "<path>".to_owned(),
            (false, _) => without_numbers(core),
        };
    word.replacen(core, &general, 1)
}

fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(path)
}

fn has_extension(path: &str) -> bool {
    file_name(path).rsplit_once('.').is_some_and(|(_, extension)| {
        extension.len() <= 6 && extension.starts_with(|c: char| c.is_ascii_alphabetic())
    })
}

/// Numbers, addresses, hashes and UUIDs become `N`. Digits inside a name (`E0425`, `psycopg2`) stay.
fn without_numbers(word: &str) -> String {
    let is_uuid = |part: &str| part.len() == 36 && part.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
    let is_number = |part: &str| {
        let is_hash = part.len() >= 7 && part.bytes().all(|b| b.is_ascii_hexdigit());
        part.starts_with(|c: char| c.is_ascii_digit())
            || is_hash && part.contains(|c: char| c.is_ascii_digit())
    };
    let word = replace_parts(word, |c| c.is_ascii_alphanumeric() || c == '-', is_uuid);
    replace_parts(&word, |c| c.is_alphanumeric() || c == '_', is_number)
}

fn replace_parts(word: &str, is_inside: impl Fn(char) -> bool, is_number: impl Fn(&str) -> bool) -> String {
    let mut replaced = String::with_capacity(word.len());
    for piece in word.split_inclusive(|c| !is_inside(c)) {
        let part = piece.trim_end_matches(|c| !is_inside(c));
        replaced += if is_number(part) { "N" } else { part };
        replaced += &piece[part.len()..];
    }
    replaced
}
