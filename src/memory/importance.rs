//! How much a text looks worth keeping, from its length and the code and names in it. The weights are
//! choices, not measurements.

use super::state::thousandths;
use crate::base::text;

/// From 0 to 1, to three places. Plain prose of one line scores 0.15.
pub fn importance(text: &str) -> f64 {
    let length = match text::length(text) {
        ..20 => 0.2,
        20..100 => 0.5,
        100..500 => 1.0,
        500..2_000 => 0.8,
        _ => 0.6,
    };
    let words: Vec<&str> = text.split_whitespace().collect();
    let share =
        |signs: &[bool], each: f64| (signs.iter().filter(|&&seen| seen).count() as f64 * each).min(1.0);
    let (code, names) = (share(&code_signs(text, &words), 0.25), share(&name_signs(text, &words), 0.2));
    thousandths(0.3 * length + 0.4 * code + 0.3 * names)
}

fn code_signs(text: &str, words: &[&str]) -> [bool; 8] {
    let follows = |leads: &[&str], fits: fn(&str) -> bool| {
        let lead = |word: &str| leads.contains(&word.trim_start_matches(|c: char| !c.is_alphanumeric()));
        words.windows(2).any(|pair| lead(pair[0]) && fits(pair[1]))
    };
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let assigns_a_quote = text.split('=').skip(1).any(|rest| rest.trim_start().starts_with(['"', '\'']));
    [
        text.contains("```"),
        follows(&["def"], |word| word.contains('(')),
        follows(&["class"], is_name),
        follows(&["import"], is_name),
        follows(&["function"], is_name),
        assigns_a_quote,
        follows(&["npm", "pip", "uv"], is_name),
        follows(&["git"], is_name),
    ]
}

fn name_signs(text: &str, words: &[&str]) -> [bool; 6] {
    let names = || text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let is_camel_case = |name: &str| {
        let bytes = name.as_bytes();
        name.starts_with(|c: char| c.is_ascii_uppercase())
            && bytes.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    };
    let after = |mark| text.split(mark).skip(1).any(|rest: &str| rest.starts_with(char::is_alphanumeric));
    [
        after('/'),
        has_url(text),
        names().any(is_camel_case),
        names().any(|name| name.len() >= 2 && name.bytes().all(|byte| byte.is_ascii_uppercase())),
        words.iter().any(|word| is_version(word)),
        after('@'),
    ]
}

pub(super) fn has_url(text: &str) -> bool {
    text.contains("http://") || text.contains("https://")
}

/// Holds `x.y.z`.
pub(super) fn is_version(word: &str) -> bool {
    let numbers = |run: &str| run.split('.').filter(|number| !number.is_empty()).count();
    word.split(|c: char| !c.is_ascii_digit() && c != '.').any(|run| numbers(run) >= 3)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_and_names_raise_importance() {
        assert_eq!(importance("the cache is cold on monday"), 0.15);
        assert_eq!(importance("ok"), 0.06);
        // Half the length score, two signs of code, and three of names.
        assert_eq!(importance("run `git rebase`, then pip install FooBar 1.2.3 in src/app"), 0.53);
    }
}
