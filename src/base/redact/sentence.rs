//! Secrets that a sentence gives away, in many languages.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::judge::{Separator, secret};
use super::name::Name;
use super::site::{Site, is_among};

/// The usual words for "password", in lower case.
pub const PASSWORDS: &[&str] = &[
    "password",
    "passphrase",
    "passcode",
    "adgangskode",
    "contrasena",
    "contrasenya",
    "contraseña",
    "geslo",
    "haslo",
    "hasło",
    "heslo",
    "jelszo",
    "jelszó",
    "kata sandi",
    "kennwort",
    "kodeord",
    "losenord",
    "lozinka",
    "lösenord",
    "mat khau",
    "mot de passe",
    "motdepasse",
    "mật khẩu",
    "palavra-passe",
    "parola",
    "parolă",
    "parool",
    "passord",
    "passwort",
    "salasana",
    "senha",
    "sifre",
    "slaptažodis",
    "wachtwoord",
    "şifre",
    "лозинка",
    "парола",
    "пароль",
    "пароля",
    "паролем",
    "κωδικός",
    "סיסמה",
    "סיסמא",
    "رمز عبور",
    "كلمة السر",
    "كلمة المرور",
    "گذرواژه",
    "पासवर्ड",
    "পাসওয়ার্ড",
    "รหัสผ่าน",
    "パスワード",
    "暗証番号",
    "口令",
    "密码",
    "密碼",
    "비밀번호",
    "비번",
    "암호",
    "패스워드",
];
/// Words that often mean something else, so that only a value which looks generated counts.
const KEYS: &[&str] = &[
    "key",
    "secret",
    "token",
    "chave",
    "clave",
    "clé",
    "schlüssel",
    "ключ",
    "токен",
    "キー",
    "トークン",
    "令牌",
    "密钥",
    "秘钥",
    "토큰",
];
/// Words that lead from "the password" to its value.
const LINKS: &str =
    "is was to ist lautet es é est è är er on je jest este adalah là это є είναι הוא هي هو है - – —";
/// The same, in scripts that put no space around them.
const ATTACHED_LINKS: [char; 10] = [':', '：', '＝', '是', '为', '為', 'は', '는', '은', '를'];
/// How far the link may stand from the word, in characters.
const REACH: usize = 40;

type SecretWords = FxHashMap<[char; 2], Vec<(&'static str, Name)>>;

/// By their first two letters, since every word of a text is looked up.
static VOCABULARY: LazyLock<SecretWords> = LazyLock::new(|| {
    let mut vocabulary = SecretWords::default();
    for (words, name) in [(PASSWORDS, Name::Password), (KEYS, Name::Key)] {
        for &word in words {
            vocabulary.entry(initials(word)).or_default().push((word, name));
        }
    }
    vocabulary
});

fn initials(text: &str) -> [char; 2] {
    let mut letters = text.chars().map(lower);
    [letters.next().unwrap_or(' '), letters.next().unwrap_or(' ')]
}

fn lower(c: char) -> char {
    if c.is_ascii() { c.to_ascii_lowercase() } else { c.to_lowercase().next().unwrap_or(c) }
}

/// What the word at the start of the text promises, and the text after it.
fn known_word(text: &str) -> Option<(Name, &str)> {
    VOCABULARY.get(&initials(text))?.iter().find_map(|&(word, name)| {
        let mut rest = text.chars();
        let is_same = word.chars().all(|letter| rest.next().map(lower) == Some(letter));
        is_same.then_some((name, rest.as_str()))
    })
}

pub fn is_password_word(word: &str) -> bool {
    known_word(word) == Some((Name::Password, ""))
}

/// `the password for the db is value`, `Passwort: value`, `密码是value` or `with password value`.
pub fn stated<'a>(site: &Site<'a>) -> Option<&'a str> {
    let (name, rest) = known_word(site.onward)?;
    // Turkish and the Nordic languages add endings to the word.
    let rest = ["si", "m", "niz", "et", "t"]
        .iter()
        .find_map(|end| rest.strip_prefix(end))
        .filter(|_| name == Name::Password)
        .unwrap_or(rest);
    let is_whole =
        !rest.starts_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.' | '('));
    if !is_whole && site.word.is_ascii() {
        return None;
    }
    let is_one_name = site.after.len() == rest.len() && site.word.is_ascii();
    let label = rest.trim_start_matches([' ', '"', '\'', '*']).strip_prefix([':', '：', '=', '＝']);
    if let Some(value) = label {
        // An ASCII name with an operator is an assignment, and has been judged as one.
        let is_judged = is_one_name && !rest.starts_with(['：', '＝']);
        return if is_judged {
            None
        } else {
            secret(name, Separator::Spaced, opened(value.strip_prefix("** ").unwrap_or(value)))
        };
    }
    let reach = if name == Name::Password { REACH } else { 2 };
    if let Some(value) = after_link(rest, reach).map(opened) {
        let joint = if rest.starts_with(" is ") && value.starts_with(['"', '\'']) {
            Separator::Spaced
        } else {
            Separator::Words
        };
        if let Some(value) = secret(name, joint, value) {
            return Some(value);
        }
    }
    let is_adjacent = name == Name::Password && (rest.starts_with(' ') || !site.word.is_ascii());
    let next = opened(rest);
    let is_apart = !next.starts_with(['`', '(']) && next.starts_with(|c: char| c.is_ascii());
    if is_adjacent && is_apart { secret(name, Separator::Words, next) } else { None }
}

fn opened(value: &str) -> &str {
    value.trim_start_matches([' ', '\t', '\u{a0}', '\u{3000}', '「', '“', '„', '«', '‘'])
}

/// What follows the first link of the clause.
fn after_link(text: &str, reach: usize) -> Option<&str> {
    for (at, c) in text.char_indices().take(reach) {
        let rest = &text[at..];
        if matches!(c, '\n' | ',' | ';' | '。' | '，' | '(' | ')' | '{' | '}' | '"' | '`')
            || rest.starts_with(". ")
        {
            return None;
        }
        if c == ' ' {
            let length = rest[1..].bytes().take(12).position(|byte| matches!(byte, b' ' | b':')).unwrap_or(0);
            let (word, value) = rest[1..].split_at(length);
            if is_among(word, LINKS) {
                return Some(value.strip_prefix(':').unwrap_or(value));
            }
        } else if c >= '\u{e00}' || rest.starts_with(": ") {
            let link = rest.strip_prefix(ATTACHED_LINKS).or(rest.strip_prefix("คือ"));
            if let Some(value) = link {
                return Some(value.strip_prefix([':', '：']).unwrap_or(value));
            }
        }
    }
    None
}
