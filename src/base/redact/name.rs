//! What a name promises about its value.

use super::look::words;
use super::sentence::is_password_word;
use super::site::{ends_with_ignoring_case, is_among};

/// What makes a key a credential.
const KEY_KINDS: &str = "access account admin api app auth client encryption license master private secret \
    service shared signing subscription";
/// Whose password a name such as `DBPASS` or `rootpw` is. `BYPASS` and `RENDERPASS` are nobody's.
const OWNERS: &str = "admin api app auth bind cert db ftp guest imap key ldap login mail master mongo mqtt mysql \
    oracle pg postgres proxy rabbit redis root smb smtp sql ssh store sudo user vault vnc vpn web wifi";
/// Words after which a name still means the secret itself: `DB_PASSWORD_PROD`, `client-key-data`.
const VARIANTS: &str = "admin b backup base ci confirm confirmation current data db dev development hex live local \
    new old plain prd primary prod production qa raw root sandbox secondary stage staging stg str string test uat \
    v val value";
/// Last words that make a name mean something about a secret: `PASSWORD_FILE`, `token_type`.
const ATTRIBUTES: &str = "address algorithm arn at audience backend count date dir encoder endpoint env \
    expiration expiry field file format hasher header host id ids in issuer label len length lifetime limit manager \
    method mode name path pattern policy prefix provider ref regex region scope size source stdin storage store \
    strategy time timeout ttl type uri url usage var version";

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
        let mut buffer = [0; 32];
        let lower = buffer.get_mut(..word.len())?;
        lower.copy_from_slice(word.as_bytes());
        lower.make_ascii_lowercase();
        let ends = |end: &str| lower.ends_with(end.as_bytes());
        match &*lower {
            b"pass" | b"pwd" | b"pw" | b"psk" | b"masterauth" | b"requirepass" => Some(Self::Password),
            b"creds" | b"pat" | b"sessionid" | b"jsessionid" | b"phpsessid" => Some(Self::Key),
            b"key" => Some(if is_among(previous, KEY_KINDS) { Self::Token } else { Self::Key }),
            _ if ends("key") => is_among(&word[..word.len() - "key".len()], KEY_KINDS).then_some(Self::Token),
            _ if ends("token") => Some(Self::Token),
            _ if ends("pass") => has_owner(word, "pass").then_some(Self::Password),
            _ if ends("pwd") => has_owner(word, "pwd").then_some(Self::Password),
            _ if ends("pw") => has_owner(word, "pw").then_some(Self::Password),
            b"passe" => previous.eq_ignore_ascii_case("de").then_some(Self::Password),
            _ if ["password", "passwd", "secret", "passwort", "kennwort", "wachtwoord"]
                .into_iter()
                .any(ends) =>
            {
                Some(Self::Password)
            }
            _ if ends("auth") || ends("credential") || ends("credentials") => Some(Self::Key),
            _ => is_password_word(word).then_some(Self::Password),
        }
    }
}

fn has_owner(word: &str, ending: &str) -> bool {
    let start = &word[..word.len() - ending.len()];
    OWNERS.split(' ').any(|owner| ends_with_ignoring_case(start, owner))
}
