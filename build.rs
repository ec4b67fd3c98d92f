//! Links optimised builds statically on Linux with glibc, where the toolchain can.
//!
//! A hook is a new process for every event, and the dynamic loader would be a third of its time. Rust's own
//! switch, `crt-static`, can only be set by whoever runs cargo, so `cargo install` would give the slow binary.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The shared libraries that rustc always asks for.
const SHARED: [&str; 7] = ["c", "dl", "gcc_s", "m", "pthread", "rt", "util"];
/// A linker script that stands in for each of them.
const ARCHIVES: &str = "GROUP(-l:libc.a -l:libm.a -l:libgcc.a -l:libgcc_eh.a)";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=AFTERWIT_LINK_DYNAMIC");
    println!("cargo::rustc-check-cfg=cfg(fuzzing, static_glibc)");
    let is_wanted = variable("PROFILE") == "release"
        && variable("TARGET").ends_with("-linux-gnu")
        && variable("TARGET") == variable("HOST")
        && variable("AFTERWIT_LINK_DYNAMIC").is_empty();
    if !is_wanted {
        return;
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    // The last is LLD's. A file written through a mapping stays cached in small pages, and every start of the new
    // binary then takes a quarter more page faults.
    let all = [&format!("-L{}", folder.display()), "-static", "-no-pie", "-Wl,--no-mmap-output-file"];
    if let Some(arguments) = [&all[..], &all[..3]]
        .into_iter()
        .find(|arguments| links_and_runs(&folder, arguments).unwrap_or(false))
    {
        println!("cargo::rustc-cfg=static_glibc");
        arguments.iter().for_each(|argument| println!("cargo::rustc-link-arg-bins={argument}"));
    } else {
        println!(
            "cargo::warning=could not link statically, so hooks will start slower; is libc.a installed?"
        );
    }
}

/// Tries the arguments on an empty program, with the linker and flags that the real one will have.
fn links_and_runs(folder: &Path, arguments: &[&str]) -> std::io::Result<bool> {
    for library in SHARED {
        fs::write(folder.join(format!("lib{library}.so")), ARCHIVES)?;
    }
    fs::write(folder.join("probe.rs"), "fn main() {}")?;
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.current_dir(folder).arg("probe.rs");
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(arguments.iter().map(|argument| format!("-Clink-arg={argument}")));
    Ok(rustc.status()?.success() && Command::new(folder.join("probe")).status()?.success())
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
