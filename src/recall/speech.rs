//! What a prompt does, whatever it is about: it corrects, asks for something, or orders the work shipped.
//!
//! Beyond a few words for "no", these rules know English alone. In another language a prompt is none of these,
//! and is treated as any other.

use super::words::{self, WordClass};
use crate::base::text;

/// People object first, and explain or paste afterwards.
const OBJECTION_CHARS: usize = 300;

#[rustfmt::skip]
const OPENS_AN_OBJECTION: &[&str] = &[
    "no", "nope", "nah", "not", "never", "neither", "wait", "stop", "careful", "actually", "but", "too", "hold on",
    "hang on", "scrap", "nein", "non", "nee", "não", "nie", "nej", "нет", "hayır", "不对", "不是", "不行", "不要", "いいえ", "違う",
];

#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "don t", "dont", "do not", "instead", "rather than", "wrong", "incorrect", "revert", "undo", "roll back",
    "shouldn t", "should not", "must not", "mustn t", "we tried", "already tried", "that s not", "that is not",
    "that won t", "that breaks", "that broke", "no longer", "not anymore", "i said", "i told you", "scratch that",
    "bad idea", "d rather", "would rather", "won t work",
];

const COURTESIES: &[&str] =
    &["no problem", "no worries", "no rush", "not bad", "never mind", "no that s all", "no thanks"];

#[rustfmt::skip]
const SETS_A_RULE: &[&str] = &[
    "always", "never", "from now on", "going forward", "in future", "in the future", "next time", "every time",
    "remember", "as a rule", "whenever",
];

#[rustfmt::skip]
const ASKS: &[&str] = &[
    "can we", "can you", "could we", "could you", "would you", "should we", "shall we", "we should", "you should",
    "we need", "let s", "lets", "please", "make sure", "do we have", "don t forget", "remember to",
];

#[rustfmt::skip]
const ORDERS: &[&str] = &[
    "add", "always", "avoid", "bump", "check", "clean", "commit", "create", "delete", "document", "don", "file", "fix",
    "format", "keep", "log", "make", "move", "never", "open", "push", "put", "raise", "rebase", "remove", "rename",
    "reply", "respond", "review", "run", "squash", "stop", "test", "update", "use", "write",
];

/// They may stand before what a sentence really starts with.
const LEAD_INS: &[&str] =
    &["ok", "okay", "yes", "yeah", "and", "also", "then", "now", "so", "hmm", "oh", "um", "ah"];

/// How an agent gives way, which it mostly does in its first words.
#[rustfmt::skip]
const CONCEDES: &[&str] = &[
    "you re right", "you are right", "you re absolutely right", "my mistake", "i was wrong", "i misunderstood",
    "i misread", "i stand corrected", "apologies", "i apologize", "i apologise", "reverted", "reverting",
];
const CONCESSION_CHARS: usize = 80;

#[rustfmt::skip]
const LOOKS_BACK: &[&str] = &[
    "did we", "did i", "have we", "had we", "we decided", "we agreed", "we chose", "we settled", "we discussed",
    "last time", "last week", "last session", "yesterday", "the other day", "previously", "previous session",
    "earlier session", "another session", "remind me", "do you remember", "do you recall", "what was", "why was",
    "how was", "why were", "what were",
];

const SHIPS: &[&str] = &["commit", "push", "pr", "mr", "ship"];

#[rustfmt::skip]
const GOES_WITH_SHIPPING: &[&str] = &[
    "branch", "let", "lets", "draft", "open", "create", "raise", "launch", "make", "new", "changes", "everything",
    "pull", "merge", "request", "stage", "amend", "origin", "remote", "git",
];

/// A text's words in lower case, each with a space on both sides, so that a phrase is found by `contains`.
struct Spaced(String);

impl Spaced {
    fn of(text: &str) -> Self {
        let mut spaced = String::from(" ");
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            spaced.extend(word.chars().flat_map(char::to_lowercase).chain([' ']));
        }
        Self(spaced)
    }

    fn has(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.0.contains(&format!(" {phrase} ")))
    }

    fn opens_with(&self, phrases: &[&str]) -> bool {
        let mut rest = self.0.trim_start();
        while let Some((first, after)) = rest.split_once(' ')
            && LEAD_INS.contains(&first)
        {
            rest = after;
        }
        phrases.iter().any(|phrase| rest.strip_prefix(phrase).is_some_and(|after| after.starts_with(' ')))
    }
}

/// Each with the mark that ends it. A full stop inside a word, as in a file's name, ends none.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut sentences = Vec::new();
    for line in text.lines() {
        let mut start = 0;
        for (at, mark) in line.match_indices(['.', '!', '?']) {
            let end = at + mark.len();
            if line[end..].starts_with(' ') {
                sentences.push(line[start..end].trim());
                start = end;
            }
        }
        sentences.push(line[start..].trim());
    }
    sentences.retain(|sentence| sentence.contains(char::is_alphanumeric));
    sentences
}

/// Whether the prompt objects to what the agent has just said or done.
pub fn corrects(prompt: &str) -> bool {
    sentences(text::head(prompt, OBJECTION_CHARS)).into_iter().any(|sentence| {
        let spaced = Spaced::of(sentence);
        let is_courtesy =
            spaced.opens_with(COURTESIES) || spaced.has(&["don t forget", "do not forget", "unrelated"]);
        !sentence.ends_with('?')
            && !is_courtesy
            && (spaced.opens_with(OPENS_AN_OBJECTION) || spaced.has(OBJECTS))
    })
}

/// Whether an instruction holds the agent back, rather than has it do something.
pub fn restrains(rule: &str) -> bool {
    Spaced::of(rule).has(&["never", "don t", "not", "avoid", "ask", "stop"])
}

/// Whether an answer opens by admitting that the last one was wrong.
pub fn concedes(answer: &str) -> bool {
    Spaced::of(text::head(answer, CONCESSION_CHARS)).has(CONCEDES)
}

/// Whether the whole prompt is one question that asks for an explanation.
pub fn is_plain_question(prompt: &str) -> bool {
    prompt.len() <= OBJECTION_CHARS
        && sentences(prompt).len() == 1
        && Spaced::of(prompt).opens_with(&["how", "what", "why", "where", "which", "who"])
}

/// Whether the prompt asks what was done or decided before.
pub fn asks_about_the_past(prompt: &str) -> bool {
    sentences(text::head(prompt, OBJECTION_CHARS)).into_iter().any(|sentence| {
        let spaced = Spaced::of(sentence);
        spaced.has(LOOKS_BACK)
            && (words::is_question(sentence) || spaced.opens_with(&["remind", "did", "tell"]))
    })
}

/// "What did we do on Tuesday?"
pub fn asks_what_was_done(prompt: &str) -> bool {
    let asked =
        ["did we", "did i", "did you", "have we", "have i", "were we", "was i", "happened", "was done"];
    is_plain_question(prompt) && Spaced::of(prompt).opens_with(&["what"]) && Spaced::of(prompt).has(&asked)
}

/// Whether the prompt may hold an instruction for later sessions too.
pub fn may_set_a_rule(prompt: &str) -> bool {
    corrects(prompt) || Spaced::of(text::head(prompt, OBJECTION_CHARS)).has(SETS_A_RULE)
}

/// Whether a sentence asks for something to be done, rather than explained.
pub fn is_request(sentence: &str) -> bool {
    let spaced = Spaced::of(sentence);
    !spaced.opens_with(&["how", "what", "why", "where", "which"])
        && (spaced.has(ASKS) || spaced.opens_with(ORDERS))
}

/// "Commit this, push and open a draft PR": it says nothing of what the work is.
pub fn is_shipping_order(prompt: &str) -> bool {
    if prompt.len() > 200 {
        return false;
    }
    let spaced = Spaced::of(prompt);
    let belongs = |word: &str| {
        SHIPS.contains(&word)
            || GOES_WITH_SHIPPING.contains(&word)
            || words::is_stopword(word)
            || words::class(word) == WordClass::Filler
    };
    spaced.has(SHIPS)
        && spaced.0.split_whitespace().all(belongs)
        && !spaced.opens_with(&["how", "why", "what"])
}

/// Whether a prompt is more than filler or a bare slash command.
pub fn says_something(prompt: &str) -> bool {
    let is_bare_command = prompt.starts_with('/') && !prompt.contains(char::is_whitespace);
    !is_bare_command && !words::is_all_filler(prompt)
}

/// Whether a prompt tells what a session is for.
pub fn is_real_request(prompt: &str) -> bool {
    says_something(prompt) && !is_shipping_order(prompt)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(rule: fn(&str) -> bool, hits: &[&str], misses: &[&str]) {
        for prompt in hits {
            assert!(rule(prompt), "{prompt}");
        }
        for prompt in misses {
            assert!(!rule(prompt), "{prompt}");
        }
    }

    #[test]
    fn a_correction_is_told_from_a_question_or_a_courtesy() {
        check(
            corrects,
            &["no! we moved to Postgres", "Hmm, wait. Use pnpm.", "Looks fine. Don’t touch vendor/ though."],
            &["Is anything wrong here?", "No problem, carry on", "Note the date", "now add a test", "thanks"],
        );
    }

    #[test]
    fn a_request_is_told_from_a_question_about_the_code() {
        check(
            is_request,
            &["can we add a test?", "ok, and run the linter", "push and draft PR please"],
            &["how can we add a test?", "the linter is slow", "adding it broke the build"],
        );
    }

    #[test]
    fn a_shipping_order_names_no_work() {
        check(
            is_shipping_order,
            &["commit", "ok, commit this and push", "let's open a draft PR please", "/commit"],
            &[
                "commit the parser fix",
                "how do I open a PR?",
                "create a new branch",
                "address the PR comments",
            ],
        );
    }

    #[test]
    fn a_question_about_the_past_is_told_from_one_about_the_code() {
        check(
            asks_about_the_past,
            &["Why did we drop Redis?", "ok. remind me how the export works", "what was the fix for that"],
            &["Why is the export slow?", "It broke yesterday. Fix it."],
        );
    }

    #[test]
    fn a_file_name_ends_no_sentence() {
        assert_eq!(sentences("Fix a.go first. Done?\n\n- yes"), ["Fix a.go first.", "Done?", "- yes"]);
    }
}
