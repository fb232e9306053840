//! What a secret looks like, and what only resembles one.

use regex::bytes::Captures;

pub struct Rule {
    pub kind: &'static str,
    /// Lower-case text without which the pattern cannot match. A final `=` stands for any assignment sign.
    pub cues: &'static [&'static str],
    /// The secret is the first of `VALUE_GROUPS` that matched, else the whole match.
    pub pattern: &'static str,
    pub accept: fn(&Captures) -> bool,
}

pub const VALUE_GROUPS: [&str; 3] = ["double", "single", "value"];

const fn token(kind: &'static str, cues: &'static [&'static str], pattern: &'static str) -> Rule {
    Rule {
        kind,
        cues,
        pattern,
        accept: |_| true,
    }
}

pub const RULES: [Rule; 19] = [
    Rule {
        kind: "an API key",
        cues: &["sk-"],
        pattern: r"(?:\b|\\n)(?<value>sk-[\w-]{20,})",
        // Words joined by hyphens, such as a CSS class, are not keys.
        accept: |found| {
            let key = group(found, "value");
            ["sk-ant-", "sk-proj-"]
                .iter()
                .any(|start| key.starts_with(start))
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
    token(
        "a GitLab token",
        &["glpat-", "glrt-", "gldt-", "glptt-"],
        r"gl(?:pat|rt|dt|ptt)-[\w.-]{19,}[\w-]",
    ),
    token(
        "a Google key",
        &["aiza", "ya29.", "gocspx-"],
        r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    ),
    token(
        "an AWS key",
        &["akia", "asia"],
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    ),
    token(
        "a Slack token",
        &["xox", "xapp-", "hooks.slack.com"],
        r"(?:xox[a-z]|xapp)-[A-Za-z0-9-]{10,}|hooks\.slack\.com/services/(?<value>[\w/]{20,})",
    ),
    token("an npm token", &["npm_"], r"\bnpm_[A-Za-z0-9]{30,}"),
    token(
        "a registry token",
        &["hf_", "pypi-ag"],
        r"\bhf_[A-Za-z0-9]{30,}|\bpypi-Ag[\w-]{40,}",
    ),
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
            let mixed = value.chars().skip(1).any(char::is_uppercase)
                && value.chars().any(char::is_lowercase);
            !is_stand_in(value)
                && (looks_random(value)
                    || (found.name("scheme").is_some() && (mixed || value.len() > 11)))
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
        accept: |found| {
            group(found, "value")
                .split_once('=')
                .is_some_and(|(_, value)| !is_stand_in(value))
        },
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
        cues: &[
            "-password ",
            "-passwd ",
            "-secret ",
            "-token ",
            "-key ",
            "-apikey ",
        ],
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

fn group<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found
        .name(name)
        .and_then(|part| str::from_utf8(part.as_bytes()).ok())
        .unwrap_or("")
}

fn value_of<'a>(found: &Captures<'a>) -> &'a str {
    VALUE_GROUPS
        .iter()
        .map(|name| group(found, name))
        .find(|value| !value.is_empty())
        .unwrap_or("")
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
    let path = value
        .split('.')
        .all(|part| part.chars().all(|c| c.is_ascii_alphabetic() || c == '_'));
    let code = value.contains(['(', '[', '<', '{'])
        || value.contains("::")
        || (path && value.trim_end_matches('.').contains('.'));
    if sign == "=" && !name.contains(|c: char| c.is_ascii_lowercase()) {
        return true;
    }
    let whole_line = found.name("start").is_some() && found.name("end").is_some();
    let repeats_name = (path || value.contains('.'))
        && value
            .to_ascii_lowercase()
            .ends_with(lower.trim_start_matches('-'));
    !code
        && !repeats_name
        && (looks_random(value)
            || sign == "="
            || (whole_line && (password || sign.starts_with(':'))))
}

fn looks_random(value: &str) -> bool {
    value.len() >= 6
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(char::is_alphabetic)
}

/// A variable, placeholder, type or plain word standing where a secret would.
fn is_stand_in(value: &str) -> bool {
    const WORDS: &str = "true false null none nil undefined string str bool boolean number int integer any bytes \
        required optional read write env token secret password value option argument instead missing expired \
        invalid empty unset set include same-origin omit await redacted";
    let word = value
        .trim_end_matches(|c: char| !c.is_alphanumeric())
        .to_ascii_lowercase();
    let variable = value
        .strip_prefix('$')
        .is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_digit()));
    variable
        || value.starts_with(['<', '{', '%', '*', '…'])
        || ["[REDACTED", "...", "xxx", "your", "YOUR", "./", "~/"]
            .iter()
            .any(|start| value.starts_with(start))
        || word.is_empty()
        || WORDS.split_whitespace().any(|known| known == word)
}
