//! Adding afterwit's entries to one file's text, so that removing them gives back the same bytes.
//!
//! The editors keep every value and comment, but not every space: `{}` and `{ }` look alike once they
//! have been filled. A [`Receipt`] holds that difference.

use anyhow::Result;

use crate::base::id::short_hash;
use crate::host::setup::SettingsFile;
use crate::store::installs::{Receipt, Spacing};

/// The text with our entries, and the receipt that undoes them. `None` stands for no file.
pub fn install(target: &SettingsFile, text: Option<&str>, receipt: &Receipt) -> Result<(String, Receipt)> {
    let original = uninstall(target, text, receipt)?;
    let installed = target.add(text.unwrap_or_default())?;
    let existed = original.is_some();
    let original = original.unwrap_or_default();
    let containers = target.containers(&original)?;
    let spacing = spacing(&target.remove(&installed, &containers)?, &original).unwrap_or_default();
    Ok((installed, Receipt { existed, containers, spacing }))
}

/// The text without our entries, or `None` if the file held nothing else and was ours to begin with.
pub fn uninstall(target: &SettingsFile, text: Option<&str>, receipt: &Receipt) -> Result<Option<String>> {
    let Some(text) = text else { return Ok(None) };
    let bare = target.remove(text, &receipt.containers)?;
    if bare == text {
        return Ok(Some(bare));
    }
    Ok((receipt.existed || !bare.trim().is_empty()).then(|| respace(&bare, &receipt.spacing)))
}

/// Each character that is not spacing, after the gap before it, and then the last gap.
fn pieces(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let is_spacing = |c: char| c.is_ascii_whitespace() || c == ',';
    // The editors take a file of any blanks for an empty one.
    let body = if text.trim().is_empty() { "" } else { text.trim_end_matches(is_spacing) };
    let pieces = body.split_inclusive(move |c| !is_spacing(c));
    let split =
        pieces.map(move |piece| piece.split_at(piece.len() - piece.trim_start_matches(is_spacing).len()));
    split.chain([(&text[body.len()..], "")])
}

/// How to turn `bare` into `original`, if they differ in spacing alone.
fn spacing(bare: &str, original: &str) -> Option<Spacing> {
    let mut spacing = Spacing { of: short_hash(&[bare]), ..Spacing::default() };
    for (index, ((gap, character), (wanted, expected))) in pieces(bare).zip(pieces(original)).enumerate() {
        if character != expected {
            return None;
        }
        if gap != wanted {
            spacing.gaps.insert(index, wanted.to_owned());
        }
    }
    Some(spacing)
}

fn respace(bare: &str, spacing: &Spacing) -> String {
    if short_hash(&[bare]) != spacing.of {
        return bare.to_owned();
    }
    let pieces = pieces(bare).enumerate();
    pieces
        .flat_map(|(index, (gap, character))| {
            [spacing.gaps.get(&index).map_or(gap, String::as_str), character]
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_of_unusual_blanks_is_given_back() {
        for original in ["\u{b}", " \u{a0}\n"] {
            assert_eq!(respace("", &spacing("", original).unwrap()), original);
        }
    }
}
