//! Digesting a file, and keeping a session's stored digest up to date.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::activity::call::{Action, Call, CallResult, CallStatus};
use crate::activity::event::{CallEvent, SessionEvent as Logged};
use crate::activity::sighting::Sighting;
use crate::base::record::Record;
use crate::briefing::past::PastReports;
use crate::context::{Caller, Context, Memories};
use crate::digest::entry::{Tokens, TranscriptEntry, TranscriptEvent};
use crate::digest::filter::TranscriptFilter;
use crate::digest::replay::{Played, Replay};
use crate::digest::{self, Digest, DigestOrigin, Tally};
use crate::host::transcript::files::TranscriptFile;
use crate::host::transcript::rewinds::{self, TranscriptPart};
use crate::host::transcript::{self, Counted, ForkedHistory, NoMessages, Transcript, files};
use crate::recall::index::Words;
use crate::store::StoredDigest;
use crate::turn::SessionState;
use crate::turn::record::TurnRecord;

/// A hook looks through this much of the other digests for its session's, in about a millisecond. It finds more
/// only after an import or a rewrite.
const HOOK_READS_DIGEST_BYTES: u64 = 256 << 10;

/// The digest of one file, counted alone, and what had to be skipped in it.
pub fn of_file(path: &Path) -> Result<(Digest, Option<String>)> {
    let mut tally = Tally::default();
    let (transcript, counted) = transcript::read(path, |entry| tally.add(&entry))?;
    let name = |path: &Path| path.file_name().map(|name| name.to_string_lossy().into_owned());
    let header = &transcript.header;
    let digest = tally.digest(DigestOrigin {
        host: transcript.host().id(),
        id: header.id.clone().or_else(|| name(&files::unpacked(path).with_extension(""))).unwrap_or_default(),
        repo: header.folder.as_deref().and_then(name),
        model: header.model.clone(),
        tokens: counted.tokens(),
        unparseable_lines: transcript.skipped_lines(),
    });
    Ok((digest, transcript.damage_in(path)))
}

/// A session's files, its subagents' included, as far as they have been read.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    /// Tells `forget` whose words the tally quotes.
    session_uid: String,
    files: BTreeMap<PathBuf, Transcript>,
    model: Option<String>,
    counted: Counted,
    pub tally: Tally,
}

impl Progress {
    pub fn new(session_uid: String) -> Self {
        Self {
            session_uid,
            files: BTreeMap::new(),
            model: None,
            counted: Counted::new(ForkedHistory::Skipped),
            tally: Tally::default(),
        }
    }

    /// Has the first reading of a file tell what the user took back in it.
    pub fn expect(&mut self, part: &TranscriptPart) {
        self.files.insert(part.path.clone(), Transcript::of(part));
    }

    /// Reads on in one file. Everything in it is an aside if `is_aside` is set.
    pub fn read(
        &mut self,
        path: &Path,
        is_aside: bool,
        mut visit: impl FnMut(TranscriptEntry) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let transcript = self.files.entry(path.to_owned()).or_default();
        let flow = transcript.read_on(path, &mut self.counted, |mut entry| {
            entry.aside |= is_aside;
            self.tally.add(&entry);
            visit(entry)
        })?;
        if !is_aside && transcript.header.model.is_some() {
            self.model.clone_from(&transcript.header.model);
        }
        Ok(flow)
    }

    pub fn damage(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter_map(|(path, transcript)| transcript.damage_in(path))
    }

    /// `session` gives the host, the id and the repository.
    pub fn digest(&self, session: DigestOrigin) -> Digest {
        let unparseable_lines = self.files.values().map(Transcript::skipped_lines).sum();
        self.tally.digest(DigestOrigin {
            model: self.model.clone(),
            tokens: self.counted.tokens(),
            unparseable_lines,
            ..session
        })
    }
}

pub struct Digested {
    /// False if the deadline came first, or a hook would have had too much to read. The next reading goes on from there.
    pub is_complete: bool,
    /// What the transcript shows and no hook may have: failed look-ups, and the reasons given for refusing a call.
    pub sightings: Vec<Sighting>,
}

/// Brings a session's stored digest up to date.
pub fn store_for_session(
    context: &Context,
    state: &SessionState,
    deadline: Option<Instant>,
) -> Result<Digested> {
    let (store, id) = (&context.store, &state.id);
    let project = store.project_of_session(state, context.now)?;
    let source = DigestOrigin {
        host: state.host,
        id: id.as_str().to_owned(),
        repo: Some(project.info.name.clone()),
        ..DigestOrigin::default()
    };
    let folder = store.session(id);
    let turns = folder.turns().read()?;
    let memories = Memories::open_with(context, project.clone(), state.project_path.clone(), Words::Skipped)?;
    let session_uid = digest::session_uid(state.host, id.as_str());
    let most = if context.caller == Caller::Hook { HOOK_READS_DIGEST_BYTES } else { u64::MAX };
    let stored = project.digest_of(&session_uid, most)?;
    // Without all the markers, nobody knows what in the transcript has been forgotten.
    if memories.is_partial() || matches!(stored, StoredDigest::Unknown) {
        return Ok(Digested { is_complete: false, sightings: Vec::new() });
    }
    let stored = if let StoredDigest::Best(digest) = stored { Some(*digest) } else { None };

    let is_wanted = |path: &&Path| files::bytes(path) > 0 && !memories.has_forgotten(id);
    let (mut replay, mut past) =
        (Replay::new(&state.project_path, &state.project_path), PastReports::default());
    let mut note = |entry: TranscriptEntry| {
        past.note_entry(&entry);
        // The hooks have seen the other calls, which cost far more to read.
        let is_wanted = match &entry.event {
            TranscriptEvent::Call { call, .. } => {
                matches!(call.action, Action::Read { .. } | Action::Search { .. })
            }
            event => matches!(event, TranscriptEvent::Folder(_) | TranscriptEvent::Result { .. }),
        };
        if is_wanted && let Some(Played::Call(seen)) = replay.play(entry) {
            past.note_call(seen);
        }
    };
    let reading = state.transcript.as_deref().filter(is_wanted).map(|path| {
        let mut progress = folder.digest_progress().unwrap_or_else(|| Progress::new(session_uid));
        read_session(&mut progress, &files::identify(path)?, deadline, &mut note).map(|flow| (progress, flow))
    });
    let mut sightings = Vec::new();
    let digest = match reading {
        Some(Ok((mut progress, flow))) => {
            let eraser = memories.eraser()?;
            let filter = TranscriptFilter::new(&eraser, id);
            filter.erase_tally(&mut progress.tally);
            // Only a session that is older than its hooks can have been imported, and forgotten from since.
            let read = progress.digest(source.clone());
            let was_erased = (state.imported_events > 0 || read.started_at < Some(state.started_at))
                && stored.as_ref().is_some_and(Digest::has_erasure);
            let has_erasure = was_erased || TranscriptFilter::has_erased(&turns);
            if has_erasure {
                progress.tally.unquote();
            }
            sightings = past.into_sightings(&filter, has_erasure);
            // Only a cache: without it the next reading starts again.
            let _ = folder.save_digest_progress(&progress);
            if flow.is_break() {
                return Ok(Digested { is_complete: false, sightings });
            }
            progress.digest(source)
        }
        unread => {
            let digest = of_logs(turns, folder.events().read()?, source);
            // The hooks saw answers that the transcript does not show, so the host's format may have changed.
            if let Some(Err(error)) = unread
                && digest.last_assistant.is_some()
            {
                store.note_trouble("session-end", id.as_str(), &error, context.now);
            }
            digest
        }
    };
    if digest.event_count > 0 && stored.is_none_or(|known| digest.supersedes(&known)) {
        project.append_digests(vec![digest], context.now)?;
    }
    Ok(Digested { is_complete: true, sightings })
}

fn read_session(
    progress: &mut Progress,
    main: &TranscriptFile,
    deadline: Option<Instant>,
    mut visit: impl FnMut(TranscriptEntry),
) -> Result<ControlFlow<()>> {
    let mut in_time = |entry| {
        visit(entry);
        match deadline {
            Some(deadline) if Instant::now() >= deadline => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    };
    let paths = rewinds::paths(main);
    for path in &paths {
        match progress.read(path, false, &mut in_time) {
            Ok(ControlFlow::Break(())) => return Ok(ControlFlow::Break(())),
            Err(error) if *path == main.path && !error.is::<NoMessages>() => return Err(error),
            Err(error) if paths.len() == 1 => return Err(error),
            _ => {}
        }
    }
    // A subagent's file that cannot be read costs the digest only that subagent.
    let is_late = files::subagents(main)
        .iter()
        .any(|file| progress.read(&file.path, true, &mut in_time).is_ok_and(|flow| flow.is_break()));
    Ok(if is_late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
}

/// The digest of a session that has no transcript, from what the hooks saw: all but tokens and errors' texts.
fn of_logs(turns: Vec<Record<TurnRecord>>, events: Vec<Record<Logged>>, source: DigestOrigin) -> Digest {
    let of_events = events.into_iter().flat_map(|record| {
        let (aside, events) = match record.body {
            Logged::Prompt { summary, .. } => (false, vec![TranscriptEvent::Prompt(summary)]),
            Logged::Call(call) => (call.agent.is_some(), replayed(call)),
        };
        events.into_iter().map(move |event| TranscriptEntry { at: Some(record.at), aside, event })
    });
    let of_turns = turns.into_iter().filter_map(|record| {
        let event = match record.body {
            TurnRecord::Exchange(exchange) => TranscriptEvent::Answer(exchange.answer),
            TurnRecord::Interrupted { lapsed: false, .. } => TranscriptEvent::Interrupt,
            _ => return None,
        };
        Some(TranscriptEntry { at: Some(record.at), aside: false, event })
    });
    let mut entries: Vec<TranscriptEntry> = of_events.chain(of_turns).collect();
    entries.sort_by_key(|entry| entry.at);
    let mut tally = Tally::default();
    for entry in &entries {
        tally.add(entry);
    }
    tally.digest(DigestOrigin { tokens: Tokens { incomplete: true, ..Tokens::default() }, ..source })
}

fn replayed(logged: CallEvent) -> Vec<TranscriptEvent> {
    let Some(success) = logged.success else { return Vec::new() };
    let action = transcript::logged_action(&logged);
    let call = Call { id: None, tool: logged.tool, action, agent: logged.agent };
    let status = if success { CallStatus::Succeeded } else { CallStatus::Failed };
    let result = CallResult { status, output: String::new(), started_agent: None };
    vec![
        TranscriptEvent::Call { call, input: logged.summary },
        TranscriptEvent::Result { call_id: None, result },
    ]
}
