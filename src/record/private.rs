//! What a record keeps no text of: files that usually hold secrets, which redaction may miss, and our own
//! files and commands, which hold other sessions' words. A copy of those would outlast their erasing.

use super::ReceiptKind;
use crate::shell::{self, Command};
use crate::text::BRIEFING;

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
const HARMLESS_ENDINGS: [&str; 3] = [".example", ".sample", ".template"];
/// Before `.env`, these make a field in code, and no file's name.
const OBJECTS: [&str; 4] = ["process", "meta", "self", "this"];
/// Programs that put a file or a package to use, and neither print it nor write to it.
#[rustfmt::skip]
const LOADERS: [&[&str]; 6] = [&["source"], &["."], &["pytest"], &["go", "test"], &["go", "vet"], &["go", "build"]];
/// No more of a line is searched for the path of a hit.
const PATH_BYTES: usize = 1000;

/// How the lines of one file's diff start.
#[rustfmt::skip]
const DIFF_LINES: [&str; 11] = ["+", "-", " ", "@@", "\\", "index ", "new ", "old ", "deleted ", "similarity ", "rename "];
/// Programs that print nothing of the files that they are given.
const QUIET: [&str; 9] = ["cp", "mv", "ln", "rm", "ls", "touch", "chmod", "test", "["];

/// The first such file that a path, a command or a call's arguments name.
pub fn file_in(text: &str) -> Option<&str> {
    let (plain, mut start, mut before) = (plain(text), 0, "");
    let is_gap = |byte: &u8| {
        *byte <= b' ' || matches!(byte, b'"' | b'&'..=b'*' | b',' | b';'..=b'>' | b'`' | b'|')
    };
    for word in plain.as_bytes().split(is_gap) {
        let word = &plain[start..start + word.len()];
        if is_private_file(word) && before != "--env-file" {
            return Some(&text[start..start + word.len()]);
        }
        (before, start) = (word, start + word.len() + 1);
    }
    None
}

/// A line without what it gives us or may write to such a file: here-documents, quoted words, assignments and fields.
pub fn bare_command(line: &str) -> String {
    let line = shell::without_own_arguments(line).unwrap_or_else(|| line.to_owned());
    if !is_named_outside(&line, loads) {
        return line;
    }
    shell::without_documents(&line, |word| match file_in(word) {
        _ if !word.contains(['"', '\'', '=', ':']) || file_in(word) == Some(word) => {
            word.to_owned()
        }
        Some(file) => format!("'… {file}'"),
        None => "…".to_owned(),
    })
}

/// Whether a line can print such a file, or what we store.
pub fn may_print(line: &str) -> bool {
    let is_quiet = |command: &Command| {
        let is_written = command.program() == "echo" && command.text.contains('>');
        !command.substitutes && (is_written || QUIET.contains(&command.program()))
    };
    let shows_variables = |command: &Command| match command.program() {
        // In a bare command, `…` may have been a variable.
        "echo" | "printf" => command.text.contains(['$', '…']),
        "env" | "set" | "export" | "declare" => command.arguments().iter().all(|word| word == "-p"),
        program => program == "printenv",
    };
    shell::runs_us(line)
        || is_named_outside(line, |command| is_quiet(command) || loads(command))
        || (is_named_outside(line, is_quiet) && shell::commands(line).iter().any(shows_variables))
}

fn loads(command: &Command) -> bool {
    let is_loader = |words: &[String]| {
        let is_it = |loader: &&[&str]| words.get(..loader.len()).is_some_and(|it| it == *loader);
        LOADERS.iter().any(is_it)
    };
    !command.substitutes && command.launched().into_iter().any(is_loader)
}

/// Whether a line names such a file anywhere but in the commands that are harmless.
fn is_named_outside(line: &str, is_harmless: impl Fn(&Command) -> bool) -> bool {
    if file_in(line).is_none() {
        return false;
    }
    let harmless = shell::commands(line).into_iter().filter(is_harmless);
    let rest = harmless.fold(line.to_owned(), |rest, command| {
        rest.replacen(&command.text, "", 1)
    });
    file_in(&rest).is_some()
}

/// Whether a receipt or a briefing shows that a tool's output is a copy of ours.
pub fn is_copy(output: &str) -> bool {
    let receipt =
        |line: &str| ReceiptKind::named(line.strip_prefix("Receipt: ")?.split([' ', '+']).next()?);
    output
        .lines()
        .any(|line| line.starts_with(BRIEFING.0) || receipt(line).is_some())
}

/// Output without what a search or a diff shows of such a file. Of a copy of ours, nothing is left.
pub fn without_hits(output: &str) -> String {
    if is_copy(output) {
        return String::new();
    }
    let (mut lines, mut is_in_diff) = (Vec::new(), false);
    for line in output.lines() {
        if line.starts_with("diff ") {
            is_in_diff = file_in(line).is_some();
            lines.push(line);
            continue;
        }
        is_in_diff &= line.is_empty() || DIFF_LINES.iter().any(|start| line.starts_with(start));
        if !is_in_diff && !is_hit(line) {
            lines.push(line);
        }
    }
    lines.join("\n")
}

/// A hit starts with its path. A line of context has dashes where a hit has colons.
fn is_hit(line: &str) -> bool {
    let line = plain(&line[..line.floor_char_boundary(PATH_BYTES)]);
    let line = match line.as_bytes() {
        [b'a'..=b'z', b':', b'/', ..] => &line[2..],
        _ => &line,
    };
    line.match_indices([':', '-']).take(20).any(|(end, _)| {
        let (path, text) = (&line[..end], &line[end + 1..]);
        // A path can hold spaces, and so does "cannot open .env: no such file".
        let is_prose = || {
            let is_absolute = path.starts_with('/') && !path.contains(':');
            path.contains(' ') && !is_absolute && (text.is_empty() || text.starts_with(' '))
        };
        is_private_file(path) && !is_prose()
    })
}

/// In lower case and with `/` for `\`, which moves no byte.
fn plain(text: &str) -> String {
    let mut plain = text.replace('\\', "/");
    plain.make_ascii_lowercase();
    plain
}

/// `path` is [`plain`].
fn is_private_file(path: &str) -> bool {
    let is_marked = path.bytes().any(|byte| byte == b'.' || byte == b'_');
    if !is_marked && !path.ends_with("credentials") {
        return false;
    }
    // Before a colon stands a commit or a host.
    let name = path.rsplit(['/', ':']).next().unwrap_or_default();
    let is_gap = |c: char| !c.is_alphanumeric() && c != '_' && c != '-' && c != '/';
    let object = path
        .strip_suffix(".env")
        .and_then(|it| it.rsplit(is_gap).next());
    let is_field = object.is_some_and(|object| OBJECTS.contains(&object));
    let ends_with = |endings: &[&str]| endings.iter().any(|ending| path.ends_with(ending));
    let holds_secrets = NAMES.contains(&name)
        || name.starts_with(".env.")
        || ends_with(&ENDINGS)
        || (path.contains('/') && ends_with(&PATH_ENDINGS));
    name == ".handoff"
        || path.starts_with(".handoff/")
        || path.contains("/.handoff/")
        || path.contains(":.handoff/")
        || (holds_secrets && !is_field && !ends_with(&HARMLESS_ENDINGS))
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
            "git show HEAD:.env.local",
            "cat preprocess.env",
            "cat deploy/self.env",
        ] {
            assert!(file_in(text).is_some(), "{text}");
        }
        for text in [
            "/app/.env.example",
            "return self.env, import.meta.env",
            "grep process.env src",
            "git commit -m 'Check credentials'",
            "jq .key a.json",
        ] {
            assert_eq!(file_in(text), None, "{text}");
        }
    }

    #[test]
    fn a_command_keeps_no_value_for_such_a_file_and_loses_its_output_only_if_that_can_show_one() {
        for (line, bare, prints) in [
            ("echo \"A=b\" >> .env && t", "echo … >> .env && t", false),
            ("echo h:1:d:u:b >>~/.pgpass", "echo … >>~/.pgpass", false),
            ("cat >.env <<END\nA=b\nEND", "cat >.env <<END", true),
            ("sed -i s/A=.*/A=b/ .env", "sed -i … .env", true),
            ("py -c \"w('.env', 'b')\"", "py -c '… .env'", true),
            (
                "cp .env.example .env && t",
                "cp .env.example .env && t",
                false,
            ),
            ("ls .env; grep A .env", "ls .env; grep A .env", true),
            (
                "timeout 5 handoff search a",
                "timeout 5 handoff search a",
                true,
            ),
            ("t -k 'a=b'", "t -k 'a=b'", false),
        ] {
            assert_eq!(
                (bare_command(line).as_str(), may_print(line)),
                (bare, prints)
            );
            assert_eq!(bare_command(bare), bare);
        }
    }

    #[test]
    fn loading_such_a_file_costs_the_output_only_if_variables_are_printed() {
        for (line, prints) in [
            ("source .env && npm test", false),
            ("source \".env\" && pytest -k \"burst\"", false),
            ("set -a; . ./.env; set +a; curl \"$URL\"", false),
            ("go test ./internal/credentials -run 'Rotate'", false),
            ("source \".env\" && echo \"$KEY\"", true),
            ("source \".env\" && env | sort", true),
            ("source .env; cat .env", true),
            ("jq . secrets.json", true),
            ("cat config/credentials", true),
        ] {
            assert_eq!(
                (bare_command(line).as_str(), may_print(line)),
                (line, prints)
            );
        }
    }

    #[test]
    fn a_hits_path_can_hold_spaces_and_a_complaint_is_no_hit() {
        let hits = "/My App/.env:1:A=b\nMy App/.env-2-A=b\nC:\\My App\\secrets.yml:  a: b\nHEAD:.npmrc:1:a";
        assert_eq!(without_hits(hits), "");
        let complaint = "open /app/.env: no such file";
        assert_eq!(without_hits(complaint), complaint);
    }

    #[test]
    fn a_diff_keeps_no_line_of_a_private_file() {
        let diff = "diff --git a/.env b/.env\n+A=b\ndiff --git a/x b/x\n+y\ndiff --git a/.env b/.env\n+A=b\n3 passed";
        assert_eq!(without_hits(diff), diff.replace("+A=b\n", ""));
    }

    #[test]
    fn a_search_keeps_no_hit_in_a_private_file() {
        let hits = "my-app/.env:3:A=b\n./HANDOFF.md-7-said\nC:\\p\\.env:A=b\nsrc/a.rs:1:reads .env: yes\n.env";
        assert_eq!(without_hits(hits), "src/a.rs:1:reads .env: yes\n.env");
    }
}
