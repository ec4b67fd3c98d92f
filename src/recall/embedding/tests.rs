use memmap2::MmapMut;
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
