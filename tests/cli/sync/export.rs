use super::*;

/// Notes, exchanges, verdicts, a pin, a correction and a global memory.
fn lived_in() -> Sandbox {
    let machine = clone_of("app");
    remember(&machine, &["Deploy to staging with make ship", "--tag", "ops"]);
    remember(&machine, &["Deploy to staging with the old script"]);
    let old = remember(&machine, &["The staging database is on port 5432", "--pin"]);
    remember(&machine, &["The staging database is on port 6432", "--replaces", &old]);
    remember(&machine, &["I prefer short answers about staging", "--profile"]);
    for (number, outcome) in ["worked", "worked", "partial"].into_iter().enumerate() {
        turn(
            &machine,
            &format!("s{number}"),
            "deploy to staging with make ship",
            &format!("Shipped {number}"),
            outcome,
        );
    }
    turn(&machine, "s9", "which port is the staging database on?", "Port 80", "failed");
    machine
}

fn record(fields: Value) -> String {
    let mut record = json!({
        "v": 1, "id": "a", "at": "2026-01-31T09:30:00Z", "scope": "project", "project": "code.invalid/acme/app",
        "type": "memory", "memory": "000000000001", "kind": "note", "source": "remember", "text": "A note",
    });
    record.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    format!("{record}\n")
}

#[test]
fn an_import_into_an_empty_store_gives_the_same_list_and_ranking() {
    let one = lived_in();
    let export = one.run(&["export", "--all"]).ok().stdout;
    assert!(listed(&one).iter().any(|item| item["kind"] == "note" && item["uses"] == 3));
    // As written, and as an editor and `sort -r` would leave it.
    let shuffled = format!("\u{feff}{}", export.lines().rev().collect::<Vec<_>>().join("\r\n\r\n"));
    for export in [export, shuffled] {
        let two = clone_of("app");
        let file = two.write("memories.jsonl", export);
        for _ in 0..2 {
            two.run(&["import", file.to_str().unwrap()]).ok();
            assert_eq!(listed(&two), listed(&one));
        }
        for query in ["deploy to staging", "staging database port", "short answers"] {
            let ranking = |machine: &Sandbox| -> Vec<Value> {
                let hits = machine.json(&["search", query, "--all"]);
                hits.as_array()
                    .unwrap()
                    .iter()
                    .map(|hit| json!([hit["id"], hit["score"], hit["tier"]]))
                    .collect()
            };
            assert!(!ranking(&one).is_empty());
            assert_eq!(ranking(&two), ranking(&one), "{query}");
        }
    }
}

#[test]
fn an_export_holds_this_project_alone_and_goes_to_that_project() {
    let (one, mut two) = (clone_of("app"), clone_of("site"));
    remember(&one, &["A note for app"]);
    remember(&one, &["A note for everywhere", "--global"]);
    let export = one.run(&["export"]).ok().stdout;
    two.pipe(&["import", "-", "--dry-run"], &export).ok();
    assert!(two.files_holding("A note").is_empty());
    assert!(two.pipe(&["import", "-"], &export).ok().stdout.contains("code.invalid/acme/app: 1 memory"));
    assert!(listed(&two).is_empty());
    enter(&mut two, "app");
    set_origin(&two, "app");
    assert_eq!(texts(&two), ["A note for app"]);
}

#[test]
fn a_backup_of_everything_puts_each_folder_back_in_its_place() {
    let mut machine = Sandbox::new();
    remember(&machine, &["Water the plants"]);
    let backup = machine.run(&["export", "--all"]).ok().stdout;
    std::fs::remove_dir_all(machine.data()).unwrap();
    enter(&mut machine, "downloads");
    machine.pipe(&["import", "-"], backup).ok();
    assert!(listed(&machine).is_empty());
    enter(&mut machine, "project");
    assert_eq!(texts(&machine), ["Water the plants"]);
}

#[test]
fn incoming_text_is_redacted_and_bounded() {
    let machine = clone_of("app");
    let text =
        format!("Run export API_KEY=q8Zr2LmP4xT7vB1n <private>in the attic</private>{}", "x ".repeat(60_000));
    let tags: Vec<_> = (0..30).map(|number| format!("tag{number}")).collect();
    let export = r#"{"v":1,"type":"export","all":true}"#.to_owned()
        + "\n"
        + &record(json!({"text": text, "tags": tags}));
    machine.pipe(&["import", "-"], export).ok();
    assert!(
        machine.files_holding("q8Zr2LmP4xT7vB1n").is_empty() && machine.files_holding("attic").is_empty()
    );
    let item = &listed(&machine)[0];
    assert_eq!((item["text"].as_str().unwrap().len(), item["tags"].as_array().unwrap().len()), (100_000, 20));
}

#[test]
fn a_damaged_line_is_skipped_and_a_later_format_stores_nothing() {
    let machine = clone_of("app");
    machine.pipe(&["import", "-"], record(json!({})) + &record(json!({"v": 2}))).fails_with("format 2");
    assert!(listed(&machine).is_empty());
    let lines =
        [json!({"memory": "../x"}), json!({"id": "b", "memory": "000000000002", "text": " "}), json!({})];
    let run = machine.pipe(&["import", "-"], lines.map(record).concat() + "{\"v\":1,");
    assert!(run.stderr.contains("3 damaged lines; line 1"), "{run:?}");
    assert_eq!(texts(&machine), ["A note"]);
}

#[test]
fn no_name_in_an_export_leads_outside_the_data_directory() {
    let machine = Sandbox::new();
    let outside = machine.home().join("outside");
    let names =
        ["../../home/outside", outside.to_str().unwrap(), "..", ".", "a/../../..", "C:\\..\\x", "nul\0"];
    let export = names.map(|name| record(json!({"project": name, "id": name, "session": name}))).concat();
    machine.pipe(&["import", "-"], export).ok();
    let logs = machine.files_holding("A note");
    assert!(
        logs.len() == names.len()
            && logs.iter().all(|log| log.ancestors().nth(2) == Some(&machine.data().join("projects")))
    );
    assert_eq!(walkdir::WalkDir::new(machine.home()).into_iter().count(), 2);
}

#[test]
fn markdown_has_the_proven_lessons_and_no_others() {
    let machine = clone_of("app");
    let kestrel = remember(&machine, &["Kestrel builds need ninja"]);
    let marmot = remember(&machine, &["Marmot deploys need a tunnel"]);
    remember(&machine, &["Otter reports need a login"]);
    let walrus = remember(&machine, &["Walrus tests need postgres", "--global"]);
    let empty = machine.run(&["export", "--markdown"]).ok();
    assert!(empty.stdout.is_empty() && empty.stderr.contains("no lesson is proven"));
    for (id, outcome) in [(kestrel, "worked"), (marmot, "failed"), (walrus, "worked")] {
        machine.prompt(&id, "What is needed here?");
        machine.stop(&id, &format!("See {id}."));
        machine.verdict(&id, json!({"outcome": outcome, "related": [id]}));
    }
    // It is shown on a turn that goes well, and no verdict names it.
    turn(&machine, "d", "what do otter reports need?", "A login", "worked");
    assert_eq!(
        machine.run(&["export", "--markdown"]).ok().stdout,
        "## Lessons learned\n\n- Kestrel builds need ninja (worked)\n"
    );
    let all = machine.run(&["export", "--markdown", "--all"]).ok().stdout;
    assert!(
        all.ends_with("## Lessons for every project\n\n- Walrus tests need postgres (worked)\n"),
        "{all}"
    );
}

#[test]
fn markdown_has_the_shared_rules_once_after_ones_own() {
    let machine = clone_of("app");
    remember(&machine, &["--pin", "Releases are cut on Tuesdays"]);
    remember(&machine, &["--rule", "Use pnpm"]);
    let shared = [
        json!({"text": "Never edit vendor/", "rule": true}),
        json!({"text": "Use pnpm", "rule": true}),
        json!({"text": "Staging needs the VPN"}),
    ];
    machine.write("project/.afterwit/shared.jsonl", shared.map(|line| format!("{line}\n")).concat());
    assert_eq!(
        machine.run(&["export", "--markdown"]).ok().stdout,
        "## Lessons learned\n\n- Use pnpm\n- Never edit vendor/\n- Releases are cut on Tuesdays\n"
    );
}

#[test]
fn all_says_that_it_includes_an_excluded_project() {
    let (hub, mut machine) = (Hub::new(), clone_of("payroll"));
    remember(&machine, &["Salaries go out on the 25th"]);
    enter(&mut machine, "site");
    let before = machine.run(&["export", "--all"]).ok();
    assert_eq!(before.stderr, "");
    for entry in ["~/project", "code.invalid/acme/payroll"] {
        machine.configure(&format!("capture.exclude = ['{entry}']"));
        let notice = "code.invalid/acme/payroll, which `capture.exclude` leaves out";
        let exported = machine.run(&["export", "--all"]).ok();
        assert!(exported.stderr.contains(notice) && exported.stderr.lines().count() == 1);
        assert_eq!(exported.stdout, before.stdout);
        assert!(machine.run(&["sync", "--all", &hub.url]).ok().stdout.contains(notice));
        assert!(machine.run(&["sync", "--all", "--json"]).ok().stderr.contains(notice));
        assert_eq!(machine.run(&["export"]).ok().stderr, "");
    }
    assert!(hub.text().contains("Salaries"));
}
