//! What is left of a budget of characters, and of the cap above which a host cuts a hook's context.

use crate::base::id::Host;
use crate::base::text;

#[derive(Clone, Copy)]
pub struct Budget {
    chars: usize,
    host: Host,
    host_units: usize,
}

impl Budget {
    pub fn new(host: Host) -> Self {
        Self { chars: 0, host, host_units: 9_800 }
    }

    /// Starts the next budget under the same cap.
    pub fn renew(&mut self, chars: usize) {
        self.chars = chars;
    }

    /// Spends what `text` costs, if that much is left.
    pub fn take(&mut self, text: &str) -> bool {
        let units = match self.host {
            Host::Codex => text.len() + 2 * text.matches('<').count(),
            Host::Claude | Host::Gemini => text.encode_utf16().count(),
        };
        let chars = text::length(text);
        let fits = chars <= self.chars && units <= self.host_units;
        if fits {
            self.chars -= chars;
            self.host_units -= units;
        }
        fits
    }
}
