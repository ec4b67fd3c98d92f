//! Transcripts that their host has compressed.

use std::io::{self, BufRead, Read};
use std::path::Path;

use ruzstd::decoding::{FrameDecoder, StreamingDecoder};

pub fn is_named(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// The content of all the frames in a file. The library's reader ends with the first.
pub struct Decoder<R: Read>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> Decoder<R> {
    pub fn new(mut source: R) -> io::Result<Self> {
        if source.fill_buf()?.is_empty() {
            return Ok(Self(None));
        }
        Ok(Self(Some(StreamingDecoder::new(source).map_err(damaged)?)))
    }
}

impl<R: BufRead> Read for Decoder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.0 {
            let length = frame.read(buffer).map_err(damaged)?;
            if length > 0 || buffer.is_empty() {
                return Ok(length);
            }
            if let Some(finished) = self.0.take() {
                *self = Self::new(finished.into_inner())?;
            }
        }
        Ok(0)
    }
}

fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("its zstd data is damaged or cut short ({cause})"))
}
