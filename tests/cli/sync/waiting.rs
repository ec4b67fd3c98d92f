//! A sync says which forgets it has not sent, and the command that it names sends them.

use super::*;

const TEXT: &str = "The office door opens with zebra nine";

#[track_caller]
fn assert_command_sends(machine: &Sandbox, hub: &Hub, command: &str) {
    let waiting = machine.json(&["sync"])["waiting"].clone();
    assert_eq!([&waiting[0]["remote"], &waiting[0]["command"]], [&hub.url, command], "{waiting}");
    assert_eq!([&waiting[0]["forgotten"], &waiting[1]], [&json!(1), &Value::Null]);
    assert!(hub.text().contains("zebra"));
    shell(machine, command);
    assert!(!hub.text().contains("zebra"));
    assert_eq!(machine.json(&["sync"])["waiting"], json!([]));
}

#[test]
fn a_global_forget_waits_for_all() {
    for is_first_release in [false, true] {
        let (hub, machine) = (Hub::new(), clone_of("app"));
        let id = remember(&machine, &[TEXT, "--global"]);
        machine.run(&["sync", &hub.url, "--all"]).ok();
        machine.run(&["forget", &id]).ok();
        let mut command = "afterwit sync --all".to_owned();
        if is_first_release {
            drop_ledger(&machine);
            command = format!("afterwit sync --forgets {}", hub.url);
        }
        let said = machine.run(&["sync"]).ok().stdout;
        assert!(said.contains("1 forget in the global memories is still waiting") && said.contains(&command));
        assert_command_sends(&machine, &hub, &command);
    }
}

#[test]
fn a_forget_in_another_project_waits_for_that_projects_remote() {
    let (hub, other, mut machine) = (Hub::new(), Hub::new(), clone_of("app"));
    sync(&machine, &hub);
    enter(&mut machine, "my site");
    let id = remember(&machine, &[TEXT]);
    sync(&machine, &other);
    assert!(machine.run(&["forget", &id]).ok().stdout.contains("The next sync of this project"));
    let command = format!("cd '{}' && afterwit sync", machine.cwd.display());
    enter(&mut machine, "project");
    assert_command_sends(&machine, &other, &command);
}

#[test]
fn the_forgets_of_a_project_whose_folder_is_gone_are_sent_from_anywhere() {
    let (hub, other, mut machine) = (Hub::new(), Hub::new(), clone_of("app"));
    remember(&machine, &["A private note for app"]);
    remember(&machine, &["A private habit", "--global"]);
    sync(&machine, &hub);
    enter(&mut machine, "site");
    set_origin(&machine, "site");
    remember(&machine, &[TEXT]);
    sync(&machine, &other);
    std::fs::remove_dir_all(&machine.cwd).unwrap();
    enter(&mut machine, "project");
    machine.run(&["forget", "--project", "site"]).ok();
    assert_command_sends(&machine, &other, &format!("afterwit sync --forgets {}", other.url));
    assert!(!other.text().contains("private") && !other.text().contains("acme/app"));
    assert_eq!(machine.json(&["sync"])["remote"], hub.url);
}

#[test]
fn a_former_remote_loses_the_text_and_its_quotations_and_gains_no_later_work() {
    let (old, new, machine) = (Hub::new(), Hub::new(), clone_of("app"));
    let id = remember(&machine, &[TEXT]);
    turn(&machine, "s", "How do I get into the building?", &format!("As noted: {TEXT}."), "worked");
    sync(&machine, &old);
    set_origin(&machine, "private");
    remember(&machine, &["A private note"]);
    sync(&machine, &new);
    machine.run(&["forget", &id]).ok();
    assert_command_sends(&machine, &old, &format!("afterwit sync --forgets {}", old.url));
    assert!(old.text().contains("the building") && !old.text().contains("private"));
}

#[test]
fn a_forget_waits_for_each_remote_that_was_sent_its_log() {
    let (team, mine, machine) = (Hub::new(), Hub::new(), clone_of("app"));
    let id = remember(&machine, &[TEXT]);
    sync(&machine, &team);
    machine.run(&["sync", "--all", &mine.url]).ok();
    machine.run(&["forget", &id]).ok();
    assert_command_sends(&machine, &mine, "afterwit sync --all");
}

#[test]
fn nothing_waits_for_a_remote_that_holds_only_a_teammates_log() {
    let (hub, teammate, machine) = (Hub::new(), clone_of("app"), clone_of("app"));
    remember(&teammate, &["A teammate's habit", "--global"]);
    teammate.run(&["sync", "--all", &hub.url]).ok();
    let id = remember(&machine, &[TEXT, "--global"]);
    sync(&machine, &hub);
    machine.run(&["forget", &id]).ok();
    assert_eq!(machine.json(&["sync"])["waiting"], json!([]));
}
