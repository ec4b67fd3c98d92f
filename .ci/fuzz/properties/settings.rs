//! afterwit's own settings, the hosts', and SSH's.

use afterwit::internals::*;
use tempfile::TempDir;

pub fn settings(data: &[u8]) {
    ssh(data);
    let Ok(text) = str::from_utf8(data) else { return };
    match Config::parse(text) {
        Ok(config) => {
            assert_eq!(serde_json::from_value::<Config>(serde_json::json!(config)).unwrap(), config)
        }
        Err(error) => assert!(error.to_string().starts_with("line "), "{error}"),
    }
    thread_local! {
        static FILES: Vec<SettingsFile> = written_files();
    }
    FILES.with(|files| files.iter().for_each(|file| installation(file, text)));
}

/// Only their forms are used. None is opened.
fn written_files() -> Vec<SettingsFile> {
    let machine = Machine::from_environment().unwrap();
    let files = HOSTS.iter().flat_map(|&host| machine.targets(host, SettingsScope::User).unwrap());
    files.filter(SettingsFile::is_written).map(named).collect()
}

fn named(mut file: SettingsFile) -> SettingsFile {
    file.program = "afterwit".to_owned();
    file
}

fn installation(file: &SettingsFile, text: &str) {
    let Ok((installed, receipt)) = add_entries(file, Some(text), &Default::default()) else { return };
    assert_eq!(add_entries(file, Some(&installed), &receipt).unwrap().0, installed, "{:?}", file.path);
    let removed = remove_entries(file, Some(&installed), &receipt).unwrap();
    // A plugin's file is all ours.
    if !text.contains("afterwit") && !file.path.ends_with("afterwit.js") {
        assert_eq!(removed.as_deref(), Some(text), "{:?}", file.path);
    }
}

/// The first name that applies counts, and no line ends a later block.
fn ssh(data: &[u8]) {
    // A made-up path must not lead the fuzzer to this machine's files.
    if String::from_utf8_lossy(data).to_ascii_lowercase().contains("include") {
        return;
    }
    let folder = TempDir::new().unwrap();
    let file = [b"Host first\nHostName one.test\n", data, b"\nHost first work\nHostName two.test\n"].concat();
    std::fs::write(folder.path().join("config"), file).unwrap();
    let config = SshConfig::in_folder(folder.path());
    assert_eq!(config.host_name("first").as_deref(), Some("one.test"));
    assert!(config.host_name("work").is_some());
}
