//! JSON that others wrote: any that is skimmed, the file of shared lessons, and other tools' exports.

use afterwit::internals::*;
use serde_json::Value;

use super::assert_can_be_stored;

pub fn documents(data: &[u8]) {
    skimming(data);
    shared_lessons(data);
    for memory in read_other_export(data).unwrap_or_default() {
        memory.at.into_iter().for_each(assert_can_be_stored);
    }
}

fn skimming(data: &[u8]) {
    let skimmed = skim_tree::<Value>(data);
    let Ok(whole) = serde_json::from_slice::<Value>(data) else { return };
    let values = count(&whole);
    if values > 1_000 {
        return;
    }
    assert_eq!(skimmed.unwrap(), whole);
    if whole.is_object() {
        let (text, mut scan) = (data.trim_ascii_end(), Scan::default());
        assert_eq!((0..=text.len()).find(|&end| scan.finds_end(&text[..end])), Some(text.len()));
    }

    // The number cannot be parsed, which has the rest thinned as bulk would be. Few inputs are worth real bulk.
    let copies = if data.len() < 16 * values && xxhash_rust::xxh3::xxh3_64(data).is_multiple_of(16) {
        70_000 / values
    } else {
        1
    };
    let rows = [data, b","].concat().repeat(copies);
    let skimmed: Value =
        skim_tree(&[br#"{"rows":["#, &rows[..], br#"1e999],"last":true}"#].concat()).unwrap();
    assert!(skimmed["last"] == true && is_partial(&skimmed) && count(&skimmed) <= 1 << 15);
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}

fn shared_lessons(file: &[u8]) {
    let lessons =
        |file| Vec::from_iter(shared_lines(file).filter_map(|(_, it)| SharedLesson::parse(it).ok()));
    let before = lessons(file);
    assert_eq!(before.len() + shared_faults(file).count(), shared_lines(file).count());
    for lesson in &before {
        let written = with_lesson(b"", lesson).unwrap().unwrap();
        assert_eq!(&SharedLesson::parse(&written).unwrap(), lesson);
        let folder = lesson.clone().into_content().folder.unwrap_or_default();
        assert!(!folder.starts_with('/') && folder.split('/').all(|part| part != ".."), "{folder}");
    }

    let text = format!("Planted {}", xxhash_rust::xxh3::xxh3_64(file));
    let new = SharedLesson { text, ..SharedLesson::default() };
    let longer = with_lesson(file, &new).unwrap().unwrap();
    assert_eq!(with_lesson(&longer, &new).unwrap(), None);
    let mut after = lessons(&longer);
    after.retain(|lesson| *lesson != new);
    assert_eq!((after, shared_faults(&longer).count()), (before, shared_faults(file).count()));
}
