//! A project's `sightings.jsonl`, and the `briefing.json` that is counted from it.

use std::path::PathBuf;

use anyhow::Result;

use super::Project;
use super::file::{self, Durability};
use super::lock::Lock;
use super::log::Log;
use crate::activity::sighting::Sighting;
use crate::card::{Counts, SessionReport};
use crate::memory::union::{Portable, Union};

#[derive(serde::Serialize, serde::Deserialize)]
struct CountsFile<T> {
    /// The length of the log that was counted, which shows whether that has changed since.
    log_bytes: u64,
    #[serde(flatten)]
    counts: T,
}

impl Portable for SessionReport {
    fn texts(&mut self) -> Vec<&mut String> {
        let work = [&mut self.work.prompt, &mut self.work.topic, &mut self.work.failing];
        let mut texts: Vec<&mut String> = work.into_iter().flatten().collect();
        for sighting in &mut self.sightings {
            match sighting {
                Sighting::Lint { line: text, .. } | Sighting::Request { request: text } => texts.push(text),
                Sighting::Error { key, sample, command } => texts.extend([key, sample, command]),
                Sighting::Path { .. } => {}
            }
        }
        texts
    }
}

impl Project {
    pub fn report_log(&self) -> Log<SessionReport> {
        Log::at(self.folder().join("sightings.jsonl"))
    }

    /// `None` if the log must be counted again.
    pub fn counts(&self) -> Option<Counts> {
        let log_bytes = self.report_log_bytes();
        if log_bytes == 0 {
            return Some(Counts::default());
        }
        let stored: CountsFile<Counts> = file::read_json(&self.counts_path()).ok()??;
        (stored.log_bytes == log_bytes).then_some(stored.counts)
    }

    pub fn save_counts(&self, _lock: &Lock, counts: &Counts) -> Result<()> {
        let stored = CountsFile { log_bytes: self.report_log_bytes(), counts };
        file::write_json(&self.counts_path(), Durability::Buffered, &stored)
    }

    pub fn merge_reports(&self, other: &Self) -> Result<()> {
        let lock = self.lock()?;
        let union = Union::of(self.report_log().read()?, other.report_log().read()?);
        self.report_log().write_union(&lock, &union)
    }

    pub fn discard_counts(&self) -> Result<()> {
        let path = self.counts_path();
        file::if_present(std::fs::remove_file(&path), &path).map(drop)
    }

    fn counts_path(&self) -> PathBuf {
        self.folder().join("briefing.json")
    }

    fn report_log_bytes(&self) -> u64 {
        self.report_log().path().metadata().map_or(0, |log| log.len())
    }
}
