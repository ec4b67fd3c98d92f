//! Every secret here is made up. Tokens are put together at run time, so that scanners leave the file alone.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::shapes::PREFIXES;
use super::*;

const BODY: &str = "q7Lm2Xc9Vb4Nk8Rt1Yw6Zp3Hs5Df0GjA";

/// A text with `§` where the secret stands, the secret, and a near miss that must stay.
const CASES: [(&str, &str, &str); 33] = [
    ("export API_KEY=§", "plainletters", "export API_KEY=$OPENAI_API_KEY"),
    ("export DB_PASSWORD='§' && run", "two w0rds!", "export DB_PASSWORD=\"${DB_PASSWORD}\""),
    ("PGPASSWORD=§ psql", "supersecret", "PWD=/home/dev/shop"),
    ("STRIPE_KEY=§", BODY, "SORT_KEY=created_at"),
    ("password = §", "hunter2hunter2", "password = os.environ[\"PASSWORD\"]"),
    ("password: §\nuser: a", "correcthorse", "password: SecretString,"),
    ("db_pass: §", "Tr0ub4dor&3", "bypass: everything"),
    ("**Password:** §", "s3cret-value", "Invalid password: expected more"),
    ("{\"password\": \"§\"}", "hunter2hunter2", "{\"password\": \"Enter your password\"}"),
    ("{\\\"client_secret\\\":\\\"§\\\"}", "abcdefgh", "{\"secret\": \"{{ vault.secret }}\"}"),
    ("{\"apiKey\":\"§\"}", "abcdefgh", "if apiKey == \"\" { return }"),
    ("x-api-key: §", BODY, "x-api-key: <API_TOKEN>"),
    ("key = \"§\"", BODY, "key = \"background-color\""),
    ("const TOKEN: &str = \"§\";", "abcdefghij", "let token: Token = next_token();"),
    ("env[\"AUTH_TOKEN\"] = '§'", "abcdefghij", "token_name = 'abcdefghij'"),
    (":secret => '§'", "abcdefghij", "secret = self.config.secret"),
    ("token = §", BODY, "token = previous_token"),
    ("GET /a?access_token=§&page=2", "abcdefghijkl", "login(token=access_token, password=password)"),
    ("aws_secret_access_key = §", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY0123456789", "api_key = \"your-api-key\""),
    ("deploy --token § --yes", BODY, "pass --token whenever asked"),
    ("log in with password §", "hunter2xyz9", "send the password base64-encoded, after password hashing"),
    ("the password for the db is §", "Tr0ub4dor&3", "the password for the db is unchanged"),
    ("my password is §.", "hunter2hunter2", "the password is incorrect, the token is unexpected"),
    ("postgres://app:§@db:5432/shop", "p@ss", "http://localhost:8080/a and dev@example.com"),
    ("redis://:§@cache", "pw", "http://localhost:3000/@vite/client"),
    ("mysql://app:§@db/shop", "ab/cd#ef", "postgres://app:${PASSWORD}@db/shop"),
    ("https://§@example.com/a.git", BODY, "ssh://git@example.com:22/a.git"),
    (
        "https://hooks.slack.com/services/§",
        "T000/B000/abcdefghijklmnop",
        "https://hooks.slack.com/services/...",
    ),
    ("-H 'X: Bearer §'", BODY, "Bearer authentication-middleware"),
    ("Authorization: Basic §", "YWRtaW46aHVudGVyMg==", "Authorization: Bearer $TOKEN"),
    ("curl -u admin:§ localhost", "hunter2hunter2", "docker run -u 1000:1000 -u postgres:postgres"),
    ("cookie §;", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl", "eyJhbGciOiJIUzI1NiJ9 is a header"),
    ("секрет: TOKEN=§。", "пароль-пароль", "max_tokens=100000000, tokenizer = \"bert-base-uncased\""),
];

#[test]
fn each_rule_has_a_hit_and_a_near_miss() {
    for (template, secret, near_miss) in CASES {
        assert_eq!(redact(&template.replace('§', secret)), template.replace('§', MARKER));
        assert_eq!(redact(near_miss), near_miss);
    }
}

#[test]
fn ordinary_code_and_output_stay() {
    let text = "--- PASS: TestTotal/two_items (0.00s)\nconst pass = !received;\npw := &PipeWriter{r: r}\n\
        const ESC_KEY: Key = 0x00000059;\nconst ADD_KEY: u32 = 218169629u32;\narn:aws:*:secret:LaunchWizard*";
    assert_eq!(redact(text), text);
}

#[test]
fn a_known_prefix_is_redacted_whatever_its_entropy() {
    for (prefix, least) in PREFIXES {
        for body in [BODY.to_owned(), "a".repeat(least)] {
            assert_eq!(redact(&format!("use {prefix}{body}.")), "use [REDACTED].", "{prefix}");
        }
        let near_miss = format!("{prefix}abc and task{prefix}{BODY}");
        assert_eq!(redact(&near_miss), near_miss);
    }
}

#[test]
fn a_hyphenated_key_goes_whole_and_a_hyphenated_name_stays() {
    assert_eq!(redact(&format!("sk-ant-api03-{BODY}-a_b ok")), "[REDACTED] ok");
    let names = "sk-fading-circle-wrapper npm_package_dependencies_react_router";
    assert_eq!(redact(names), names);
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
