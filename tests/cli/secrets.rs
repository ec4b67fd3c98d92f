//! Made-up secrets, planted wherever text comes in.

use serde_json::{Value, json};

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

#[test]
fn a_fix_that_logged_in_holds_no_password() {
    let sandbox = Sandbox::new();
    sandbox.prompt("s", "Publish the image");
    sandbox.command_fails(
        "s",
        "docker push r/app",
        "Error: denied: requested access to the resource is denied",
    );
    sandbox.command_passes("s", "docker login -u ana -p Planted4vT8x r");
    sandbox.command_passes("s", "docker push r/app");
    sandbox.stop("s", "I ran:\nsshpass -p Planted4vT8x ssh build\nmysql -u root -pPlanted4vT8x shop");
    sandbox.hook(&["session-end"], "s", json!({})).ok();
    let texts = sandbox.texts(&["list"]);
    let fix = texts.iter().find(|text| text.contains("It passed after")).unwrap();
    assert!(fix.contains("docker login -u ana -p [REDACTED] r"), "{fix}");
    assert_clean(&sandbox);
}

#[test]
fn a_private_span_that_opens_in_the_cut_middle_of_a_command_is_dropped() {
    let (sandbox, filler) = (Sandbox::new(), "# filler\n".repeat(5_000));
    let command =
        format!("TOKEN=PlantedValue make\n{filler}<private>\n{filler}./deploy.sh Planted\n</private>");
    sandbox.command_fails("s", &command, &format!("{filler}<private>\n{filler}Error: Planted\n</private>"));
    sandbox.command_passes("s", &command);
    assert_clean(&sandbox);
}

fn secret_findings(sandbox: &Sandbox) -> Vec<Value> {
    let run = sandbox.run(&["doctor", "--json"]);
    assert!(!run.stdout.contains("Planted"));
    let diagnosis: Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = diagnosis["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["check"] == "secrets" && finding["level"] != "ok").cloned().collect()
}

#[test]
fn doctor_names_the_memories_that_hold_a_secret() {
    let mut sandbox = Sandbox::new();
    let elsewhere = sandbox.remember("Restore with STAND-IN");
    sandbox.move_to("other");
    let here = sandbox.remember("Back up with STAND-IN");
    let global = sandbox.json(&["remember", "--global", "Log in with STAND-IN"]);
    let global = global["id"].as_str().unwrap();
    sandbox.remember("API_KEY=PlantedValue was redacted, and ssh -p 2222 is no secret");
    sandbox.command_passes("s", "./run STAND-IN");
    assert_eq!(secret_findings(&sandbox), [] as [Value; 0]);

    // As a release with fewer rules stored it.
    for path in sandbox.files_holding("STAND-IN") {
        let text = std::fs::read_to_string(&path).unwrap();
        std::fs::write(path, text.replace("STAND-IN", "mysql -pPlanted1")).unwrap();
    }
    let findings = secret_findings(&sandbox);
    let report = Value::from(findings.clone()).to_string();
    for expected in [
        format!("`afterwit forget {global}`"),
        format!("`afterwit forget {here}`"),
        format!("`afterwit forget {elsewhere} --project project-"),
        "the logs or digests of 1 session: s".to_owned(),
    ] {
        assert!(report.contains(&expected), "{expected} in {report}");
    }
    assert_eq!(findings.len(), 4);

    sandbox.run(&["forget", &here]).ok();
    assert!(!Value::from(secret_findings(&sandbox)).to_string().contains(&here));
}
