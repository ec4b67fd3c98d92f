//! Made-up secrets, planted wherever text comes in.

use serde_json::json;

use crate::sandbox::Sandbox;

/// Each secret holds `Planted`, also in its first few characters, so that a cut one is found too.
fn secrets() -> String {
    let token = ["sk", "ant", "Planted0q7Lm2Xc9Vb4Nk8Rt1Yw6"].join("-");
    format!(
        "{token} API_KEY=PlantedValue postgres://app:Planted1@db/shop {{\"password\": \"Planted-too\"}} \
         sb_secret_PlantedPlanted <private>Planted aside</private>"
    )
}

#[track_caller]
fn assert_clean(sandbox: &Sandbox) {
    assert!(!sandbox.files_holding("[REDACTED]").is_empty());
    // The index keeps words in lower case.
    for trace in ["Planted", "planted"] {
        assert_eq!(sandbox.files_holding(trace), Vec::<std::path::PathBuf>::new());
    }
}

#[test]
fn no_byte_of_the_store_holds_a_secret_after_a_session() {
    let (sandbox, secrets) = (Sandbox::new(), secrets());
    sandbox.write("project/.git/HEAD", "ref: refs/heads/main\n");
    sandbox.write(
        "project/.git/config",
        "[remote \"origin\"]\nurl = https://dev:Planted1@example.com/a/shop.git\n",
    );
    sandbox.run(&["work", "start", &secrets]).ok();
    sandbox.hook(&["session-start"], "s", json!({})).ok();
    sandbox.prompt("s", &format!("Deploy the shop with {secrets}"));
    let command = "DEPLOY_TOKEN=PlantedValue ./deploy.sh --password=PlantedValue";
    sandbox.command_fails("s", command, &format!("Error: refused {secrets}"));
    sandbox.command_passes("s", &format!("./login.sh {secrets}"));
    sandbox.tool(
        "s",
        "Edit",
        json!({"file_path": "a.py", "old_string": "x = 1", "new_string": secrets}),
        json!({}),
    );
    sandbox.tool(
        "s",
        "Edit",
        json!({"file_path": ".env", "old_string": "A=1", "new_string": "A=Planted"}),
        json!({}),
    );
    sandbox.command_passes("s", command);
    sandbox.command_fails("s", "pytest", &format!("no luck with {secrets}"));
    for (tool, field) in [("Grep", "pattern"), ("Agent", "prompt"), ("Skill", "skill"), ("Read", "file_path")]
    {
        sandbox.tool("s", tool, json!({field: secrets}), json!({}));
    }
    sandbox.stop("s", &format!("Deployed with {secrets}"));
    let verdict =
        json!({"session_id": "s", "outcome": "worked", "key_takeaway": secrets, "exchange_summary": secrets});
    sandbox.pipe(&["record-response"], verdict.to_string()).ok();
    sandbox.run(&["remember", &format!("Staging needs {secrets}"), "--tag", "TOKEN=PlantedValue"]).ok();
    sandbox.run(&["session", "topic", "s", &secrets]).ok();
    sandbox.hook(&["compact"], "s", json!({"trigger": "manual"})).ok();
    sandbox.hook(&["session-end"], "s", json!({})).ok();
    assert_eq!(sandbox.files_holding("It passed after").len(), 1);
    assert_clean(&sandbox);
}

#[test]
fn a_secret_is_redacted_before_the_text_around_it_is_cut() {
    let sandbox = Sandbox::new();
    for padding in (40..200).step_by(10).map(|length| "x".repeat(length)) {
        let text = format!("{padding} ghp_Planted0q7Lm2Xc9Vb4Nk8Rt1Yw6");
        sandbox.prompt("s", &text);
        sandbox.command_fails("s", &format!("./run {text}"), &format!("Error: {text}"));
    }
    assert_clean(&sandbox);
}

#[test]
fn code_and_placeholders_are_stored_unchanged() {
    let (sandbox, note) = (Sandbox::new(), "Guard with if apiKey == \"\" and document TOKEN=<API_TOKEN>");
    sandbox.run(&["remember", note]).ok();
    assert_eq!(sandbox.json(&["list"])[0]["text"], note);
}
