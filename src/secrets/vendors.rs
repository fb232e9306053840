//! Tokens that their vendor marks with a prefix. No name needs to stand beside them.

use std::sync::LazyLock;

use super::FoundSecret;
use super::value::is_stand_in;

/// A kind, its prefixes, and the least that follows one.
#[rustfmt::skip]
pub const VENDORS: &[(&str, &[&str], usize)] = &[
    ("an API key", &["sk-ant-", "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-", "sk-"], 20),
    ("an API key", &["gsk_", "xai-", "pplx-", "r8_", "nvapi-", "tvly-", "lsv2_", "pcsk_", "csk-", "fw_", "sk_"], 20),
    ("a Stripe key", &["sk_live_", "sk_test_", "sk_prod_", "rk_live_", "rk_test_", "whsec_"], 16),
    ("a GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 20),
    ("a GitLab token", &["glpat-", "glrt-", "glrtr-", "gldt-", "glptt-", "glcbt-", "glft-", "glffct-", "glimt-"], 20),
    ("a GitLab token", &["glagent-", "gloas-", "glsoat-", "glwt-", "GR1348941"], 20),
    ("a Google key", &["AIza", "AQ.", "1//0"], 30),
    ("a Google key", &["ya29.", "GOCSPX-"], 20),
    ("an AWS key", &["AKIA", "ASIA", "ABIA", "ACCA"], 16),
    ("an AWS key", &["ABSK", "bedrock-api-key-"], 28),
    ("a Slack token", &["xoxa-", "xoxb-", "xoxc-", "xoxd-", "xoxe-", "xoxe.", "xoxo-", "xoxp-", "xoxr-", "xoxs-", "xapp-"], 10),
    ("an npm token", &["npm_"], 30),
    ("a registry token", &["hf_", "api_org_", "pypi-Ag", "rubygems_", "CLOJARS_", "AKCp", "cmVmd", "oy2"], 30),
    ("a registry token", &["dckr_pat_", "dckr_oat_"], 20),
    ("a mail service's key", &["SG.", "xkeysib-", "xsmtpsib-", "re_", "mlsn."], 30),
    ("a cloud token", &["dop_v1_", "doo_v1_", "dor_v1_", "fo1_", "fm1a_", "fm1r_", "fm2_", "HRKU-", "nfp_", "dapi"], 30),
    ("a cloud token", &["pul-", "tfp_", "tk-us-", "sha256~", "vcp_", "v1.0-"], 30),
    ("a cloud token", &["LTAI", "rnd_", "tskey-", "sbp_", "sb_secret_", "napi_", "pscale_tkn_", "pscale_pw_", "pscale_oauth_"], 16),
    ("a vault's token", &["hvs.", "hvb.", "hvr.", "ops_eyJ", "dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "AGE-SECRET-KEY-1"], 24),
    ("a monitoring token", &["glc_", "glsa_", "eyJrIjoi", "sntrys_", "sntryu_", "NRAK-", "NRII-", "dt0c01.", "phx_"], 24),
    ("a monitoring token", &["squ_", "sqp_", "sqa_", "sgp_", "pnu_", "CCIPAT_", "bkua_"], 30),
    ("a service's token", &["ATATT3", "ATCTT3", "ATBB", "lin_api_", "ntn_", "secret_", "figd_", "PMAK-", "rdme_", "CFPAT-"], 28),
    ("a service's token", &["pat-na1-", "pat-eu1-", "p8e-", "fio-u-", "duffel_live_", "duffel_test_", "sk.eyJ", "ico-"], 30),
    ("a payment key", &["shpat_", "shpca_", "shppa_", "shpss_", "shippo_live_", "shippo_test_", "EZAK", "EZTK", "FLWSECK"], 28),
    ("a payment key", &["sq0atp-", "sq0csp-", "access-production-", "access-sandbox-"], 22),
    ("an access token", &["EAAA", "EAAC", "EAAM"], 56),
];

/// No token is shorter, so most words are passed over by their length.
const SHORTEST: usize = 15;

struct Prefix {
    text: &'static str,
    kind: &'static str,
    least: usize,
}

/// The prefixes by their first byte, since every part of every path is looked up.
static PREFIXES: LazyLock<[Vec<Prefix>; 256]> = LazyLock::new(|| {
    let mut table = [const { Vec::new() }; 256];
    for &(kind, prefixes, least) in VENDORS {
        for &text in prefixes {
            table[usize::from(text.as_bytes()[0])].push(Prefix { text, kind, least });
        }
    }
    table
});

pub fn find(text: &str, found: &mut Vec<FoundSecret>) {
    let bytes = text.as_bytes();
    let is_gap = |byte: &u8| !is_token_byte(*byte);
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        // Looking from its end passes over most of a text's bytes.
        if let Some(gap) = window.iter().rposition(is_gap) {
            start += gap + 1;
            continue;
        }
        let rest = &bytes[start..];
        let end = start + rest.iter().position(is_gap).unwrap_or(rest.len());
        let follows_backslash = text[..start].ends_with('\\');
        find_in_run(&text[start..end], start, follows_backslash, found);
        start = end;
    }
}

/// A token can start after any punctuation in a run, and after the `n` of an escaped line end.
fn find_in_run(run: &str, offset: usize, follows_backslash: bool, found: &mut Vec<FoundSecret>) {
    let bytes = run.as_bytes();
    let mut at = usize::from(follows_backslash && run.starts_with('n'));
    let first = at;
    while at + SHORTEST <= run.len() {
        let starts_word = at == first || !bytes[at - 1].is_ascii_alphanumeric();
        if starts_word && let Some((kind, length)) = token(&run[at..]) {
            let range = offset + at..offset + at + length;
            found.push(FoundSecret { kind, range });
            at += length;
        }
        at += 1;
    }
}

/// The kind and length of the token that `text` starts with.
fn token(text: &str) -> Option<(&'static str, usize)> {
    /// How much of a body is judged. A bound keeps the search linear.
    const SAMPLE: usize = 120;
    let sample = &text[..text.len().min(SAMPLE)];
    for prefix in &PREFIXES[usize::from(sample.as_bytes()[0])] {
        let Some(rest) = sample.strip_prefix(prefix.text) else {
            continue;
        };
        let judged = body(prefix.text, rest);
        if judged.len() >= prefix.least && is_issued(prefix.text, judged) {
            let whole = body(prefix.text, &text[prefix.text.len()..]);
            return Some((prefix.kind, prefix.text.len() + whole.len()));
        }
    }
    None
}

/// What belongs to the token after its prefix. Only some vendors use base64's `+` and `/`.
fn body<'a>(prefix: &str, rest: &'a str) -> &'a str {
    const BASE64: [&str; 10] = [
        "ABSK", "bedrock-", "xox", "fm", "glc_", "sntrys_", "ops_", "eyJ", "EAA", "AT",
    ];
    let is_base64 = BASE64.iter().any(|start| prefix.starts_with(start));
    let end = rest.find(|c| !is_base64 && "+/=".contains(c));
    rest[..end.unwrap_or(rest.len())].trim_end_matches('.')
}

/// Tells a token's body from words that follow the same letters, as in the CSS class `sk-fading-circle`.
fn is_issued(prefix: &str, body: &str) -> bool {
    let is_random = |piece: &str| {
        let capitals = piece.bytes().filter(u8::is_ascii_uppercase).count();
        let digits = piece.bytes().filter(u8::is_ascii_digit).count();
        let is_name = digits == 0 && capitals * 4 < piece.len();
        piece.len() >= 8 && !is_name
    };
    if is_stand_in(body) {
        return false;
    }
    if ["AKIA", "ASIA", "ABIA", "ACCA"].contains(&prefix) {
        let is_capital = |byte: u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
        return body.bytes().take_while(|byte| is_capital(*byte)).count() == 16;
    }
    // A short prefix also starts ordinary names, such as `re_` or `hf_`, so more of its body must be one piece.
    let is_common = prefix.len() <= 4 && prefix == prefix.to_lowercase() || prefix == "secret_";
    body.split(['-', '_', '.'])
        .any(|piece| is_random(piece) && (!is_common || piece.len() >= 16))
}

fn is_token_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_' | b'.' | b'+' | b'/' | b'=' | b'~')
}
