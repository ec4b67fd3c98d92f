//! What is left of a budget of characters, and of the cap above which a host cuts a hook's context.

use crate::base::text;
use crate::host::Protocol;

#[derive(Clone, Copy)]
pub struct Budget {
    pub chars: usize,
    measure: fn(&str) -> usize,
    host_units: usize,
}

impl Budget {
    pub fn new(host: &Protocol) -> Self {
        Self { chars: 0, measure: host.measure, host_units: host.context_cap }
    }

    /// Spends what `text` costs, if that much is left.
    pub fn take(&mut self, text: &str) -> bool {
        let (chars, units) = (text::length(text), (self.measure)(text));
        let fits = chars <= self.chars && units <= self.host_units;
        if fits {
            self.chars -= chars;
            self.host_units -= units;
        }
        fits
    }
}
