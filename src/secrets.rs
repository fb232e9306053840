//! Finds credentials in text and replaces them. Pure.
//!
//! Compiling a regex costs more than the rest of a hook, so each rule is compiled only once a text
//! holds one of its cues.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

pub const REDACTED: &str = "[REDACTED]";

/// The built-in rules plus the user's own patterns.
#[derive(Default, Clone)]
pub struct Secrets {
    custom: Vec<Regex>,
}

pub struct Hit {
    pub kind: &'static str,
    pub range: Range<usize>,
}

impl Secrets {
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let regex =
            RegexBuilder::new(pattern).size_limit(1 << 20).build().map_err(|error| error.to_string())?;
        if regex.is_match(b"") {
            return Err(format!("`{pattern}` matches empty text"));
        }
        self.custom.push(regex);
        Ok(())
    }

    /// Every secret in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<Hit> {
        let cues = Cues::of(text);
        let mut hits = Vec::new();
        for (rule, regex) in RULES.iter().zip(&COMPILED) {
            if !rule.cues.iter().any(|cue| cues.has(cue)) {
                continue;
            }
            let regex = regex.get_or_init(|| {
                RegexBuilder::new(rule.pattern).unicode(false).build().expect("a test compiles every rule")
            });
            for captures in regex.captures_iter(text.as_bytes()).filter(|captures| (rule.accept)(captures)) {
                let found = VALUE_GROUPS.iter().find_map(|name| captures.name(name));
                hits.push(Hit { kind: rule.kind, range: found.unwrap_or(captures.get_match()).range() });
            }
        }
        for found in self.custom.iter().flat_map(|regex| regex.find_iter(text.as_bytes())) {
            hits.push(Hit { kind: "a match of a `redact` pattern", range: found.range() });
        }
        hits.sort_by_key(|hit| hit.range.start);
        let mut merged: Vec<Hit> = Vec::new();
        for Hit { kind, range } in hits {
            let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            match merged.last_mut() {
                Some(last) if range.start <= last.range.end => last.range.end = last.range.end.max(range.end),
                _ => merged.push(Hit { kind, range }),
            }
        }
        merged
    }

    pub fn redact(&self, text: &str) -> String {
        let mut clean = String::with_capacity(text.len());
        let mut done = 0;
        for hit in self.find(text) {
            clean += &text[done..hit.range.start];
            clean += REDACTED;
            done = hit.range.end;
        }
        clean + &text[done..]
    }
}

struct Rule {
    kind: &'static str,
    /// Lower-case text without which the pattern cannot match. A final `=` stands for any assignment sign.
    cues: &'static [&'static str],
    /// The secret is the first of `VALUE_GROUPS` that matched, else the whole match.
    pattern: &'static str,
    accept: fn(&Captures) -> bool,
}

const VALUE_GROUPS: [&str; 3] = ["double", "single", "value"];

const fn token(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule { kind, cues, pattern, accept: |_| true }
}

static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

const RULES: [Rule; 19] = [
    Rule {
        kind: "an API key",
        cues: &["sk-"],
        pattern: r"(?:\b|\\n)(?<value>sk-[\w-]{20,})",
        // Words joined by hyphens, such as a CSS class, are not keys.
        accept: |found| {
            let key = group(found, "value");
            ["sk-ant-", "sk-proj-"].iter().any(|start| key.starts_with(start))
                || key.split('-').any(|part| part.len() >= 16)
        },
    },
    token(
        "a Stripe key",
        &["k_live_", "k_test_", "whsec_"],
        r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    ),
    token(
        "a GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    ),
    token("a GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-"], r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-]"),
    token(
        "a Google key",
        &["aiza", "ya29.", "gocspx-"],
        r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    ),
    token("an AWS key", &["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    token(
        "a Slack token",
        &["xox", "xapp-", "hooks.slack.com"],
        r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/(?<value>[\w/]{20,})",
    ),
    token("an npm token", &["npm_"], r"\bnpm_[A-Za-z0-9]{30,}"),
    token("a registry token", &["hf_", "pypi-ag"], r"\bhf_[A-Za-z0-9]{30,}|\bpypi-Ag[\w-]{40,}"),
    token("a JWT", &["eyj"], r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    token(
        "a private key",
        &["private key"],
        concat!(
            r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:.*?-----END [A-Z ]*-----",
            // A block can be cut at either end, by `head` or `tail` say.
            r"|(?:(?:\s|\\n)+[A-Za-z0-9+/=]{16,})+)",
            r"|(?:[A-Za-z0-9+/=]{16,}\s+)+(?:[A-Za-z0-9+/=]+\s+)?-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----"
        ),
    ),
    Rule {
        kind: "an authorization header",
        cues: &["authorization"],
        pattern: r#"(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?<scheme>(?:bearer|basic|token|digest|apikey|bot)[ \t]+)?(?<value>[\w.~+/=:-]{6,})"#,
        accept: |found| {
            let value = group(found, "value");
            let mixed =
                value.chars().skip(1).any(char::is_uppercase) && value.chars().any(char::is_lowercase);
            !is_stand_in(value)
                && (looks_random(value) || (found.name("scheme").is_some() && (mixed || value.len() > 11)))
        },
    },
    Rule {
        kind: "a bearer token",
        cues: &["bearer "],
        pattern: r"(?i)\bbearer +(?<value>[\w.~+/=-]{16,})",
        accept: |found| looks_random(group(found, "value")),
    },
    Rule {
        kind: "a cookie",
        cues: &["cookie"],
        pattern: r#"(?i)\bcookie\\?["']?(?::[ \t]*|[ \t]+["'])\\?["']?(?<value>[\w.-]+=[^\r\n"'`\\]{4,})"#,
        accept: |found| group(found, "value").split_once('=').is_some_and(|(_, value)| !is_stand_in(value)),
    },
    Rule {
        kind: "a password in a URL",
        cues: &["@"],
        pattern: r#"://[^\s:/@"']*:(?<value>[^\s/"']+)@[\w\[]"#,
        accept: |found| !is_stand_in(group(found, "value")),
    },
    Rule {
        kind: "a password in a command",
        cues: &["curl", "mysql"],
        pattern: r#"(?:\bcurl\b[^\n|;]*?\s(?:-u|--user)[ =]?["']?[\w.@-]+:|\bmysql\w*\b[^\n|;]*?\s-p["']?)(?<value>[^\s"']{3,})"#,
        accept: |found| !is_stand_in(group(found, "value")),
    },
    Rule {
        kind: "a secret in a flag",
        cues: &["-password ", "-passwd ", "-secret ", "-token ", "-key ", "-apikey "],
        pattern: r#"--[a-z-]*(?:password|passwd|secret|token|(?:api|access|secret)-?key) +(?:"(?<double>[^"\n]+)"|'(?<single>[^'\n]+)'|(?<value>[^\s"'`-][^\s"'`]{5,}))"#,
        accept: |found| !is_stand_in(value_of(found)),
    },
    Rule {
        kind: "a password",
        cues: &["password is "],
        pattern: r#"(?i)\bpassword is ["'`]?(?<value>[^\s"'`]{5,}[^\s"'`.,])"#,
        accept: |found| looks_random(group(found, "value")) && !is_stand_in(group(found, "value")),
    },
    Rule {
        kind: "a secret-named value",
        cues: &[
            "password=",
            "passwd=",
            "passphrase=",
            "pass=",
            "pwd=",
            "secret=",
            "token=",
            "key=",
            "key_base=",
            "credential=",
            "credentials=",
        ],
        pattern: concat!(
            r#"(?im)(?<start>^[ \t-]*)?(?<name>[\w.-]*(?:passw(?:or)?d|passphrase|[_.-]pass|_pwd|secret|token|credentials?"#,
            r#"|(?:api|access|secret|private|auth|signing|encryption|master|account|license)[_-]?key(?:_base)?))"#,
            r#"\\?["']?(?<sign>[ \t]*(?::=|=>|[:=])[ \t]*)"#,
            r#"(?:\\?"(?<double>[^"\n]*[^"\n\\])\\?"|'(?<single>[^'\n]+)'|(?<value>[^\s"'`,;&\\=:][^\s"'`,;&\\]*)(?<end>[ \t\r]*$)?)"#
        ),
        accept: is_secret_assignment,
    },
];

/// A text, prepared for being asked about every cue.
struct Cues {
    lower: String,
    /// Which pairs of neighbouring bytes it holds. That rules out most cues without a search.
    pairs: [bool; 1024],
}

impl Cues {
    fn of(text: &str) -> Self {
        let (lower, mut pairs) = (text.to_ascii_lowercase(), [false; 1024]);
        Self::slots(&lower).for_each(|slot| pairs[slot] = true);
        Self { lower, pairs }
    }

    fn has(&self, cue: &str) -> bool {
        let name = cue.strip_suffix('=').unwrap_or(cue);
        let is_signed =
            |rest: &str| rest.trim_start_matches(['\\', '"', '\'', ' ', '\t']).starts_with([':', '=']);
        Self::slots(name).all(|slot| self.pairs[slot])
            && self.lower.contains(name)
            && (name == cue || self.lower.split(name).skip(1).any(is_signed))
    }

    fn slots(text: &str) -> impl Iterator<Item = usize> {
        text.as_bytes()
            .array_windows()
            .map(|[one, other]| (usize::from(*one) << 5 ^ usize::from(*other)) % 1024)
    }
}

fn group<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).and_then(|part| str::from_utf8(part.as_bytes()).ok()).unwrap_or("")
}

fn value_of<'a>(found: &Captures<'a>) -> &'a str {
    VALUE_GROUPS.iter().map(|name| group(found, name)).find(|value| !value.is_empty()).unwrap_or("")
}

/// Tells a credential from code, types and prose that only mention one.
fn is_secret_assignment(found: &Captures) -> bool {
    let (name, sign, value) = (group(found, "name"), group(found, "sign"), value_of(found));
    let lower = name.to_ascii_lowercase();
    let password = lower.contains("pass") || lower.contains("pwd");
    if value.len() < 4
        || is_stand_in(value)
        || (!password && value.len() < 12 && value.parse::<f64>().is_ok())
    {
        return false;
    }
    if found.name("value").is_none() {
        return password || !value.contains(' ');
    }
    let value = value.trim_end_matches(')');
    let path = value.split('.').all(|part| part.chars().all(|c| c.is_ascii_alphabetic() || c == '_'));
    let code = value.contains(['(', '[', '<', '{'])
        || value.contains("::")
        || (path && value.trim_end_matches('.').contains('.'));
    if sign == "=" && !name.contains(|c: char| c.is_ascii_lowercase()) {
        return true;
    }
    let whole_line = found.name("start").is_some() && found.name("end").is_some();
    let repeats_name =
        (path || value.contains('.')) && value.to_ascii_lowercase().ends_with(lower.trim_start_matches('-'));
    !code
        && !repeats_name
        && (looks_random(value) || sign == "=" || (whole_line && (password || sign.starts_with(':'))))
}

fn looks_random(value: &str) -> bool {
    value.len() >= 6 && value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic)
}

/// A variable, placeholder, type or plain word standing where a secret would.
fn is_stand_in(value: &str) -> bool {
    const WORDS: &str = "true false null none nil undefined string str bool boolean number int integer any bytes \
        required optional read write env token secret password value option argument instead missing expired \
        invalid empty unset set include same-origin omit await redacted";
    let word = value.trim_end_matches(|c: char| !c.is_alphanumeric()).to_ascii_lowercase();
    let variable =
        value.strip_prefix('$').is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    variable
        || value.starts_with(['<', '{', '%', '*', '…'])
        || ["[REDACTED", "...", "xxx", "your", "YOUR", "./", "~/"]
            .iter()
            .any(|start| value.starts_with(start))
        || word.is_empty()
        || WORDS.split_whitespace().any(|known| known == word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_vanish_whole() {
        // Built here, so that no scanner takes this file for a leak.
        let body = "a1B2c3D4e5".repeat(4);
        let starts = "sk-ant-api03- sk-proj- sk- sk_live_ rk_test_ whsec_ ghp_ github_pat_ glpat- AIza ya29. xoxb- npm_ hf_";
        let mut tokens: Vec<String> = starts.split(' ').map(|start| format!("{start}{body}")).collect();
        tokens.push(format!("AKIA{}", "A1B2".repeat(4)));
        tokens.push(format!("eyJ{body}.eyJ{body}.{body}"));
        let (begin, end) = (
            ["-----BEGIN RSA PRIVATE", "KEY-----"].join(" "),
            ["-----END RSA PRIVATE", "KEY-----"].join(" "),
        );
        tokens.extend([
            format!("{begin}\n{body}\nAb==\n{end}"),
            format!("{begin}\n{body}"),
            format!("{body}\nAb==\n{end}"),
        ]);
        for token in tokens {
            assert_eq!(
                Secrets::default().redact(&format!("é use {token}, ok")),
                "é use [REDACTED], ok",
                "{token}"
            );
        }
    }

    #[test]
    fn only_the_value_goes() {
        for shape in [
            "curl -H 'Authorization: Bearer @' x",
            "Authorization: Basic @",
            r#"{"Authorization": "Token @"}"#,
            "curl -s -u admin:@ x",
            "mysql -u root -p@ db",
            "postgres://app:@\u{40}db/x",
            "export DB_PASSWORD=@ && run",
            "DB_PASS='@'",
            "AWS_SECRET_ACCESS_KEY = @",
            r#"{"api_key": "@", "n": 1}"#,
            r#"-d "{\"password\":\"@\"}""#,
            "db:\n  password: @\n",
            "run --token @ --fast",
            "run --client-secret=@",
            "x-api-key: @",
            "GET /a?access_token=@&b=1",
            "the password is @.",
        ] {
            let text = shape.replacen('@', "hunter2xyz", 1);
            let clean = Secrets::default().redact(&text);
            assert_eq!(clean, shape.replacen('@', REDACTED, 1));
            assert!(Secrets::default().find(&clean).is_empty(), "{clean}");
        }
        assert_eq!(Secrets::default().redact("Cookie: sid=abcdef; b=2\nnext"), "Cookie: [REDACTED]\nnext");
        assert_eq!(Secrets::default().redact("password: correcthorse"), "password: [REDACTED]");
        assert_eq!(Secrets::default().redact("password=\"two wörds\""), "password=\"[REDACTED]\"");
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "task-management-dashboard-component-library",
            "class sk-fading-circle-spinner-large",
            "bypass=true",
            "send a Bearer token in the Authorization header",
            "Authorization: Bearer $TOKEN",
            "max_tokens=4096",
            "commit 0103432bf91921602ec60d2f8674b3e1fee10916",
            "let token = lexer.next();",
            "fn login(password: String, token: &str)",
            "connect(token=token, password=args.password)",
            "API_KEY=${API_KEY} TOKEN=<yours>",
            "the first token: an identifier",
            "pass --token option to it",
            "id-token: write",
            "ssh://git@host:22/x and http://localhost:3000/@me",
            "if token == other1 {",
        ] {
            assert_eq!(Secrets::default().redact(text), text);
        }
    }

    #[test]
    fn users_add_patterns() {
        let mut secrets = Secrets::default();
        secrets.add(r"\w+\.corp\.internal").unwrap();
        assert_eq!(secrets.redact("ssh db7.corp.internal now"), "ssh [REDACTED] now");
        assert!(secrets.add("x*").is_err() && secrets.add("(").is_err());
    }
}
