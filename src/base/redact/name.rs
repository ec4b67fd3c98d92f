//! What a name promises about its value.

use super::look::words;
use super::sentence::is_password_word;
use super::site::{ends_with_ignoring_case, is_among};

/// What makes a key a credential.
const KEY_KINDS: &str = "access account admin api app auth client encryption license master private secret \
    service shared signing subscription";
/// Words after which a name still means the secret itself: `DB_PASSWORD_PROD`, `client-key-data`.
const VARIANTS: &str = "admin b backup base ci confirm confirmation current data db dev development hex live local \
    new old plain prd primary prod production qa raw root sandbox secondary stage staging stg str string test uat \
    v val value";
/// Last words that make a name mean something about a secret: `PASSWORD_FILE`, `token_type`.
const ATTRIBUTES: &str = "address algorithm arn at count date dir endpoint env expiry field file format header id \
    ids label len length limit method mode name path pattern policy prefix ref regex size stdin time timeout ttl \
    type uri url usage var version";

/// From least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    /// `key`, `cache_key`, `auth`: a secret only if its value looks generated.
    Key,
    /// `TOKEN_GITLAB`, but also `password_prompt`: a secret unless its value reads as words.
    Suffixed,
    Token,
    Password,
}

impl Name {
    pub fn of(name: &str) -> Option<Self> {
        if name.len() > 100 {
            return None;
        }
        if name.contains('-') && is_password_word(name) {
            return Some(Self::Password);
        }
        let mut found = None;
        let mut previous = "";
        for word in words(name) {
            found = match (Self::of_word(previous, word), found) {
                (Some(Self::Key), Some(earlier)) => Some(Self::Token.min(earlier)),
                (Some(promise), _) => Some(promise),
                (None, None) => None,
                (None, Some(_)) if is_among(word, VARIANTS) => found,
                (None, Some(Self::Key)) => None,
                (None, Some(_)) => Some(Self::Suffixed),
            };
            previous = word;
        }
        found.filter(|&name| name != Self::Suffixed || !is_among(previous, ATTRIBUTES))
    }

    fn of_word(previous: &str, word: &str) -> Option<Self> {
        let ends = |end: &str| ends_with_ignoring_case(word, end);
        let is = |known: &str| word.eq_ignore_ascii_case(known);
        if ends("key") {
            let kind = &word[..word.len() - "key".len()];
            let is_credential = is_among(if kind.is_empty() { previous } else { kind }, KEY_KINDS);
            if is_credential { Some(Self::Token) } else { kind.is_empty().then_some(Self::Key) }
        } else if ends("token") {
            Some(Self::Token)
        } else if ["password", "passwd", "secret"].into_iter().any(ends)
            || ["pass", "pwd", "pw", "requirepass", "masterauth", "storepass", "keypass", "sshpass", "psk"].into_iter().any(is)
            || is_password_word(word)
        {
            Some(Self::Password)
        } else {
            let is_vague = ["auth", "credential", "credentials"].into_iter().any(ends)
                || ["creds", "pat", "sessionid", "jsessionid", "phpsessid"].into_iter().any(is);
            is_vague.then_some(Self::Key)
        }
    }
}
