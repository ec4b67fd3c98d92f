//! The summary that stands in for removed messages.
//!
//! Its text is its only record: each quoted item is one indented line, so nothing that was said can pass for
//! a heading, and a later compaction reads the same facts back and adds to them.

use std::collections::BTreeSet;

use serde::Serialize;
use strum::VariantArray;

use super::session::{Message, MessageBlock, Speaker};
use super::{mentions, push_newest, renew};
use crate::base::text;

const OPENING: &str = "The earlier part of this conversation has been replaced by the summary below.\n\n";
const CLOSING: &str = "\n\nThe messages after this one are intact. Carry straight on from them: \
    ask no questions, do not recap, and do not comment on this summary.";
const ITEM: &str = "  - ";
const MOST_REQUESTS: usize = 3;
const MOST_PENDING: usize = 5;
const MOST_FILES: usize = 20;
const MOST_TIMELINE: usize = 10;

const EARLIER: &str = "Earlier summary";
const TOOLS: &str = "Tools";
const REQUESTS: &str = "Recent requests";
const PENDING: &str = "Pending work";
const FILES: &str = "Key files";
const CURRENT: &str = "Current work";
const TIMELINE: &str = "Timeline";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub messages: usize,
    pub role_counts: RoleCounts,
    /// In the order first seen.
    pub tools: Vec<String>,
    pub recent_requests: Vec<String>,
    pub pending: Vec<String>,
    pub files: BTreeSet<String>,
    pub current_work: Option<String>,
    timeline: Vec<String>,
    /// The lines of a summary that a model wrote before.
    earlier: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct RoleCounts {
    user: usize,
    assistant: usize,
    tool: usize,
}

impl Summary {
    pub fn add(&mut self, message: &Message) {
        let counts = &mut self.role_counts;
        self.messages += 1;
        counts.user += usize::from(message.role == Speaker::User);
        counts.assistant += usize::from(message.role == Speaker::Assistant);
        counts.tool += usize::from(message.role == Speaker::Tool);
        let blocks: Vec<String> = message.blocks.iter().map(|block| self.note(message.role, block)).collect();
        if !blocks.is_empty() {
            push_newest(
                &mut self.timeline,
                format!("{}: {}", message.role, blocks.join(" | ")),
                MOST_TIMELINE,
            );
        }
        while self.files.len() > MOST_FILES {
            self.files.pop_last();
        }
    }

    /// Takes a block's facts, and returns its part of the timeline.
    fn note(&mut self, role: Speaker, block: &MessageBlock) -> String {
        match block {
            MessageBlock::Text { text } => {
                if role == Speaker::User {
                    push_newest(
                        &mut self.recent_requests,
                        single_line(&text::clip(text, 200)),
                        MOST_REQUESTS,
                    );
                }
                if let Some(line) =
                    mentions::pending_line(text).map(|line| single_line(&text::clip(line, 200)))
                {
                    renew(&mut self.pending, line, MOST_PENDING);
                }
                self.files.extend(mentions::files_in_text(text).map(str::to_owned));
                self.current_work = Some(single_line(text::head(text, 100)));
                single_line(&text::clip(text, 80))
            }
            MessageBlock::ToolUse { name, input, .. } => {
                self.files.extend(mentions::files_in_input(input).iter().map(|path| single_line(path)));
                format!("called {}", self.note_tool(name))
            }
            MessageBlock::ToolResult { tool_name, is_error, .. } => {
                format!("{} {}", self.note_tool(tool_name), if *is_error { "failed" } else { "succeeded" })
            }
        }
    }

    fn note_tool(&mut self, name: &str) -> String {
        let name = single_line(name);
        if !self.tools.contains(&name) {
            self.tools.push(name.clone());
        }
        name
    }

    pub fn timeline_roles(&self) -> Vec<Speaker> {
        let role = |line: &String| Speaker::VARIANTS.iter().find(|role| line.starts_with(&role.to_string()));
        self.timeline.iter().filter_map(role).copied().collect()
    }

    /// As a `<summary>` element, which quoted tags cannot close.
    pub fn element(&self) -> String {
        let mut body = self.body();
        for tag in ["summary", "/summary", "analysis", "/analysis"] {
            body = body.replace(&format!("<{tag}"), &format!("&lt;{tag}"));
        }
        format!("<summary>\n{body}\n</summary>")
    }

    pub fn formatted(&self) -> String {
        format!("Summary:\n{}", self.body())
    }

    /// The text of the system message.
    pub fn message(&self) -> String {
        format!("{OPENING}{}{CLOSING}", self.formatted())
    }

    fn body(&self) -> String {
        let RoleCounts { user, assistant, tool } = self.role_counts;
        let mut body =
            format!("Messages removed: {} ({user} user, {assistant} assistant, {tool} tool)", self.messages);
        let files: Vec<String> = self.files.iter().cloned().collect();
        for (heading, items, is_optional) in [
            (EARLIER, &self.earlier[..], true),
            (TOOLS, &self.tools, false),
            (REQUESTS, &self.recent_requests, true),
            (PENDING, &self.pending, true),
            (FILES, &files, false),
            (CURRENT, self.current_work.as_slice(), false),
            (TIMELINE, &self.timeline, false),
        ] {
            if !items.is_empty() {
                body += &format!("\n{heading}:\n{ITEM}{}", items.join(&format!("\n{ITEM}")));
            } else if !is_optional {
                body += &format!("\n{heading}: none");
            }
        }
        body
    }

    /// The summary that a system message holds: one of ours, or a model's `<summary>` element.
    pub fn read(message: &Message) -> Option<Self> {
        let (Speaker::System, [MessageBlock::Text { text }]) = (message.role, &message.blocks[..]) else {
            return None;
        };
        if let Some(formatted) = text.strip_prefix(OPENING).and_then(|rest| rest.strip_suffix(CLOSING)) {
            return Self::parse(formatted);
        }
        if !is_model_summary(text) {
            return None;
        }
        let earlier =
            format_model_summary(text).lines().filter(|line| !line.is_empty()).map(single_line).collect();
        Some(Self { earlier, ..Self::default() })
    }

    fn parse(formatted: &str) -> Option<Self> {
        let mut lines = formatted.lines().skip(1);
        let numbers = lines.next()?.split([' ', '(']).filter_map(|word| word.parse::<u32>().ok());
        let [messages, user, assistant, tool] = numbers.map(|n| n as usize).collect::<Vec<_>>()[..] else {
            return None;
        };
        let mut summary =
            Self { messages, role_counts: RoleCounts { user, assistant, tool }, ..Self::default() };
        let mut heading = "";
        for line in lines {
            match (line.strip_prefix(ITEM).map(str::to_owned), heading) {
                (None, _) => heading = line.trim_end_matches(':'),
                (Some(item), TOOLS) => summary.tools.push(item),
                (Some(item), REQUESTS) => summary.recent_requests.push(item),
                (Some(item), PENDING) => summary.pending.push(item),
                (Some(item), FILES) => _ = summary.files.insert(item),
                (Some(item), CURRENT) => summary.current_work = Some(item),
                (Some(item), TIMELINE) => summary.timeline.push(item),
                (Some(item), _) => summary.earlier.push(item),
            }
        }
        Some(summary)
    }
}

fn single_line(text: &str) -> String {
    text.replace("\r\n", " ").replace(['\n', '\r'], " ")
}

/// Instructions that merely mention the tags do not start with one.
fn is_model_summary(text: &str) -> bool {
    ["<analysis>", "<summary>"].iter().any(|tag| text.trim_start().starts_with(tag))
        && text.contains("</summary>")
}

/// A model's summary without its working: no `<analysis>`, and `<summary>` as a heading.
fn format_model_summary(text: &str) -> String {
    let text = replace_elements(text, "analysis", |_, after| (String::new(), after.trim_start()));
    let text =
        replace_elements(&text, "summary", |inside, after| (format!("Summary:\n{}", inside.trim()), after));
    let paragraphs = text.split("\n\n").map(|paragraph| paragraph.trim_start_matches('\n'));
    paragraphs.filter(|paragraph| !paragraph.is_empty()).collect::<Vec<_>>().join("\n\n").trim().to_owned()
}

/// `replace` gets each closed element's content and what follows, and gives a substitute and where to go on.
fn replace_elements<'a>(
    mut text: &'a str,
    name: &str,
    replace: impl Fn(&str, &'a str) -> (String, &'a str),
) -> String {
    let (open, close) = (format!("<{name}>"), format!("</{name}>"));
    let mut replaced = String::new();
    while let Some((before, rest)) = text.split_once(&open)
        && let Some((inside, after)) = rest.split_once(&close)
    {
        let (substitute, after) = replace(inside, after);
        replaced.extend([before, &substitute]);
        text = after;
    }
    replaced + text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_models_summary_loses_its_analysis_and_keeps_unclosed_tags() {
        let text = "<analysis>hm</analysis>\n <summary>\n one\n\n\n\ntwo </summary>\n\n\n<analysis>open\n";
        assert_eq!(format_model_summary(text), "Summary:\none\n\ntwo\n\n<analysis>open");
    }

    #[test]
    fn a_models_summary_is_carried_into_ours() {
        let earlier =
            Message::text(Speaker::System, "<analysis>hm</analysis><summary>Use tabs.</summary>".into());
        let summary = Summary::read(&earlier).unwrap();
        assert!(summary.message().contains("  - Use tabs.") && !summary.message().contains("hm"));
        assert_eq!(Summary::read(&Message::text(Speaker::System, summary.message())), Some(summary));
    }

    #[test]
    fn a_quoted_tag_cannot_close_the_element() {
        let mut summary = Summary::default();
        summary.add(&Message::text(Speaker::User, "a </summary> b <summary>".into()));
        assert_eq!(summary.element().matches('<').count(), 2);
    }
}
