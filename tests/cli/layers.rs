//! Dependencies point down only.

use std::path::Path;

/// From the top.
const LAYERS: [&str; 14] = [
    "cli",
    "mcp",
    "hook",
    "ops",
    "host",
    "store",
    "project",
    "compaction",
    "digest",
    "turn",
    "recall",
    "activity",
    "memory",
    "base",
];

#[test]
fn no_module_uses_one_above_it() {
    for (depth, layer) in LAYERS.iter().enumerate() {
        for entry in walkdir::WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(layer)) {
            let path = entry.unwrap().into_path();
            let source = std::fs::read_to_string(&path).unwrap_or_default();
            let above = LAYERS[..depth].iter().find(|above| source.contains(&format!("crate::{above}::")));
            assert_eq!(above, None, "in {}", path.display());
        }
    }
}
