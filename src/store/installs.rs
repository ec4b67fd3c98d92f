//! `installs/receipts.json`: what `uninstall` cannot tell from a host's settings alone.
//!
//! It holds paths, keys and whitespace, and never a setting's value. It goes with the last installation.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::file::{self, Durability};
use super::lock::{self, Lock};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipts {
    /// By the path of the settings file.
    pub files: BTreeMap<PathBuf, Receipt>,
    /// The folders that `install` made.
    pub folders: BTreeSet<PathBuf>,
}

/// How a settings file was before afterwit's entries went in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    pub existed: bool,
    /// JSON pointers of the objects and lists that were there already.
    pub containers: BTreeSet<String>,
    pub spacing: Spacing,
}

/// The gaps between characters that adding and removing the entries does not put back as they were.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spacing {
    /// A hash of the text that `gaps` apply to.
    pub of: String,
    /// The original gap before each character so numbered.
    pub gaps: BTreeMap<usize, String>,
}

impl Store {
    fn receipts_folder(&self) -> PathBuf {
        self.root.join("installs")
    }

    fn receipts_path(&self) -> PathBuf {
        self.receipts_folder().join("receipts.json")
    }

    pub fn receipts(&self) -> Result<Receipts> {
        Ok(file::read_json(&self.receipts_path())?.unwrap_or_default())
    }

    /// Opens the receipts for a change, counting the folders made for them among those that `install` made.
    pub fn lock_receipts(&self) -> Result<(Lock, Receipts)> {
        let folder = self.receipts_folder();
        let made = missing_folders(&folder);
        let lock = self.lock(&folder)?;
        let mut receipts: Receipts = file::read_json_or_set_aside(&self.receipts_path())?.unwrap_or_default();
        receipts.folders.extend(made);
        Ok((lock, receipts))
    }

    pub fn save_receipts(&self, _held: &Lock, receipts: &Receipts) -> Result<()> {
        file::write_json(&self.receipts_path(), Durability::Synced, receipts)
    }

    /// Saves the receipts, or deletes them if none is left, and removes the folders of ours that are empty.
    pub fn close_receipts(&self, lock: Lock, mut receipts: Receipts) -> Result<()> {
        remove_empty(&receipts.folders);
        receipts.folders.retain(|folder| folder.exists());
        if !receipts.files.is_empty() {
            return self.save_receipts(&lock, &receipts);
        }
        drop(lock);
        file::remove(&self.receipts_path())?;
        file::remove(&self.receipts_folder().join(lock::FILE_NAME))?;
        receipts.folders.insert(self.receipts_folder());
        remove_empty(&receipts.folders);
        Ok(())
    }
}

/// Deepest first. A folder that holds anything refuses, and stays.
fn remove_empty(folders: &BTreeSet<PathBuf>) {
    for folder in folders.iter().rev() {
        let _ = fs::remove_dir(folder);
    }
}

/// The folders that must be made for `folder` to exist.
pub fn missing_folders(folder: &std::path::Path) -> Vec<PathBuf> {
    folder.ancestors().take_while(|folder| !folder.exists()).map(Into::into).collect()
}
