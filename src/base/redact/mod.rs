//! Taking secrets and private spans out of text before it is stored.
//!
//! `blocks` finds what spans lines. Then a pass visits each word, and asks the table in `rules` whether a
//! secret starts or is introduced there. A rule looks a bounded way ahead unless it hits, so time is linear.
//! None is a regex: every hook comes here, and compiling one would cost more than the rest of the hook.

mod address;
mod assignment;
mod blocks;
mod command;
mod header;
mod judge;
mod look;
mod name;
mod position;
mod rules;
mod sentence;
mod site;
#[cfg(test)]
mod tests;
mod token;
mod value;

use std::borrow::Cow;
use std::ops::Range;

use command::Invoked;
use site::{Site, next_word, range_in};

pub const MARKER: &str = "[REDACTED]";

/// Taking one secret out can bring another within a rule's reach, so passes repeat until one finds nothing.
/// The bound keeps time linear whatever the text.
const MOST_PASSES: usize = 6;

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    for _ in 0..MOST_PASSES {
        let without_blocks = redact_blocks(&text);
        let secrets = secrets_in(&without_blocks, rules::find);
        match replace(without_blocks, secrets) {
            Cow::Owned(clean) if clean != text => text = Cow::Owned(clean),
            _ => break,
        }
    }
    text
}

/// Takes out only what spans lines, and is far faster than [`redact`]. After it, a text can be cut between
/// lines without parting a block from its opening.
pub fn redact_blocks(text: &str) -> Cow<'_, str> {
    let mut text = blocks::without_private_spans(text);
    for find in [blocks::private_keys, blocks::kubernetes_data] {
        let secrets = find(&text);
        text = replace(text, secrets);
    }
    text
}

fn secrets_in(text: &str, find: impl for<'a> Fn(&Site<'a>) -> Option<&'a str>) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    let mut command = Invoked::default();
    let mut at = 0;
    while let Some(word) = next_word(text, at) {
        command.follow(&text[at..word.start], &text[word.clone()], &text[word.end..]);
        at = word.end;
        let site = Site::new(text, word, command);
        if let Some(secret) = find(&site) {
            let secret = range_in(text, secret);
            at = at.max(secret.end);
            secrets.push(secret);
        }
    }
    secrets
}

/// The secrets are in order of their starts.
fn replace(text: Cow<'_, str>, secrets: Vec<Range<usize>>) -> Cow<'_, str> {
    if secrets.is_empty() {
        return text;
    }
    let mut clean = String::with_capacity(text.len());
    let mut copied = 0;
    for secret in secrets {
        if secret.start >= copied {
            clean.extend([&text[copied..secret.start], MARKER]);
        }
        copied = copied.max(secret.end);
    }
    Cow::Owned(clean + &text[copied..])
}
