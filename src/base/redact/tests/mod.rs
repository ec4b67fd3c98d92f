//! Every secret here is made up. Tokens are put together at run time, so that scanners leave the files alone.

mod random;
mod sessions;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::command::PROGRAMS;
use super::rules::RULES;
use super::sentence::PASSWORDS;
use super::token::FAMILIES;
use super::*;

const BODY: &str = "q7Lm2Xc9Vb4Nk8Rt1Yw6Zp3Hs5Df0GjA";

/// Returns the hit as plain text.
#[track_caller]
fn assert_example((hit, near_miss): (&str, &str)) -> String {
    let [hit, near_miss] = [hit, near_miss].map(|text| text.replace('§', BODY));
    let (before, rest) = hit.split_once('«').unwrap();
    let (secret, after) = rest.split_once('»').unwrap();
    let text = format!("{before}{secret}{after}");
    assert_eq!(redact(&text), format!("{before}{MARKER}{after}"));
    for unchanged in [near_miss, format!("{before}{MARKER}{after}"), format!("{before}[forgotten]{after}")] {
        assert_eq!(redact(&unchanged), unchanged);
    }
    text
}

#[test]
fn each_rule_has_hits_and_near_misses() {
    for rule in &RULES {
        assert!(!rule.examples.is_empty());
        for &example in rule.examples {
            let text = assert_example(example);
            assert!(!secrets_in(&text, rule.find).is_empty(), "another rule found {text}");
        }
    }
}

#[test]
fn each_program_has_a_hit_and_a_near_miss() {
    for program in &PROGRAMS {
        assert_example(program.example);
    }
}

#[test]
fn other_programs_keep_their_options() {
    let text = "ssh -p 2222 build\ndocker run -p 8080:80 app\nmkdir -p build2024/out\ngit log -p HEAD~2000\n\
        docker run --name mysql -p3306:3306 mysql\ndocker run --name mongo -p 27017:27017 mongo\n\
        cargo test login -p shop-core\npsql -p 5432 -U postgres";
    assert_eq!(redact(text), text);
}

#[test]
fn a_password_is_known_in_each_language() {
    for word in PASSWORDS {
        for word in [(*word).to_owned(), word.to_uppercase()].iter().filter(|word| !word.contains('Σ')) {
            for link in [": ", "=", "：", " "] {
                assert_eq!(redact(&format!("{word}{link}hunter22")), format!("{word}{link}{MARKER}"));
            }
        }
    }
}

#[test]
fn ordinary_code_and_output_stay() {
    let text = "--- PASS: TestTotal/two_items (0.00s)\nconst pass = !received;\npw := &PipeWriter{r: r}\n\
        const ESC_KEY: Key = 0x00000059;\nconst ADD_KEY: u32 = 218169629u32;\narn:aws:*:secret:LaunchWizard*\n\
        | password | min:8,max:64 |\n| secret | v1.2.3-beta |\nPASSWORD=<contraseña del usuario>";
    assert_eq!(redact(text), text);
}

#[test]
fn a_known_prefix_is_redacted_whatever_its_entropy() {
    for family in &FAMILIES {
        for prefix in family.prefixes.split(' ') {
            for body in [BODY.to_owned(), "a".repeat(family.least)] {
                assert_eq!(redact(&format!("use {prefix}{body}.")), "use [REDACTED].", "{prefix}");
            }
            let near_miss = format!("{prefix}abc and task{prefix}{BODY}");
            assert_eq!(redact(&near_miss), near_miss);
        }
    }
}

#[test]
fn a_kubernetes_secret_loses_its_data_and_a_config_map_does_not() {
    let manifest = |kind, [one, two]: [&str; 2]| {
        format!("data:\n  dsn: {one}\n  notes: |\n    {two}\nkind: {kind}\nmetadata:\n  name: shop\n")
    };
    let values = ["aHVudGVy", "two words"];
    let settings = manifest("ConfigMap", values);
    assert_eq!(
        redact(&format!("{}---\n{settings}", manifest("Secret", values))),
        format!("{}---\n{settings}", manifest("Secret", [MARKER; 2]))
    );
}

#[test]
fn a_token_is_found_after_an_escape() {
    for before in ["\\n", "%3D", "\u{1b}[1;32m"] {
        assert_eq!(redact(&format!("a{before}ghp_{BODY}")), format!("a{before}{MARKER}"));
    }
}

#[test]
fn a_private_key_goes_whole_even_if_cut_short() {
    let [begin, end] = ["BEGIN", "END"].map(|edge| format!("-----{edge} RSA PRIVATE KEY-----"));
    assert_eq!(redact(&format!("a\n{begin}\r\n{BODY}\r\nAb==\r\n{end}\nb")), "a\n[REDACTED]\nb");
    assert_eq!(redact(&format!("\"{begin}\\n{BODY}\\n{end}\\n\"")), "\"[REDACTED]\\n\"");
    assert_eq!(redact(&format!("{begin}\n{BODY}\n{BODY}\nwhy?")), "[REDACTED]\nwhy?");
    for near_miss in
        [format!("pem.strip(\"{begin}\").strip(\"{end}\")"), format!("-----BEGIN PUBLIC KEY-----\n{BODY}")]
    {
        assert_eq!(redact(&near_miss), near_miss);
    }
}

#[test]
fn private_spans_are_dropped() {
    assert_eq!(redact("a <private>b\n<PRIVATE>c</PRIVATE> d</private>e"), "a e");
    assert_eq!(redact("a <private>never closed"), "a ");
    let mentions = "what does `<private>` do to a Key<Private>?";
    assert_eq!(redact(mentions), mentions);
}

fn fragments() -> impl Strategy<Value = String> {
    let pieces = vec![
        "password",
        "API_KEY",
        "token",
        "key",
        "--token",
        "=",
        ": ",
        " = ",
        " is ",
        "\"",
        "'",
        "\\",
        " ",
        "\n",
        "é",
        "://",
        ":",
        "@",
        "/",
        ".",
        "-",
        "sk-",
        "ghp_",
        "eyJhbGciOiJ",
        "Bearer ",
        "-u ",
        "https",
        "hunter2hunter2",
        BODY,
        "$",
        "(",
        "<private>",
        "</private>",
        "-----BEGIN PRIVATE KEY-----",
        "-----END PRIVATE KEY-----",
        "%3",
        "mysql -p",
        "docker login -p ",
        "curl ",
        "[\"mysql\",\"-p",
        "\",\"",
        " | ",
        "--password-stdin <<< ",
        "htpasswd -nb ",
        "auth=(a, ",
        "variable \"token\" {\ndefault = ",
        "Cookie: a=",
        "密码是",
        "пароль ",
        "<password>",
        "</password>",
        "\nkind: Secret\ndata:\n  a: ",
        "[forgotten]",
        ";",
        ",",
        "\u{1b}[",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(5_000) })]

    #[test]
    fn redacting_twice_changes_nothing(text in fragments()) {
        let once = redact(&text);
        prop_assert_eq!(redact(&once), &*once);
    }

    #[test]
    fn a_token_never_survives_its_surroundings(before in fragments(), after in fragments()) {
        let text = format!("{before} ghp_0Planted0Planted0Planted{after}");
        prop_assert!(!redact(&text).contains("Planted"));
    }
}
