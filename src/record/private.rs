//! What a record keeps no text of: files that usually hold secrets, which redaction may miss, and our own
//! files and commands, which hold other sessions' words. A copy of those would outlast their erasing.

use super::ReceiptKind;
use crate::shell;

#[rustfmt::skip]
const NAMES: [&str; 19] = [
    ".envrc", ".dev.vars", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd",
    ".git-credentials", "secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml",
    "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "handoff.md",
];
const ENDINGS: [&str; 6] = [
    ".env",
    ".pem",
    ".p12",
    ".tfvars",
    ".tfstate",
    "credentials.json",
];
/// Without a folder before them, these are words of prose or code.
const PATH_ENDINGS: [&str; 3] = ["/credentials", ".key", ".kube/config"];
const HARMLESS_ENDINGS: [&str; 5] = [
    ".example",
    ".sample",
    ".template",
    "process.env",
    "meta.env",
];
/// What follows one of these is loaded, and not printed.
const LOADERS: [&str; 3] = ["source", ".", "--env-file"];

/// Whether a path, a command or a call's arguments name such a file.
pub fn is_named_in(text: &str) -> bool {
    let mut before = "";
    for word in text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,*".contains(c)) {
        if is_private_file(word) && !LOADERS.contains(&before) {
            return true;
        }
        before = word;
    }
    false
}

pub fn is_private_command(line: &str) -> bool {
    is_named_in(line) || shell::without_own_arguments(line).is_some()
}

/// Output without the lines that a search found in such a file, which start with its path. Output with a
/// receipt in it is a copy of ours, and none of it is left.
pub fn without_hits(output: &str) -> String {
    let receipt =
        |line: &str| ReceiptKind::named(line.strip_prefix("Receipt: ")?.split([' ', '+']).next()?);
    if output.lines().any(|line| receipt(line).is_some()) {
        return String::new();
    }
    let is_hit = |line: &str| {
        let line = line
            .strip_prefix(|c: char| c.is_ascii_alphabetic())
            .and_then(|rest| rest.strip_prefix(":\\"))
            .unwrap_or(line);
        // A line of context has dashes where a hit has colons.
        let path = line.split(' ').next().unwrap_or_default();
        path.match_indices([':', '-'])
            .take(20)
            .any(|(end, _)| is_private_file(&path[..end]))
    };
    let lines: Vec<&str> = output.lines().filter(|line| !is_hit(line)).collect();
    lines.join("\n")
}

fn is_private_file(path: &str) -> bool {
    if !path.contains(['.', '_']) && !path.ends_with("credentials") {
        return false;
    }
    let path = path.replace('\\', "/").to_ascii_lowercase();
    let name = path.rsplit('/').next().unwrap_or_default();
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let holds_secrets = NAMES.contains(&name)
        || name.starts_with(".env.")
        || ends_with(&ENDINGS)
        || (path.contains('/') && ends_with(&PATH_ENDINGS));
    path.split('/').any(|part| part == ".handoff")
        || (holds_secrets && !ends_with(&HARMLESS_ENDINGS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_private_file_is_known_wherever_it_is_named() {
        for text in [
            r"C:\app\.env.local",
            "cat prod.env|head",
            "tail ~/.aws/credentials",
            "python -c \"print(open('HANDOFF.md').read())\"",
            "grep -r x .handoff",
        ] {
            assert!(is_named_in(text), "{text}");
        }
        for text in [
            "/app/.env.example",
            "source .env && npm test",
            "grep process.env src",
            "git commit -m 'Check credentials'",
            "jq .key a.json",
        ] {
            assert!(!is_named_in(text), "{text}");
        }
    }

    #[test]
    fn a_search_keeps_no_hit_in_a_private_file() {
        let hits = "my-app/.env:3:A=b\n./HANDOFF.md-7-said\nC:\\p\\.env:A=b\nsrc/a.rs:1:reads .env: yes\n.env";
        assert_eq!(without_hits(hits), "src/a.rs:1:reads .env: yes\n.env");
    }
}
