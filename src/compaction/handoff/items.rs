//! A handoff as items that can be left out one by one, the least needed first.
//!
//! Kept first are the newest request and the check that still fails. Next come the first request, the newest
//! answers, open to-do items, sentences that set a rule, and the newest files. Older rules and files follow,
//! and the starts of older requests go first.

use std::cmp::Reverse;

use super::{FILES, Handoff, STEPS};
use crate::recall::excerpt::to_word_end;

/// The exchanges that are shown with their answers.
const NEWEST_EXCHANGES: usize = 4;
const NEWEST_FILES: usize = 25;
/// The first and the last request are given whole, and so is the last answer. The host's summary tells the rest, so
/// the start of each is enough to know it by.
const RECENT_PROMPT_CHARS: usize = 160;
const OLDER_PROMPT_CHARS: usize = 50;
const OLDER_ANSWER_CHARS: usize = 100;

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HandoffPart {
    Exchanges,
    Rules,
    Pending,
    Failing,
    Edited,
    Read,
}

/// In the order kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    Vital,
    High,
    Usual,
    Spare,
}

pub struct HandoffItem {
    pub section: HandoffPart,
    need: Need,
    /// 0 for the newest of its section.
    age: usize,
    pub text: String,
}

impl HandoffItem {
    /// The lowest is needed most. No list is longer than that of the files.
    pub fn priority(&self) -> usize {
        self.need as usize * FILES + self.age
    }
}

impl HandoffPart {
    /// What comes before its first item, and before each later one.
    pub fn heading_and_separator(self) -> (&'static str, &'static str) {
        match self {
            Self::Exchanges => ("Requests, oldest first:\n- ", "\n- "),
            Self::Rules => ("The user also said:\n- ", "\n- "),
            Self::Pending => ("Pending, as last stated:\n- ", "\n- "),
            Self::Failing => ("Last failing check: ", ""),
            Self::Edited => ("Files edited: ", ", "),
            Self::Read => ("Files read: ", ", "),
        }
    }
}

impl Handoff {
    /// In the order shown.
    pub fn items(&self) -> Vec<HandoffItem> {
        let mut items = self.requests();
        let is_shown =
            |rule: &String| items.iter().any(|item| item.need != Need::Spare && item.text.contains(rule));
        let rules: Vec<_> = self.rules.iter().filter(|rule| !is_shown(rule)).collect();
        let planned: Vec<_> = self.plan.iter().chain(self.tasks.open()).take(STEPS).collect();
        let pending = if planned.is_empty() { self.pending.iter().collect() } else { planned };
        let read = self.read.iter().filter(|path| !self.edited.contains(path));
        for (section, texts, need, plenty) in [
            (HandoffPart::Rules, rules, Need::High, 8),
            (HandoffPart::Pending, pending, Need::High, STEPS),
            (HandoffPart::Failing, self.failing.iter().collect(), Need::Vital, 1),
            (HandoffPart::Edited, self.edited.iter().collect(), Need::High, NEWEST_FILES),
            (HandoffPart::Read, read.collect(), Need::High, NEWEST_FILES),
        ] {
            items.extend(texts.into_iter().rev().enumerate().map(|(age, text)| HandoffItem {
                section,
                need: if age < plenty { need } else { Need::Usual },
                age,
                text: text.clone(),
            }));
        }
        items.sort_by_key(|item| (item.section, Reverse(item.age)));
        items
    }

    fn requests(&self) -> Vec<HandoffItem> {
        let item = |age, need, text| HandoffItem { section: HandoffPart::Exchanges, need, age, text };
        let is_first = |prompt: &String| self.first_prompt.as_ref() == Some(prompt);
        let answered =
            self.exchanges.iter().rev().enumerate().filter(|(_, exchange)| exchange.answer.is_some());
        let recent =
            answered.take(NEWEST_EXCHANGES).last().map_or(0, |(age, _)| age + 1).max(NEWEST_EXCHANGES);
        let newest_answer = self.exchanges.iter().rev().position(|exchange| exchange.answer.is_some());
        let newest = self.exchanges.iter().rev().enumerate().map(|(age, exchange)| {
            let is_whole = age == 0 || is_first(&exchange.prompt);
            let prompt = match age {
                _ if is_whole => exchange.prompt.clone(),
                _ if age < recent => to_word_end(&exchange.prompt, RECENT_PROMPT_CHARS),
                _ => to_word_end(&exchange.prompt, OLDER_PROMPT_CHARS),
            };
            let need = match age {
                0 => Need::Vital,
                _ if age < recent || is_whole => Need::High,
                _ => Need::Spare,
            };
            match exchange.answer.as_ref().filter(|_| age < recent) {
                Some(answer) if exchange.is_summary || Some(age) == newest_answer => {
                    item(age, need, format!("{prompt}\n  Answer: {answer}"))
                }
                Some(answer) => item(
                    age,
                    need,
                    format!("{prompt}\n  Answer: {}", to_word_end(answer, OLDER_ANSWER_CHARS)),
                ),
                None => item(age, need, prompt),
            }
        });
        let is_listed = self.exchanges.iter().any(|exchange| is_first(&exchange.prompt));
        let first = self.first_prompt.clone().filter(|_| !is_listed);
        newest.chain(first.map(|prompt| item(self.exchanges.len(), Need::High, prompt))).collect()
    }
}
