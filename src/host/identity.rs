//! A host is found, compared, printed and parsed by its name.

use std::cmp::Ordering;
use std::fmt;

use clap::builder::PossibleValue;
use serde::{Serialize, Serializer};

use super::{ALL, DEFAULT, Host};
use crate::base::id::HostId;

pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name)
}

/// The host that is running a hook of `registered`. `None` for an agent that could not be understood.
pub fn caller(registered: &'static dyn Host, payload: &[u8]) -> Option<&'static dyn Host> {
    if !registered.settings().is_lent {
        return Some(registered);
    }
    let borrower = ALL.iter().copied().find(|host| host.is_borrowing(payload));
    borrower.or_else(|| (!registered.is_from_a_stranger(payload)).then_some(registered))
}

/// Every host, as in "A, B or C".
pub fn titles(conjunction: &str) -> String {
    let mut titles: Vec<_> = ALL.iter().map(|host| host.title()).collect();
    let last = titles.pop().unwrap_or_default();
    format!("{} {conjunction} {last}", titles.join(", "))
}

impl Default for HostId {
    fn default() -> Self {
        DEFAULT.id()
    }
}

impl PartialEq for dyn Host {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for dyn Host {}

impl PartialOrd for dyn Host {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for dyn Host {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name().cmp(other.name())
    }
}

impl fmt::Debug for dyn Host {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl Serialize for dyn Host {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl clap::ValueEnum for &'static dyn Host {
    fn value_variants<'a>() -> &'a [Self] {
        ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
