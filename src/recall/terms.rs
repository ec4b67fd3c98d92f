//! Turning text into the terms by which it is indexed and searched.
//!
//! Words are split at case changes, underscores and digits, folded, stripped of accents and stemmed; an identifier is also kept
//! whole. Scripts written without spaces are indexed by pairs of characters.

use std::borrow::Cow;
use std::cell::RefCell;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::words;
use crate::base::time::Timestamp;

/// What the index files postings under. It is a hash, so the index holds no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key(pub u64);

/// Keeps keys of different meaning apart.
#[derive(Clone, Copy)]
pub enum Space {
    Word,
    /// A word of a prompt on which some verdict was earned.
    Asked,
    Identifier,
    EditedFile,
    Error,
    Session,
    Memory,
    Listing,
    Branch,
    /// An edited file again, for commits alone.
    CommittedFile,
    Day,
}

impl Key {
    pub fn new(space: Space, name: impl AsRef<[u8]>) -> Self {
        // Zero marks an empty bucket of the index.
        Self(xxh3_64_with_seed(name.as_ref(), space as u64).max(1))
    }

    pub fn numbered(space: Space, number: u64) -> Self {
        Self::new(space, number.to_le_bytes())
    }

    /// For the memories that were stored on the same day of UTC.
    pub fn of_day(time: Timestamp) -> Self {
        Self::numbered(Space::Day, time.millis().div_euclid(86_400_000) as u64)
    }
}

/// Gives each term in order, with the word that it came from.
pub fn each(text: &str, mut give: impl FnMut(Key, &str)) {
    for run in
        normalised(text).split(|c: char| !c.is_alphanumeric() && c != '_').filter(|run| !run.is_empty())
    {
        if run.is_ascii() {
            parts(run, &mut give);
            continue;
        }
        for piece in split_where(run, |previous, c, _| is_unspaced(previous) != is_unspaced(c)) {
            if piece.starts_with(is_unspaced) {
                for pair in pairs(piece) {
                    give(Key::new(Space::Word, pair), pair);
                }
            } else {
                parts(piece, &mut give);
            }
        }
    }
}

/// Each term once, in order of first use.
pub fn distinct(text: &str) -> Vec<(Key, String)> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut terms = Vec::new();
    each(text, |key, word| {
        if seen.insert(key) {
            terms.push((key, word.to_owned()));
        }
    });
    terms
}

/// The terms that stand for whole identifiers such as `merge_tags` and `mergeTags`.
pub fn names(text: &str) -> Vec<Key> {
    let tokens =
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').map(|token| token.trim_matches('_'));
    tokens
        .filter(|token| joints(token.as_bytes()) > 0)
        .filter_map(|name| stem(&name.replace('_', "")))
        .collect()
}

fn parts(identifier: &str, give: &mut impl FnMut(Key, &str)) {
    let mut word = |word: &str| {
        if let Some(key) = stem(word) {
            give(key, word);
        }
    };
    if identifier.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && identifier.starts_with(char::is_alphabetic)
    {
        return word(identifier);
    }
    let mut count = 0;
    for part in identifier.split('_').flat_map(|part| split_where(part, starts_a_part)) {
        word(part);
        count += 1;
    }
    if count > 1 {
        word(&identifier.replace('_', ""));
    }
}

/// `None` for a stopword. Stemming costs more than all the rest, and one event reads the same words many times.
fn stem(word: &str) -> Option<Key> {
    const MOST_KNOWN: usize = 50_000;
    thread_local! {
        static KNOWN: RefCell<FxHashMap<u64, Option<Key>>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if known.len() == MOST_KNOWN {
            known.clear();
        }
        *known.entry(xxh3_64(word.as_bytes())).or_insert_with(|| stem_anew(word))
    })
}

fn stem_anew(word: &str) -> Option<Key> {
    let folded =
        if word.is_ascii() { word.to_ascii_lowercase() } else { caseless::default_case_fold_str(word) };
    if words::is_stopword(&folded) {
        return None;
    }
    let plain = without_accents(&folded);
    let stem = match plain.len() {
        // The stemmer's time grows faster than the word, and so long a word is not English.
        64.. => Cow::Borrowed(&*plain),
        _ => Stemmer::create(Algorithm::English).stem(&plain),
    };
    Some(Key::new(Space::Word, stem.as_bytes()))
}

/// The terms of single ideographs, by which a one-character word finds the texts that hold it.
pub fn ideographs(text: &str) -> impl Iterator<Item = Key> {
    text.matches(is_ideograph).map(|ideograph| Key::new(Space::Word, ideograph))
}

/// How many characters are of scripts that are written without spaces.
pub fn unspaced_length(text: &str) -> usize {
    text.matches(is_unspaced).count()
}

/// Tokens such as `PRJ-4242` or `parse_http_date`, which name one thing wherever they occur.
pub fn identifiers(text: &str) -> impl Iterator<Item = (Key, &str)> {
    let tokens = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_');
    let tokens = tokens.filter(|token| token.len() >= 5).map(|token| token.trim_matches(['-', '_']));
    tokens
        .filter(|token| is_specific(token.as_bytes()))
        .map(|token| (Key::new(Space::Identifier, token.to_ascii_lowercase()), token))
}

fn is_specific(token: &[u8]) -> bool {
    token.len() >= 5
        && token.iter().any(u8::is_ascii_alphabetic)
        && (token.iter().filter(|byte| byte.is_ascii_digit()).count() >= 2 || joints(token) >= 2)
}

fn joints(token: &[u8]) -> usize {
    let is_joint =
        |pair: &&[u8]| pair[1] == b'_' || (pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    token.windows(2).filter(is_joint).count()
}

fn normalised(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || unicode_normalization::is_nfkc(text) {
        Cow::Borrowed(text)
    } else {
        text.nfkc().collect()
    }
}

/// A folded word as it is typed in haste. Marks without which it would be another word stay, as in `й` or Hindi.
fn without_accents(word: &str) -> Cow<'_, str> {
    if word.is_ascii() {
        return Cow::Borrowed(word);
    }
    let mut plain = String::with_capacity(word.len());
    for letter in word.nfd() {
        match letter {
            '\u{306}' if plain.ends_with('и') => plain.push(letter),
            // Accents, and the vowel points of Hebrew and Arabic.
            '\u{300}'..='\u{36F}' | '\u{5B0}'..='\u{5C7}' | '\u{64B}'..='\u{655}' => {}
            'ł' => plain.push('l'),
            'ø' => plain.push('o'),
            'đ' | 'ð' => plain.push('d'),
            'ı' => plain.push('i'),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            _ => plain.push(letter),
        }
    }
    Cow::Owned(plain)
}

/// `parse|HTTP|Date|2`
fn starts_a_part(previous: char, c: char, next: Option<char>) -> bool {
    previous.is_numeric() != c.is_numeric()
        || (c.is_uppercase()
            && (previous.is_lowercase() || (previous.is_uppercase() && next.is_some_and(char::is_lowercase))))
}

/// Splits before each character for which `starts(previous, character, next)` holds.
fn split_where(
    mut rest: &str,
    starts: impl Fn(char, char, Option<char>) -> bool,
) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut chars = rest.char_indices().peekable();
        let (_, mut previous) = chars.next()?;
        let mut end = rest.len();
        while let Some((at, c)) = chars.next() {
            if starts(previous, c, chars.peek().map(|&(_, next)| next)) {
                end = at;
                break;
            }
            previous = c;
        }
        let (piece, after) = rest.split_at(end);
        rest = after;
        Some(piece)
    })
}

/// Each two neighbouring characters, or the only one.
fn pairs(run: &str) -> impl Iterator<Item = &str> {
    let starts = || run.char_indices().map(|(at, _)| at);
    starts().zip(starts().skip(2).chain([run.len()])).map(|(start, end)| &run[start..end])
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// Chinese, Japanese, Korean (whose particles join the word), Thai, Lao, Burmese and Khmer.
fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c, '\u{3040}'..='\u{30FF}' | '\u{AC00}'..='\u{D7AF}' | '\u{0E00}'..='\u{0EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Vec<String> {
        distinct(text).into_iter().map(|(_, word)| word).collect()
    }

    fn keys(text: &str) -> Vec<Key> {
        distinct(text).into_iter().map(|(key, _)| key).collect()
    }

    #[test]
    fn identifiers_are_split_and_kept_whole() {
        assert_eq!(
            words("the parseHTTPDate2 of max_len"),
            ["parse", "HTTP", "Date", "2", "parseHTTPDate2", "max", "len", "maxlen"]
        );
        assert_eq!(keys("max_len"), keys("maxLen"));
    }

    #[test]
    fn case_inflection_and_normal_form_do_not_matter() {
        assert_eq!(
            keys("Deploying STRASSE Привет cafe\u{301} ａｐｉ"),
            keys("deployed Straße ПРИВЕТ café api")
        );
    }

    #[test]
    fn accents_do_not_matter() {
        assert_eq!(
            keys("Déploiement configuración Łódź İşlem kılıç Việt đường cœur größe ещё άλφα"),
            keys("deploiement configuracion lodz islem kilic viet duong coeur grosse еще αλφα")
        );
        assert_ne!(keys("мой"), keys("мои"));
    }

    #[test]
    fn unspaced_scripts_give_pairs() {
        assert_eq!(words("用户验证的gen-token猫"), ["用户", "户验", "验证", "证的", "gen", "token", "猫"]);
    }

    #[test]
    fn only_specific_tokens_are_identifiers() {
        let found: Vec<_> =
            identifiers("PRJ-4242, parse_http_date; getUserName 12345 well-known max_len v12")
                .map(|(_, token)| token)
                .collect();
        assert_eq!(found, ["PRJ-4242", "parse_http_date", "getUserName"]);
    }
}
