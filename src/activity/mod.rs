//! What tool calls show: their causes, drift from the work in hand, fixes, and evidence for a verdict.
//!
//! A host's [`call::Call`] and its result are reduced once, to a [`seen::ObservedCall`]. The session's
//! [`watch::Watch`] hands that to `link`, `fix` and `evidence`, and the project's [`work::Work`] says
//! which item it belongs to. Nothing here reads a log or compiles a regex, since it runs after every call.

pub mod attempt;
pub mod call;
pub mod check;
pub mod drift;
pub mod event;
mod evidence;
pub mod fingerprint;
pub mod fix;
mod link;
mod lint;
mod output;
pub mod path;
mod remedy;
pub mod role;
pub mod run;
pub mod seen;
pub mod shell;
pub mod sighting;
pub mod summary;
mod test_code;
#[cfg(test)]
mod tests;
pub mod tree;
pub mod watch;
pub mod work;

/// Adds an item to a list that keeps only its newest `limit`.
pub fn push_bounded<T>(list: &mut Vec<T>, item: T, limit: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(limit));
}

/// Stands in the state for a text that is only ever compared.
pub fn hash(text: &str) -> u32 {
    xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32
}
