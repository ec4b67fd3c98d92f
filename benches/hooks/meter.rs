//! Running processes, and what the kernel says that they cost.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

/// A process to be run, in a throwaway home and an empty environment.
#[derive(Clone)]
pub struct Step {
    pub program: PathBuf,
    pub args: Vec<String>,
    pub input: String,
    pub home: PathBuf,
    pub folder: PathBuf,
}

#[derive(Clone, Copy)]
struct Cost {
    /// User and system time together.
    cpu_ms: f64,
    /// Counts mapped files, which every process shares, and which the kernel may map two megabytes at a touch.
    peak_mb: f64,
    page_faults: f64,
}

impl Step {
    pub fn spawn(&self) -> Child {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.folder).env_clear();
        command.env("PATH", "/usr/bin:/bin").env("GIT_ALLOW_PROTOCOL", "file");
        command.env("HOME", &self.home).env("AFTERWIT_HOME", self.home.join("data"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(self.input.as_bytes()).unwrap();
        child
    }

    /// Returns what it printed.
    pub fn run(&self) -> String {
        self.measure().0
    }

    #[expect(clippy::zombie_processes, reason = "`reap` waits for it")]
    fn measure(&self) -> (String, Cost) {
        let mut child = self.spawn();
        drop(child.stdin.take());
        let output = io::read_to_string(child.stdout.take().unwrap()).unwrap();
        (output, reap(child.id().cast_signed()).unwrap())
    }
}

/// Waits for a child, or for any if `id` is -1. `None` if there is none.
fn reap(id: i32) -> Option<Cost> {
    // SAFETY: `rusage` is plain numbers, and both pointers outlive the call.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
    (unsafe { libc::wait4(id, &mut status, 0, &mut usage) } > 0).then(|| {
        assert_eq!(status, 0, "a process failed");
        let millis = |time: libc::timeval| time.tv_sec as f64 * 1e3 + time.tv_usec as f64 / 1e3;
        Cost {
            cpu_ms: millis(usage.ru_utime) + millis(usage.ru_stime),
            peak_mb: usage.ru_maxrss as f64 * 1_024.0 / 1e6,
            page_faults: usage.ru_minflt as f64,
        }
    })
}

pub fn upkeep_is_running() -> bool {
    loop {
        // SAFETY: the status may be null.
        match unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) } {
            0 => return true,
            ..0 => return false,
            _ => {}
        }
    }
}

#[derive(Default)]
struct Row {
    costs: Vec<Cost>,
    cats: Vec<Cost>,
}

#[derive(Default)]
pub struct Meter {
    rows: RefCell<BTreeMap<String, Row>>,
    notes: RefCell<Vec<String>>,
}

impl Meter {
    pub fn new() -> Self {
        // Adopts the upkeep processes that hooks leave behind, so that they can be waited for and counted.
        // SAFETY: it takes no pointer.
        #[cfg(target_os = "linux")]
        assert_eq!(unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) }, 0);
        Self::default()
    }

    /// Runs `/bin/cat` on the step's input and then the step, and returns what that printed.
    pub fn time(&self, row: &str, step: &Step) -> String {
        let (_, cat) = Step { program: "/bin/cat".into(), args: Vec::new(), ..step.clone() }.measure();
        let (output, cost) = step.measure();
        let mut rows = self.rows.borrow_mut();
        let row = rows.entry(row.to_owned()).or_default();
        row.costs.push(cost);
        row.cats.push(cat);
        output
    }

    pub fn await_upkeep(&self, row: &str) {
        while let Some(cost) = reap(-1) {
            self.rows.borrow_mut().entry(row.to_owned()).or_default().costs.push(cost);
        }
    }

    /// All the CPU that a row has taken so far.
    pub fn total_ms(&self, row: &str) -> f64 {
        self.rows.borrow().get(row).map_or(0.0, |row| row.costs.iter().map(|cost| cost.cpu_ms).sum())
    }

    /// The median of the cats that ran in turn with a row.
    pub fn cat_ms(&self, row: &str) -> f64 {
        quantile(&self.rows.borrow()[row].cats, 0.5, |cost| cost.cpu_ms)
    }

    pub fn note(&self, name: &str, value: &str) {
        self.notes.borrow_mut().push(format!("{name}: {value}"));
    }
}

impl Row {
    /// Both ratios are to the median of the cats that ran in turn with the row.
    fn cells(&self) -> String {
        let Self { costs, cats } = self;
        let [median, slow] = [0.5, 0.99].map(|share| quantile(costs, share, |cost| cost.cpu_ms));
        let cat = (!cats.is_empty()).then(|| quantile(cats, 0.5, |cost| cost.cpu_ms));
        let figures = [cat.map(|cat| median / cat), cat.map(|cat| slow / cat), Some(median), cat];
        let figures = figures.map(|figure| figure.map_or(String::new(), |figure| format!("{figure:.2}")));
        let faults = quantile(costs, 0.5, |cost| cost.page_faults);
        let peak = quantile(costs, 1.0, |cost| cost.peak_mb);
        format!("{} | {} | {faults} | {peak:.1}", costs.len(), figures.join(" | "))
    }
}

/// One table, in which the binaries' rows for a process stand together.
pub fn print<'a>(meters: impl Iterator<Item = &'a Meter>) {
    let (mut rows, mut notes) = (BTreeMap::new(), Vec::new());
    for (binary, meter) in (1..).zip(meters) {
        for (name, row) in meter.rows.borrow().iter() {
            rows.insert((name.clone(), binary), row.cells());
        }
        notes.extend(meter.notes.borrow().iter().map(|note| format!("- Binary {binary}. {note}")));
    }
    println!(
        "\n| Process | Binary | Runs | Median x cat | 99th x cat | Median ms | cat ms | Page faults | Peak MB |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|");
    for ((name, binary), cells) in rows {
        println!("| {name} | {binary} | {cells} |");
    }
    println!("\n{}", notes.join("\n"));
}

fn quantile(costs: &[Cost], share: f64, of: fn(&Cost) -> f64) -> f64 {
    let mut values: Vec<f64> = costs.iter().map(of).collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() as f64 * share).ceil() as usize - 1]
}
