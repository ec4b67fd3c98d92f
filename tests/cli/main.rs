//! Tests of the real binary, gathered in one executable.

mod compaction;
mod datasets;
mod doctor;
mod forget;
mod import;
mod install;
mod interface;
mod layers;
mod mcp;
mod memories;
mod model;
mod projects;
mod recall;
mod report;
mod robustness;
mod sandbox;
mod secrets;
mod sessions;
mod stats;
mod sync;
mod transcripts;
mod turns;
mod upkeep;
mod watch;
mod work;
