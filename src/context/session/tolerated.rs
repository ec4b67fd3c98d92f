//! The errors that an event goes on after.

use anyhow::{Error, Result};

use crate::store::lock::Busy;

pub struct Tolerated {
    /// A busy log is no fault until a second event meets it: `forget` or an import may rightly take a while.
    excuses_busy: bool,
    pub(super) first: Option<Error>,
}

impl Tolerated {
    pub(super) fn new(excuses_busy: bool) -> Self {
        Self { excuses_busy, first: None }
    }

    /// For a step that the event can do without. The first such error is reported at the end.
    pub fn tolerate<T>(&mut self, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => return Some(value),
            Err(error) if self.excuses_busy && error.is::<Busy>() => {}
            Err(error) => _ = self.first.get_or_insert(error),
        }
        None
    }

    pub fn is_empty(&self) -> bool {
        self.first.is_none()
    }
}
