use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::digest::{Digest, DigestOrigin, Tally};

fn samples() -> Vec<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/transcripts");
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let lines = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "jsonl"));
    lines.map(|file| std::fs::read(file.path()).unwrap()).collect()
}

#[derive(Default, Serialize, Deserialize)]
struct Progress(Transcript, Counted, Tally);

impl Progress {
    /// Reads on, then goes through JSON as saved progress does.
    fn read_on(mut self, path: &Path) -> Self {
        let _ = self.0.read_on(path, &mut self.1, |entry| {
            self.2.add(&entry);
            ControlFlow::Continue(())
        });
        serde_json::from_value(serde_json::json!(self)).unwrap()
    }

    fn digest(&self) -> Digest {
        let (tokens, unparseable_lines) = (self.1.tokens(), self.0.skipped_lines());
        self.2.digest(DigestOrigin { tokens, unparseable_lines, ..DigestOrigin::default() })
    }
}

#[test]
fn a_growing_file_read_in_pieces_gives_the_digest_of_the_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("growing.jsonl");
    for sample in samples() {
        let mut pieces = Progress::default();
        for length in (0..sample.len()).step_by(3_777).chain([sample.len()]) {
            std::fs::write(&path, &sample[..length]).unwrap();
            pieces = pieces.read_on(&path);
        }
        let whole = Progress::default().read_on(&path).digest();
        assert!(whole.cost.output_tokens > 0);
        assert_eq!(pieces.digest(), whole);
    }
}

#[test]
fn only_what_was_appended_is_read_again_unless_the_file_was_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("session.jsonl");
    let mut transcript = Transcript::default();
    let mut new_prompts = |prompts: &[&str]| {
        let line = |text| format!(r#"{{"type":"user","message":{{"content":"{text}"}}}}"#) + "\n";
        std::fs::write(&path, prompts.iter().map(line).collect::<String>()).unwrap();
        let mut seen = Vec::new();
        let flow = transcript.read_on(&path, &mut Counted::default(), |entry| {
            seen.push(entry.event);
            ControlFlow::Continue(())
        });
        assert!(flow.unwrap().is_continue());
        seen
    };
    let prompt = |text: &str| TranscriptEvent::Prompt(text.to_owned());
    assert_eq!(new_prompts(&["one"]), [prompt("one")]);
    assert_eq!(new_prompts(&["one", "two"]), [prompt("two")]);
    assert_eq!(new_prompts(&["uno", "dos"]), [prompt("uno"), prompt("dos")]);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(4), ..ProptestConfig::default() })]

    /// Values are swapped as well as bytes, so that most lines stay JSON and reach the readers.
    #[test]
    fn mangled_input_is_read_or_refused_and_counts_no_more_lines_than_it_has(
        sample in any::<prop::sample::Index>(),
        edits in prop::collection::vec((any::<prop::sample::Index>(), 0..12_usize), 1..60),
    ) {
        let mut bytes = sample.get(&samples()).clone();
        let insertions: [&[u8]; 12] = [
            b"null,\"x\":", b"18446744073709551615,\"x\":", b"-1.5,\"x\":", b"[[{}],\"\"],\"x\":", b"{},\"x\":",
            b"\"\\ud83d\",\"x\":", b"\"\",\"x\":", b"true,\"x\":", "\"é🙂\",\"x\":".as_bytes(), b"\xff", b"\n", b"\n{\n",
        ];
        for (place, insertion) in edits {
            let values: Vec<usize> = memchr::memmem::find_iter(&bytes, b"\":").collect();
            let at = place.get(&values) + 2;
            bytes.splice(at..at, insertions[insertion].iter().copied());
        }
        let Progress(mut transcript, mut counted, mut tally) = Progress::default();
        let _ = transcript.read_stream(&bytes[..], &mut counted, |entry| {
            tally.add(&entry);
            ControlFlow::Continue(())
        });
        let digest = Progress(transcript, counted, tally).digest();
        prop_assert!(digest.unparseable_lines <= bytes.split(|&byte| byte == b'\n').count());
    }
}
