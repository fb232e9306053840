//! Finds credentials in text and replaces them. Pure.
//!
//! Compiling a regex costs more than the rest of a hook, so each rule is compiled only once a text
//! holds one of its cues.

mod rules;

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

use crate::text::without_colours;
use rules::{RULES, VALUE_GROUPS};

pub const REDACTED: &str = "[REDACTED]";

static COMPILED: [OnceLock<Regex>; RULES.len()] = [const { OnceLock::new() }; RULES.len()];

/// The built-in rules plus the user's own patterns.
#[derive(Default, Clone)]
pub struct Secrets {
    custom: Vec<Regex>,
}

pub struct FoundSecret {
    pub kind: &'static str,
    pub range: Range<usize>,
}

impl Secrets {
    pub fn add(&mut self, pattern: &str) -> Result<(), String> {
        let regex = RegexBuilder::new(pattern)
            .size_limit(1 << 20)
            .build()
            .map_err(|error| error.to_string())?;
        if regex.is_match(b"") {
            return Err(format!("`{pattern}` matches empty text"));
        }
        self.custom.push(regex);
        Ok(())
    }

    /// Every secret in `text`, in order and without overlaps.
    pub fn find(&self, text: &str) -> Vec<FoundSecret> {
        let lower = text.to_ascii_lowercase();
        let mut hits = Vec::new();
        for (rule, regex) in RULES.iter().zip(&COMPILED) {
            if !rule.cues.iter().any(|cue| has_cue(&lower, cue)) {
                continue;
            }
            let regex = regex.get_or_init(|| {
                RegexBuilder::new(rule.pattern)
                    .unicode(false)
                    .build()
                    .expect("a test compiles every rule")
            });
            for captures in regex
                .captures_iter(text.as_bytes())
                .filter(|captures| (rule.accept)(captures))
            {
                let found = VALUE_GROUPS.iter().find_map(|name| captures.name(name));
                hits.push(FoundSecret {
                    kind: rule.kind,
                    range: found.unwrap_or(captures.get_match()).range(),
                });
            }
        }
        for found in self
            .custom
            .iter()
            .flat_map(|regex| regex.find_iter(text.as_bytes()))
        {
            hits.push(FoundSecret {
                kind: "a match of a `redact` pattern",
                range: found.range(),
            });
        }
        hits.sort_by_key(|hit| hit.range.start);
        let mut merged: Vec<FoundSecret> = Vec::new();
        for FoundSecret { kind, range } in hits {
            let range = text.floor_char_boundary(range.start)..text.ceil_char_boundary(range.end);
            match merged.last_mut() {
                Some(last) if range.start <= last.range.end => {
                    last.range.end = last.range.end.max(range.end)
                }
                _ => merged.push(FoundSecret { kind, range }),
            }
        }
        merged
    }

    /// Also drops colour codes: one can hide a secret from the rules, and it would be dropped before showing.
    pub fn redact(&self, text: &str) -> String {
        let text = &without_colours(text);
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

/// `lower` is the text in lower case.
fn has_cue(lower: &str, cue: &str) -> bool {
    let Some(name) = cue.strip_suffix('=') else {
        return lower.contains(cue);
    };
    lower.split(name).skip(1).any(|rest| {
        rest.trim_start_matches(['\\', '"', '\'', ' ', '\t'])
            .starts_with([':', '='])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_vanish_whole() {
        // Built here, so that no scanner takes this file for a leak.
        let body = "a1B2c3D4e5".repeat(4);
        let starts = "sk-ant-api03- sk-proj- sk- sk_live_ rk_test_ whsec_ ghp_ github_pat_ glpat- AIza ya29. xoxb- npm_ hf_";
        let mut tokens: Vec<String> = starts
            .split(' ')
            .map(|start| format!("{start}{body}"))
            .collect();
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
        assert_eq!(
            Secrets::default().redact("Cookie: sid=abcdef; b=2\nnext"),
            "Cookie: [REDACTED]\nnext"
        );
        assert_eq!(
            Secrets::default().redact("password: correcthorse"),
            "password: [REDACTED]"
        );
        assert_eq!(
            Secrets::default().redact("password=\"two wörds\""),
            "password=\"[REDACTED]\""
        );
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
        assert_eq!(
            secrets.redact("ssh db7.corp.internal now"),
            "ssh [REDACTED] now"
        );
        assert!(secrets.add("x*").is_err() && secrets.add("(").is_err());
    }
}
