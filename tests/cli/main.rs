//! Tests of the real binary, gathered in one executable.
#![allow(dead_code)]

mod compaction;
mod doctor;
mod import;
mod install;
mod model;
mod report;
mod robustness;
mod sandbox;
mod secrets;
mod stats;
mod sync;
mod transcripts;
mod upkeep;
mod watch;
mod work;
