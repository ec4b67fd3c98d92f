use super::*;

const TEXT: &str = "The office door opens with zebra nine";

#[test]
fn forgetting_spreads_to_every_file_of_every_store_and_says_what_history_keeps() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    let id = remember(&one, &[TEXT]);
    sync(&one, &hub);
    sync(&two, &hub);
    // Copies that the first machine has never seen: one on the remote, one in a session's files.
    remember(&two, &[&format!("Tell visitors: {TEXT}, then turn left")]);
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
    assert!(texts(&one).contains(&"Tell visitors: [forgotten], then turn left".to_owned()));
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
    remember(&one, &[&format!("Known here: {TEXT}")]);
    two.pipe(&["import", "-"], one.run(&["export"]).ok().stdout).ok();
    remember(&two, &[&format!("Known only there: {TEXT}")]);
    one.run(&["forget", &id]).ok();
    one.pipe(&["import", "-"], two.run(&["export"]).ok().stdout).ok();
    assert_eq!(texts(&one), ["Known here: [forgotten]", "Known only there: [forgotten]"]);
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
