//! Passwords that are given to a command. A short option means one only after its program's name.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::assignment::is_next_option;
use super::header::cookie_values;
use super::look::{is_generated, reads_as_words};
use super::site::{Site, ahead, is_word_byte, leading, line_ahead};
use super::value::{Value, is_placeholder, secret_at};

/// What an option is followed by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Takes {
    Password,
    /// A password with no space before it. After a space comes something else.
    Attached,
    /// A name, this sign and a password.
    Pair(char),
    Cookies,
}

pub struct Program {
    /// Separated by spaces, as the options are.
    pub names: &'static str,
    /// The subcommand that must follow before the options mean a password.
    verb: Option<&'static str>,
    options: &'static [(&'static str, Takes)],
    /// A command with its secret between `«` and `»`, and one that must stay.
    #[cfg_attr(not(test), expect(dead_code))]
    pub example: (&'static str, &'static str),
}

const ORACLE: &str = "sqlplus sqlldr expdp impdp rman";
/// The one program that is followed by another on the same line.
const SSHPASS: &str = "sshpass";
/// What shows that a command reads a secret from its input.
const READERS: [&str; 6] =
    ["--password-stdin", "--with-token", "--passphrase-fd 0", "sudo -S", "chpasswd", "gh secret set"];
/// The quotes around the items of a list, which may itself be inside a string.
const ITEM_QUOTES: [&str; 3] = ["\\\"", "\"", "'"];

use Takes::{Attached, Cookies, Pair, Password};

pub static PROGRAMS: [Program; 21] = [
    Program {
        names: "mysql mysqladmin mysqlcheck mysqldump mysqlimport mysqlsh mariadb mariadb-dump",
        verb: None,
        options: &[("-p", Attached)],
        example: ("mysql -u root -p«letmein» shop", "mysql -u root -p shop_production -P3306"),
    },
    Program {
        names: "argocd az buildah cf crane docker helm nerdctl oc oras podman skopeo",
        verb: Some("login"),
        options: &[("-p", Password)],
        example: (
            "docker login -u ana -p «hunter22» r.example",
            "docker login r && docker run -p 8080:80 app",
        ),
    },
    Program {
        names: SSHPASS,
        verb: None,
        options: &[("-p", Password)],
        example: ("sshpass -p «hunter22» ssh -p 2222 build", "sshpass -e ssh -p 2222 build"),
    },
    Program {
        names: "redis-cli valkey-cli redis-benchmark",
        verb: None,
        options: &[("-a --pass AUTH", Password)],
        example: ("redis-cli -h db -a «hunter22» ping", "redis-cli -p 6379 ping; ls -a build2024"),
    },
    Program {
        names: "mongo mongosh mongodump mongoexport mongoimport mongorestore cqlsh cypher-shell rabbitmqadmin",
        verb: None,
        options: &[("-p", Password)],
        example: ("mongosh -u ana -p '«two words»'", "mongosh -u ana -p --host db"),
    },
    Program {
        names: "sqlcmd bcp osql isql mosquitto_pub mosquitto_sub ipmitool unzip zip",
        verb: None,
        options: &[("-P", Password)],
        example: ("sqlcmd -S db -U sa -P «Summer.2024x»", "unzip -p archive2.zip"),
    },
    Program {
        names: "ldapadd ldapdelete ldapmodify ldapsearch ldapwhoami add-generic-password",
        verb: None,
        options: &[("-w", Password)],
        example: ("ldapsearch -D cn=ana -w «hunter22»", "ldapsearch -W -p 3890"),
    },
    Program {
        names: "7z 7za rar unrar",
        verb: None,
        options: &[("-p", Attached)],
        example: ("7z x -p«hunter22» a.7z", "7z a -p backup2024.7z"),
    },
    Program {
        names: "ssh-keygen",
        verb: None,
        options: &[("-N -P", Password)],
        example: ("ssh-keygen -t ed25519 -N '«two words»'", "ssh-keygen -N '' -f id_test"),
    },
    Program {
        names: "openssl",
        verb: None,
        options: &[("-k", Password), ("-pass -passin -passout -password", Pair(':'))],
        example: ("openssl rsa -passin pass:«hunter22»", "openssl rsa -passin env:KEY_PHRASE -keyout a.pem"),
    },
    Program {
        names: "curl",
        verb: None,
        options: &[("-u -U --user --proxy-user", Pair(':')), ("-b --cookie", Cookies)],
        example: ("curl -sSu ana:«ab/cd» localhost", "curl -u ana:$PASSWORD -b cookies.txt localhost"),
    },
    Program {
        names: "http https xh",
        verb: None,
        options: &[("-a --auth", Pair(':'))],
        example: ("http -a ana:«hunter22» :8000", "http -a ana :8000"),
    },
    Program {
        names: "smbclient rpcclient",
        verb: None,
        options: &[("-U --user", Pair('%'))],
        example: ("smbclient -U ana%«hunter22» //nas/a", "smbclient -U ana //nas/a"),
    },
    Program {
        names: "lftp",
        verb: None,
        options: &[("-u", Pair(','))],
        example: ("lftp -u ana,«hunter22» nas", "lftp -u ana -p 2121 nas"),
    },
    Program {
        names: "gh",
        verb: Some("secret"),
        options: &[("-b --body", Password)],
        example: ("gh secret set API_KEY -b «hunter22»", "gh pr create -b 'Fixes the secret store'"),
    },
    Program {
        names: "rootpw",
        verb: None,
        options: &[("--plaintext --iscrypted", Password)],
        example: ("rootpw --plaintext «hunter22»", "rootpw --lock"),
    },
    Program {
        names: "kubectl",
        verb: Some("secret"),
        options: &[("--from-literal", Pair('=')), ("--value", Password)],
        example: (
            "kubectl create secret generic db --from-literal=dsn=«letmein»",
            "kubectl create configmap a --from-literal=mode=blue2024",
        ),
    },
    Program {
        names: "create-secret put-secret-value",
        verb: None,
        options: &[("--secret-string", Password)],
        example: (
            "aws secretsmanager create-secret --secret-string «correcthorse»",
            "aws secretsmanager create-secret --name db2024",
        ),
    },
    Program {
        names: "twine useradd usermod",
        verb: None,
        options: &[("-p", Password)],
        example: ("twine upload -u ana -p «hunter22» dist/*", "twine check dist/*\nmkdir -p build2024"),
    },
    Program {
        names: "wget",
        verb: None,
        options: &[("--password --http-password --ftp-password", Password)],
        example: ("wget --password «correcthorse» a.example", "wget -p a.example/page2"),
    },
    Program {
        names: ORACLE,
        verb: None,
        options: &[],
        example: ("sqlplus -s scott/«tiger»@orcl", "sqlplus / as sysdba"),
    },
];

static BY_NAME: LazyLock<FxHashMap<&str, &Program>> = LazyLock::new(|| {
    PROGRAMS.iter().flat_map(|program| program.names.split(' ').map(move |name| (name, program))).collect()
});

/// The known program, if any, whose arguments are being read.
#[derive(Clone, Copy, Default)]
pub struct Invoked {
    program: Option<&'static Program>,
    awaited_verb: Option<&'static str>,
    follows_option: bool,
    /// It is written as a list of strings: `["mysql", "-uroot"]`.
    is_list: bool,
}

impl Invoked {
    /// Moves on to the next word, across the gap before it.
    pub fn follow(&mut self, gap: &str, word: &str, after: &str) {
        if let Some(program) = self.program {
            let is_over = if self.is_list { ends_list(gap) } else { ends_line(gap) };
            let is_wrapped = program.names == SSHPASS && matches!(word, "ssh" | "scp" | "sftp" | "rsync");
            if is_over || is_wrapped || ["&&", "| ", "; ", "`"].iter().any(|end| gap.contains(end)) {
                *self = Self::default();
            }
        }
        if self.awaited_verb == Some(word) {
            self.awaited_verb = None;
        }
        // In `mysql -u docker -p…` the second name is an argument.
        let has_arguments = after.starts_with(' ') || after.starts_with(".exe ");
        let starts_line = self.is_list && has_arguments;
        let is_argument = self.program().is_some() && !starts_line && (self.follows_option || gap != " ");
        let is_item = after_item(after).is_some();
        if (has_arguments || is_item)
            && !is_argument
            && let Some(&program) = BY_NAME.get(word)
        {
            (self.program, self.awaited_verb, self.is_list) = (Some(program), program.verb, is_item);
        }
        self.follows_option = word.starts_with('-');
    }

    fn program(self) -> Option<&'static Program> {
        self.program.filter(|_| self.awaited_verb.is_none())
    }

    pub fn is_oracle(self) -> bool {
        self.program.is_some_and(|program| program.names == ORACLE)
    }
}

fn ends_line(gap: &str) -> bool {
    gap.contains('\n') && !gap.contains("\\\n") && !gap.contains("\\\r\n")
}

fn ends_list(gap: &str) -> bool {
    let is_closed = gap.contains([']', ')']) && gap.contains(['"', '\'']);
    is_closed || gap.contains('\n') && !gap.contains(',')
}

/// What follows the quote and the comma that end an item of a list.
fn after_item(text: &str) -> Option<&str> {
    text.strip_prefix('\\').unwrap_or(text).strip_prefix(['"', '\''])?.strip_prefix(',')
}

/// The rest of an item, before its closing quote.
fn rest_of_item<'a>(text: &'a str, quote: &str) -> Option<&'a str> {
    let line = line_ahead(text);
    for (at, _) in line.match_indices(quote) {
        if line[at + quote.len()..].chars().next().is_none_or(|next| ",]) ".contains(next)) {
            return Some(&line[..at]);
        }
    }
    None
}

/// An option's argument in a command line, and whether it stands apart from the option.
fn argument_in_line(rest: &str) -> (&str, bool) {
    match rest.strip_prefix(' ') {
        Some(detached) => (detached.trim_start_matches(' '), true),
        None => (rest.strip_prefix('=').unwrap_or(rest), false),
    }
}

/// The same in a list, where an item with no quotes is a variable.
fn argument_in_list<'a>(site: &Site<'a>, rest: &'a str) -> Option<(&'a str, bool)> {
    let quote = ITEM_QUOTES.into_iter().find(|quote| site.before.ends_with(quote))?;
    let Some(next) = after_item(rest).map(str::trim_start) else {
        return Some(argument_in_line(rest_of_item(rest, quote)?));
    };
    let item = rest_of_item(next.strip_prefix(quote)?, quote).filter(|item| !is_next_option(item))?;
    Some((&next[..item.len() + 2 * quote.len()], true))
}

pub fn password_option<'a>(site: &Site<'a>) -> Option<&'a str> {
    let program = site.command.program().filter(|_| site.word.starts_with('-') || site.word == "AUTH")?;
    for &(options, takes) in program.options {
        for option in options.split(' ') {
            let Some(rest) = after_option(site, option, takes) else { continue };
            let (argument, is_detached) =
                if site.command.is_list { argument_in_list(site, rest)? } else { argument_in_line(rest) };
            return match takes {
                Attached if is_detached => None,
                _ if is_detached && is_next_option(argument) => None,
                Attached | Password => secret_at(argument, |value| is_password(value, is_detached)),
                Pair(sign) => paired(argument, sign),
                Cookies => cookie_values(argument.trim_start_matches(['"', '\''])).filter(|_| is_detached),
            };
        }
    }
    None
}

/// The text after the option, which may be run together with its argument or, as in `-su`, with other flags.
fn after_option<'a>(site: &Site<'a>, option: &str, takes: Takes) -> Option<&'a str> {
    let is_short = option.len() == 2;
    let is_cluster = is_short
        && matches!(takes, Pair(_))
        && (3..=6).contains(&site.word.len())
        && site.word[1..].bytes().all(|byte| byte.is_ascii_alphabetic())
        && site.word.ends_with(&option[1..])
        && site.after.starts_with(' ');
    // OpenSSL's long options have one dash.
    let may_attach = is_short && option != "-k";
    if site.word == option || is_cluster {
        Some(site.after)
    } else {
        site.onward.strip_prefix(option).filter(|_| may_attach)
    }
}

/// In `docker login -p is unsafe`, a short plain word follows the option.
pub fn is_password(value: Value<'_>, is_detached: bool) -> bool {
    let is_prose = is_detached
        && !value.is_quoted
        && value.text.len() < 8
        && value.text.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_port =
        value.text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') && value.text.contains(':');
    value.text.len() >= 4 && !is_prose && !is_port && !value.text.starts_with(' ')
}

/// The password of `user:password`, or the key of `key:`.
fn paired(argument: &str, sign: char) -> Option<&str> {
    let pair = ITEM_QUOTES.iter().find_map(|quote| argument.strip_prefix(quote)).unwrap_or(argument);
    let user = leading(ahead(pair), |byte| {
        is_word_byte(byte) || b".@\\/+${}".contains(&byte) || byte == b'=' && sign != '='
    });
    let rest = pair[user.len()..].strip_prefix(sign)?;
    if matches!(user, "env" | "file" | "fd") {
        return None;
    }
    let is_empty = rest.trim_start_matches(['"', '\'']).chars().next().is_none_or(char::is_whitespace);
    if is_empty {
        return Some(user).filter(|key| (key.len() >= 16 || is_generated(key)) && !is_placeholder(key));
    }
    if pair.len() < argument.len() && !ahead(rest).starts_with(['"', '\'']) {
        // The quotes are around both, so the password may hold spaces.
        let whole = secret_at(argument, |value| {
            value
                .text
                .get(user.len() + 1..)
                .is_some_and(|password| password.contains(' ') && !is_placeholder(password))
        });
        if let Some(whole) = whole {
            return Some(&whole[user.len() + 1..]);
        }
    }
    secret_at(rest, |value| value.text != user && is_password(value, false))
}

/// `echo password | …`, where the next command reads a password from its input.
pub fn piped<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !matches!(site.word, "echo" | "printf") {
        return None;
    }
    let mut argument = line_ahead(site.after).strip_prefix(' ')?;
    for format in ["-n ", "%s ", "'%s' ", "\"%s\" ", "'%s\\n' ", "\"%s\\n\" "] {
        argument = argument.strip_prefix(format).unwrap_or(argument);
    }
    let (echoed, reader) = argument.split_once(" | ").or(argument.split_once('|'))?;
    let reader = reader.split(['|', '&', ';']).next()?;
    if !READERS.iter().any(|sign| reader.contains(sign)) {
        return None;
    }
    secret_at(echoed, |value| value.after.len() <= 4 && is_password(value, false))
}

/// `… <<< password`, after a command that reads a password from its input.
pub fn here_string<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !READERS.iter().any(|sign| site.onward.starts_with(sign)) {
        return None;
    }
    let (arguments, input) = line_ahead(site.after).split_once("<<<")?;
    if arguments.contains(['|', '&', ';']) {
        return None;
    }
    secret_at(input.trim_start_matches(' '), |value| is_password(value, true))
}

/// `-u user:password` with no known program before it, as on a line copied from a longer command.
pub fn user_option<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !matches!(site.word, "-u" | "--user") {
        return None;
    }
    paired(site.after.strip_prefix([' ', '='])?, ':')
        .filter(|password| password.len() >= 8 && !(password.contains('/') && reads_as_words(password)))
}
