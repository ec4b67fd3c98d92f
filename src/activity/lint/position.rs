//! The place in a file with which a finding starts.

pub struct Position<'a> {
    /// The file's extension, or its whole name if it has none.
    pub extension: &'a str,
    /// Linters give a column, while test runners, loggers and grep seldom do.
    pub has_column: bool,
}

/// Splits `path:1:2: text`, `path:1: text`, `path:1:2 - text`, `path(1,2): text` and `path:[1,2] text`.
pub fn split(line: &str) -> Option<(Position<'_>, &str)> {
    let (path, rest) = line.split_at(path_end(line)?);
    let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":\\");
    if !is_absolute && path.contains([' ', '\t', ':', '"', '\'', '`']) {
        return None;
    }
    // A diff of a saved report is no new report.
    if path.starts_with(['+', '-']) {
        return None;
    }
    let extension = path.rsplit(['.', '/', '\\']).next()?;
    if !extension.starts_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let (numbers, text) = rest.split_once(' ')?;
    // grep keeps the indentation of a match, while a linter prints one space.
    if text.starts_with([' ', '\t']) || !numbers.chars().all(|c| c.is_ascii_digit() || ":,()[]".contains(c)) {
        return None;
    }
    let has_column = numbers.trim_matches(|c: char| !c.is_ascii_digit()).contains([':', ',']);
    Some((Position { extension, has_column }, text.strip_prefix("- ").unwrap_or(text)))
}

fn path_end(line: &str) -> Option<usize> {
    line.as_bytes().windows(2).position(|pair| matches!(pair, [b':' | b'(', b'0'..=b'9'] | [b':', b'[']))
}
