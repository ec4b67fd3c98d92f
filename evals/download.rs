//! The real download. It runs here because the static binary looks up host names in a way of its own.

use crate::eval_model;
use crate::sandbox::Sandbox;

#[test]
#[ignore = "downloads the model"]
fn the_download_gives_the_same_model_as_a_folder_and_replaces_a_damaged_one() {
    let mut sandbox = Sandbox::new();
    let reaches_the_hub = |name: &str| {
        ["HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY"]
            .contains(&name.to_uppercase().as_str())
    };
    sandbox.env.extend(std::env::vars().filter(|(name, _)| reaches_the_hub(name)));
    assert_eq!(sandbox.json(&["model", "install", "--from", &eval_model()])["state"], "installed");
    let path = sandbox.json(&["model"])["path"].as_str().unwrap().to_owned();
    let prepared = std::fs::read(&path).unwrap();

    let mut damaged = prepared.clone();
    damaged[1_000_000] ^= 1;
    sandbox.write(&path, damaged);
    assert_eq!(sandbox.json(&["model"])["state"], "damaged");
    assert_eq!(sandbox.json(&["model", "install"])["state"], "installed");
    assert!(std::fs::read(&path).unwrap() == prepared);
}
