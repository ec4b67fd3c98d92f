//! Shell commands, and the output of compilers, linters and test runners.

use std::path::Path;

use afterwit::internals::*;

use super::NOW;

/// The input is a command, a zero byte, and what the command printed.
pub fn calls(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let (command, output) = text.split_once('\0').unwrap_or((&text, ""));
    for step in shell_steps(command) {
        assert!(command.contains(step.text) && step.words.iter().all(|word| step.text.contains(word.trim())));
    }
    let quoted = format!("echo '{}'", command.replace('\'', ""));
    assert_eq!(shell_steps(&quoted).len(), 1, "what is quoted is never run");

    let plain = output.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    let coloured: String = plain.split_inclusive('\n').map(|line| format!("\u{1b}[1;31m{line}")).collect();
    assert_eq!(errors_of(&coloured), errors_of(&plain));
    for error in errors_of_check(output) {
        assert!(text_length(&error.key) <= 200 && text_length(&error.sample) <= 203, "{error:?}");
        assert!(!error.sample.contains(char::is_control), "{error:?}");
    }

    let key = format!("{:018x}", xxhash_rust::xxh3::xxh3_64(data));
    // An escape sequence that is left open would take the key's first letter with it.
    let planted = |text: &str| text.replace('\u{1b}', "").replacen(' ', &format!(" ghp_{key}{key} "), 3);
    let (place, mut watch) = (Place { root: Path::new("/work"), cwd: Path::new("/work") }, Watch::default());
    for (command, status) in [
        (planted(command), CallStatus::Failed),
        ("pip install pyyaml".to_owned(), CallStatus::Succeeded),
        (planted(command), CallStatus::Unknown),
        (planted(command), CallStatus::Succeeded),
    ] {
        let action = Action::Shell { command, description: None };
        let call = Call { id: None, tool: "Bash".to_owned(), action, agent: None };
        let result = CallResult { status, output: planted(output), started_agent: None };
        let seen = ObservedCall::new(&call, &result, Change::default(), place);
        assert!(!format!("{seen:?}").contains(&key), "{seen:?}");
        assert!(status != CallStatus::Failed || !seen.success);
        watch.finish(&seen, None, NOW);
    }
    let saved = serde_json::to_string(&watch).unwrap();
    assert_eq!(serde_json::to_string(&serde_json::from_str::<Watch>(&saved).unwrap()).unwrap(), saved);
}
