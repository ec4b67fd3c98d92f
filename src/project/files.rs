//! What a checkout's files say of a memory: which package it is about, and whether it is still as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::checkout::Worktree;
use crate::base::id::short_hash;
use crate::memory::sample::FileSample;
use crate::memory::{Content, mentions};

#[rustfmt::skip]
const MANIFESTS: [&str; 14] = [
    "package.json", "Cargo.toml", "pyproject.toml", "setup.py", "go.mod", "pom.xml", "build.gradle", "build.gradle.kts",
    "composer.json", "Gemfile", "mix.exs", "pubspec.yaml", "Package.swift", "deno.json",
];

/// A hook reads these when the memory is stored, and again when it is shown.
const SAMPLED_FILES: usize = 3;
const SAMPLED_BYTES: u64 = 128 << 10;

/// The package that holds `folder`. Both are given from `root`, and the root's own package is `None`.
/// Where nothing marks a package, the folder stands for one.
pub fn package(root: &Path, folder: &Path) -> Option<String> {
    named(marked_package(root, folder).unwrap_or(folder))
}

/// The package that holds all of `files`, if there is one below the root.
pub fn common_package(root: &Path, files: &[String]) -> Option<String> {
    let mut common = Path::new(files.first()?).parent()?;
    for file in files {
        common = common.ancestors().find(|folder| Path::new(file).starts_with(folder))?;
    }
    named(marked_package(root, common)?)
}

fn marked_package<'a>(root: &Path, folder: &'a Path) -> Option<&'a Path> {
    named(folder)?;
    folder.ancestors().find(|folder| MANIFESTS.iter().any(|name| root.join(folder).join(name).exists()))
}

fn named(folder: &Path) -> Option<String> {
    folder.to_str().filter(|name| mentions::is_inside(name)).map(|name| name.replace('\\', "/"))
}

/// The files that a text names and that exist, other than those in a folder which has git ignore it whole.
pub fn mentioned(root: &Path, text: &str) -> Vec<String> {
    // Such a folder, a virtual environment for one, takes its `.gitignore` with it when it goes.
    let is_in_ignored_folder = |path: &str| {
        let rules = path.split_once('/').and_then(|(top, _)| super::read(&root.join(top).join(".gitignore")));
        rules.is_some_and(|rules| rules.lines().any(|line| line.trim() == "*"))
    };
    let mut paths = mentions::candidates(text, root);
    paths.retain(|path| root.join(path).is_file() && !is_in_ignored_folder(path));
    paths.into_iter().map(str::to_owned).collect()
}

pub fn samples(root: &Path, content: &Content) -> BTreeMap<String, FileSample> {
    let sample = |path: &str| Some((short_hash(&[path]), FileSample::of(&read_small(root, path)?)));
    content.files().take(SAMPLED_FILES).filter_map(sample).collect()
}

/// The files that a memory names and that are gone. One that git ignores is missing from every new clone.
pub fn missing<'a>(root: &Path, content: &'a Content) -> impl Iterator<Item = &'a str> {
    let is_gone =
        |path: &&str| mentions::is_inside(path) && !root.join(path).exists() && !is_ignored(root, path);
    content.mentions.iter().map(String::as_str).filter(is_gone)
}

/// The files of a memory that have lost most of the lines that they had then.
pub fn rewritten<'a>(root: &Path, content: &'a Content) -> impl Iterator<Item = &'a str> {
    content.files().take(SAMPLED_FILES).filter(|path| {
        let sample = content.samples.get(&short_hash(&[path]));
        sample.is_some_and(|sample| read_small(root, path).is_some_and(|file| sample.is_outdated_by(&file)))
    })
}

/// A hidden file holds settings, whose values may be secrets, so not even their hashes are kept.
fn read_small(root: &Path, path: &str) -> Option<Vec<u8>> {
    let file = root.join(path);
    let is_secret =
        file.file_name()?.to_str().is_none_or(|name| name.starts_with('.') || name.ends_with(".env"));
    let is_small = fs::metadata(&file).is_ok_and(|found| found.is_file() && found.len() <= SAMPLED_BYTES);
    if is_small && !is_secret { fs::read(file).ok() } else { None }
}

/// The nearest file of rules that speaks of the path decides.
fn is_ignored(root: &Path, path: &str) -> bool {
    let whole = root.join(path);
    let folders = whole.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
    let mut files: Vec<_> = folders.map(|folder| (folder, folder.join(".gitignore"))).collect();
    files.extend(Worktree::at(root).map(|worktree| (root, worktree.exclude_file())));
    files.extend(ignore::gitignore::gitconfig_excludes_path().map(|file| (root, file)));
    for (folder, file) in files {
        let Some(lines) = super::read(&file) else { continue };
        let mut rules = GitignoreBuilder::new(folder);
        for line in lines.lines() {
            // Git passes over a wrong pattern too.
            let _ = rules.add_line(None, line);
        }
        let rules = rules.build().unwrap_or_else(|_| Gitignore::empty());
        let found = rules.matched_path_or_any_parents(&whole, false);
        if !found.is_none() {
            return found.is_ignore();
        }
    }
    false
}
