use super::*;

fn files(machine: &Sandbox) -> Vec<(Option<Vec<u8>>, PathBuf)> {
    let walk = walkdir::WalkDir::new(machine.data()).sort_by_file_name().into_iter().flatten();
    walk.map(|entry| (std::fs::read(entry.path()).ok(), entry.into_path())).collect()
}

#[test]
fn a_dry_run_reports_what_the_sync_then_does_and_changes_nothing() {
    for all in [&[][..], &["--all"]] {
        let (hub, former, one, two) = (Hub::new(), Hub::new(), Sandbox::new(), Sandbox::new());
        remember(&one, &["Water the plants"]);
        remember(&one, &["A note for everywhere", "--global"]);
        one.run(&["sync", "--all", &hub.url]).ok();
        remember(&two, &["Prune in March"]);
        two.run(&["sync", "--all", &former.url]).ok();

        let before = (files(&two), hub.tip());
        let (real, dry) =
            ([&["sync", &hub.url], all].concat(), [&["sync", &hub.url, "--dry-run"], all].concat());
        let said = two.run(&dry).ok().stdout;
        assert!(said.contains(&format!("Would sync with {}", hub.url)), "{said}");
        assert!(said.contains("Would send     1 memory"), "{said}");
        let mut foretold = two.json(&dry);
        assert!((files(&two), hub.tip()) == before);
        assert_eq!([&foretold["joined"][0], &foretold["replaced"]], [&json!(one.cwd), &json!(former.url)]);
        assert_eq!(std::mem::replace(&mut foretold["dry_run"], json!(false)), true);
        assert_eq!(foretold, two.json(&real));
    }
}

#[test]
fn a_dry_run_on_a_new_machine_makes_no_store() {
    let (hub, one, two) = (Hub::new(), clone_of("app"), clone_of("app"));
    remember(&one, &["Deploy with make ship"]);
    sync(&one, &hub);
    assert_eq!(two.json(&["sync", &hub.url, "--all", "--dry-run"])["received"]["memories"], 1);
    assert!(!two.data().exists());
}
