use super::*;

const TEXT: &str = "The office door opens with zebra nine";

#[test]
fn forgetting_spreads_to_every_file_of_every_store_and_says_what_history_keeps() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    let id = remember(&one, &[TEXT]);
    sync(&one, &hub);
    sync(&two, &hub);
    // Copies that the first machine has never seen: one on the remote, one in a session's files.
    turn(&two, "r", "what do I tell visitors?", &format!("Say: {TEXT}, then turn left"), "worked");
    sync(&two, &hub);
    turn(&two, "s", "how do I get into the office?", &format!("I recall: {TEXT}."), "worked");

    one.run(&["forget", &id]).ok();
    for machine in [&one, &two] {
        assert!(machine.run(&["sync"]).ok().stdout.contains("history still holds"));
        assert_eq!(machine.files_holding("zebra"), [] as [PathBuf; 0]);
        assert!(!hub.text().contains("zebra"));
    }
    sync(&one, &hub);
    assert_eq!(listed(&one), listed(&two));
    assert!(texts(&one).contains(&"what do I tell visitors?\nSay: [forgotten], then turn left".to_owned()));
    assert!(hub.git(&["log", "--patch", BRANCH]).contains("zebra"));
}

#[test]
fn what_was_written_after_the_forgetting_arrives_whole() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    let id = remember(&one, &[TEXT]);
    sync(&one, &hub);
    sync(&two, &hub);
    one.run(&["forget", &id]).ok();
    let correction = format!("{TEXT} and a firm push");
    remember(&one, &[&correction]);
    for machine in [&one, &two, &one] {
        sync(machine, &hub);
        assert_eq!(texts(machine), [correction.as_str()]);
    }
}

#[test]
fn an_old_export_brings_back_neither_the_memory_nor_a_copy() {
    let (one, two) = (clone_of("app"), clone_of("app"));
    let id = remember(&one, &[TEXT]);
    turn(&one, "a", "known here?", &format!("Yes: {TEXT}"), "worked");
    two.pipe(&["import", "-"], one.run(&["export"]).ok().stdout).ok();
    turn(&two, "b", "known only there?", &format!("Yes: {TEXT}"), "worked");
    one.run(&["forget", &id]).ok();
    one.pipe(&["import", "-"], two.run(&["export"]).ok().stdout).ok();
    assert_eq!(texts(&one), ["known here?\nYes: [forgotten]", "known only there?\nYes: [forgotten]"]);
}

#[test]
fn a_memory_that_was_imported_into_a_second_folder_is_forgotten_in_both() {
    let mut machine = Sandbox::new();
    let id = remember(&machine, &[TEXT]);
    let export = machine.run(&["export"]).ok().stdout;
    enter(&mut machine, "moved");
    machine.pipe(&["import", "-"], export).ok();
    machine.run(&["forget", &id]).ok();
    assert_eq!(machine.files_holding("zebra"), [] as [PathBuf; 0]);
}

#[test]
fn a_forget_from_another_machine_edits_no_note_and_no_other_project() {
    let (hub, one, mut two) = (Hub::new(), clone_of("app"), clone_of("admin"));
    turn(&two, "s", "which port?", "We use port 80 here.", "worked");
    remember(&two, &["The admin panel must use port 8080"]);
    let (admin, before) = (two.cwd.clone(), texts(&two));
    enter(&mut two, "app");
    set_origin(&two, "app");
    let id = remember(&one, &["Use port 80"]);
    remember(&two, &["Never use port 80 in tests"]);
    for machine in [&one, &two] {
        sync(machine, &hub);
    }
    one.run(&["forget", &id]).ok();
    for machine in [&one, &two] {
        sync(machine, &hub);
        assert_eq!(texts(machine), ["Never use port 80 in tests"]);
    }
    two.cwd = admin;
    assert_eq!(texts(&two), before);
}

#[test]
fn a_machine_that_never_held_the_note_erases_its_quotations_too() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    turn(&two, "s", "how do I get in?", &format!("So: {TEXT}"), "worked");
    one.run(&["forget", &remember(&one, &[TEXT])]).ok();
    for machine in [&one, &two] {
        sync(machine, &hub);
    }
    assert_eq!(texts(&two), ["how do I get in?\nSo: [forgotten]"]);
    assert_eq!(two.files_holding("zebra"), [] as [PathBuf; 0]);
}

#[test]
fn a_forget_beats_a_remember_that_had_not_seen_it_and_yields_to_one_that_had() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    let remember_at = |time: &str| {
        two.pipe(
            &["remember", "--jsonl", "--tag", "lab"],
            json!({"text": TEXT, "timestamp": time}).to_string(),
        )
        .ok()
    };
    let id = remember(&one, &[TEXT]);
    sync(&one, &hub);
    sync(&two, &hub);
    remember_at("2099-01-01T00:00:00Z");
    one.run(&["forget", &id]).ok();
    for machine in [&one, &two, &one] {
        sync(machine, &hub);
        assert_eq!(machine.files_holding("zebra"), [] as [PathBuf; 0]);
    }
    remember_at("2001-01-01T00:00:00Z");
    for machine in [&two, &one] {
        sync(machine, &hub);
        assert_eq!(texts(machine), [TEXT]);
    }
}

#[test]
fn fields_that_the_first_release_drops_in_passing_are_put_back() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    one.run(&["forget", &remember(&one, &[TEXT])]).ok();
    remember(&one, &[TEXT]);
    sync(&one, &hub);
    hub.tamper(|file| {
        let strip = |line: &str| {
            let mut record: Value = serde_json::from_str(line).unwrap();
            record.as_object_mut().unwrap().retain(|name, _| name != "quotes" && name != "after");
            format!("{record}\n")
        };
        std::fs::write(file, std::fs::read_to_string(file).unwrap().lines().map(strip).collect::<String>())
            .unwrap();
    });
    for machine in [&two, &one, &two] {
        sync(machine, &hub);
        assert_eq!(texts(machine), [TEXT]);
    }
    assert_eq!(two.run(&["export"]).ok().stdout, one.run(&["export"]).ok().stdout);
}

#[test]
fn a_forgotten_session_goes_from_every_store() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    let answer = |prompt| turn(&one, "s", prompt, "It is the zebra merger.", "worked");
    answer("what closes in May?");
    sync(&one, &hub);
    sync(&two, &hub);
    answer("and what is announced in June?");
    one.hook(&["session-end"], "s", json!({})).ok();
    sync(&one, &hub);
    two.run(&["forget", "--session", "s"]).ok();
    for machine in [&two, &one] {
        sync(machine, &hub);
        assert_eq!((texts(machine), machine.files_holding("zebra")), (vec![], vec![]));
    }
    assert!(!hub.text().contains("zebra"));
}

#[test]
fn a_global_forget_waits_for_the_remote_of_a_project_that_quoted_it() {
    let (team, mine, one) = (Hub::new(), Hub::new(), clone_of("app"));
    let id = remember(&one, &[TEXT, "--global"]);
    turn(&one, "s", "how do I get in?", &format!("So: {TEXT}"), "worked");
    sync(&one, &team);
    one.run(&["forget", &id]).ok();
    assert_eq!(one.json(&["sync", &mine.url, "--all"])["waiting"][0]["remote"], team.url);
    sync(&one, &team);
    assert!(!team.text().contains("zebra"));
}
