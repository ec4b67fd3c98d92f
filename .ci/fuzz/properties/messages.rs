//! Prose with some structure: prompts in their hosts' wrappers, the hosts' own memories, and git's log.

use afterwit::internals::*;
use tempfile::TempDir;

use super::{NOW, assert_can_be_stored};

pub fn messages(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    prompt(&text);
    own_memories(data, &text);
    git_log(data);
}

/// Whether leaving characters out of `whole` gives `part`.
fn is_taken_from(part: &str, whole: &str) -> bool {
    let mut rest = whole.chars();
    part.chars().filter(|c| !c.is_whitespace()).all(|wanted| rest.any(|c| c == wanted))
}

fn prompt(text: &str) {
    let mark = format!("planted{}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
    for &host in HOSTS {
        if let Some(typed) = typed_prompt(host, text) {
            assert!(!typed.is_empty() && typed == typed.trim() && is_taken_from(&typed, text), "{typed:?}");
        }
        for name in host.additions().context {
            // A file may hold anything, but is taken at its word where it names its own wrapper.
            let attached = text.replace('<', "‹");
            let typed =
                typed_prompt(host, &format!("Explain it\n<{name}>\n{mark}{attached}{mark}\n</{name}>"));
            assert!(typed.is_none_or(|typed| !typed.contains(&mark)), "{name}");
        }
    }
    if let Some(days) = DayRange::in_sentence(text, NOW) {
        assert!(days.since <= days.until);
    }
    drop(DayRange::parse(text.lines().next(), text.lines().nth(1), NOW));
}

fn own_memories(data: &[u8], text: &str) {
    let folder = TempDir::new().unwrap();
    for name in ["memories/MEMORY.md", "projects/p/memory/MEMORY.md", "tmp/p/memory/MEMORY.md"] {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, data).unwrap();
    }
    std::fs::write(folder.path().join("projects.json"), r#"{"projects": {"/absent": "p"}}"#).unwrap();
    for host in HOSTS {
        let memories = host.own_memories(folder.path(), &[]);
        let all: String = memories.iter().map(|memory| memory.text.as_str()).collect();
        assert!(is_taken_from(&all, text), "{all:?}");
    }
}

fn git_log(data: &[u8]) {
    let mut commits = Vec::new();
    read_git_log(data, |commit| commits.push(commit)).unwrap();
    let mut entries = Vec::new();
    for commit in commits {
        assert_can_be_stored(commit.authored_at);
        let signed = format!("{}\n\nSigned-off-by: Ana <ana@example.test>\n", commit.message.trim());
        let explained = explanation(&commit.message, commit.files.len());
        assert_eq!(explanation(&signed, commit.files.len()), explained);
        assert!(is_taken_from(&explained.unwrap_or_default(), &commit.message));
        // They become arguments of git.
        assert!(reverted_by(&commit.message).all(|hash| hash.bytes().all(|byte| byte.is_ascii_hexdigit())));
        entries.push(BranchCommit { hash: commit.hash, at: commit.authored_at, message: commit.message });
    }
    let mut branches = Branches::default();
    branches.note_reflog(Some("spike".to_owned()), &entries);
    branches.note_trunk(&entries, NOW);
    assert_eq!(serde_json::from_value::<Branches>(serde_json::json!(branches)).unwrap(), branches);
}
