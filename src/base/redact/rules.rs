//! The rules that are tried at each word, in order.

use super::site::Site;
use super::{address, assignment, command, header, position, sentence, token};

pub struct Rule {
    /// The secret that starts at the word, or that the word introduces.
    pub find: for<'a> fn(&Site<'a>) -> Option<&'a str>,
    /// The rule is asked only about a word that stands before one of these, which spares most calls.
    before: &'static [u8],
    /// Texts with a secret between `«` and `»`, each beside a near miss that must stay. A `§` stands for 32
    /// random letters and digits, so that scanners leave this file alone.
    #[cfg_attr(not(test), expect(dead_code))]
    pub examples: &'static [(&'static str, &'static str)],
}

const ANYTHING: &[u8] = b"";

/// For each byte, a bit for each rule that is asked about a word before it.
static ASKED: [u32; 256] = {
    let mut asked = [0; 256];
    let mut rule = 0;
    while rule < RULES.len() {
        let (before, mut at) = (RULES[rule].before, 0);
        while at < if before.is_empty() { asked.len() } else { before.len() } {
            asked[if before.is_empty() { at } else { before[at] as usize }] |= 1 << rule;
            at += 1;
        }
        rule += 1;
    }
    asked
};

/// What the first rule to find a secret at this word finds.
pub fn find<'a>(site: &Site<'a>) -> Option<&'a str> {
    let mut asked = ASKED[usize::from(site.after.bytes().next().unwrap_or(0))];
    while asked != 0 {
        if let Some(secret) = (RULES[asked.trailing_zeros() as usize].find)(site) {
            return Some(secret);
        }
        asked &= asked - 1;
    }
    None
}

pub const RULES: [Rule; 27] = [
    Rule {
        find: token::prefixed,
        before: ANYTHING,
        examples: &[
            ("use «AQ.Ab8§».", "sl.configuration.defaultRetryPolicyForUploads"),
            ("«sk-ant-api03-§-a_b» ok", "sk-fading-circle-wrapper npm_package_dependencies_react_router"),
            ("«ghs_12345_eyJ§.eyJ§.§»", "ghs_ is the prefix"),
            ("«sntrys_eyJ§+/§==_§»", "sntrys_token"),
        ],
    },
    Rule {
        find: token::web_token,
        before: b".",
        examples: &[("use «eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.§»;", "eyJhbGciOiJIUzI1NiJ9 is a header")],
    },
    Rule {
        find: token::marked_inside,
        before: b".:~",
        examples: &[
            ("«abc8Q~§.x»", "git show abc8Q~2"),
            ("«q7Lm2Xc9Vb4Nk8.atlasv1.§§»", "terraform_cloud.atlasv1.example"),
            ("/bot123456789:«AAH§»/getMe", "line 123456:AssertionError"),
        ],
    },
    Rule {
        find: command::password_option,
        before: ANYTHING,
        examples: &[
            ("az login -u ana \\\n  -p «hunter22»", "docker login -p is unsafe; mkdir -p build2024"),
            (
                "[\"mysql\",\"-uroot\",\"-p«hunter22»\",\"shop\"]",
                "[\"mysql\",\"-uroot\",\"-p\",\"shop2024\"]",
            ),
            (
                "run([\n  'docker',\n  'login',\n  '-p',\n  '«hunter22»',\n])",
                "run(['docker', 'login', '-p', password2])",
            ),
            (
                "[\\\"curl\\\", \\\"-u\\\", \\\"ana:«hunter22»\\\"]",
                "[\"mysql\", \"redis\"], [\"find\", \"-print0\"]",
            ),
            (
                "{\"name\":\"mysql\",\"run\":\"redis-cli -a «hunter22» ping\"}",
                "pick \"mysql\", then find . -print0",
            ),
        ],
    },
    Rule {
        find: command::piped,
        before: b" ",
        examples: &[
            (
                "echo «hunter22» | docker login --password-stdin",
                "echo \"$PW\" | sudo -S make; echo done2 | tee log",
            ),
            ("printf '%s' '«hunter22»'|gh secret set DSN", "printf '%s' \"$DSN\" | gh secret set DSN"),
        ],
    },
    Rule {
        find: command::here_string,
        before: b" <",
        examples: &[(
            "docker login --password-stdin -u ana <<< «hunter22»",
            "docker login --password-stdin <<< \"$PW\"; wc <<< build2024",
        )],
    },
    Rule {
        find: position::htpasswd,
        before: b" ",
        examples: &[
            ("htpasswd -b .htpasswd ana «hunter22»", "htpasswd -c .htpasswd ana && build2024"),
            ("htpasswd -nbB -C 10 ana '«two words»' > users", "htpasswd -b takes it from the command line"),
        ],
    },
    Rule {
        find: position::secure_string,
        before: b" ",
        examples: &[
            (
                "ConvertTo-SecureString \"«hunter22»\" -AsPlainText",
                "ConvertTo-SecureString $plain -AsPlainText",
            ),
            (
                "ConvertTo-SecureString -AsPlainText -Force -String '«letmein»'",
                "ConvertTo-SecureString converts text",
            ),
        ],
    },
    Rule {
        find: position::login_pair,
        before: b"=( ",
        examples: &[
            (
                "get(url, auth=(\"ana\", \"«hunter22»\"))",
                "get(url, auth=(\"ana\", password2), auth=(\"user\", \"api_token\"))",
            ),
            ("HTTPBasicAuth(user, '«letmein»')", "auth = (\"basic\", \"negotiate\")"),
        ],
    },
    Rule {
        find: position::table_cell,
        before: b" |`*:",
        examples: &[
            (
                "| password | «hunter22» |\n| password | «WnqtpbaFZWrkitek» |",
                "| password | varchar(255) |\n| password | Argon2id |\n| Password | LastChanged |",
            ),
            ("| **Staging API key** | `«§»` | ana |", "env | grep password | sha256sum | head"),
        ],
    },
    Rule {
        find: position::variable_default,
        before: b" ",
        examples: &[(
            "variable \"db_password\" {\n  type    = string\n  default = \"«hunter22»\"\n}",
            "variable \"db_password\" {\n}\nvariable \"region\" {\n  default = \"eu-west-1\"\n}",
        )],
    },
    Rule {
        find: assignment::registry_setting,
        before: b" \"'",
        examples: &[(
            "npm config set //registry.npmjs.org/:_authToken «hunter22»",
            "npm config set //registry.npmjs.org/:_authToken $NPM_TOKEN",
        )],
    },
    Rule {
        find: command::user_option,
        before: b" =",
        examples: &[("  --user=admin:«hunter2hunter2» \\", "docker run -u 1000:1000 -u postgres:postgres")],
    },
    Rule {
        find: address::url_credential,
        before: b":",
        examples: &[
            ("postgres://app:«p@ss»@db:5432/shop", "http://localhost:8080/a and dev@example.com"),
            ("redis://:«pw»@cache", "http://localhost:3000/@vite/client"),
            ("mysql://app:«ab/cd#ef»@db/shop", "postgres://app:${PASSWORD}@db/shop"),
            (
                "amqp://app:«hunter22»@queue/send?from=a@b.example",
                "https://a.example:8443/users/ana@b.example",
            ),
            ("https://«§»@example.com/a.git", "ssh://git@example.com:22/a.git"),
        ],
    },
    Rule {
        find: address::login,
        before: b":/",
        examples: &[
            ("app:«letmein»@tcp(db:3306)/shop", "node:Alpine2024@sha256:0123 mailto:Ana2024x@b.example"),
            ("connect scott/«Tiger2019»@orcl", "uses: actions/setup-node2@v4 Azure/LoginV2@main"),
            ("jdbc:oracle:thin:scott/«tiger»@db:1521", "jdbc:oracle:thin:@db:1521/orcl"),
        ],
    },
    Rule {
        find: address::webhook,
        before: b".",
        examples: &[(
            "https://hooks.slack.com/services/«T000/B000/§»",
            "https://hooks.slack.com/services/...",
        )],
    },
    Rule {
        find: address::signature,
        before: b"=",
        examples: &[("/a?sv=2024&sig=«§%3D»&se=1", "kill(sig=signal_from_parent)")],
    },
    Rule {
        find: header::bearer,
        before: b" ",
        examples: &[("-H 'X: Bearer «§»'", "Bearer authentication-middleware")],
    },
    Rule {
        find: header::authorization,
        before: b":=\"'\\ ",
        examples: &[
            ("Authorization: Basic «YWRtaW46aHVudGVyMg==»", "Authorization: Bearer $TOKEN"),
            ("-H 'Authorization: «§»'", "authorization: request.headers.authorization"),
        ],
    },
    Rule {
        find: header::cookie,
        before: b":=\"'\\ ",
        examples: &[
            ("-H 'Cookie: lang=en; sid=«§; csrf=abcdefgh»' -v", "Cookie: lang=en; sid=$SESSION_ID"),
            ("Set-Cookie: sid=«§»; Path=/accounts/login", "cookie = request.cookies.get(name)"),
        ],
    },
    Rule {
        find: assignment::assigned,
        before: b":=? \t\"'`]*\\",
        examples: &[
            ("export API_KEY=«plainletters»", "export API_KEY=$OPENAI_API_KEY"),
            ("export DB_PASSWORD='«two w0rds!»' && run", "export DB_PASSWORD=\"${DB_PASSWORD}\""),
            ("PGPASSWORD=«supersecret» psql", "PWD=/home/dev/shop"),
            ("DBPASS=«supersecret»", "BYPASS=everything COMPASS=northwest2 RENDERPASS=shadows2"),
            ("WPADMINPASS=«supersecret»", "OLDPWD=projects2024"),
            ("STRIPE_KEY=«§»", "SORT_KEY=created_at"),
            ("DB_PASSWORD_PROD=«supersecret»", "DB_PASSWORD_FILE=secrets/db2024.txt"),
            ("TOKEN_GITLAB=«abc123xyz»", "TOKEN_STRATEGY=sliding-window PASSWORD_MIN_LENGTH=12"),
            ("DB_PASSWORD=«Summer.2024x»", "DB_PASSWORD=os.getenv(\"DB_PASSWORD\")"),
            ("password: «Tiger(2019)!»", "password: hash(input),"),
            ("password = «Whynot?2024»", "password = user?.password"),
            ("User Id=sa;Password=«correcthorse»;Database=shop", "User Id=sa;Password={0};Database=shop"),
            ("password = «hunter2hunter2»", "password = os.environ[\"PASSWORD\"]"),
            ("password: «correcthorse»\nuser: a", "password: SecretString,"),
            ("password: |\n  «hunter2hunter2»\n", "password:\n  required: true"),
            ("db_pass: «Tr0ub4dor&3»", "bypass: everything"),
            (
                "spring.datasource.password=«supersecret»",
                "Idempotency-Key: 3f2504e0-4f89-11d3-9a0c-0305e82c3301",
            ),
            ("password_gitlab = \"«hunter22»\"", "password_prompt = \"Passphrase\""),
            ("DB_PASSWORT=«hunter2»", "PASSWORD=true"),
            ("**Password:** «s3cret-value»", "Invalid password: expected more"),
            ("{\"password\":\"«hunter22»\",\"id\":1}", "{\"password\": \"Enter your password\"}"),
            ("{\\\"client_secret\\\":\\\"«abcdefgh»\\\"}", "{\"secret\": \"{{ vault.secret }}\"}"),
            ("{\"apiKey\":\"«abcdefgh»\"}", "if apiKey == \"\" { return }"),
            ("x-api-key: «§»", "x-api-key: <API_TOKEN>"),
            ("client-key-data: «§==»", "certificate-authority-data: §"),
            ("key = \"«§»\"", "key = \"background-color\""),
            ("const TOKEN: &str = \"«abcdefghij»\";", "let token: Token = next_token();"),
            ("env[\"AUTH_TOKEN\"] = '«abcdefghij»'", "token_name = 'abcdefghij'"),
            (":secret => '«abcdefghij»'", "secret = self.config.secret"),
            ("token = «§»", "token = previous_token"),
            ("GET /a?access_token=«abcdefghijkl»&page=2", "login(token=access_token, password=password)"),
            ("aws_secret_access_key = «wJalr/K7MDENG/§»", "api_key = \"your-api-key\""),
            ("секрет: TOKEN=«пароль-пароль»。", "max_tokens=100000000, tokenizer = \"bert-base-uncased\""),
        ],
    },
    Rule {
        find: assignment::value_field,
        before: b"\r\n\"',\\",
        examples: &[
            (
                "- name: DB_PASSWORD\n  value: «supersecret»",
                "- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:",
            ),
            ("<add key=\"ApiKey\" value=\"«abcdefgh»\"/>", "<add key=\"Theme\" value=\"solarized2\"/>"),
        ],
    },
    Rule {
        find: assignment::sql,
        before: b" ",
        examples: &[
            ("CREATE USER ana IDENTIFIED BY '«supersecret»';", "a commit is identified by 9f8e7d6c5b4a"),
            ("alter role ana with password '«supersecret»';", "ALTER ROLE ana WITH PASSWORD NULL;"),
        ],
    },
    Rule {
        find: assignment::after_space,
        before: b" \t",
        examples: &[
            (
                "deploy --token «§» --yes",
                "pass --token whenever asked, or --password-stdin registry2.example",
            ),
            (
                "gpg --passphrase «correcthorse» --batch --password «--r<#>d3{AD|xrDn^Z»",
                "the --password argument is ignored",
            ),
            ("rootpw «hunter22»", "the rootpw directive is deprecated"),
            ("yarn config set npmAuthToken «abcdefgh»", "yarn config set nodeLinker node-modules"),
            ("ENV DB_PASSWORD «supersecret»", "set DB_PASSWORD beforehand"),
            ("aws configure set aws_secret_access_key «§»", "aws configure set region eu-central-1"),
        ],
    },
    Rule {
        find: assignment::argument,
        before: b"(\"'",
        examples: &[
            ("define('DB_PASSWORD', '«supersecret»');", "fields = ('password', 'username')"),
            ("source.setPassword(\"«hunter22»\")", "getSecret(\"Database2024\")"),
        ],
    },
    Rule {
        find: assignment::element,
        before: b">\"",
        examples: &[(
            "<password>«supersecret»</password>",
            "<password>${env.PASSWORD}</password> <key>CFBundleName</key>",
        )],
    },
    Rule {
        find: sentence::stated,
        before: ANYTHING,
        examples: &[
            (
                "log in with password «hunter2xyz9»",
                "send the password base64-encoded, after password hashing",
            ),
            ("the password for the db is «Tr0ub4dor&3»", "the password for the db is unchanged"),
            ("my password is «hunter2hunter2».", "the password is incorrect, the token is unexpected"),
            ("The password is \"«correcthorse»\"", "The password is \"required\""),
            ("Das Passwort lautet «Sommer2024!»", "Das Passwort ist abgelaufen"),
            ("mot de passe : «correcthorse»", "le mot de passe est obligatoire"),
            ("Пароль от базы: «hunter22»", "Пароль: обязателен"),
            ("数据库密码是«hunter22»，请连接", "密码是必填的字段，不能为空"),
            ("パスワードは«hunter22»です", "パスワード：入力してください"),
        ],
    },
];
