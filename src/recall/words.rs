//! Words that say nothing of a prompt's subject.

/// Common English function words, and the pieces that an apostrophe leaves.
#[rustfmt::skip]
pub fn is_stopword(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "above" | "after" | "again" | "against" | "ain" | "all" | "am" | "an" | "and" | "any" | "are"
        | "aren" | "as" | "at" | "be" | "because" | "been" | "before" | "being" | "below" | "between" | "both" | "but"
        | "by" | "can" | "could" | "couldn" | "d" | "did" | "didn" | "do" | "does" | "doesn" | "doing" | "don" | "down"
        | "during" | "each" | "few" | "for" | "from" | "further" | "had" | "hadn" | "has" | "hasn" | "have" | "haven"
        | "having" | "he" | "her" | "here" | "hers" | "herself" | "him" | "himself" | "his" | "how" | "i" | "if" | "in"
        | "into" | "is" | "isn" | "it" | "its" | "itself" | "just" | "ll" | "m" | "ma" | "me" | "mightn" | "more"
        | "most" | "mustn" | "my" | "myself" | "needn" | "no" | "nor" | "not" | "now" | "o" | "of" | "off" | "on"
        | "once" | "only" | "or" | "other" | "our" | "ours" | "ourselves" | "out" | "over" | "own" | "re" | "s" | "same"
        | "shan" | "she" | "should" | "shouldn" | "so" | "some" | "such" | "t" | "than" | "that" | "the" | "their"
        | "theirs" | "them" | "themselves" | "then" | "there" | "these" | "they" | "this" | "those" | "through" | "to"
        | "too" | "under" | "until" | "up" | "ve" | "very" | "was" | "wasn" | "we" | "were" | "weren" | "what" | "when"
        | "where" | "which" | "while" | "who" | "whom" | "why" | "will" | "with" | "won" | "would" | "wouldn" | "y"
        | "you" | "your" | "yours" | "yourself" | "yourselves")
}

/// Words of assent, thanks and urging on, which are too common to recall by even where they mean more.
#[rustfmt::skip]
fn is_filler(word: &str) -> bool {
    matches!(word,
        "yes" | "yeah" | "yep" | "yup" | "nope" | "ok" | "okay" | "sure" | "please" | "thanks" | "thank" | "thx"
        | "continue" | "proceed" | "go" | "ahead" | "keep" | "next" | "try" | "look" | "sound" | "good" | "great"
        | "perfect" | "nice" | "cool" | "awesome" | "lgtm" | "done" | "stop" | "wait" | "hmm" | "hi" | "hello" | "work"
        | "still" | "好的" | "继续" | "谢谢" | "可以" | "はい")
}

/// The chores of any coding session.
#[rustfmt::skip]
fn is_routine(word: &str) -> bool {
    matches!(word,
        "commit" | "push" | "pull" | "pr" | "branch" | "merge" | "rebase" | "conflict" | "main" | "review" | "comment"
        | "address" | "fix" | "lint" | "test" | "fail" | "error" | "run" | "change" | "update" | "add" | "check"
        | "take" | "let" | "also" | "need" | "job")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordClass {
    Filler,
    Routine,
    Subject,
}

/// Judges a word by its plain forms, which is cheaper in a fresh process than stemming both lists.
pub fn class(word: &str) -> WordClass {
    let word = word.to_ascii_lowercase();
    let roots = ["", "s", "es", "d", "ed", "ing", "ted", "ting", "ning", "ure", "ures"]
        .map(|ending| word.strip_suffix(ending));
    let is = |listed: fn(&str) -> bool| {
        roots
            .iter()
            .flatten()
            .any(|root| listed(root) || (word.ends_with("ing") && listed(&format!("{root}e"))))
    };
    if is(is_filler) {
        WordClass::Filler
    } else if is(is_routine) {
        WordClass::Routine
    } else {
        WordClass::Subject
    }
}

/// All that filler is made of. A word that can also report or ask something is here only in its set phrases.
#[rustfmt::skip]
const PLEASANTRIES: &[&str] = &[
    "yes", "y", "yeah", "yep", "yup", "no", "nope", "ok", "okay", "sure", "please", "hmm", "hi", "hello",
    "hi there", "hello there", "thanks", "thx", "thank you", "for that", "for this",
    "good", "great", "perfect", "nice", "cool", "awesome", "lgtm", "done", "good to go",
    "good job", "great job", "nice job", "good work", "great work", "nice work",
    "looks", "look good", "looking good", "sounds", "works", "worked", "that did it", "to me", "for me",
    "continue", "continue working", "proceed", "go", "go ahead", "go on", "go for it", "keep going",
    "keep working", "keep at it", "next", "stop", "wait", "do", "try", "again", "with it", "with that",
    "it", "that", "this", "its", "it s", "that s", "it is", "that is", "this is", "you can",
    "all", "and", "so", "now", "then", "just", "very", "too",
    "好的", "继续", "谢谢", "可以", "はい",
];

/// Whether a prompt only agrees, thanks or urges on. A question never does.
pub fn is_all_filler(prompt: &str) -> bool {
    // Nothing longer is filler, and most prompts are then not analysed at all.
    if prompt.len() >= 200 || prompt.contains(['?', '？']) {
        return false;
    }
    let prompt = prompt.to_lowercase();
    let words: Vec<&str> =
        prompt.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let mut rest = &words[..];
    while !rest.is_empty() {
        let is_listed = |&length: &usize| PLEASANTRIES.contains(&rest[..length].join(" ").as_str());
        let Some(length) = (1..=rest.len().min(3)).rfind(is_listed) else { return false };
        rest = &rest[length..];
    }
    true
}

pub fn is_question(prompt: &str) -> bool {
    let first = prompt.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_ascii_lowercase();
    prompt.trim_end().ends_with(['?', '？'])
        || matches!(first.as_str(), "how" | "what" | "where" | "which" | "why")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filler_is_told_from_short_requests() {
        for filler in [
            "ok",
            "Thanks, that worked!",
            "looks good, keep going",
            "do it",
            "ok, continue",
            "Great job!",
            "that's perfect",
            "👍",
            "继续",
        ] {
            assert!(is_all_filler(filler), "{filler}");
        }
        for request in [
            "fix the failing tests",
            "deploy?",
            "ok, use tabs",
            "Why is the job still waiting?",
            "Does it work?",
            "is it done",
            "done?",
            "the job stopped",
            "it stopped working",
            "that didn't work",
            "still waiting",
            "not good",
            "what next",
            "keep both",
        ] {
            assert!(!is_all_filler(request), "{request}");
        }
        assert_eq!(["Merging", "committed", "failures", "running"].map(class), [WordClass::Routine; 4]);
    }
}
