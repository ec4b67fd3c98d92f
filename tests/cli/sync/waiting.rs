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
            command = format!("{command} {}", hub.url);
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
    machine.run(&["forget", &id]).ok();
    let command = format!("cd '{}' && afterwit sync", machine.cwd.display());
    enter(&mut machine, "project");
    assert_command_sends(&machine, &other, &command);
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
