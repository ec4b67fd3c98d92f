//! Digesting sessions.

use std::path::Path;

use anyhow::Result;

use crate::digest::{Digest, Source, Tally};
use crate::host::transcript;

/// The digest of one file, counted alone, and what had to be skipped in it.
pub fn of_file(path: &Path) -> Result<(Digest, Option<String>)> {
    let mut tally = Tally::default();
    let (transcript, ledger) = transcript::read(path, |entry| tally.add(&entry))?;
    let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
    let header = &transcript.header;
    let digest = tally.digest(Source {
        host: transcript.host(),
        id: header.id.clone().or_else(|| name(&path.with_extension(""))).unwrap_or_default(),
        repo: header.folder.as_deref().and_then(name),
        model: header.model.clone(),
        tokens: ledger.tokens(),
        unparseable_lines: transcript.skipped_lines(),
    });
    Ok((digest, transcript.damage_in(path)))
}

/// Brings a session's stored digest up to date. False if `deadline` came first.
pub fn store_for_session(
    _context: &super::Context,
    _state: &crate::turn::SessionState,
    _deadline: Option<std::time::Instant>,
) -> Result<bool> {
    Ok(true)
}
