//! Counting by class, and the stretch of time that a count covers.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use strum::VariantArray;

use super::figures;
use crate::base::time::Timestamp;
use crate::digest;
use crate::host::{self, Host};
use crate::turn::record::Purpose;

/// A type whose values things are counted by.
pub trait Class: Copy + Ord + 'static {
    const VALUES: &[Self];

    fn label(self) -> &'static str;
}

/// A count for every value of a class. Zeroes are kept, so that the JSON always has the same fields.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Counts<C: Class>(BTreeMap<C, u64>);

impl<C: Class> Default for Counts<C> {
    fn default() -> Self {
        Self(C::VALUES.iter().map(|&class| (class, 0)).collect())
    }
}

impl<C: Class> Counts<C> {
    pub fn add(&mut self, class: C) {
        self.add_many(class, 1);
    }

    pub fn add_many(&mut self, class: C, many: u64) {
        let count = self.0.entry(class).or_default();
        *count = count.saturating_add(many);
    }

    pub fn of(&self, class: C) -> u64 {
        self.0.get(&class).copied().unwrap_or_default()
    }

    pub fn total(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    /// The values that occur, in the class's order.
    pub fn present(&self) -> impl Iterator<Item = (C, u64)> {
        self.0.iter().map(|(&class, &count)| (class, count)).filter(|&(_, count)| count > 0)
    }

    /// [`Self::present`], by name.
    pub fn labelled(&self) -> Vec<(&'static str, u64)> {
        self.present().map(|(class, count)| (class.label(), count)).collect()
    }
}

impl<C: VariantArray + Into<&'static str> + Copy + Ord> Class for C {
    const VALUES: &[Self] = C::VARIANTS;

    fn label(self) -> &'static str {
        self.into()
    }
}

macro_rules! class {
    ($name:ty: $($value:ident),+) => {
        impl Class for $name {
            const VALUES: &[Self] = &[$(Self::$value),+];

            fn label(self) -> &'static str {
                self.name()
            }
        }
    };
}

class!(Purpose: Briefing, Recall, Request, Hold, Handoff, Fix, Drift);
class!(digest::SessionOutcome: Success, Fail, Abandoned, Unknown);

impl Class for &'static dyn Host {
    const VALUES: &[Self] = host::ALL;

    fn label(self) -> &'static str {
        self.name()
    }
}

/// The first and the last time that was counted. Both are `None` if nothing was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Period {
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl Period {
    pub fn include(&mut self, at: Timestamp) {
        *self = Self { from: Some(self.from.map_or(at, |from| from.min(at))), to: self.to.max(Some(at)) };
    }
}

/// `3 Jan 2026 to 9 Feb 2026`, or one date.
impl fmt::Display for Period {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.from.map(figures::date), self.to.map(figures::date)) {
            (Some(from), Some(to)) if from == to => formatter.write_str(&from),
            (Some(from), Some(to)) => write!(formatter, "{from} to {to}"),
            _ => formatter.write_str("no dates"),
        }
    }
}
