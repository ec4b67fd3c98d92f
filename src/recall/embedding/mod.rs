//! The meaning of a text as a [`Vector`], by all-MiniLM-L6-v2, inside the calling process.
//!
//! A hook embeds one text and exits, so loading a model would cost more than running it. [`prepare`]
//! therefore turns the published ONNX file, once, into the bytes that the network multiplies by, and an
//! [`Encoder`] runs on a mapping of them with nothing to parse, plan or copy. Every shape is fixed at
//! compile time, so damaged weights can give a wrong vector but never a wrong index.
//!
//! The forward pass is our own because a whole prompt hook is three times as fast with it as with rten's
//! runtime at its best (docs/measurements.md). If that falls under 1.5 times, use the runtime.

mod dense;
mod kernel;
mod network;
mod onnx;
#[cfg(test)]
mod tests;
mod vector;
mod weights;
mod wordpiece;

use anyhow::{Context, Result, ensure};
use memmap2::Mmap;
use rten_simd::{Isa, SimdOp};

pub use onnx::prepare;
pub use vector::{Signs, Vector};
use weights::Weights;

/// The numbers in a vector, and in the state of each token.
pub const WIDTH: usize = 384;

/// What an encoder is opened for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// The user is waiting: reads the first 128 tokens, and takes the weights on trust.
    Prompt,
    /// The vectors will be kept: reads the 256 tokens that the model was made for, and checks every weight first.
    Backlog,
}

#[derive(Debug)]
pub struct Encoder {
    prepared: Mmap,
    token_limit: usize,
}

impl Encoder {
    /// `prepared` holds what [`prepare`] made.
    pub fn new(prepared: Mmap, purpose: Use) -> Result<Self> {
        let weights = Weights::view(&prepared)?;
        ensure!(purpose == Use::Prompt || weights.is_intact(), "its checksum is wrong");
        let token_limit = match purpose {
            Use::Prompt => 128,
            Use::Backlog => weights::POSITIONS,
        };
        Ok(Self { prepared, token_limit })
    }

    pub fn tokenize(&self, text: &str) -> Result<Vec<u16>> {
        Ok(Weights::view(&self.prepared)?.vocabulary.tokenize(text, self.token_limit))
    }

    pub fn embed(&self, text: &str) -> Result<Vector> {
        Vector::towards(&network::run(Weights::view(&self.prepared)?, &self.tokenize(text)?))
            .context("the model is damaged; run `afterwit model install`")
    }
}

/// Runs `work` compiled for the widest vectors that this processor has. Only what is inlined into it gains.
#[inline(always)]
fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    struct Work<F>(F);
    impl<T, F: FnOnce() -> T> SimdOp for Work<F> {
        type Output = T;
        #[inline(always)]
        fn eval<I: Isa>(self, _: I) -> T {
            self.0()
        }
    }
    Work(work).dispatch()
}
