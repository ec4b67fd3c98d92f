//! When a past turn is shown, and that its ending is shown rather than its opening.

use serde_json::json;

use crate::mcp::Client;
use crate::projects::{git, repository};
use crate::sandbox::Sandbox;
use crate::transcripts::Claude;

const ASKED: &str = "The HTTP client keeps retrying requests that failed with 401";
const PROPOSED: &str = "I will never retry any 4xx status in the HTTP client.";
const SETTLED: &str = "The HTTP client now retries 429 and 408, and no other 4xx status such as 401.";
const REPORT: &str = "Our HTTP client was retrying failed 401 requests all night";

impl Sandbox {
    pub fn turn(&self, session: &str, prompt: &str, answer: &str) -> String {
        let injected = self.prompt(session, prompt);
        self.stop(session, answer);
        injected
    }

    /// Takes a session past its opening.
    fn settle_in(&self, session: &str) {
        for prompt in ["Rename the walrus module", "Sort the imports in otter.py"] {
            self.turn(session, prompt, "Done.");
        }
    }
}

#[track_caller]
fn shows_only_the_ending(injected: &str, correction: &str) {
    assert!(injected.contains(correction) && injected.contains(SETTLED), "{injected}");
    assert!(!injected.contains(PROPOSED), "{injected}");
}

#[test]
fn a_corrected_proposal_gives_way_to_the_last_word_however_it_was_corrected() {
    let unlisted = "Il faut garder 429 et 408 pour la passerelle";
    type Evidence = fn(&Sandbox);
    let evidence: [(&str, Evidence); 4] = [
        ("No, keep 429 and 408", |_| {}),
        (unlisted, |sandbox| drop(sandbox.verdict("a", json!({"outcome": "failed"})))),
        (unlisted, |sandbox| drop(sandbox.command_passes("a", "git restore client.py"))),
        (unlisted, |sandbox| {
            let refused = json!({"error": "Interrupted", "is_interrupt": true});
            sandbox.tool("a", "Bash", json!({"command": "make"}), refused);
            sandbox.prompt("a", "Il faut garder 429 et 408 pour la passerelle, merci");
        }),
    ];
    for (correction, show_it) in evidence {
        let sandbox = Sandbox::new();
        sandbox.turn("a", ASKED, PROPOSED);
        sandbox.prompt("a", correction);
        show_it(&sandbox);
        sandbox.stop("a", SETTLED);
        shows_only_the_ending(&sandbox.prompt("b", REPORT), correction);
    }
}

#[test]
fn a_turn_that_nobody_corrected_is_shown_as_it_was() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", ASKED, PROPOSED);
    sandbox.turn("a", "Now update the changelog", "Added a line.");
    let injected = sandbox.prompt("b", REPORT);
    assert!(injected.contains(PROPOSED) && !injected.contains("corrected"), "{injected}");
}

#[test]
fn a_proposal_is_never_alone_if_the_talk_went_on_in_any_words() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", ASKED, PROPOSED);
    sandbox.turn("a", "La passerelle répond 429 et 408", SETTLED);
    let injected = sandbox.prompt("b", REPORT);
    assert!(
        injected.contains(&format!("not the last word: {PROPOSED}")) && injected.contains(SETTLED),
        "{injected}"
    );
}

#[test]
fn praise_is_no_correction() {
    for reply in ["Perfect. Don't forget to bump the logo size.", "No, that's all. Now enlarge the logo"] {
        let sandbox = Sandbox::new();
        sandbox.turn("a", ASKED, PROPOSED);
        sandbox.turn("a", reply, "The logo is 48px.");
        assert!(!sandbox.prompt("b", REPORT).contains("48px"), "{reply}");
    }
}

#[test]
fn a_proposal_that_was_only_turned_down_is_marked_for_the_prompt_and_for_a_search() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", ASKED, PROPOSED);
    sandbox.turn("a", "no, leave it", "Left as is.");
    assert!(sandbox.prompt("b", REPORT).contains(&format!("not the last word: {PROPOSED}")));
    let found = Client::start(&sandbox)
        .request("tools/call", json!({"name": "search", "arguments": {"query": REPORT}}));
    assert!(found.to_string().contains("The user then corrected this: no, leave it"), "{found}");
}

#[test]
fn a_later_session_on_the_same_subject_has_the_last_word() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", ASKED, PROPOSED);
    sandbox.turn(
        "b",
        "Have the HTTP client retry 429 and 408 too, but never a 401 or another 4xx status",
        SETTLED,
    );
    shows_only_the_ending(&sandbox.prompt("c", REPORT), "replaces an earlier session");
}

#[test]
fn an_old_imported_decision_is_recalled_though_it_is_dormant() {
    let sandbox = Sandbox::new();
    let session =
        Claude::new("a", &sandbox.cwd).user(ASKED).says(PROPOSED).user("No, keep 429").says(SETTLED);
    sandbox.run(&["import", sandbox.write("a.jsonl", session.text()).to_str().unwrap()]).ok();
    assert_eq!(sandbox.json(&["list"])[0]["status"], "dormant");
    shows_only_the_ending(&sandbox.prompt("b", REPORT), "No, keep 429");
}

#[test]
fn late_in_a_session_only_a_note_or_a_question_is_answered() {
    let sandbox = Sandbox::new();
    sandbox.turn("a", "Speed up the ledger export for auditors", "It lacked an index on posted_at.");
    sandbox.remember("Staging deploys need the VPN");
    for (session, prompt, answer, is_shown) in [
        ("b", "Make the ledger export faster for the auditors, and log its time", "posted_at", false),
        ("c", "How did we speed up the ledger export?", "posted_at", true),
        ("d", "Why was the ledger export slow for auditors?", "posted_at", true),
        ("e", "Set up the staging deploys", "VPN", true),
    ] {
        sandbox.settle_in(session);
        assert_eq!(sandbox.prompt(session, prompt).contains(answer), is_shown, "{prompt}");
    }
}

#[test]
fn a_first_prompt_gets_its_branchs_work_unless_it_only_ships() {
    let mut sandbox = Sandbox::new();
    repository(&mut sandbox, "shop", None);
    let work = format!("Coupons stack now. {}", "The review may ask about rounding. ".repeat(6));
    for branch in ["coupons", "main"] {
        git(&sandbox, &format!("symbolic-ref HEAD refs/heads/{branch}"));
        sandbox.turn(
            branch,
            &format!("Let {branch} discounts stack, then commit and open a draft PR"),
            &work,
        );
        assert_eq!(sandbox.prompt(&format!("{branch}-ship"), "commit this and open a draft PR"), "");
        let injected = sandbox.prompt(&format!("{branch}-next"), "address the review comments");
        assert_eq!(injected.contains("rounding"), branch != "main", "{injected}");
    }
}

#[test]
fn words_match_with_or_without_their_accents() {
    let sandbox = Sandbox::new();
    sandbox.remember("Le déploiement échoue sans le réseau privé");
    sandbox.remember("La configuracion de facturacion esta en Madrid");
    assert!(sandbox.prompt("a", "pourquoi le deploiement echoue ?").contains("réseau"));
    assert_eq!(sandbox.texts(&["search", "configuración"]).len(), 1);
}
