//! Dependencies point down only, and text reaches the model in one way.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use proc_macro2::{TokenStream, TokenTree};

/// From the top. A module may use those after it, so there is no cycle, not even within a row of the manual's table.
#[rustfmt::skip]
const LAYERS: &[&str] = &[
    "internals", "cli", "mcp", "hook",
    "doctor",
    "inject",
    "install", "report", "import", "sync", "export", "upkeep", "forget", "sessions", "share", "briefing", "repository", "watch",
    "verdict", "remember", "search", "model",
    "context", "host", "project", "store",
    "compaction", "digest", "turn", "card", "recall", "activity", "memory",
    "base",
];

/// Each source file, with the path of its module.
fn sources() -> Vec<(PathBuf, Vec<String>)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut sources = Vec::new();
    for entry in walkdir::WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(&root).unwrap().with_extension("");
        if path.extension().is_some_and(|ending| ending == "rs") && name != *"lib" && name != *"main" {
            let parts = name.iter().map(|part| part.to_str().unwrap().to_owned());
            sources.push((path, parts.filter(|part| part != "mod").collect()));
        }
    }
    sources
}

/// Adds the top-level modules that some tokens name. `depth` is how far their module is below the crate's root,
/// and `from` how far the path that they continue is, if they are the inside of a `use` group.
fn named_in(tokens: TokenStream, depth: usize, from: Option<usize>, names: &mut BTreeSet<String>) {
    let (mut at, mut words_since_mod) = (from, usize::MAX);
    for token in tokens {
        match token {
            TokenTree::Ident(word) => {
                let word = word.to_string();
                words_since_mod = if word == "mod" { 0 } else { words_since_mod.saturating_add(1) };
                at = match (word.as_str(), at) {
                    ("crate", _) => Some(0),
                    ("self", at) => at.or(Some(depth)),
                    ("super", at) => at.unwrap_or(depth).checked_sub(1),
                    (_, Some(0)) => {
                        names.insert(word);
                        None
                    }
                    _ => None,
                };
            }
            TokenTree::Group(group) => {
                named_in(group.stream(), depth + usize::from(words_since_mod == 1), at.take(), names);
                words_since_mod = usize::MAX;
            }
            TokenTree::Punct(mark) => match mark.as_char() {
                ':' => {}
                '*' if at == Some(0) => _ = names.insert("*".to_owned()),
                ',' => at = from,
                _ => (at, words_since_mod) = (None, usize::MAX),
            },
            TokenTree::Literal(_) => at = None,
        }
    }
}

fn modules_named(source: &str, depth: usize) -> Vec<String> {
    let mut names = BTreeSet::new();
    named_in(source.parse().unwrap(), depth, None, &mut names);
    names.into_iter().collect()
}

#[test]
fn every_form_of_import_is_seen() {
    for source in [
        "use crate::hook;",
        "use crate::hook as h;",
        "pub(crate) use crate::{hook::{a, b}};",
        "use crate :: {\n hook };",
        "use super::super::hook::*;",
        "use super::{super::hook, sibling};",
        "fn f() { let _ = vec![crate::hook::run()]; }",
        "mod tests { use super::super::super::hook; use super::super::sibling; }",
    ] {
        assert_eq!(modules_named(source, 2), ["hook"], "{source}");
    }
    assert_eq!(modules_named("use crate::*; use crate as root;", 2), ["*", "as"]);
    assert!(modules_named("use super::hook; // crate::cli\n const A: &str = \"crate::cli\";", 2).is_empty());
}

#[test]
fn no_module_uses_one_above_it() {
    for (path, module) in sources() {
        let place = LAYERS.iter().position(|layer| *layer == module[0]);
        let below = &LAYERS[place.unwrap_or_else(|| panic!("{} is in no layer", module[0]))..];
        for name in modules_named(&std::fs::read_to_string(&path).unwrap(), module.len()) {
            assert!(below.contains(&name.as_str()), "{} uses {name}", path.display());
        }
    }
}

#[test]
fn only_inject_writes_a_block_or_records_one() {
    for (path, module) in sources().into_iter().filter(|(_, module)| module[0] != "inject") {
        let source = std::fs::read_to_string(&path).unwrap();
        let product = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let is_exempt = module.iter().any(|part| part == "tests");
        for call in ["block::wrap(", "add_turn(TurnRecord::Injected"] {
            assert!(is_exempt || !product.contains(call), "{} has {call}", path.display());
        }
    }
}
