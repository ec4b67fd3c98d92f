//! Tokens that are known by their own shape.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::look::{is_generated, words};
use super::site::{Site, ahead, is_word_byte, leading, span};

/// Prefixes that are alike in what follows them.
pub struct Family {
    /// Separated by spaces.
    pub prefixes: &'static str,
    /// The fewest characters that follow.
    pub least: usize,
    /// What those may hold besides letters, digits, `_` and `-`.
    pub signs: &'static str,
    /// Whether ordinary names start so too, as `sk-fading-circle` and `npm_package_version` do.
    pub is_ambiguous: bool,
}

const fn sure(least: usize, signs: &'static str, prefixes: &'static str) -> Family {
    Family { prefixes, least, signs, is_ambiguous: false }
}

const fn ambiguous(least: usize, signs: &'static str, prefixes: &'static str) -> Family {
    Family { prefixes, least, signs, is_ambiguous: true }
}

pub const FAMILIES: [Family; 14] = [
    sure(8, "", "sb_secret_"),
    sure(10, "", "rk_live_ rk_prod_ rk_test_ sk_live_ sk_prod_ sk_test_ xoxa- xoxb- xoxp- xoxr- xoxs-"),
    sure(12, "", "sk-ant- sk-proj- sk-svcacct- FLWSECK- FLWSECK_TEST-"),
    sure(16, "", "AKIA GOCSPX- dckr_oat_ dckr_pat_ gho_ ghp_ ghr_ ghu_ xapp-"),
    sure(16, ".+/=", "ghs_ whsec_"),
    sure(
        16,
        ".",
        "glagent- glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- glsoat- xoxe- xoxe.xox",
    ),
    sure(
        20,
        "",
        "AGE-SECRET-KEY- GR1348941 HRKU- NRAK- NRII- NRJS- PMAK- doo_v1_ dop_v1_ dor_v1_ figd_ github_pat_ \
        glsa_ gsk_ lin_api_ sbp_ shpat_ shpca_ shppa_ shpss_ sntryu_ sq0atp- sq0csp- tskey- xkeysib- xoxc-",
    ),
    sure(20, ".=", "dp.ct. dp.pt. dp.sa. dp.st. dt0c01. pscale_oauth_ pscale_pw_ pscale_tkn_ ya29."),
    sure(20, "+/=", "bedrock-api-key-Ym ops_eyJ sntrys_"),
    sure(30, "=", "AIza ATATT ATCTT eyJrIjoi pplx-"),
    ambiguous(16, "", "ABIA ACCA ASIA LTAI sk- sm_aat_ sm_pat_ sm_sat_"),
    ambiguous(20, ".", "hvb. hvr. hvs."),
    ambiguous(
        30,
        ".=",
        "1//0 A3- AKCp AQ. CFPAT- CLOJARS_ EAAA EAAC EAAM EZAK EZTK SG. api_org_ bkua_ cfat_ cfut_ cmVmd csk- \
        dapi dnkey- duffel_live_ duffel_test_ fio-u- fo1_ hf_ ico- lsv2_ napi_ nfp_ npm_ ntn_ nvapi- p8e- pat-eu1- \
        pat-na1- pcsk_ phx_ pnu_ pul- pypi- r8_ rdme_ rubygems_ s-s4t2 sgp_ sha256~ shippo_live_ shippo_test_ sk.eyJ \
        sk_ sl. sqa_ sqp_ squ_ tk-us- tvly- v1.0- vck_ vcp_ xai-",
    ),
    ambiguous(
        32,
        "+/=",
        "ABSK fm1a_ fm1r_ fm2_ glc_ LS0tLS1CRUdJTiBSU0EgUFJJVkFURS LS0tLS1CRUdJTiBQUklWQVRF",
    ),
];

/// No token is shorter, with its prefix.
const LEAST_BYTES: usize = 15;

pub fn prefixed<'a>(site: &Site<'a>) -> Option<&'a str> {
    let start = site.onward.as_bytes().get(..LEAST_BYTES)?;
    if site.word.len() < LEAST_BYTES && !site.after.starts_with(['.', '+', '/', '=', '~']) {
        return None;
    }
    for &(prefix, family) in PREFIXES.get(&[start[0], start[1]])? {
        let Some(body) = site.onward.strip_prefix(prefix) else { continue };
        let is_inside = |byte| is_word_byte(byte) || family.signs.as_bytes().contains(&byte);
        let judged = leading(ahead(body), is_inside).trim_end_matches('.');
        if judged.len() >= family.least && !(family.is_ambiguous && is_name(judged)) {
            return Some(site.onward[..prefix.len() + span(body, is_inside)].trim_end_matches('.'));
        }
    }
    None
}

type Prefixes = FxHashMap<[u8; 2], Vec<(&'static str, &'static Family)>>;

/// By their first two bytes.
static PREFIXES: LazyLock<Prefixes> = LazyLock::new(|| {
    let mut prefixes = Prefixes::default();
    for family in &FAMILIES {
        for prefix in family.prefixes.split(' ') {
            prefixes.entry([prefix.as_bytes()[0], prefix.as_bytes()[1]]).or_default().push((prefix, family));
        }
    }
    prefixes
});

/// Short words, or a few long ones, joined by signs.
pub fn is_name(body: &str) -> bool {
    let mut parts = body.split(['-', '_', '.', '/', '=']);
    let is_word = |part: &str| {
        let has_humps = (2..=part.len() / 4).contains(&words(part).count());
        let is_short = part.len() < 16 && part.bytes().filter(u8::is_ascii_digit).count() < 3;
        !is_generated(part) && (is_short || has_humps && part.bytes().all(|byte| byte.is_ascii_alphabetic()))
    };
    parts.all(is_word)
}

/// A JSON Web Token: three or more parts, the first of which encodes a JSON object.
pub fn web_token<'a>(site: &Site<'a>) -> Option<&'a str> {
    if !site.word.starts_with("eyJ") || site.word.len() < 10 {
        return None;
    }
    let token = leading(site.onward, |byte| is_word_byte(byte) || byte == b'.');
    (token.matches('.').count() >= 2 && token.len() > site.word.len() + 4)
        .then(|| token.trim_end_matches('.'))
}

/// Tokens whose telling part is in the middle: Azure's, Terraform's, Telegram's, Discord's and Airtable's.
pub fn marked_inside<'a>(site: &Site<'a>) -> Option<&'a str> {
    let (word, after) = (site.word, site.after);
    let is_dotted = |byte| is_word_byte(byte) || b".~=".contains(&byte);
    let is_known = match site.onward.as_bytes() {
        [_, _, _, b'0'..=b'9', b'Q', b'~', ..] => {
            site.onward.bytes().take(37).filter(|&byte| is_dotted(byte)).count() == 37
        }
        _ if after.starts_with(":A") => {
            let id = word.strip_prefix("bot").unwrap_or(word);
            let is_id = id.len() >= 5 && id.bytes().all(|byte| byte.is_ascii_digit());
            let key = leading(&after[1..], is_word_byte);
            return (is_id && key.len() >= 34).then_some(key);
        }
        _ if word.len() < 14 || !after.starts_with('.') => false,
        _ => {
            let mut lengths = leading(ahead(&after[1..]), is_dotted).split('.').map(str::len);
            match (word.len(), lengths.next(), lengths.next()) {
                (14, _, Some(40..)) => after.starts_with(".atlasv1."),
                (17, Some(64), _) => word.starts_with("pat"),
                (23..=28, Some(6), Some(27..)) => word.starts_with(['M', 'N', 'O']) && is_generated(word),
                _ => false,
            }
        }
    };
    is_known.then(|| leading(site.onward, is_dotted).trim_end_matches('.'))
}
