//! A remote that the first release wrote, and may go on writing: one file to a project, and no knowledge of parts.

use std::fs;

use super::*;

const FILE: &str = "projects/app-7h2kq9d4xw1c.jsonl";
const HEADING: &str = r#"{"v":1,"type":"project","project":"code.invalid/acme/app"}"#;
const DOOR: &str = r#"{"v":1,"id":"01kdb0w3e8r5t2m7q9xa","at":"2026-01-31T09:30:00.000Z","scope":"project","project":"code.invalid/acme/app","type":"memory","memory":"c81mz5r0tbe6","kind":"note","source":"remember","text":"The office door opens with zebra nine"}"#;
const QUOTATION: &str = r#"{"v":1,"id":"01kdb0w3e8r5t2m7q9xb","at":"2026-01-31T09:31:00.000Z","scope":"project","project":"code.invalid/acme/app","type":"memory","memory":"d81mz5r0tbe6","kind":"exchange","source":"hook","text":"How?\nSo: The office door opens with zebra nine","prompt_chars":4}"#;
const LATER: &str = r#"{"v":1,"id":"01kdb0w3e8r5t2m7q9xc","at":"2026-01-31T09:32:00.000Z","scope":"project","project":"code.invalid/acme/app","type":"memory","memory":"e81mz5r0tbe6","kind":"note","source":"remember","text":"A later note"}"#;
const MARKER: &str = r#"{"v":1,"id":"01kdb0w3e8r5t2m7q9xd","at":"2026-01-31T09:33:00.000Z","scope":"project","project":"code.invalid/acme/app","type":"forget","memory":"c81mz5r0tbe6"}"#;

fn written_by_it(ballast: &str) -> Hub {
    let hub = Hub::new();
    let admin = &hub.admin;
    git(admin, &["init", "--quiet"]);
    admin.write(admin.cwd.join(FILE), format!("{HEADING}\n{ballast}{DOOR}\n{QUOTATION}\n"));
    git(admin, &["add", "--all"]);
    git(admin, &["-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "-qm", "Sync memories"]);
    git(admin, &["push", "--quiet", &hub.url, &format!("HEAD:refs/heads/{BRANCH}")]);
    hub
}

/// All that the first release reads.
fn its_file(hub: &Hub) -> String {
    hub.git(&["show", &format!("{BRANCH}:{FILE}")])
}

#[test]
fn a_small_project_stays_in_the_one_file_that_it_reads() {
    let (hub, machine) = (written_by_it(""), clone_of("app"));
    remember(&machine, &["Deploy with make ship"]);
    assert_eq!(sync(&machine, &hub)["received"]["memories"], 2);
    assert_eq!(hub.git(&["ls-tree", "-r", "--name-only", BRANCH]), format!("{FILE}\nvercel.json\n"));
    let file = its_file(&hub);
    assert!(
        file.starts_with(&format!("{HEADING}\n{DOOR}\n{QUOTATION}\n")) && file.lines().count() == 4,
        "{file}"
    );
}

#[test]
fn a_large_project_is_divided_at_its_next_change_and_it_is_told_to_upgrade_and_what_to_forget() {
    let (hub, machine, fresh) = (written_by_it(&large::ballast("app", 1)), clone_of("app"), clone_of("app"));
    let tip = hub.tip();
    assert_eq!(sync(&machine, &hub)["received"]["memories"], 2);
    assert_eq!(hub.tip(), tip);

    machine.run(&["forget", "c81mz5r0tbe6"]).ok();
    sync(&machine, &hub);
    let file = its_file(&hub);
    let expected = [HEADING, "So: [forgotten]", r#""type":"forget""#, r#"{"v":"upgrade afterwit"#];
    assert!(file.lines().count() == 4 && expected.iter().all(|part| file.contains(part)), "{file}");
    sync(&fresh, &hub);
    assert!(fresh.run(&["export"]).ok().stdout == machine.run(&["export"]).ok().stdout);
    assert!(!hub.text().contains("zebra"));
}

#[test]
fn what_it_writes_and_forgets_beside_the_parts_is_taken_in() {
    let ballast = large::ballast("app", 1);
    let (hub, machine) = (written_by_it(&ballast), clone_of("app"));
    remember(&machine, &["Deploy with make ship"]);
    sync(&machine, &hub);

    // Finding no records, it sends all of its own, and keeps the line that it cannot read.
    let notice = its_file(&hub).lines().last().unwrap().to_owned();
    let erased = QUOTATION.replace("The office door opens with zebra nine", "[forgotten]");
    let file = format!("{HEADING}\n{ballast}{erased}\n{LATER}\n{MARKER}\n{notice}\n");
    hub.tamper(|head| fs::write(head, file).unwrap());
    sync(&machine, &hub);
    assert_eq!(texts(&machine), ["A later note", "Deploy with make ship", "How?\nSo: [forgotten]"]);
    assert!(machine.files_holding("zebra").is_empty() && !hub.text().contains("zebra"));
    assert_eq!(hub.text().matches(r#""type":"pin""#).count(), ballast.lines().count());
    assert_eq!(hub.text().matches("A later note").count(), 1);
}
