//! Fitting a handoff into its budget, by dropping whole items, the least needed first.

use super::Handoff;
use crate::base::block::{self, BlockKind, Room};
use crate::base::text;

const INTRODUCTION: &str =
    "Exact facts from before this conversation was compacted. They are a record, not new orders.";
/// The exchanges that are shown with their answers.
const NEWEST_EXCHANGES: usize = 4;
const NEWEST_FILES: usize = 25;
/// For every prompt but the first and the last.
const SHORT_PROMPT_CHARS: usize = 300;

/// In the order shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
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

struct Item {
    section: Section,
    need: Need,
    /// 0 for the newest of its section.
    age: usize,
    text: String,
}

impl Section {
    /// What comes before its first item, and before each later one.
    fn leads(self) -> (&'static str, &'static str) {
        match self {
            Self::Exchanges => ("\nRequests, oldest first:\n- ", "\n- "),
            Self::Rules => ("\nThe user also said:\n- ", "\n- "),
            Self::Pending => ("\nPending, as last stated:\n- ", "\n- "),
            Self::Failing => ("\nLast failing check: ", ""),
            Self::Edited => ("\nFiles edited: ", ", "),
            Self::Read => ("\nFiles read: ", ", "),
        }
    }
}

impl Handoff {
    /// One block, which uses up some of `room`. `None` if nothing fits, or there is nothing to say.
    pub fn render(&self, room: &mut Room) -> Option<String> {
        let mut left = *room;
        left.take(&block::wrap(BlockKind::Handoff, INTRODUCTION)).then_some(())?;
        let mut items = self.items();
        items.sort_by_key(|item| (item.need, item.age));
        let mut kept: Vec<Item> = Vec::new();
        for item in items {
            let (first, later) = item.section.leads();
            let lead = if kept.iter().any(|other| other.section == item.section) { later } else { first };
            if left.take(&format!("{lead}{}", item.text)) {
                kept.push(item);
            }
        }
        kept.sort_by_key(|item| (item.section, std::cmp::Reverse(item.age)));
        let mut body = INTRODUCTION.to_owned();
        for section in kept.chunk_by(|a, b| a.section == b.section) {
            let (first, later) = section[0].section.leads();
            body += first;
            body += &section.iter().map(|item| item.text.as_str()).collect::<Vec<_>>().join(later);
        }
        Some(block::wrap(BlockKind::Handoff, &body)).filter(|block| !kept.is_empty() && room.take(block))
    }

    fn items(&self) -> Vec<Item> {
        let mut items = self.requests();
        let is_shown =
            |rule: &String| items.iter().any(|item| item.need != Need::Spare && item.text.contains(rule));
        let rules: Vec<_> = self.rules.iter().filter(|rule| !is_shown(rule)).collect();
        let pending = if self.plan.is_empty() { &self.pending } else { &self.plan };
        let read = self.read.iter().filter(|path| !self.edited.contains(path));
        for (section, texts, need, plenty) in [
            (Section::Rules, rules, Need::High, 8),
            (Section::Pending, pending.iter().collect(), Need::High, pending.len()),
            (Section::Failing, self.failing.iter().collect(), Need::Vital, 1),
            (Section::Edited, self.edited.iter().collect(), Need::High, NEWEST_FILES),
            (Section::Read, read.collect(), Need::High, NEWEST_FILES),
        ] {
            items.extend(texts.into_iter().rev().enumerate().map(|(age, text)| Item {
                section,
                need: if age < plenty { need } else { Need::Usual },
                age,
                text: text.clone(),
            }));
        }
        items
    }

    fn requests(&self) -> Vec<Item> {
        let item = |age, need, text| Item { section: Section::Exchanges, need, age, text };
        let is_first = |prompt: &String| self.first_prompt.as_ref() == Some(prompt);
        let answered =
            self.exchanges.iter().rev().enumerate().filter(|(_, exchange)| exchange.answer.is_some());
        let recent =
            answered.take(NEWEST_EXCHANGES).last().map_or(0, |(age, _)| age + 1).max(NEWEST_EXCHANGES);
        let newest = self.exchanges.iter().rev().enumerate().map(|(age, exchange)| {
            let is_whole = age == 0 || is_first(&exchange.prompt);
            let prompt = if is_whole {
                exchange.prompt.clone()
            } else {
                text::clip(&exchange.prompt, SHORT_PROMPT_CHARS)
            };
            let need = match age {
                0 => Need::Vital,
                _ if age < recent || is_whole => Need::High,
                _ => Need::Spare,
            };
            match exchange.answer.as_ref().filter(|_| age < recent) {
                Some(answer) => item(age, need, format!("{prompt}\n  Answer: {answer}")),
                None => item(age, need, prompt),
            }
        });
        let is_listed = self.exchanges.iter().any(|exchange| is_first(&exchange.prompt));
        let first = self.first_prompt.clone().filter(|_| !is_listed);
        newest.chain(first.map(|prompt| item(self.exchanges.len(), Need::High, prompt))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::id::Host;

    fn long_session() -> Handoff {
        let mut handoff =
            Handoff { failing: Some("`make check`: 2 failed".to_owned()), ..Handoff::default() };
        handoff.note_turn("Port the parser to Rust.", Some("Starting."), None);
        handoff.note_turn("Good. Never touch vendor/, it is generated.", Some("Understood."), None);
        for turn in 0..200 {
            let (prompt, answer) =
                (format!("Port module {turn}. {}", "да🙂 ".repeat(300)), "ответ ".repeat(300));
            handoff.note_turn(&prompt, Some(&format!("Ported {turn}. {answer}")), None);
            handoff.note_edited(&[format!("src/parser/module_{turn}.rs")]);
            handoff.note_read(&[format!("legacy/parser/module_{turn}.py")]);
        }
        handoff
    }

    #[test]
    fn a_long_session_keeps_its_goal_its_rules_and_its_newest_work() {
        let shown = long_session().render(&mut Room::new(6_000, Host::Claude)).unwrap();
        for fact in
            ["Port the parser", "Never touch vendor/", "make check", "Ported 196.", "_180.rs", "_180.py"]
        {
            assert!(shown.contains(fact), "{fact} is not in {shown}");
        }
        assert_eq!(shown.matches("Answer: ").count(), 4);
    }

    #[test]
    fn no_budget_is_exceeded() {
        let handoff = long_session();
        for budget in (0..9_000).step_by(97) {
            let length =
                handoff.render(&mut Room::new(budget, Host::Claude)).map_or(0, |shown| text::length(&shown));
            assert!(length <= budget && budget < length + 600, "{length} of {budget}");
        }
        assert_eq!(Handoff::default().render(&mut Room::new(6_000, Host::Claude)), None);
    }
}
