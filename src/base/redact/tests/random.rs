//! Random secrets in each form that the manual names.

use fastrand::Rng;

use super::redact;

const EACH: usize = 300;
/// This many of a secret's characters in a row are a recognisable part of it.
const PART: usize = 6;

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const DIGITS: &str = "0123456789";
const PUNCTUATION: &str = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~";

/// Where a password of any characters may stand. It is pasted in as it is, with nothing escaped.
const PASSWORD_FORMS: &[&str] = &[
    "DB_PASSWORD=§",
    "export DB_PASSWORD='§' && run",
    "DB_PASSWORD_PROD=§ ./deploy",
    "OPENWEATHER_API_KEY_STAGING=§",
    "TOKEN_GITLAB=§",
    "password: §\nuser: ana",
    "password = §",
    "password = \"§\"",
    "{\"password\": \"§\", \"user\": \"ana\"}",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "User Id=sa;Password=§;",
    "postgres://app:§@db:5432/shop",
    "app:§@tcp(db:3306)/shop",
    "sqlplus scott/§@orcl",
    "curl -su ana:§ localhost",
    "curl -uana:§ localhost",
    "curl --user=ana:§ localhost",
    "curl -u 'ana:§' localhost",
    "docker login -u ana -p § registry.example",
    "mysql -u root -p§ shop",
    "sshpass -p § ssh build",
    "redis-cli -a § ping",
    "mongosh -u ana -p §",
    "sqlcmd -U sa -P '§'",
    "az login -u ana -p §",
    "deploy --password § --yes",
    "deploy --password=§ --yes",
    "- name: DB_PASSWORD\n  value: §",
    "kind: Secret\nstringData:\n  dsn: §",
    "aws configure set aws_secret_access_key §",
    "ENV DB_PASSWORD §",
    "<password>§</password>",
    "CREATE ROLE ana WITH PASSWORD '§';",
    "CREATE USER ana IDENTIFIED BY '§';",
    "define('DB_PASSWORD', '§');",
    "DBPASS=§",
    "gh secret set API_KEY -b §",
    "npm config set //registry.npmjs.org/:_authToken §",
    "docker login --password-stdin -u ana <<< §",
    "echo § | docker login --password-stdin",
    "rootpw §",
    "ConvertTo-SecureString \"§\" -AsPlainText",
    "variable \"db_password\" {\n  default = \"§\"\n}",
    "htpasswd -b users ana §",
    "auth=(\"ana\", \"§\")",
    "the password is §",
    "Passwort: §",
    "пароль: §",
    "密码是§",
];
/// Where the protocol or the syntax allows only a token's characters.
const TOKEN_FORMS: &[&str] = &[
    "Authorization: §",
    "Authorization: Bearer §",
    "Authorization: Basic §",
    "X-Api-Key: §",
    "Cookie: lang=en; session=§",
    "curl -u §: localhost",
    "https://a.example/b?sv=1&sig=§",
    "https://a.example/b?X-Amz-Signature=§&page=2",
    "client-key-data: §",
    "[\"mysql\",\"-uroot\",\"-p§\"]",
    "| password | § |",
];

fn draw(rng: &mut Rng, alphabet: &[&str], length: usize) -> String {
    let alphabet = alphabet.concat();
    (0..length).map(|_| char::from(alphabet.as_bytes()[rng.usize(..alphabet.len())])).collect()
}

fn survivors(seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let mut survivors = Vec::new();
    for form in PASSWORD_FORMS.iter().chain(TOKEN_FORMS) {
        for _ in 0..EACH {
            let mut secrets = vec![
                draw(&mut rng, &[LETTERS, DIGITS], 16),
                draw(&mut rng, &[LETTERS], 16),
                draw(&mut rng, &[DIGITS, "abcdef"], 32),
                draw(&mut rng, &[LETTERS, DIGITS, "+/"], 43) + "=",
            ];
            if PASSWORD_FORMS.contains(form) {
                secrets.push(draw(&mut rng, &[LETTERS, DIGITS, PUNCTUATION], 20));
            }
            for secret in secrets {
                let text = form.replace('§', &secret);
                let clean = redact(&text);
                if (PART..=secret.len()).any(|end| clean.contains(&secret[end - PART..end])) {
                    survivors.push(format!("{text}  became  {clean}"));
                }
            }
        }
    }
    survivors
}

#[test]
fn no_random_secret_survives_in_any_form() {
    assert_eq!(survivors(1), Vec::<String>::new());
}

/// Some random strings do read as code or as a placeholder. This says how many.
#[test]
#[ignore = "a measurement"]
fn survivors_under_other_seeds() {
    let seeds = 200..210;
    let tried = seeds.clone().count() * EACH * (5 * PASSWORD_FORMS.len() + 4 * TOKEN_FORMS.len());
    let survivors: Vec<_> = seeds.flat_map(survivors).collect();
    println!("{}\n{} of {tried} survived, whole or in part", survivors.join("\n"), survivors.len());
    assert!(survivors.len() * 10_000 < tried);
}
