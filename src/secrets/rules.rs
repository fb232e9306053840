//! Secrets that are known by where they stand: in a header, a URL, a command or a key block.
//!
//! Compiling a regex costs more than the rest of a hook, so each is compiled only once a text holds its cue.

use std::sync::{LazyLock, OnceLock};

use memchr::memmem::Finder;
use regex::bytes::{Captures, Regex, RegexBuilder};

use super::FoundSecret;
use super::value::{Look, is_stand_in, look};

struct Rule {
    kind: &'static str,
    /// Lower-case texts, without one of which the pattern cannot match.
    cues: &'static [&'static str],
    /// The secret is the first group that matched, else the whole match.
    pattern: &'static str,
    accept: fn(&str) -> bool,
}

/// An argument, in quotes or not.
macro_rules! argument {
    () => {
        r#"(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`-][^\s"'`]{2,}))"#
    };
}

const RULES: [Rule; 17] = [
    Rule {
        kind: "a JWT",
        cues: &["eyj"],
        pattern: r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        accept: |_| true,
    },
    Rule {
        kind: "a private key",
        cues: &["private key-", "private key block"],
        pattern: concat!(
            r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:[^-]*(?:-[^-]+)*?-----END [A-Z0-9 ]*-----",
            // A block can be cut at either end, by `head` or `tail` say.
            r"|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)",
            r"|(?:[A-Za-z0-9+/=]{16,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        ),
        accept: |_| true,
    },
    Rule {
        kind: "an authorization header",
        cues: &["authorization"],
        pattern: concat!(
            r#"(?i)authorization\\?["']?\]?[ \t]*[:=,][ \t]*\\?["'`]?"#,
            r"(?:(?:bearer|basic|token|digest|apikey|api-key|key|bot)[ \t]+)?([\w.~+/=:-]{6,})"
        ),
        accept: |value| look(value) >= Look::Mixed,
    },
    Rule {
        kind: "a bearer token",
        cues: &["bearer "],
        pattern: r"(?i)\bbearer +([\w.~+/=-]{15,}[\w=])",
        accept: |value| look(value) >= Look::Mixed,
    },
    Rule {
        kind: "a cookie",
        cues: &["cookie:", "cookie\"", "cookie'", "cookie\\", "-cookie "],
        pattern: concat!(
            r#"(?i)\bcookie\\?["']?(?::[ \t]*|[ \t]+["'])\\?["']?"#,
            r#"([\w.-]+=[^\s"'`\\;]+(?:; ?[\w.-]+=[^\s"'`\\;]+)*)"#
        ),
        accept: has_secret_cookie,
    },
    Rule {
        kind: "a password in a URL",
        cues: &["://"],
        pattern: r#"://[^\s:/"']*:([^\s/"']+)@[\w\[]"#,
        accept: is_given,
    },
    Rule {
        kind: "a token in a URL",
        cues: &["://"],
        pattern: r#"https?://([\w.~%+=-]{8,})(?::x-oauth-basic|:)?@\w"#,
        // A user's name can end in digits, and seldom has letters after them.
        accept: |value| {
            look(value) == Look::Random
                || look(value.trim_end_matches(|c: char| c.is_ascii_digit())) == Look::Mixed
        },
    },
    Rule {
        kind: "a password in a connection string",
        cues: &["@tcp(", "@unix("],
        pattern: r#"\w:([^\s"']+)@(?:tcp|unix)\("#,
        accept: is_given,
    },
    Rule {
        kind: "a webhook's address",
        cues: &[
            "hooks.slack.com/",
            "/api/webhooks/",
            "webhook.office.com/",
            "hooks.zapier.com/",
        ],
        pattern: concat!(
            r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks",
            r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([\w/@-]{12,})"
        ),
        accept: |value| look(value) >= Look::Mixed,
    },
    Rule {
        kind: "a Telegram token",
        cues: &[":aa"],
        pattern: r"\d{8,12}:AA[\w-]{30,}",
        accept: |_| true,
    },
    Rule {
        kind: "an Azure secret",
        cues: &["q~"],
        pattern: r"[\w~.]{3}\dQ~[\w~.-]{31,34}",
        accept: |_| true,
    },
    Rule {
        kind: "a password in a command",
        cues: &[
            " -u",
            "\t-u",
            "\n-u",
            "--user",
            "--proxy-user",
            " -a ",
            "--auth",
        ],
        pattern: concat!(
            // The other arguments can be on lines that continue this one.
            r"\b(?:curl|https? |xh )(?:[^\n|;]|\\\r?\n)*?(?:\s|\\\r?\n)",
            r#"(?:-u|--user|--proxy-user|-a|--auth)[ =]?(?:"[\w.@-]*:([^"\n]+)"|'[\w.@-]*:([^'\n]+)'|[\w.@-]+:([^\s"'`]{3,}))"#
        ),
        accept: is_given,
    },
    Rule {
        kind: "a password in a command",
        cues: &["mysql", "mariadb"],
        // Only options may come between, or a sentence about MySQL would reach some other `-p`.
        pattern: concat!(
            r"\b(?:mysql|mariadb)[\w-]*(?: +\w+)?(?:[ \\\n]+-\S+(?: +[^\s-]\S*)?)*?[ \\\n]+-p",
            argument!()
        ),
        accept: is_given,
    },
    Rule {
        kind: "a password in a command",
        cues: &[
            "sshpass",
            "redis-cli",
            " login ",
            "mongo",
            "sqlcmd",
            "zip -",
            "ldap",
            "htpasswd",
        ],
        pattern: concat!(
            r"\b(?:(?:sshpass|(?:docker|podman|az|oc|registry) login|mongo\w*)(?: +[^\s|;&]+){0,8}? +-p *",
            r"|redis-cli(?: +[^\s|;&]+){0,8}? +-a +|(?:sqlcmd|zip|unzip)(?: +[^\s|;&]+){0,8}? +-P *",
            r"|ldap\w+(?: +[^\s|;&]+){0,8}? +-w +|htpasswd +-\w*b\w* +\S+ +\S+ +)",
            argument!()
        ),
        accept: |value| {
            look(value) >= Look::Word && !value.contains(':') && value.parse::<u16>().is_err()
        },
    },
    Rule {
        kind: "a password in a command",
        cues: &[
            "identified ",
            "securestring",
            "with password",
            "encrypted password",
        ],
        pattern: concat!(
            r#"(?i)(?:identified (?:with \w+ )?by|convertto-securestring(?: -string)?|(?:with|encrypted) password) +"#,
            r#"(?:"([^"\n]+)"|'([^'\n]+)')"#
        ),
        accept: is_given,
    },
    Rule {
        kind: "a secret in a command",
        cues: &["secret set ", "--secret-string", "securestring"],
        pattern: concat!(
            r"(?:\bsecret set(?: +[^\s|;&]+){0,8}? +(?:--body|-b|--value)|--secret-string",
            r"|SecureString(?: +[^\s|;&]+){0,4}? +--value)[ =]+",
            argument!()
        ),
        accept: is_given,
    },
    Rule {
        kind: "a password beside a user's name",
        cues: &["auth=(", "auth(", "login(", "--password-stdin", "sudo -s"],
        pattern: concat!(
            r#"(?i)(?:auth=?|login)\( *["'][^"'\n]+["'], *["']([^"'\n]+)["']"#,
            r#"|\becho +(?:-n +)?["']?([^\s"']+)["']? *\|[^\n|]*(?:--password-stdin|sudo (?-i:-S))"#
        ),
        accept: |value| look(value) >= Look::Numbered,
    },
];

/// Each rule's cues. Making a finder costs more than searching a short text.
static CUES: LazyLock<[Vec<Finder>; RULES.len()]> =
    LazyLock::new(|| RULES.map(|rule| rule.cues.iter().map(Finder::new).collect()));
static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// `lower` is `text` in ASCII lower case.
pub fn find(text: &str, lower: &str, found: &mut Vec<FoundSecret>) {
    for ((rule, cues), regex) in RULES.iter().zip(&*CUES).zip(&COMPILED) {
        // Most texts with an address hold no `@`, and so no credentials in it.
        let has_cue = |cue: &Finder| {
            cue.find(lower.as_bytes()).is_some() && (cue.needle() != b"://" || lower.contains('@'))
        };
        if !cues.iter().any(has_cue) {
            continue;
        }
        let regex = regex.get_or_init(|| compile(rule));
        for captures in regex.captures_iter(text.as_bytes()) {
            let secret = secret_in(&captures);
            if (rule.accept)(&String::from_utf8_lossy(secret.as_bytes())) {
                let range = secret.range();
                found.push(FoundSecret {
                    kind: rule.kind,
                    range,
                });
            }
        }
    }
}

fn compile(rule: &Rule) -> Regex {
    let mut builder = RegexBuilder::new(rule.pattern);
    builder
        .unicode(false)
        .build()
        .expect("a test compiles every rule")
}

fn secret_in<'a>(captures: &Captures<'a>) -> regex::bytes::Match<'a> {
    let group = captures.iter().skip(1).flatten().next();
    group.unwrap_or(captures.get_match())
}

fn is_given(value: &str) -> bool {
    !is_stand_in(value)
}

fn has_secret_cookie(cookies: &str) -> bool {
    let mut pairs = cookies
        .split(';')
        .filter_map(|cookie| cookie.split_once('='));
    pairs.any(|(name, value)| {
        let name = name.to_ascii_lowercase();
        let is_login = ["sess", "sid", "token", "auth"]
            .iter()
            .any(|part| name.contains(part));
        look(value) >= if is_login { Look::Word } else { Look::Mixed }
    })
}

#[cfg(test)]
#[test]
fn every_rule_compiles_and_has_lower_case_cues() {
    for rule in &RULES {
        assert!(!compile(rule).is_match(b""), "{}", rule.pattern);
        assert!(rule.cues.iter().all(|cue| *cue == cue.to_lowercase()));
    }
}
