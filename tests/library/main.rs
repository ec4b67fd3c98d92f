//! Tests that run the product in their own process, gathered in one executable.

mod fuzz_seeds;
mod index_files;
mod lifecycle;
mod month;
#[path = "../../.ci/fuzz/properties.rs"]
mod properties;
mod world;
