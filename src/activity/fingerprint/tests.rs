//! The outputs in `tests/fixtures/errors` are real tools' own, recorded by the script beside them.

use std::collections::BTreeMap;
use std::path::Path;

use super::*;

/// Each fault's name, and its output in two places.
fn faults() -> Vec<(String, [String; 2])> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/errors");
    let files = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
    let names = files.filter_map(|file| {
        Some(file.path().strip_prefix(&folder).ok()?.to_str()?.strip_suffix(".1.txt")?.replace('\\', "/"))
    });
    let read =
        |name: &str, place| std::fs::read_to_string(folder.join(format!("{name}.{place}.txt"))).unwrap();
    let faults: Vec<_> = names.map(|name| (name.clone(), [1, 2].map(|place| read(&name, place)))).collect();
    assert!(faults.len() >= 50);
    faults
}

#[test]
fn the_same_fault_in_another_place_matches() {
    for (name, [here, there]) in faults() {
        assert_eq!(of(&here).unwrap().key, of(&there).unwrap().key, "{name}");
    }
}

#[test]
fn another_fault_does_not_match() {
    let mut names = BTreeMap::new();
    for (name, [output, _]) in faults() {
        assert_eq!(names.insert(of(&output).unwrap().key, name.clone()), None, "{name}");
    }
}

#[test]
fn the_key_is_the_line_that_names_the_cause() {
    let keys: String =
        faults().iter().map(|(name, [output, _])| format!("{name}: {}\n", of(output).unwrap().key)).collect();
    insta::assert_snapshot!(keys);
}

#[test]
fn an_error_is_found_at_the_end_of_a_huge_output() {
    let output = format!("Exit code 1\n{}KeyError: 'région'\n", "étape suivante\n".repeat(500_000));
    assert_eq!(of(&output).unwrap().key, "KeyError: 'région'");
}

#[test]
fn an_exit_code_alone_is_no_error() {
    assert_eq!(of("Exit code 1\n"), None);
}
