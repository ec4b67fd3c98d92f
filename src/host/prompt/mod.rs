//! Telling what a person typed from what a host or a hook wrote in the user's role.
//!
//! Each host has one table of [`Additions`]. Hosts do not escape what they attach, so a file may hold the
//! marker that should end it. Where that leaves doubt, more is dropped rather than less.

mod element;

use super::Host;
use crate::base::block;

/// What one host adds to a prompt or sends as one, in the order in which it is taken away.
pub struct Additions {
    /// How a line starts after which there are only attachments.
    pub appendices: &'static [&'static str],
    /// Elements that may stand anywhere beside the typed text.
    pub context: &'static [&'static str],
    /// Elements that stand before the typed text, if there is any.
    pub fragments: &'static [&'static str],
    pub preambles: &'static [Preamble],
    /// Elements that open a message of which nothing was typed.
    pub envelopes: &'static [&'static str],
    /// How other such messages start. A last newline here also matches the end of the message.
    pub notices: &'static [&'static str],
    /// Elements whose content is the user's.
    pub wrappers: &'static [&'static str],
}

/// Sections that come before the typed text.
pub struct Preamble {
    /// The lines that it may start with. With none, `request` alone gives it away.
    pub headings: &'static [&'static str],
    /// The line that it ends with.
    pub request: &'static str,
}

/// The typed part of a message in the user's role, or `None` if there is none.
pub fn typed(host: &dyn Host, message: &str) -> Option<String> {
    let additions = host.additions();
    let mut text = block::strip(additions.before_appendix(message));
    for name in additions.context {
        text = element::remove(&text, name);
    }
    let mut request = additions.after_fragments(text.trim());
    for preamble in additions.preambles {
        request = preamble.strip(request).trim_start();
    }
    if additions.is_hosts_own(request) {
        return None;
    }
    // Last, so that a paste which starts like a host's message stays.
    let mut request = request.to_owned();
    for name in additions.wrappers {
        request = element::unwrap(&request, name);
    }
    let request = request.trim();
    (!request.is_empty()).then(|| request.to_owned())
}

impl Additions {
    fn before_appendix<'a>(&self, message: &'a str) -> &'a str {
        let starts = self.appendices.iter().filter_map(|start| lines_starting(message, start).next());
        &message[..starts.min().unwrap_or(message.len())]
    }

    fn after_fragments<'a>(&self, mut text: &'a str) -> &'a str {
        while let Some(rest) = self.fragments.iter().find_map(|name| element::after_leading(text, name)) {
            text = rest.trim_start();
        }
        text
    }

    fn is_hosts_own(&self, text: &str) -> bool {
        self.envelopes.iter().any(|name| element::after_leading(text, name).is_some())
            || self
                .notices
                .iter()
                .any(|start| text.starts_with(start) || start.strip_suffix('\n') == Some(text))
    }
}

impl Preamble {
    fn strip<'a>(&self, text: &'a str) -> &'a str {
        let first_line = text.lines().next().unwrap_or_default().trim_end();
        let has_heading = self.headings.contains(&first_line);
        match lines_starting(text, self.request).last() {
            Some(at) if has_heading || self.headings.is_empty() => &text[at + self.request.len()..],
            None if has_heading => "",
            _ => text,
        }
    }
}

/// Where each line begins that starts with `start`.
fn lines_starting(text: &str, start: &str) -> impl Iterator<Item = usize> {
    text.match_indices(start).map(|(at, _)| at).filter(|&at| starts_line(text, at))
}

fn starts_line(text: &str, at: usize) -> bool {
    at == 0 || text[..at].ends_with('\n')
}

#[cfg(test)]
mod tests;
