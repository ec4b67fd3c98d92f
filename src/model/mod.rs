//! Installing the embedding model. This is the only code that downloads anything.
//!
//! Two files are fetched at a fixed revision, and their SHA-256 is checked before anything is written.

mod download;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::recall::embedding;
use crate::recall::embedding::Use;
use crate::store::Store;

const NAME: &str = "all-MiniLM-L6-v2";
const HUB: &str = "https://huggingface.co";
const REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

/// A file of the model as it was published.
struct Published {
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
}

const NETWORK: Published = Published {
    path: "onnx/model_quantized.onnx",
    bytes: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
const VOCABULARY: Published = Published {
    path: "vocab.txt",
    bytes: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
pub const DOWNLOAD_BYTES: u64 = NETWORK.bytes + VOCABULARY.bytes;

#[derive(Debug, Serialize)]
pub struct ModelStatus {
    pub name: &'static str,
    #[serde(flatten)]
    pub state: ModelState,
    pub path: PathBuf,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum ModelState {
    Absent,
    Installed,
    Damaged { problem: String },
}

/// Checks every byte of the model.
pub fn status(store: &Store) -> ModelStatus {
    let state = match store.encoder(Use::Backlog) {
        Ok(None) => ModelState::Absent,
        Ok(Some(_)) => ModelState::Installed,
        Err(error) => ModelState::Damaged { problem: error.root_cause().to_string() },
    };
    ModelStatus { name: NAME, state, path: store.model_path() }
}

pub enum ModelSource {
    /// The address of the Hugging Face Hub, or of a mirror.
    Hub(String),
    Folder(PathBuf),
}

impl ModelSource {
    pub fn hub() -> Self {
        let mirror = std::env::var("HF_ENDPOINT").ok().filter(|address| !address.is_empty());
        Self::Hub(mirror.as_deref().unwrap_or(HUB).trim_end_matches('/').to_owned())
    }

    fn fetch(&self, file: &Published, advance: &dyn Fn(u64)) -> Result<Vec<u8>> {
        match self {
            Self::Hub(hub) => {
                let address = format!("{hub}/{REPOSITORY}/resolve/{REVISION}/{}", file.path);
                download::fetch(&address, |body| file.read(body, advance))
            }
            Self::Folder(folder) => {
                // As in a clone of the repository, or as a browser saves it.
                let nested = folder.join(file.path);
                let name = Path::new(file.path).file_name().unwrap_or_default();
                let path = if nested.exists() { nested } else { folder.join(name) };
                let attempt = || file.read(File::open(&path)?, advance);
                attempt().with_context(|| format!("could not read {}", path.display()))
            }
        }
    }
}

impl Published {
    /// Reads this very file, or fails. An endless source is given up just past the right size.
    fn read(&self, source: impl Read, advance: &dyn Fn(u64)) -> Result<Vec<u8>> {
        let mut source = source.take(self.bytes + 1);
        let mut bytes = Vec::new();
        while let count @ 1.. = source.by_ref().take(1 << 16).read_to_end(&mut bytes)? {
            advance(count as u64);
        }
        let (size, expected) = (bytes.len() as u64, self.bytes);
        ensure!(size >= expected, "it ends after {size} of {expected} bytes");
        let sha256 = data_encoding::HEXLOWER.encode(&Sha256::digest(&bytes));
        ensure!(sha256 == self.sha256, "it is not the published file, whose SHA-256 is {}", self.sha256);
        Ok(bytes)
    }
}

/// Nothing is written until both files have been checked. `advance` is told of the bytes as they arrive.
pub fn install(store: &Store, source: &ModelSource, advance: &dyn Fn(u64)) -> Result<()> {
    let vocabulary = String::from_utf8(source.fetch(&VOCABULARY, advance)?)?;
    let prepared = embedding::prepare(&source.fetch(&NETWORK, advance)?, &vocabulary)?;
    store.save_model(&prepared)
}
