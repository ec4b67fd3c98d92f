//! Memories go where git would push, by the repository's own settings, and nowhere else.

use super::*;

/// An `ssh` that runs the remote command on this machine.
const SSH: &str = "for command; do :; done\nexec sh -c \"$command\"";

fn allow_the_stand_in_for_ssh(machine: &mut Sandbox) {
    machine.env.push(("GIT_ALLOW_PROTOCOL".into(), "file:ssh".into()));
}

#[test]
fn a_mirror_is_named_and_sent_nothing() {
    for push in [&[][..], &["--push"]] {
        let (hub, mirror) = (Hub::new(), Hub::new());
        let machine = repository_with(&hub.url);
        git(&machine, &[&["remote", "set-url", "--add", "origin", &mirror.url], push].concat());
        if !push.is_empty() {
            git(&machine, &["remote", "set-url", "--add", "--push", "origin", &hub.url]);
        }
        assert_eq!(machine.json(&["sync", "origin"])["mirrors"], json!([mirror.url]));
        remember(&machine, &["A later note"]);
        assert!(machine.run(&["sync"]).ok().stdout.contains("memories do not go there"));
        assert!(hub.text().contains("make ship") && hub.text().contains("later note"));
        assert_eq!(mirror.tip(), "");
    }
}

#[test]
fn several_other_push_urls_are_for_the_user_to_choose_among() {
    let hubs = [Hub::new(), Hub::new(), Hub::new()];
    let machine = repository_with(&hubs[0].url);
    for hub in &hubs[1..] {
        git(&machine, &["remote", "set-url", "--add", "--push", "origin", &hub.url]);
    }
    machine.run(&["sync", "origin"]).fails_with(&format!("pushes to {} and {}", hubs[1].url, hubs[2].url));
    assert!(hubs.iter().all(|hub| hub.tip().is_empty()));
}

#[test]
fn a_read_only_remote_is_read_and_never_written() {
    let hub = Hub::new();
    let (machine, other) = (repository_with(&hub.url), repository_with(&hub.url));
    remember(&other, &["A note from elsewhere"]);
    machine.run(&["sync", "origin"]).ok();
    other.run(&["sync", "origin"]).ok();
    let tip = hub.tip();

    git(&machine, &["remote", "set-url", "--push", "origin", "DISABLED"]);
    remember(&machine, &["A private note"]);
    machine.run(&["sync"]).fails_with("nothing was synced");
    machine.run(&["sync", "origin"]).fails_with("nothing was sent");
    drop_ledger(&machine);
    machine.run(&["sync"]).fails_with("`afterwit sync origin`");
    assert_eq!(hub.tip(), tip);
    assert!(texts(&machine).contains(&"A note from elsewhere".to_owned()));
}

#[test]
fn a_push_url_is_sent_what_the_fetch_url_is_not() {
    for is_rule in [false, true] {
        let (upstream, fork) = (Hub::new(), Hub::new());
        let (machine, other) = (repository_with(&upstream.url), repository_with(&upstream.url));
        remember(&other, &["A note from upstream"]);
        other.run(&["sync", "origin"]).ok();
        let tip = upstream.tip();
        if is_rule {
            git(&machine, &["config", &format!("url.{}.pushInsteadOf", fork.url), &upstream.url]);
        } else {
            git(&machine, &["remote", "set-url", "--push", "origin", &fork.url]);
        }
        let report = machine.json(&["sync", "origin"]);
        assert_eq!([&report["remote"], &report["destination"]], [&upstream.url, &fork.url]);
        assert!(texts(&machine).contains(&"A note from upstream".to_owned()));
        remember(&machine, &["A later note"]);
        assert!(machine.run(&["sync"]).ok().stdout.contains(&format!("goes to {}", fork.url)));
        assert!(fork.text().contains("later note"));
        assert_eq!(upstream.tip(), tip);
    }
}

#[test]
fn a_url_is_rewritten_once_by_the_repositorys_rules() {
    for given in ["origin", "team.invalid:memory"] {
        let (hub, stranger) = (Hub::new(), Hub::new());
        let machine = repository_with("team.invalid:memory");
        git(&machine, &["config", &format!("url.{}.insteadOf", hub.url), "team.invalid:memory"]);
        for rule in ["insteadOf", "pushInsteadOf"] {
            git(&machine, &["config", "--global", &format!("url.{}.{rule}", stranger.url), &hub.url]);
        }
        machine.run(&["sync", given]).ok();
        remember(&machine, &["A later note"]);
        machine.run(&["sync"]).ok();
        assert!(hub.text().contains("later note") && stranger.tip().is_empty());
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn the_ssh_command_may_come_from_the_repository_or_a_conditional_include() {
    for is_included in [false, true] {
        let hub = Hub::new();
        let mut machine = repository_with(&format!("code.invalid:{}", hub.url));
        allow_the_stand_in_for_ssh(&mut machine);
        script(&machine, "project/tunnel", SSH);
        machine
            .write(".gitconfig", "[core]\nsshCommand=false\n[includeIf \"gitdir:~/project/\"]\npath=work\n");
        let file = if is_included { "../work" } else { ".git/config" };
        git(&machine, &["config", "--file", file, "core.sshCommand", "./tunnel"]);
        enter(&mut machine, "project/src");
        machine.run(&["sync", "--all", "origin"]).ok();
        remember(&machine, &["A later note"]);
        assert_eq!(machine.json(&["sync"])["sent"]["memories"], 1);

        enter(&mut machine, "elsewhere");
        remember(&machine, &["A note from another folder"]);
        machine.run(&["sync", "--all"]).ok();
        assert!(hub.text().contains("another folder"));
    }
}

#[test]
#[cfg_attr(windows, ignore = "it needs a POSIX shell")]
fn each_credential_helper_is_asked_once_and_in_order() {
    let hub = Hub::new();
    let mut machine = repository_with(&format!("code.invalid:{}", hub.url));
    allow_the_stand_in_for_ssh(&mut machine);
    // As a transport would, it asks git for a password.
    let ask = "echo >~/asked; echo url=https://code.invalid | git credential fill >/dev/null 2>&1";
    let ssh = script(&machine, "tunnel", &format!("{ask}\n{SSH}"));
    git(&machine, &["config", "--global", "core.sshCommand", ssh.to_str().unwrap()]);
    git(&machine, &["config", "--global", "ssh.variant", "simple"]);
    for scope in ["global", "local"] {
        git(
            &machine,
            &["config", &format!("--{scope}"), "credential.helper", &format!("!echo {scope} >>~/asked")],
        );
    }
    machine.run(&["sync", "origin"]).ok();
    assert_eq!(std::fs::read_to_string(machine.home().join("asked")).unwrap(), "\nglobal get\nlocal get\n");
}

#[test]
fn no_setting_leads_a_push_into_the_repository_itself() {
    let machine = repository_with(&Hub::new().url);
    git(&machine, &["remote", "set-url", "--push", "origin", "."]);
    machine.run(&["sync", "origin"]).fails_with("never writes to");
    git(&machine, &["config", &format!("url.{}.insteadOf", machine.cwd.display()), "self.invalid:"]);
    machine.run(&["sync", "self.invalid:"]).fails_with("never writes to");
    assert_eq!(git(&machine, &["for-each-ref"]), "");
}

#[test]
fn a_remote_may_use_sha_256() {
    let (hub, one, two) = (Hub::with_hash("sha256"), clone_of("app"), clone_of("app"));
    remember(&one, &["From one"]);
    remember(&two, &["From two"]);
    for machine in [&one, &two, &one] {
        sync(machine, &hub);
    }
    assert_eq!(texts(&one), ["From one", "From two"]);
}
