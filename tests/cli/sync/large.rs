//! A log that lies in parts on the branch: what a sync of it moves, and that it loses nothing by not reading the rest.

use std::fs;

use super::*;

const TEXT: &str = "The office door opens with zebra nine";
const PART_BYTES: u64 = 256 << 10;

/// Lines of an export that fill so many parts and start another. They hold no text, and do not compress.
pub fn ballast(project: &str, parts: u64) -> String {
    let mut random = fastrand::Rng::with_seed(parts);
    let pin = |_| {
        let id: String = (0..4_000).map(|_| random.alphanumeric()).collect();
        let pin = json!({"v": 1, "id": id, "at": "2020-01-01T00:00:00.000Z", "scope": "project",
            "project": format!("code.invalid/acme/{project}"), "type": "pin", "memory": "000000000000", "pinned": false});
        format!("{pin}\n")
    };
    (0..parts * 64 + 10).map(pin).collect::<String>()
}

pub fn fill(machine: &Sandbox, project: &str, parts: u64) {
    machine.pipe(&["import", "-"], ballast(project, parts)).ok();
}

/// Two machines that have synced a log in parts, with [`TEXT`] in it under the id.
fn in_step(hub: &Hub, parts: u64) -> (Sandbox, Sandbox, String) {
    let (one, two) = (clone_of("app"), clone_of("app"));
    let id = remember(&one, &[TEXT]);
    fill(&one, "app", parts);
    sync(&one, hub);
    sync(&two, hub);
    assert!(hub.git(&["ls-tree", "-r", BRANCH]).contains("/000002.jsonl"));
    (one, two, id)
}

fn bytes_in(folder: impl AsRef<Path>) -> u64 {
    let files =
        walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.file_type().is_file());
    files.map(|file| file.metadata().unwrap().len()).sum()
}

/// Syncs, and returns the records sent and received, and the bytes downloaded.
#[track_caller]
fn metered(machine: &Sandbox, hub: &Hub) -> ([Value; 2], u64) {
    let packs = machine.write("packs", "");
    let mut command = machine.command(&["sync", &hub.url, "--json"]);
    command.env("GIT_TRACE_PACKFILE", &packs);
    let report = Run::of(command, b"").json();
    (["sent", "received"].map(|way| report[way]["records"].clone()), bytes_in(packs))
}

fn export(machine: &Sandbox) -> String {
    machine.run(&["export"]).ok().stdout
}

#[test]
fn one_note_moves_less_than_one_part_and_nothing_new_moves_none() {
    for hash in ["sha1", "sha256"] {
        let hub = Hub::with_hash(hash);
        let ((one, two, _), before) = (in_step(&hub, 4), bytes_in(&hub.url));
        assert!(before > 2 * PART_BYTES);
        remember(&one, &["Deploy with make ship"]);
        let foretold = one.json(&["sync", "--dry-run"]);
        assert_eq!([&foretold["sent"]["records"], &foretold["received"]["records"]], [1, 0]);
        for (machine, moved) in [(&one, [1, 0]), (&two, [0, 1])] {
            let (records, downloaded) = metered(machine, &hub);
            assert!(records == moved && (1..PART_BYTES).contains(&downloaded), "{records:?} {downloaded}");
            let (records, downloaded) = metered(machine, &hub);
            assert!(records == [0, 0] && downloaded < 2_000, "{records:?} {downloaded}");
        }
        assert!(bytes_in(&hub.url) - before < PART_BYTES);
        assert!(export(&one) == export(&two));
    }
}

#[test]
fn a_small_project_downloads_nothing_of_a_large_neighbour() {
    let hub = Hub::new();
    let (mut one, ..) = in_step(&hub, 1);
    enter(&mut one, "site");
    set_origin(&one, "site");
    for machine in [one, clone_of("site")] {
        remember(&machine, &[&format!("A note from {}", machine.cwd.display())]);
        let ([sent, _], downloaded) = metered(&machine, &hub);
        assert!(sent == 1 && (1..5_000).contains(&downloaded), "{sent} {downloaded}");
    }
}

#[test]
fn news_that_crosses_or_fills_parts_arrives_once_with_or_without_the_cache() {
    let hub = Hub::new();
    let (one, two, _) = in_step(&hub, 1);
    fill(&one, "app", 2);
    turn(&two, "s", "how do we deploy?", "With make ship", "worked");
    two.hook(&["session-end"], "s", json!({})).ok();
    // Both gain this one before either has sent it.
    remember(&two, &["Tests need the local database"]);
    let note = export(&two).lines().find(|line| line.contains("local database")).unwrap().to_owned();
    one.pipe(&["import", "-"], note).ok();
    for machine in [&one, &two, &one] {
        sync(machine, &hub);
    }
    assert!(export(&one) == export(&two) && export(&one).contains("make ship"));
    assert_eq!(hub.text().matches("local database").count(), 1);

    let tip = hub.tip();
    fs::remove_dir_all(one.data().join("cache/sync")).unwrap();
    for note in fs::read_dir(two.data().join("cache/sync")).unwrap() {
        fs::write(note.unwrap().path(), "{\"v\":1,").unwrap();
    }
    for machine in [&one, &two] {
        assert_eq!(metered(machine, &hub).0, [0, 0]);
        let log = fs::read_to_string(&machine.files_holding("local database")[0]).unwrap();
        assert_eq!(log.matches("local database").count(), 1);
    }
    assert_eq!(hub.tip(), tip);
}

#[test]
fn a_forget_takes_the_text_and_its_quotations_out_of_every_part() {
    let hub = Hub::new();
    let (one, two, id) = in_step(&hub, 1);
    let stale = export(&two);
    turn(&two, "r", "what do I tell visitors?", &format!("Say: {TEXT}"), "worked");
    fill(&two, "app", 2);
    sync(&two, &hub);
    turn(&two, "s", "how do I get in?", &format!("I recall: {TEXT}."), "worked");
    one.run(&["forget", &id]).ok();
    for machine in [&one, &two, &one] {
        sync(machine, &hub);
        assert!(machine.files_holding("zebra").is_empty() && !hub.text().contains("zebra"));
    }
    assert!(export(&one) == export(&two));

    // Not even at the end of the last part does it come back.
    let line = stale.lines().find(|line| line.contains("zebra")).unwrap();
    hub.tamper(|head| fs::write(head.with_extension("").join("000099.jsonl"), line).unwrap());
    sync(&two, &hub);
    assert!(two.files_holding("zebra").is_empty() && !hub.text().contains("zebra"));
}

#[test]
fn a_global_forget_erases_a_quotation_that_arrives_as_news() {
    let hub = Hub::new();
    let (one, two, _) = in_step(&hub, 1);
    let id = remember(&one, &["The walrus safe opens with code 47", "--global"]);
    one.run(&["sync", "--all", &hub.url]).ok();
    turn(&two, "s", "and the safe?", "So: The walrus safe opens with code 47", "worked");
    sync(&two, &hub);
    one.run(&["forget", &id]).ok();
    one.run(&["sync", "--all"]).ok();
    assert!(one.files_holding("walrus").is_empty() && !hub.text().contains("walrus"));
}

#[test]
fn what_is_deleted_by_hand_on_either_side_comes_back_and_damage_is_named_each_time() {
    let hub = Hub::new();
    let (one, two, _) = in_step(&hub, 1);
    let (whole, lines) = (export(&one), hub.text().lines().count());
    let part = |head: &Path, number: u8| head.with_extension("").join(format!("00000{number}.jsonl"));
    let drop_first_line = |file: &Path| {
        fs::write(file, fs::read_to_string(file).unwrap().split_once('\n').unwrap().1).unwrap();
    };
    drop_first_line(&one.files_holding("zebra")[0]);
    assert_eq!(metered(&one, &hub).0, [0, 1]);
    hub.tamper(|head| drop_first_line(&part(head, 1)));
    assert_eq!(metered(&one, &hub).0, [1, 0]);
    hub.tamper(|head| fs::remove_file(part(head, 2)).unwrap());
    sync(&two, &hub);
    assert_eq!(hub.text().lines().count(), lines);

    hub.tamper(|head| fs::write(part(head, 9), "torn\n").unwrap());
    for _ in 0..2 {
        two.run(&["sync"])
            .fails_with("/000009.jsonl on the remote's branch afterwit-memory has 1 damaged line");
    }
    hub.tamper(|head| {
        [part(head, 9), head.to_owned()].iter().for_each(|file| fs::remove_file(file).unwrap())
    });
    let fresh = clone_of("app");
    sync(&fresh, &hub);
    assert!(export(&one) == whole && export(&fresh) == whole);
}

#[test]
fn a_server_may_refuse_to_leave_files_out_or_to_send_them_by_name() {
    for allows_filter in ["false", "true"] {
        let hub = Hub::new();
        let (one, two, _) = in_step(&hub, 1);
        hub.git(&["config", "uploadpack.allowFilter", allows_filter]);
        for (machine, note) in [(&one, "From one"), (&two, "From two"), (&one, "From one")] {
            let settings = format!(
                "[protocol]\nversion=0\n[remote \"plain\"]\nurl={:?}\nuploadpack=git-upload-pack\n",
                hub.url
            );
            machine.write(".gitconfig", settings);
            remember(machine, &[note]);
            machine.run(&["sync", "plain"]).ok();
        }
        assert_eq!(texts(&one), ["From one", "From two", TEXT]);
    }
}
