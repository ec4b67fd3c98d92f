//! Finding the memories that bear on a prompt.

pub mod embedding;
