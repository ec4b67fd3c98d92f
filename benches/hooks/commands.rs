//! The commands whose cost must follow what changed, beside a rebuild of the whole index.

use std::path::Path;
use std::time::Instant;

use walkdir::WalkDir;

use crate::history;
use crate::meter::{Meter, Step};
use crate::store::Project;

const UPKEEP: &str = "Upkeep after commands";

pub fn measure(project: &Project, meter: &Meter) {
    let seconds = |row: &str, step: Step| {
        let start = Instant::now();
        meter.time(row, &step);
        let seconds = start.elapsed().as_secs_f64();
        meter.await_upkeep(UPKEEP);
        seconds
    };
    project.delete_index();
    let rebuild = seconds("Command: a full rebuild", project.upkeep());
    let share = |seconds: f64| format!("{seconds:.2} s, which is {:.2} of a rebuild", seconds / rebuild);
    let size = |folder| bytes_in(&project.home().join("data").join(folder)) as f64 / 1e6;
    meter.note("Disk", &format!("{:.1} MB of logs and {:.1} MB of cache", size("projects"), size("cache")));

    let remote = project.home().join("remote.git");
    project.git(&["init", "--quiet", "--bare", remote.to_str().unwrap()]);
    seconds("Command: the first sync", project.command(&["sync", remote.to_str().unwrap()], ""));
    let before = bytes_in(&remote);
    project.command(&["remember", "The staging database is reset on Sundays."], "").run();
    let sync = seconds("Command: sync of one note", project.command(&["sync"], ""));
    let growth = 100.0 * (bytes_in(&remote) as f64 / before as f64 - 1.0);
    meter.note("Sync of one note", &format!("{}; the remote grew by {growth:.2}%", share(sync)));

    let forget = seconds("Command: forget", project.command(&["forget", &history::id(501)], ""));
    meter.note("Forget", &share(forget));
}

fn bytes_in(folder: &Path) -> u64 {
    let files = WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| file.metadata().unwrap().len()).sum()
}
