//! What must hold for any input to a parser. The targets call these under libFuzzer, and `cargo test` on
//! seeded mutations of the same seeds. Each panics on a fault.

#[path = "properties/calls.rs"]
mod calls;
#[path = "properties/documents.rs"]
mod documents;
#[path = "properties/messages.rs"]
mod messages;
#[path = "properties/settings.rs"]
mod settings;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use afterwit::internals::*;
use tempfile::{NamedTempFile, TempDir};

pub use self::{calls::calls, documents::documents, messages::messages, settings::settings};

const NOW: Timestamp = Timestamp::from_millis(1_770_000_000_000);
const LOG: &[u8] = include_bytes!("seeds/logs/memories.jsonl");
const QUERY: &str = "how do we deploy parse_config to staging?";

/// Each three bytes of input set one byte of a real index, which may then answer wrongly but must answer.
pub fn index(data: &[u8]) {
    thread_local! {
        static INTACT: Index = [0..LOG.len() / 3, LOG.len() / 3..LOG.len() * 2 / 3]
            .into_iter()
            .fold(Index::default(), with_layer);
    }
    let mut files: Vec<Vec<u8>> =
        INTACT.with(|index| index.layers().iter().map(|layer| layer.bytes().to_vec()).collect());
    for &[high, low, byte] in data.as_chunks().0 {
        let file = &mut files[usize::from(high & 1)];
        let at = usize::from(u16::from_be_bytes([high >> 1, low])) % file.len();
        file[at] = byte;
    }
    let mut index = Index::default();
    for layer in files.into_iter().map_while(Layer::open) {
        if layer.header.first_slot == index.slots() {
            index.push(layer);
        }
    }
    assert!((index.slots() as usize) < LOG.len());
    let index = with_layer(index, LOG.len() * 2 / 3..LOG.len());
    let corpus = Corpus { project: &index, global: &Index::default() };
    let touched = &["src/config.rs".to_owned()];
    rank(corpus, &Query { text: QUERY, touched, reach: Reach::All, limit: 10, now: NOW }, None);
    proven(corpus, 5, NOW);
    profile(corpus, NOW);
    for state in index.rows().filter_map(|(slot, _)| index.state(slot)) {
        state.status(NOW);
        state.created.ago(NOW);
    }
}

/// Adds a layer for the records of [`LOG`] that start in `range`, if one can be built.
fn with_layer(mut index: Index, range: std::ops::Range<usize>) -> Index {
    struct Seed;
    impl Records for Seed {
        fn record(&self, at: Location) -> anyhow::Result<Record<Entry>> {
            let bytes = LOG.get(at.offset as usize..).and_then(|rest| rest.get(..at.length as usize));
            Ok(serde_json::from_slice(bytes.unwrap_or_default())?)
        }
    }
    let (mut builder, mut lines) = (LayerBuilder::new(&index, NOW), Lines::new(LOG, 0));
    while let Some(line) = lines.next_line().unwrap() {
        if range.contains(&(line.offset as usize)) {
            let location = Location { offset: line.offset, length: line.bytes.len() as u32 };
            builder.add(&parse_record(&line).unwrap(), location);
        }
    }
    if let Ok(layer) = builder.finish(&Seed, Provenance::default()) {
        index.push(layer);
    }
    index
}

/// A transcript is digested and compacted, or refused, and a hook that looks at its end gets an answer.
pub fn transcripts(data: &[u8]) {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(data).unwrap();
    if let Ok((digest, _)) = digest_file(file.path()) {
        serde_json::to_string(&digest).unwrap();
    }
    if let Ok((session, _)) = read_conversation(file.path()) {
        let compaction = compact(session, CompactionLimits { keep: 1, max_tokens: 1 });
        compaction.summary.map(|summary| summary.formatted());
    }
    let stop = serde_json::json!({
        "session_id": "s", "cwd": "/absent", "transcript_path": file.path(), "status": "completed", "prompt": "",
        "tool_name": "Bash", "tool_use_id": "c1", "tool_input": {"command": "make"},
    });
    for host in HOSTS {
        let Ok(Some((_, payload))) = host.read_payload(HookEvent::Stop, stop.to_string().into()) else {
            continue;
        };
        host.may_ask(&payload);
        host.is_mid_turn(&payload);
        host.unannounced_prompts(&payload);
        payload.whole_result(&payload.call().unwrap(), *host);
        let mut read_to = 0;
        host.compacted_silently(&payload, &mut read_to);
        assert!(read_to <= data.len() as u64);
    }
}

/// Any `.git/config` gives an id or none, and no password reaches the id.
pub fn git(data: &[u8]) {
    let (config, main) = (String::from_utf8_lossy(data), std::path::Path::new("/absent"));
    let config = GitConfig::parse(&config);
    let Some(url) = config.main_url() else { return };
    canonical_remote(&remote_id(url, main).unwrap_or_default());
    let password = format!("planted{}", xxhash_rust::xxh3::xxh3_64(data));
    let id = remote_id(&format!("https://ana:{password}{url}@example.org/a/b.git"), main);
    assert!(!id.unwrap_or_default().contains(&password));
}

/// No text hides a key on the next line from redaction, or gets out of the block that it is put in.
pub fn redaction(data: &[u8]) {
    let (text, key) = (String::from_utf8_lossy(data), format!("{:018x}", xxhash_rust::xxh3::xxh3_64(data)));
    let (before, after) = text.split_once('\0').unwrap_or((&text, ""));
    let clean = redact(&format!("{before}\nghp_{key}{key}\n{after}")).into_owned();
    assert!(!clean.contains(&key), "{clean:?}");

    let wrapped = wrap_block(BlockKind::Notes, &text);
    assert_eq!(strip_blocks(&wrapped), "");
    assert_eq!(wrapped.to_ascii_lowercase().matches("</afterwit").count(), 1);
    assert!(text_length(&wrapped) <= text_length(&text) + wrap_block(BlockKind::Notes, "").len());
    assert!(!wrapped.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t')));
}

/// Each line is a digit for the host, one for the event, and a payload. One that parses meets no trouble,
/// and leaves a store that can be read whole.
pub fn payloads(data: &[u8]) {
    use HookEvent::*;
    const EVENTS: [HookEvent; 8] =
        [SessionStart, Prompt, PreToolUse, PostToolUse, Stop, Compact, SessionEnd, SubagentStart];
    let (_folder, context) = throwaway();
    for line in data.split(|&byte| byte == b'\n').take(12) {
        let [host, event, json @ ..] = line else { continue };
        let pick = |digit: &u8, count| usize::from(digit.wrapping_sub(b'0')) % count;
        let (host, event) = (HOSTS[pick(host, HOSTS.len())], EVENTS[pick(event, EVENTS.len())]);
        // A made-up path must not lead the fuzzer to this machine's files.
        if String::from_utf8_lossy(json).contains("transcript") {
            continue;
        }
        let Ok(Some((event, payload))) =
            read_first_object(json).and_then(|raw| host.read_payload(event, raw))
        else {
            continue;
        };
        if let Ok(answer) = (Hook { context: &context, host, payload: &payload }).handle(event) {
            answer.trouble.inspect(|trouble| panic!("{trouble:#}"));
            drop(answer.reply.render(host, event, &payload, None));
            let session = context.store.session(&payload.session_id);
            assert_eq!(session.exists(), session.state().unwrap().is_some());
            assert_eq!(session.turns().inspect().unwrap().damaged, []);
            assert_eq!(session.events().inspect().unwrap().damaged, []);
        }
    }
    assert_eq!(context.project().unwrap().memory_log().file().inspect().unwrap().damaged, []);
}

/// Whatever a log holds, it opens, reads the same through an index, takes a record and lets one be forgotten.
pub fn logs(data: &[u8]) {
    lay_out_on_branch(data);
    let (_folder, context) = throwaway();
    let (memory_log, id) = (context.store.global(), "s".parse::<SessionId>().unwrap());
    let session = context.store.session(&id);
    for path in [memory_log.file().path(), session.turns().path(), session.events().path()] {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, data).unwrap();
    }
    // Only a later format is refused.
    let Ok(turns) = session.turns().inspect() else { return };
    turn_history(&turns.records);
    session.events().inspect().unwrap();

    let listed = || {
        let memories = Memories::here(&context).unwrap();
        search(&memories, QUERY, Reach::All, 10).unwrap();
        let as_json = |doc| serde_json::to_value(detail(&memories, doc).unwrap()).unwrap();
        memories.all().into_iter().map(as_json).collect::<Vec<_>>()
    };
    let before = listed();
    reindex(&context, &memory_log).unwrap();
    assert_eq!(listed(), before);

    let text = format!("Planted {}", xxhash_rust::xxh3::xxh3_64(data));
    let content = Content::new(MemoryKind::Note, Source::Remember, text);
    let (_, entry) = Memories::here(&context).unwrap().stage(Scope::Global, content);
    memory_log.append(Durability::Buffered, vec![(NOW, entry.unwrap())]).unwrap();
    assert_eq!(listed().len(), before.len() + 1);

    if let Some(id) = before.first().and_then(|item| item["id"].as_str()) {
        let request = ForgetRequest { ids: vec![id.to_owned()], ..Default::default() };
        forget(&context, &request).unwrap();
        let by_id = || BTreeMap::from_iter(listed().into_iter().map(|item| (item["id"].to_string(), item)));
        let mended = by_id();
        assert!(mended.values().all(|item| item["id"] != id));
        std::fs::remove_dir_all(context.store.root().join("cache")).unwrap();
        assert_eq!(by_id(), mended);
    }
}

/// However a log was divided among the files of a branch, it is laid out anew with each of its lines and no other.
fn lay_out_on_branch(data: &[u8]) {
    let (first, rest) = data.split_at(data.len() / 2);
    let head = "projects/app-1.jsonl";
    let mut files = BTreeMap::from([("projects/app-1/000001.jsonl".to_owned(), first.to_vec())]);
    for name in rest.split(|&byte| byte == b'"').take(8).map(String::from_utf8_lossy) {
        let path = format!("projects/app-1/{name}.jsonl");
        if branch_head_of(&path).is_some() {
            files.insert(path, rest.to_vec());
        }
    }
    files.extend(rewrite_branch_log(head, &files, data.to_vec()));
    let mut lines = BTreeSet::from_iter(files.values().flat_map(|file| branch_lines(file)));
    assert!(branch_lines(data).collect::<BTreeSet<_>>().iter().all(|line| lines.remove(line)));
    assert!(lines.len() <= 1, "only the notice for the first release is added");
}

fn throwaway() -> (TempDir, Context) {
    let folder = TempDir::new().unwrap();
    let (store, cwd) = (Store::at(&folder.path().join("data")), folder.path().join("project"));
    (folder, Context { store, config: Config::default(), now: NOW, cwd, caller: Caller::Inline })
}

/// A record with a time that cannot be read back would count as damaged.
fn assert_can_be_stored(time: Timestamp) {
    assert_eq!(time.to_string().parse::<Timestamp>().ok(), Some(time));
}
