//! The result of a command as its host keeps it on disk, when the hook's payload may have only a part.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::activity::call::CallStatus;

#[derive(Debug)]
pub enum KeptResult {
    /// The payload has all there is.
    InPayload,
    Found {
        /// `None` if the payload's stands.
        status: Option<CallStatus>,
        output: String,
    },
    /// The payload has a part, and the rest cannot be read.
    Lost,
}

/// A host's file, to be read a bounded piece at a time.
pub(super) struct KeptFile {
    file: File,
    pub length: u64,
}

impl KeptFile {
    pub fn open(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        // Opening a pipe would wait for its writer.
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        Ok(Self { file: File::open(path)?, length: metadata.len() })
    }

    pub fn head(&mut self, most: u64) -> io::Result<Vec<u8>> {
        self.read(0, most)
    }

    pub fn tail(&mut self, most: u64) -> io::Result<Vec<u8>> {
        self.read(self.length.saturating_sub(most), most)
    }

    fn read(&mut self, start: u64, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(most.min(self.length) as usize);
        self.file.seek(SeekFrom::Start(start))?;
        self.file.by_ref().take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}
