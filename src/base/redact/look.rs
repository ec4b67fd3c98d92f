//! What a run of characters looks like: words, something generated, or a password that a person chose.

use super::site::span;

/// Nearly all names and code reach this, and few random strings do.
const SPOKEN_PERCENT: usize = 65;

/// The words of a name or of any text: `dbPassword2` and `DB_PASSWORD` both have two.
pub fn words(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = &text[span(text, |byte| !byte.is_ascii_alphabetic())..];
        let capitals = span(text, |byte| byte.is_ascii_uppercase());
        let small = span(&text[capitals..], |byte| byte.is_ascii_lowercase());
        // The last capital of `APIKey` starts the next word.
        let length = if capitals > 1 && small > 0 { capitals - 1 } else { capitals + small };
        let word;
        (word, text) = text.split_at(length);
        (length > 0).then_some(word)
    })
}

/// How many in a hundred of its letters and digits stand in words that could be spoken.
fn spoken_percent(text: &str) -> usize {
    let mut spoken = 0;
    for letters in text.split(|c: char| !c.is_ascii_alphabetic()) {
        if words(letters).any(|word| word.len() == 1) {
            continue;
        }
        for word in words(letters).filter(|word| word.len() >= 3) {
            let has_vowel = word.bytes().any(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()));
            let is_stray_capitals = word.len() < letters.len() && word.ends_with(char::is_uppercase);
            if has_vowel && !is_stray_capitals {
                spoken += word.len();
            }
        }
    }
    100 * spoken / text.bytes().filter(u8::is_ascii_alphanumeric).count().max(1)
}

pub fn reads_as_words(text: &str) -> bool {
    spoken_percent(text) >= SPOKEN_PERCENT
}

/// Whether it could be code or a template. Brief ones such as `${DB_PW}` need hold no whole word.
pub fn reads_as_code(text: &str) -> bool {
    if text.bytes().skip(1).any(|byte| matches!(byte, b'^' | b'~' | b'`' | b'@' | b'#' | b'%' | b';')) {
        return false;
    }
    let is_lower_case = |byte: u8| byte.is_ascii_lowercase() || b"._:()[]{}$".contains(&byte);
    if text.len() < 14 || text.bytes().all(is_lower_case) {
        return true;
    }
    let has_long_word = words(text).any(|word| word.len() >= 7);
    spoken_percent(text) >= if has_long_word { 50 } else { SPOKEN_PERCENT }
}

/// Letters and digits mixed as no name mixes them: `9f8e7d6c` and `qLmXcVbNkRtY`, but not `sha256_digest`
/// or `Base64Url`.
pub fn is_generated(value: &str) -> bool {
    let is_mixed = |part: &str| {
        let pairs = part.as_bytes().windows(2);
        let changes = pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count();
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        changes >= 3 || changes > 0 && digits >= 5 || is_jumble(part)
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|part| part.len() >= 8 && is_mixed(part))
}

/// Capitals strewn among small letters. The humps of a name are longer, and have more vowels.
fn is_jumble(part: &str) -> bool {
    let vowels = part.bytes().filter(|byte| b"aeiou".contains(&byte.to_ascii_lowercase())).count();
    let humps = words(part).count();
    part.len() >= 12
        && humps >= 3
        && (!reads_as_words(part) || 4 * vowels < part.len() && 5 * humps > part.len())
}

pub fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Long, in both cases, and hardly a word in it.
pub fn is_scrambled(value: &str) -> bool {
    let has_both_cases = value.contains(char::is_uppercase) && value.contains(char::is_lowercase);
    value.len() >= 14 && has_both_cases && !reads_as_words(value)
}

/// Unlike a word of a sentence, a file's name or a setting: `hunter22`, `Why-not?me`, `kPwzRt`.
pub fn is_chosen(value: &str) -> bool {
    let has_letter = value.contains(char::is_alphabetic);
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let has_capital = value.contains(char::is_uppercase);
    let has_sign =
        value.trim_end_matches(['!', '?', '*']).contains(|c| "!@#$%^&*+?~;<>{}[]|\\\"".contains(c));
    let is_joined_words = !has_capital && value.contains(['-', '_', '.', '/']) && reads_as_words(value);
    let has_humps = value.bytes().all(|byte| byte.is_ascii_alphabetic()) && words(value).count() > 1;
    is_generated(value)
        || has_letter && (has_sign || has_digit && !is_joined_words || has_humps || is_scrambled(value))
}
