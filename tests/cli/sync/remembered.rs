//! Which remote a sync uses when it is given none.

use super::*;

#[test]
fn all_and_the_project_keep_their_remotes_apart() {
    let (team, mine, mut machine) = (Hub::new(), Hub::new(), clone_of("app"));
    remember(&machine, &["A note for app"]);
    remember(&machine, &["A note about me", "--global"]);
    sync(&machine, &team);
    machine.run(&["sync", "--all"]).fails_with("`afterwit sync --all git@");
    assert_eq!(machine.json(&["sync", "--all", &mine.url])["replaced"], Value::Null);
    assert_eq!(machine.json(&["sync"])["remote"], team.url);
    assert_eq!(machine.json(&["sync", "--all"])["remote"], mine.url);

    // Nor can the settings of another repository redirect it.
    enter(&mut machine, "site");
    git(&machine, &["init", "--quiet"]);
    git(&machine, &["config", &format!("url.{}.insteadOf", team.url), &mine.url]);
    assert_eq!(machine.json(&["sync", "--all"])["destination"], mine.url);
    assert!(mine.text().contains("about me") && !team.text().contains("about me"));
}

#[test]
fn replacing_a_remote_is_said() {
    for command in [&["sync"][..], &["sync", "--all"]] {
        let (old, new, machine) = (Hub::new(), Hub::new(), clone_of("app"));
        let said = |hub: &Hub| machine.run(&[command, &[&hub.url]].concat()).ok().stdout;
        assert!(!said(&old).contains("replaces") && !said(&old).contains("replaces"));
        assert!(said(&new).contains(&format!("is now {}, which replaces {}", new.url, old.url)));
        assert_eq!(machine.json(command)["remote"], new.url);
        assert_eq!(machine.json(&[command, &[&old.url]].concat())["replaced"], new.url);
    }
}

#[test]
fn a_sync_stops_once_origin_is_another_repository() {
    for (is_first_release, is_new_chosen) in [(false, false), (false, true), (true, false), (true, true)] {
        let (template, private) = (Hub::new(), Hub::new());
        let machine = repository_with(&template.url);
        machine.run(&["sync", "origin"]).ok();
        if is_first_release {
            drop_ledger(&machine);
        }
        git(&machine, &["remote", "set-url", "origin", &private.url]);
        turn(&machine, "s", "How do we price the zebra plan?", "By the stripe.", "worked");
        let commands = ["afterwit sync origin".to_owned(), format!("afterwit sync {}", template.url)];
        for part in [&private.url, &commands[0], &commands[1]] {
            machine.run(&["sync"]).fails_with(part);
        }
        assert!(!template.text().contains("zebra") && private.tip().is_empty());

        shell(&machine, &commands[usize::from(!is_new_chosen)]);
        let chosen = if is_new_chosen { &private } else { &template };
        assert_eq!(machine.json(&["sync"])["destination"], chosen.url);
        assert_eq!(template.text().contains("zebra"), !is_new_chosen);
    }
}

#[test]
fn all_and_an_upgraded_store_also_stop_once_origin_is_another_repository() {
    let (template, private) = (Hub::new(), Hub::new());
    let machine = repository_with(&template.url);
    machine.run(&["sync", "origin"]).ok();
    drop_ledger(&machine);
    machine.run(&["sync"]).ok();
    machine.run(&["sync", "--all", "origin"]).ok();
    git(&machine, &["remote", "set-url", "origin", &private.url]);
    machine.run(&["sync"]).fails_with("`afterwit sync origin`");
    machine.run(&["sync", "--all"]).fails_with(&format!("`afterwit sync --all {}`", private.url));
}

#[test]
fn a_remote_may_be_respelt_or_renamed_but_not_rewritten() {
    let (private, public) = (Hub::new(), Hub::new());
    let machine = repository_with(&private.url);
    machine.run(&["sync", "origin"]).ok();
    git(&machine, &["remote", "set-url", "origin", &format!("file://{}/", private.url)]);
    assert_eq!(machine.json(&["sync"])["destination"], private.url);
    git(&machine, &["remote", "rename", "origin", "hub"]);
    assert_eq!(machine.json(&["sync"])["destination"], private.url);
    git(&machine, &["config", &format!("url.{}.pushInsteadOf", public.url), &private.url]);
    machine.run(&["sync"]).fails_with("nothing was synced");
    assert_eq!(public.tip(), "");
}

#[test]
fn a_url_that_the_first_release_remembered_is_used_unless_it_is_a_mirror() {
    let (hub, mirror) = (Hub::new(), Hub::new());
    let machine = repository_with(&hub.url);
    git(&machine, &["remote", "set-url", "--add", "origin", &mirror.url]);
    sync(&machine, &hub);
    drop_ledger(&machine);
    assert_eq!(machine.json(&["sync"])["remote"], hub.url);

    sync(&machine, &mirror);
    drop_ledger(&machine);
    machine.run(&["sync"]).fails_with("`afterwit sync origin`");
    assert_eq!(machine.json(&["sync", "origin"])["replaced"], mirror.url);
}

#[test]
fn a_damaged_ledger_is_reported_and_kept() {
    let (hub, machine) = (Hub::new(), clone_of("app"));
    sync(&machine, &hub);
    machine.write(machine.data().join("sync.json"), "{\"torn");
    assert!(machine.run(&["sync"]).ok().stderr.contains("sync.json is damaged"));
    assert_eq!(machine.files_holding("torn").len(), 1);
    assert_eq!(machine.run(&["sync"]).ok().stderr, "");
}
