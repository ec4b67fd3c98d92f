//! Runs recorded sessions through the rules, and prints each fix and observed verdict for a reader to judge:
//! `AFTERWIT_EVAL_DATA=DIR cargo test --test evals -- --ignored --nocapture activity`

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use afterwit::internals::{
    Change, Lesson, Place, Seen, Timestamp, TranscriptEvent as HookEvent, Watch, gist, read_transcript,
};
use serde_json::Value;

use crate::sandbox::eval_data;

/// The fixes and the observed verdicts of one session.
fn replay(file: &Path) -> [Vec<String>; 2] {
    let mut events = Vec::new();
    read_transcript(file, |entry| events.push((entry.aside, entry.event))).unwrap();
    events.push((false, HookEvent::Prompt(String::new())));
    let (mut watch, mut calls, mut folders) = (Watch::default(), HashMap::new(), Vec::new());
    let (mut prompt, mut answer, mut interrupted) = (String::new(), String::new(), false);
    let [mut fixes, mut verdicts] = [Vec::new(), Vec::new()];
    for (aside, event) in events {
        match event {
            HookEvent::Folder(folder) => folders.push(folder),
            HookEvent::Answer(text) if !aside => answer = gist(&text, 200),
            HookEvent::Interrupt => interrupted = true,
            HookEvent::Prompt(text) if !aside => {
                let (next, work) = (gist(&text, 200), watch.end_turn(std::mem::take(&mut interrupted)));
                let told = format!("\n  asked: {prompt}\n  answer: {answer}\n  next: {next}");
                verdicts.extend(work.observed.map(|outcome| outcome.name().to_owned() + &told));
                prompt = next;
            }
            HookEvent::Call { call, input } => drop(calls.insert(call.id.clone(), (call, input))),
            HookEvent::Result { call_id, result } => {
                let Some((call, input)) = calls.remove(&call_id) else { continue };
                let input: Value = serde_json::from_str(&input).unwrap_or_default();
                let [old, new] =
                    ["old_string", "new_string"].map(|side| input[side].as_str().unwrap_or_default());
                let [root, cwd] = [folders.first(), folders.last()]
                    .map(|folder| folder.map_or(Path::new(""), PathBuf::as_path));
                let seen = Seen::new(&call, &result, Change::between(old, new), Place { root, cwd });
                for lesson in
                    watch.finish(&seen, Timestamp::default()).into_iter().flat_map(|(_, lessons)| lessons)
                {
                    if let Lesson::Fix { fix, .. } = lesson {
                        fixes.push(fix.to_string());
                    }
                }
            }
            _ => {}
        }
    }
    [fixes, verdicts]
}

#[test]
#[ignore = "needs the evaluation data"]
fn recorded_sessions_yield_fixes_and_verdicts() {
    let walk = walkdir::WalkDir::new(eval_data().join("transcripts")).min_depth(2).sort_by_file_name();
    let files = walk.into_iter().flatten().filter(|entry| entry.file_type().is_file());
    let sessions: Vec<_> = files.map(|file| replay(file.path())).collect();
    for (index, heading) in ["fixes", "observed verdicts"].into_iter().enumerate() {
        let found: Vec<&str> =
            sessions.iter().flat_map(|session| &session[index]).map(String::as_str).collect();
        println!("{} {heading}\n\n{}\n", found.len(), found.join("\n\n"));
        assert!(!found.is_empty());
    }
}
