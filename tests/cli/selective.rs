//! When a verdict is asked for in the selective mode, and in which words in any mode.

use serde_json::json;

use crate::sandbox::Sandbox;

const TASK: &str = "Explain how the ledger is reconciled";

/// What the agent is asked with `next`, after a turn in which `work` was done.
fn asked_after(work: impl Fn(&Sandbox), next: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.configure("scoring.mode = 'selective'");
    sandbox.prompt("s", TASK);
    work(&sandbox);
    sandbox.stop("s", "Each night, against the bank's file.");
    let asked = sandbox.prompt("s", next);
    assert_eq!(sandbox.stop("s", "Here it is.").stdout, "", "a stop was held");
    asked
}

#[test]
fn a_verdict_is_asked_only_when_it_can_teach() {
    let (short, long) = ("Now the invoices", "Now describe the invoices, at length. ".repeat(9));
    let edits = |sandbox: &Sandbox| drop(sandbox.file_edited("s", "ledger.rs"));
    let misuses =
        |sandbox: &Sandbox| drop(sandbox.command_fails("s", "tool --all", "error: unknown flag: --all"));
    for asked in
        [asked_after(edits, short), asked_after(misuses, &long), asked_after(|_| {}, "No, that is wrong.")]
    {
        assert!(asked.contains("record_response"), "{asked}");
    }
    assert_eq!([asked_after(|_| {}, short), asked_after(edits, &long)], ["", ""]);
}

#[test]
fn an_interruption_asks_for_its_reason_and_for_no_verdict() {
    let sandbox = Sandbox::new();
    sandbox.configure("scoring.mode = 'selective'");
    sandbox.prompt("s", TASK);
    let asked = sandbox.prompt("s", "Read the docs folder before the code");
    assert!(asked.contains("cut short") && !asked.contains("outcome"), "{asked}");
    assert_eq!(sandbox.prompt("s", "continue"), "");
}

#[test]
fn a_request_quotes_each_note_and_a_hold_is_a_plain_sentence() {
    for mode in ["selective", "enforce"] {
        let sandbox = Sandbox::new();
        sandbox.configure(&format!("scoring.mode = '{mode}'"));
        let note =
            sandbox.remember("The ledger is reconciled by bin/reconcile, which needs the bank's file.");
        let pin = sandbox.json(&["remember", "--pin", "Staging is rebuilt at night."])["id"].clone();
        sandbox.start("s");
        sandbox.prompt("s", TASK);
        sandbox.stop("s", "Each night, against the bank's file.");
        let asked = sandbox.prompt("s", "Thanks");
        assert!(asked.contains(&format!("[{note}] \"The ledger is reconciled by...\"")), "{asked}");
        assert!(asked.contains(&format!("[{}] \"Staging", pin.as_str().unwrap())), "{asked}");
        let stop = sandbox.stop("s", "You are welcome.");
        if mode == "enforce" {
            let reason = stop.json()["reason"].as_str().unwrap().to_owned();
            assert!(reason.starts_with("afterwit asks") && !reason.contains(['<', '\n']), "{reason}");
        }
    }
}

#[test]
fn install_writes_the_mode_or_names_the_one_in_force() {
    let sandbox = Sandbox::new();
    let install = |more: &[&str]| sandbox.run(&[&["install", "--host", "claude"], more].concat()).ok().stdout;
    assert!(install(&["--scoring", "selective", "--dry-run"]).contains("+mode = \"selective\""));
    assert!(install(&[]).contains("`enforce`, which costs one more tool call"));
    sandbox.configure("# Mine\n[budget]\nprompt = 900\n");
    install(&["--scoring", "selective"]);
    assert_eq!(sandbox.json(&["install", "--host", "claude"])["scoring"]["mode"], json!("selective"));
    let settings = std::fs::read_to_string(sandbox.data().join("config.toml")).unwrap();
    assert_eq!(settings, "# Mine\n[budget]\nprompt = 900\n\n[scoring]\nmode = \"selective\"\n");
}
