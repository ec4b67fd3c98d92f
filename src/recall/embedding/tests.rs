use std::collections::BTreeMap;
use std::path::Path;

use memmap2::MmapMut;
use serde::Deserialize;
use zerocopy::{FromBytes, IntoBytes};

use super::*;

fn mapped(bytes: &[u8]) -> Mmap {
    let mut map = MmapMut::map_anon(bytes.len()).unwrap();
    map.copy_from_slice(bytes);
    map.make_read_only().unwrap()
}

#[test]
fn garbled_weights_give_an_error_and_never_a_panic() {
    let mut map = MmapMut::map_anon(size_of::<Weights>()).unwrap();
    let weights = Weights::mut_from_bytes(&mut map).unwrap();
    weights.seal();
    let mut random = fastrand::Rng::with_seed(4);
    random.fill(weights.layers.as_mut_bytes());
    random.fill(weights.vocabulary.as_mut_bytes());

    assert!(Encoder::new(mapped(&map), Use::Prompt).unwrap().embed("why").is_err());
    assert!(Encoder::new(mapped(&map), Use::Backlog).unwrap_err().to_string().contains("checksum"));
    assert!(Encoder::new(mapped(&map[..4096]), Use::Prompt).unwrap_err().to_string().contains("cut short"));
}

/// `.ci/checks/model` fetches the model, writes `reference.jsonl` beside it and runs this.
#[test]
#[ignore = "needs the model"]
fn embeddings_agree_with_onnxruntime() {
    #[derive(Deserialize)]
    struct Reference {
        kind: String,
        text: String,
        tokens: Vec<u16>,
        vector: Vec<f32>,
    }
    let folder = std::env::var("AFTERWIT_EVAL_MODEL").expect("AFTERWIT_EVAL_MODEL names the model's folder");
    let read = |name| std::fs::read(Path::new(&folder).join(name)).unwrap();
    let prepared = prepare(&read("model_quantized.onnx"), str::from_utf8(&read("vocab.txt")).unwrap());
    let encoder = Encoder::new(prepared.unwrap(), Use::Backlog).unwrap();
    let vocabulary = &Weights::view(&encoder.prepared).unwrap().vocabulary;

    let mut cosines = BTreeMap::<_, Vec<_>>::new();
    for reference in serde_json::Deserializer::from_slice(&read("reference.jsonl")).into_iter() {
        let Reference { kind, text, tokens, vector } = reference.unwrap();
        assert_eq!(vocabulary.tokenize(&text, encoder.token_limit), tokens, "{text}");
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
