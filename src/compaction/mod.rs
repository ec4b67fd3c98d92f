//! Making a long conversation short.
//!
//! [`compact`] replaces a session's older messages by a [`Summary`], for pipelines that own their context.
//! Hosts write their own summaries; for them, a [`handoff`] keeps the exact facts that a summary loses.

pub mod handoff;
mod mentions;
pub mod session;
mod summary;

use std::collections::HashMap;

use session::{Conversation, Message, MessageBlock, Speaker};
pub use summary::{RoleCounts, Summary};

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The newest messages, which stay as they are.
    pub keep: usize,
    /// The estimate from which a session is compacted.
    pub max_tokens: usize,
}

#[derive(Clone, Debug)]
pub struct Compaction {
    pub session: Conversation,
    /// Of the session as it was given.
    pub estimated_tokens: usize,
    pub was_due: bool,
    pub removed: usize,
    /// Of all the messages ever removed; `None` if none were this time.
    pub summary: Option<Summary>,
}

pub fn compact(mut session: Conversation, limits: Limits) -> Compaction {
    let estimated_tokens = session::estimate(&session.messages);
    let earlier = session.messages.first().and_then(Summary::read);
    let start = usize::from(earlier.is_some());
    let live = &session.messages[start..];
    let was_due = live.len() > limits.keep && session::estimate(live) >= limits.max_tokens;
    let removed = if was_due { safe_cut(live, live.len() - limits.keep) } else { 0 };
    let mut summary = None;
    if removed > 0 {
        let summary = summary.insert(earlier.unwrap_or_default());
        for message in &live[..removed] {
            summary.add(message);
        }
        session.messages.splice(..start + removed, [Message::text(Speaker::System, summary.message())]);
    }
    Compaction { session, estimated_tokens, was_due, removed, summary }
}

/// The latest cut, no later than `place`, that parts no result from its call. Model APIs reject those.
fn safe_cut(messages: &[Message], mut place: usize) -> usize {
    let mut calls = HashMap::new();
    let mut pairs = Vec::new();
    for (index, message) in messages.iter().enumerate() {
        for block in &message.blocks {
            match block {
                MessageBlock::ToolUse { id, .. } => _ = calls.insert(id, index),
                MessageBlock::ToolResult { tool_use_id, .. } => {
                    if let Some(&call) = calls.get(tool_use_id) {
                        pairs.push((call, index));
                    }
                }
                MessageBlock::Text { .. } => {}
            }
        }
    }
    for (call, result) in pairs.into_iter().rev() {
        if result >= place {
            place = place.min(call);
        }
    }
    place
}

fn push_newest<T>(items: &mut Vec<T>, item: T, limit: usize) {
    items.push(item);
    items.drain(..items.len().saturating_sub(limit));
}

/// [`push_newest`], moving the item if it is there already.
fn renew(items: &mut Vec<String>, item: String, limit: usize) {
    items.retain(|known| *known != item);
    push_newest(items, item, limit);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn message() -> impl Strategy<Value = Message> {
        let words = "((TODO |next|src/[a-z]\\.rs |Tools:|  - |</summary>|é|\n|\r| ){0,6}|x{190,210})";
        let role = prop::sample::select(vec![Speaker::User, Speaker::Assistant, Speaker::Tool]);
        let block = prop_oneof![
            words.prop_map(|text| MessageBlock::Text { text }),
            ("[a-d]", words).prop_map(|(id, name)| MessageBlock::ToolUse { id, name, input: String::new() }),
            ("[a-d]", any::<bool>()).prop_map(|(tool_use_id, is_error)| {
                MessageBlock::ToolResult {
                    tool_use_id,
                    tool_name: "Bash".into(),
                    output: String::new(),
                    is_error,
                }
            }),
        ];
        (role, prop::collection::vec(block, 0..3)).prop_map(|(role, blocks)| Message::new(role, blocks))
    }

    fn run(messages: Vec<Message>, keep: usize) -> Compaction {
        compact(Conversation { messages, ..Conversation::default() }, Limits { keep, max_tokens: 0 })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn two_compactions_give_the_summary_of_one(messages in prop::collection::vec(message(), 1..30), keep in 1..30_usize) {
            let twice = run(run(messages.clone(), keep).session.messages, 0);
            prop_assert_eq!(twice.summary, run(messages, 0).summary);
        }

        #[test]
        fn no_kept_result_loses_its_call(messages in prop::collection::vec(message(), 1..12), keep in 0..8_usize) {
            let removed = run(messages.clone(), keep).removed;
            let orphans = |from: usize| {
                let mut calls = Vec::new();
                let blocks = messages.iter().enumerate().skip(from).flat_map(|(at, message)| {
                    message.blocks.iter().map(move |block| (at, block))
                });
                blocks.filter(|(at, block)| match block {
                    MessageBlock::ToolUse { id, .. } => (calls.push(id), false).1,
                    MessageBlock::ToolResult { tool_use_id, .. } => *at >= removed && !calls.contains(&tool_use_id),
                    MessageBlock::Text { .. } => false,
                }).count()
            };
            prop_assert_eq!(orphans(removed), orphans(0));
        }
    }
}
