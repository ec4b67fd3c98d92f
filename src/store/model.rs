//! The installed model: one file in `model/`, so that it is there in whole or not at all.
//!
//! It is kept outside `cache/` because only a download can bring it back.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Store;
use super::file::{self, Durability};
use crate::recall::embedding::{Encoder, Use};

impl Store {
    pub fn model_path(&self) -> PathBuf {
        self.root.join("model/all-MiniLM-L6-v2.bin")
    }

    /// `None` if no model is installed, and an error if it is damaged.
    pub fn encoder(&self, purpose: Use) -> Result<Option<Encoder>> {
        let path = self.model_path();
        let Some(file) = file::if_present(File::open(&path), &path)? else { return Ok(None) };
        let prepared = super::mapped::map(&file);
        let encoder = prepared.map_err(Into::into).and_then(|prepared| Encoder::new(prepared, purpose));
        encoder.map(Some).with_context(|| {
            format!("the model {} is damaged, and `afterwit model install` replaces it", path.display())
        })
    }

    pub fn save_model(&self, prepared: &[u8]) -> Result<()> {
        file::replace(&self.model_path(), Durability::Synced, |writer| Ok(writer.write_all(prepared)?))
    }

    /// Says whether there was one.
    pub fn remove_model(&self) -> Result<bool> {
        let path = self.model_path();
        match fs::remove_file(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(false),
            result => result.map(|()| true).with_context(|| format!("could not remove {}", path.display())),
        }
    }
}
