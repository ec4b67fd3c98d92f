//! What one sync notes for the next: names, ids and hashes, and never a memory's text.
//!
//! Every note says what it was true of, and is checked against that. One that is missing only costs time.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::store::Store;
use crate::store::lock::Lock;

/// Another release may redact more, or know more fields, so it compares everything once.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy)]
pub struct Cache<'a> {
    pub store: &'a Store,
    /// `None` in a dry run, which notes nothing.
    pub lock: Option<&'a Lock>,
}

#[derive(Serialize, Deserialize)]
struct Dated<T> {
    release: String,
    note: T,
}

impl Cache<'_> {
    pub fn get<T: DeserializeOwned>(self, key: &[&str]) -> Option<T> {
        let Dated { release, note } = self.store.sync_note(key)?;
        (release == RELEASE).then_some(note)
    }

    pub fn put(self, key: &[&str], note: &impl Serialize) {
        if let Some(lock) = self.lock {
            let _ = self.store.save_sync_note(lock, key, &Dated { release: RELEASE.to_owned(), note });
        }
    }
}
