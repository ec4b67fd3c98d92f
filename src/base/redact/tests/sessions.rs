//! What the rules take out of real sessions, listed to be read:
//! `AFTERWIT_EVAL_DATA=DIR cargo test --lib redactions_in_real_sessions -- --ignored --nocapture`

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::{blocks, redact, rules, secrets_in};
use crate::base::text;

const CONTEXT_CHARS: usize = 60;

#[test]
#[ignore = "needs AFTERWIT_EVAL_DATA"]
fn redactions_in_real_sessions() {
    let Some(data) = std::env::var_os("AFTERWIT_EVAL_DATA") else {
        return eprintln!("skipped: AFTERWIT_EVAL_DATA is not set");
    };
    let path = Path::new(&data).join("recall/sessions/events.jsonl.gz");
    let events = Command::new("gzip").arg("-dc").arg(path).output().unwrap();
    assert!(events.status.success());
    let (mut texts, mut redactions) = (0, Vec::new());
    for line in String::from_utf8(events.stdout).unwrap().lines() {
        let event: Value = serde_json::from_str(line).unwrap();
        let Some(text) = event["text"].as_str().or(event["input"]["command"].as_str()) else { continue };
        texts += 1;
        let clean = redact(text);
        assert_eq!(redact(&clean), clean);
        for secret in
            [blocks::private_keys(text), blocks::kubernetes_data(text), secrets_in(text, rules::find)]
                .concat()
        {
            let before = text::tail(&text[..secret.start], CONTEXT_CHARS);
            let after = text::head(&text[secret.end..], CONTEXT_CHARS);
            redactions.push(format!("{before}«{}»{after}", &text[secret]).replace('\n', "⏎"));
        }
    }
    fastrand::Rng::with_seed(1).shuffle(&mut redactions);
    println!("{}\n{} redactions in {texts} texts", redactions.join("\n"), redactions.len());
}
