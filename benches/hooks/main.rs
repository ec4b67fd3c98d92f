//! The CPU and memory of whole hook processes, as multiples of `/bin/cat` run in turn with them. For Linux.
//!
//! ```text
//! cargo bench --config .cargo/static.toml --bench hooks -- 1000 10000 100000 --model FOLDER
//! cargo test --bench hooks -- 10000 --binary OLD --binary NEW
//! ```
//!
//! For each size it generates a store with three years of use, and plays sessions in it through the real binary.
//! Every prompt rewords a stored one, and the run fails unless four in five recall something. The upkeep that a
//! hook starts is left to finish before the next, as it would between turns, and has a row of its own.
//!
//! Given binaries each get a project of their own, and take turns by the session. The benchmark itself is
//! not measured, so it then needs no optimised build.

mod commands;
mod history;
mod meter;
mod prose;
mod session;
mod store;

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Parser;
use serde_json::json;

use meter::Meter;
use prose::Prose;
use session::Session;
use store::Project;

const UPKEEP: &str = "Upkeep in the background";
const TURNS_A_SESSION: usize = 5;
const MANY_CALLS: usize = 5_000;
const HUGE_TRANSCRIPT_BYTES: usize = 200 << 20;

#[derive(Parser)]
struct Options {
    /// The numbers of memories to try
    #[arg(default_values_t = [1_000, 10_000, 100_000])]
    sizes: Vec<usize>,
    /// Measure this binary instead of the one that cargo built; repeat it to compare several
    #[arg(long = "binary", value_name = "PATH", default_value = env!("CARGO_BIN_EXE_afterwit"))]
    binaries: Vec<PathBuf>,
    /// Play ordinary turns only, and leave out rebuilds of the index, long sessions and commands
    #[arg(long)]
    short: bool,
    /// Also measure recall by meaning, with model_quantized.onnx and vocab.txt from this folder
    #[arg(long, value_name = "FOLDER")]
    model: Option<PathBuf>,
    /// The turns to play for each row
    #[arg(long, default_value_t = 300)]
    turns: usize,
    /// The lessons in the repository's shared file
    #[arg(long, default_value_t = 0)]
    shared: usize,
    /// Leave the generated store on disk, for a profiler
    #[arg(long)]
    keep: bool,
    /// Passed by cargo
    #[arg(long, hide = true)]
    bench: bool,
}

/// A binary, in its own project, and what it has cost so far.
struct Subject {
    project: Project,
    meter: Meter,
}

fn main() {
    let options = Options::parse();
    for &size in &options.sizes {
        println!("\n{size} memories\n");
        let mut subjects = Vec::new();
        for (number, binary) in options.binaries.iter().enumerate() {
            let project = Project::generate(std::path::absolute(binary).unwrap(), size, options.keep);
            project.share(options.shared);
            println!("{}. {} in {}", number + 1, binary.display(), project.home().display());
            subjects.push(Subject { project, meter: Meter::new() });
        }
        converse(&subjects, options.turns, "by words");
        if let Some(model) = &options.model {
            // Every turn waits for its texts to be embedded.
            with_model(&subjects, model, || converse(&subjects, options.turns.min(100), "hybrid"));
        }
        if !options.short {
            for Subject { project, meter } in &subjects {
                meter.note("MCP server at rest", &session::resting_server(project));
                fold_the_index(project, meter);
                lose_the_index(project, meter);
                long_session(project, meter, options.turns);
                commands::measure(project, meter);
            }
        }
        meter::print(subjects.iter().map(|subject| &subject.meter));
    }
}

/// Ordinary work, in which the subjects take turns so that a change in the machine's load falls on all alike.
fn converse(subjects: &[Subject], turns: usize, mode: &str) {
    let sessions = turns.div_ceil(TURNS_A_SESSION);
    let mut recalled = vec![0; subjects.len()];
    for _ in 0..sessions {
        for (subject, recalled) in subjects.iter().zip(&mut recalled) {
            *recalled += play_session(subject, mode);
        }
    }
    let prompts = sessions * TURNS_A_SESSION;
    for (subject, recalled) in subjects.iter().zip(recalled) {
        assert!(recalled * 5 >= prompts * 4, "only {recalled} of {prompts} prompts recalled anything");
        subject.meter.note(&format!("Prompts that recalled, {mode}"), &format!("{recalled} of {prompts}"));
        let upkeep = subject.meter.total_ms(&format!("{UPKEEP}, {mode}")) / prompts as f64;
        let cats = upkeep / subject.meter.cat_ms(&format!("Prompt, {mode}"));
        subject.meter.note(&format!("Upkeep for each turn, {mode}"), &format!("{cats:.1} x cat"));
    }
}

/// Each turn is a prompt, a tool call, a verdict on the turn before and a stop. Counts the prompts that recalled.
fn play_session(Subject { project, meter }: &Subject, mode: &str) -> usize {
    let row = |name| format!("{name}, {mode}");
    let upkeep = row(UPKEEP);
    let (mut session, mut recalled) = (Session::new(project), 0);
    assert!(!meter.time(&row("Session start"), &session.start()).is_empty(), "no briefing");
    for turn in 0..TURNS_A_SESSION {
        meter.await_upkeep(&upkeep);
        recalled += usize::from(session::recalls(&meter.time(&row("Prompt"), &session.prompt())));
        meter.await_upkeep(&upkeep);
        meter.time(&row("Tool call"), &session.tool_call());
        if turn > 0 {
            assert!(session.verdict().run().contains("true"), "the verdict scored nothing");
            meter.await_upkeep(&upkeep);
        }
        meter.time(&row("Stop"), &session.stop(1));
    }
    meter.await_upkeep(&upkeep);
    meter.time(&row("Session end"), &session.end());
    meter.await_upkeep(&upkeep);
    recalled
}

/// Stores long answers until upkeep has rebuilt the whole index, and prompts whenever upkeep is running.
fn fold_the_index(project: &Project, meter: &Meter) {
    // Most of the way there in one step.
    let note = |number| json!({"text": Prose::about(usize::MAX - number).answer()}).to_string() + "\n";
    project.command(&["remember", "--jsonl"], (0..1_000).map(note).collect::<String>()).run();
    meter.await_upkeep("Upkeep in the background, by words");
    let first_built = project.index_built();
    while project.index_built() == first_built {
        let mut session = Session::new(project);
        for step in [session.prompt(), session.stop(12), session.end()] {
            step.run();
        }
        prompt_during_upkeep(project, meter, "Prompt, during routine rebuilds");
    }
}

/// As after an upgrade that changes the index, or a deleted cache.
fn lose_the_index(project: &Project, meter: &Meter) {
    const ROW: &str = "Prompt, while a lost index is rebuilt";
    project.delete_index();
    meter.time(ROW, &Session::new(project).prompt());
    prompt_during_upkeep(project, meter, ROW);
}

fn prompt_during_upkeep(project: &Project, meter: &Meter, row: &str) {
    // Ever longer, so that a slow rebuild is not buried under more prompts than any team could type.
    let mut pause = Duration::from_millis(5);
    while meter::upkeep_is_running() {
        meter.time(row, &Session::new(project).prompt());
        std::thread::sleep(pause);
        pause += pause / 16;
    }
}

fn with_model(subjects: &[Subject], model: &Path, work: impl FnOnce()) {
    let model = std::path::absolute(model).unwrap();
    for Subject { project, .. } in subjects {
        project.invent_vectors();
        project.command(&["model", "install", "--from", model.to_str().unwrap()], "").run();
    }
    work();
    for Subject { project, .. } in subjects {
        project.command(&["model", "remove"], "").run();
    }
}

fn long_session(project: &Project, meter: &Meter, turns: usize) {
    let mut session = Session::new(project);
    session.start().run();
    session.prompt().run();
    (0..MANY_CALLS).for_each(|_| drop(session.tool_call().run()));
    for _ in 0..turns {
        meter.time("Tool call, after 5,000", &session.tool_call());
    }

    let mut session = Session::new(project);
    session.grow_transcript(HUGE_TRANSCRIPT_BYTES);
    for _ in 0..turns {
        for step in [session.prompt(), session.verdict()] {
            step.run();
            meter.await_upkeep("Upkeep in the background, by words");
        }
        meter.time("Stop, with a 200 MB transcript", &session.stop(1));
    }
    meter.await_upkeep("Upkeep in the background, by words");
}
