//! Measuring, cutting and cleaning text. Every length counts Unicode code points.

use std::borrow::Cow;

pub fn length(text: &str) -> usize {
    text.chars().count()
}

/// The first `limit` characters.
pub fn head(text: &str, limit: usize) -> &str {
    text.char_indices().nth(limit).map_or(text, |(end, _)| &text[..end])
}

/// The last `limit` characters.
pub fn tail(text: &str, limit: usize) -> &str {
    let start = text.char_indices().rev().take(limit).last().map_or(text.len(), |(start, _)| start);
    &text[start..]
}

/// The first `limit` characters, plus `...` if that left any out.
pub fn clip(text: &str, limit: usize) -> String {
    match head(text, limit) {
        whole if whole.len() == text.len() => whole.to_owned(),
        start => format!("{start}..."),
    }
}

/// The text with every run of whitespace as one space, and none at the ends.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// [`clip`] of [`one_line`], reading no more of a long text than it needs.
pub fn gist(text: &str, limit: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    clip(&spaced.skip(1).take(limit + 1).collect::<String>(), limit)
}

/// Whether a character controls a terminal, reorders what it shows, or spells words that only a model sees.
pub fn is_unsafe(c: char) -> bool {
    (c.is_control() && !matches!(c, '\n' | '\t'))
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{E0000}'..='\u{E007F}')
}

/// The text without escape sequences or any character that [`is_unsafe`].
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    // Line by line, so that an unterminated sequence cannot swallow the rest.
    let lines = text.split_inclusive('\n').flat_map(anstream::adapter::strip_str);
    Cow::Owned(lines.flat_map(str::chars).filter(|&c| !is_unsafe(c)).collect())
}

/// The letters whose case carries meaning: those of flags, paths, variables and whatever stands in backticks.
pub fn code_letters(text: &str) -> String {
    let mut letters = String::new();
    for (number, span) in text.split('`').enumerate() {
        for word in span.split_whitespace() {
            let word =
                word.trim_start_matches(['(', '"', '\'']).trim_end_matches(|c| ".,;:!?)\"'".contains(c));
            let has_symbol = word.contains(|c: char| c.is_ascii_punctuation() && !matches!(c, '-' | '\''));
            if number % 2 == 1 || word.starts_with('-') || has_symbol {
                letters.extend(word.chars().filter(char::is_ascii_alphabetic));
            }
        }
    }
    letters
}

/// `1 memory`, `2 memories`.
pub fn count(number: usize, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuts_count_code_points() {
        assert_eq!(head("да🙂нет", 3), "да🙂");
        assert_eq!(tail("да🙂нет", 4), "🙂нет");
        assert_eq!(tail("да", 0), "");
        assert_eq!(clip("да🙂", 3), "да🙂");
        assert_eq!(clip("да🙂!", 3), "да🙂...");
        assert_eq!(gist("  a\n\n b   c ", 3), "a b...");
        assert_eq!(gist(" a\n b ", 3), "a b");
    }

    #[test]
    fn case_matters_in_code_and_not_in_prose() {
        assert_eq!(
            code_letters("Don't RUN git branch -D, or (re-read) `Make` on src/A.rs with %Y!"),
            "DMakesrcArsY"
        );
    }

    #[test]
    fn printable_text_cannot_drive_a_terminal() {
        assert_eq!(
            printable("\u{1b}[31mred\u{1b}[0m\r\n\u{1b}]0;title\u{7}ok\u{9b}\u{202e}\u{e0041}\t."),
            "red\nok\t."
        );
    }
}
