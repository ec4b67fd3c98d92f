//! Not built yet.

/// The handoff as a block, within `room`, which it uses up. The same state gives the same text.
pub fn compose(
    _session: &mut super::OpenSession<'_>,
    _room: &mut crate::base::block::Room,
) -> anyhow::Result<Option<String>> {
    Ok(None)
}
