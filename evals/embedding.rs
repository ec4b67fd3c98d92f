//! The tokens and vectors of the installed model, beside those that `tests/model/reference.py` gets in Python.

use std::collections::BTreeMap;
use std::path::Path;

use afterwit::internals::{EncoderUse, Vector};
use serde::Deserialize;

use crate::{eval_model, world_with_model};

#[derive(Deserialize)]
struct Reference {
    kind: String,
    text: String,
    tokens: Vec<u16>,
    vector: Vec<f32>,
}

#[test]
#[ignore = "needs the model"]
fn embeddings_agree_with_onnxruntime() {
    let world = world_with_model();
    let encoder = world.context.store.encoder(EncoderUse::Backlog).unwrap().unwrap();
    let references = std::fs::read(Path::new(&eval_model()).join("reference.jsonl")).unwrap();

    let mut cosines = BTreeMap::<_, Vec<_>>::new();
    for reference in serde_json::Deserializer::from_slice(&references).into_iter() {
        let Reference { kind, text, tokens, vector } = reference.unwrap();
        assert_eq!(encoder.tokenize(&text).unwrap(), tokens, "{text}");
        let expected = Vector::towards(&vector.try_into().unwrap()).unwrap();
        cosines.entry(kind).or_default().push(encoder.embed(&text).unwrap().cosine(&expected));
    }
    assert_eq!(cosines.len(), 3, "prose, code and CJK");
    for (kind, mut cosines) in cosines {
        cosines.sort_by(f32::total_cmp);
        let (least, mean) = (cosines[0], cosines.iter().sum::<f32>() / cosines.len() as f32);
        let median = cosines[cosines.len() / 2];
        println!("{kind}: {} texts, median cosine {median}, mean {mean}, least {least}", cosines.len());
        // The model rounds to bytes between its layers, so a difference in a float's last bit can grow.
        // With its optimiser on and off, onnxruntime differs from itself by as much: down to 0.993.
        assert!(median >= 0.999 && least >= 0.99);
    }
}
