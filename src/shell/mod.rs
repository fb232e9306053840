//! The one reader of shell syntax: which commands a line holds, and whose exit status it ends with. Pure.
//!
//! It reads what agents write for `sh` and PowerShell. It expands nothing and never fails.

mod command;
mod parser;
mod words;

pub use command::{Command, is_handoff, program_name};
use words::{Join, Token};

use crate::text::{clip, head, one_line, slug};

/// Every command of a line in order, those in brackets and in `sh -c '...'` included.
pub fn commands(line: &str) -> Vec<Command> {
    parser::parse(line)
}

/// Few lines do, and the others need not be parsed.
fn names_us(line: &str) -> bool {
    line.to_ascii_lowercase().contains("handoff")
}

/// The subcommand, if a line starts by running `handoff`, perhaps after a `cd`.
pub fn own_verb(line: &str) -> Option<String> {
    if !names_us(line) {
        return None;
    }
    let commands = commands(line);
    let first = commands.iter().find(|command| !command.is_silent())?;
    first.own_verb().map(str::to_owned)
}

/// The subcommand, if all that a line can print comes from one run of `handoff`.
///
/// It may change folder first, be fed a PowerShell here-string, and end with `|| true`.
pub fn sole_own_verb(line: &str) -> Option<String> {
    if !names_us(line) {
        return None;
    }
    let commands = commands(line);
    if commands.iter().any(|command| command.substitutes) {
        return None;
    }
    let mut printing = commands.iter().filter(|command| !command.is_silent());
    match (printing.next(), printing.next()) {
        (Some(only), None) => only.own_verb().map(str::to_owned),
        _ => None,
    }
}

/// Whether any command of a line starts `handoff`, itself or through a launcher.
pub fn runs_us(line: &str) -> bool {
    let starts_us =
        |command: &Command| command.launched().iter().any(|words| is_handoff(&words[0]));
    names_us(line) && commands(line).iter().any(starts_us)
}

/// If a line runs `handoff`, the line without what it gave us, which can be a draft with quotes in it.
/// [`sole_own_verb`] says the same of both.
pub fn without_own_arguments(line: &str) -> Option<String> {
    if !names_us(line) {
        return None;
    }
    let bare = |command: &Command| Some(format!("handoff {}", slug(command.own_verb()?)));
    let first = commands(line).iter().find_map(bare)?;
    if sole_own_verb(line).is_some() {
        return Some(first);
    }
    let mut kept = without_documents(line, str::to_owned);
    let mut is_fed = false;
    for command in commands(&kept) {
        if let Some(bare) = bare(&command) {
            kept = kept.replace(&command.text, &bare);
            is_fed |= command.is_piped_to;
        }
    }
    if is_fed || sole_own_verb(&kept).is_some() {
        return Some(format!("{first}; …"));
    }
    Some(kept)
}

/// What a line runs, on one line of at most `chars` characters. Here-documents go, and then long arguments.
pub fn gist(line: &str, chars: usize) -> String {
    if line.len() <= chars && !line.contains('\n') {
        return line.trim().to_owned();
    }
    let whole = one_line(&without_documents(line, str::to_owned));
    if whole.chars().count() <= chars {
        return whole;
    }
    let shortened = |word: &str| head(word, chars / 3);
    clip(&without_documents(without_cd(line), shortened), chars)
}

/// A line without comments and the bodies of here-documents, with `;` for line ends, and each word as `write` has it.
pub fn without_documents(line: &str, write: impl Fn(&str) -> String) -> String {
    let mut kept = String::new();
    let (mut end, mut is_in_command) = (0, false);
    for (token, range) in words::split(line) {
        match token {
            Token::Substitution => continue,
            Token::Join(Join::Then) if is_in_command => kept += "; ",
            Token::Join(Join::Then) => {}
            _ => {
                if range.start > end && !kept.ends_with(' ') {
                    kept.push(' ');
                }
                kept += &write(&line[range.clone()]);
            }
        }
        end = range.end;
        is_in_command = !matches!(token, Token::Join(_) | Token::Open);
    }
    kept.trim_start().trim_end_matches("; ").to_owned()
}

/// A line without the `cd FOLDER &&` that agents put first.
pub fn without_cd(line: &str) -> &str {
    if !line.trim_start().starts_with("cd") {
        return line;
    }
    let tokens = words::split(line);
    match tokens.as_slice() {
        [
            (Token::Word(program), _),
            (Token::Word(_), _),
            (Token::Join(Join::And), _),
            (_, next),
            ..,
        ] if program == "cd" => &line[next.start..],
        _ => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each command's words, with `*` after those that decide the status.
    fn outline(line: &str) -> String {
        let describe = |command: &Command| {
            let mark = if command.decides_status { "*" } else { "" };
            format!("{}{mark}", command.words.join(","))
        };
        let described: Vec<String> = commands(line).iter().map(describe).collect();
        described.join(" ")
    }

    #[test]
    fn a_line_is_split_into_commands() {
        for (line, expected) in [
            ("cd a && t 2>&1", "cd,a* t*"),
            ("cd a; t >out", "cd,a t*"),
            ("cd a && t 2>&1 | tail -5", "cd,a* t tail,-5*"),
            ("set -o pipefail; t | tail", "set,-o,pipefail t* tail*"),
            ("t -k 'a|b;c' \"d && e\"", "t,-k,a|b;c,d && e*"),
            ("t || true", "t true"),
            ("a || b | c && d", "a b c d*"),
            ("a && t &", "a t"),
            ("! t", "t"),
            ("A=1 t \\\n  -v\n", "t,-v*"),
            ("a &&\n  b", "a* b*"),
            ("# Let's run it\nt | tail -1 # it's long", "t tail,-1*"),
            ("sh -c 't | tail'", "t tail*"),
            ("timeout 5 bash -lc 'a && b'; c", "a b c*"),
            ("(cd a && t) 2>&1 | tail", "cd,a t tail*"),
            ("(a; b) && c", "a b* c*"),
            ("cat <<'END' >f\nt; it's\nEND\nu", "cat u*"),
            ("for f in a; do t; done", "for,f,in,a t done*"),
            ("a || exit 0; t", "a exit,0 t"),
            ("echo $(a; b) `c | d`", "echo,$(a; b),`c | d`*"),
            ("diff <(a) <(b)", "diff*"),
            (r"find . -exec t \;", "find,.,-exec,t,;*"),
            (r"& 'C:\x y\t.exe' C:\f.md", r"C:\x y\t.exe,C:\f.md*"),
            ("@'\nit's; a\n'@ | t", "it's; a t*"),
            ("a) b 'open", "a b,open*"),
        ] {
            assert_eq!(outline(line), expected, "{line}");
        }
    }

    #[test]
    fn a_commit_message_is_one_word() {
        let line = "git commit -m \"$(cat <<'END'\n1) don't \"t\"\nEND\n)\" && u";
        let programs: Vec<String> = commands(line)
            .iter()
            .map(|command| command.program().to_owned())
            .collect();
        assert_eq!(programs, ["git", "u"]);
    }

    #[test]
    fn deep_brackets_do_not_exhaust_the_stack() {
        let line = format!("{}t", "(".repeat(100_000));
        assert_eq!(outline(&line), "t*");
    }

    #[test]
    fn our_own_commands_are_recognised() {
        let verb = own_verb("cd /a && '/o pt/handoff' --json save d.md");
        assert_eq!(verb.as_deref(), Some("save"));
        assert_eq!(own_verb("handoff").as_deref(), Some("status"));
        assert_eq!(own_verb("echo handoff save"), None);
    }

    #[test]
    fn a_line_is_ours_alone_only_if_nothing_else_can_print() {
        for line in [
            "handoff save <<'END'\n# x; cat `y`\nEND",
            "cd /a && HANDOFF_DIR=x handoff save d.md 2>&1",
            "handoff save 'a `b` $(c)' || true",
            r"& 'C:\x\handoff.exe' save f.md",
            r#"Set-Location C:\p; & "C:\x y\Handoff.EXE" save f.md"#,
            r".\handoff.exe save f.md",
            "@'\n# it's\n'@ | handoff save",
            "bash -lc 'handoff save f.md'",
        ] {
            assert_eq!(sole_own_verb(line).as_deref(), Some("save"), "{line}");
        }
        for line in [
            "handoff recover || cat FILE",
            "handoff recover >/dev/null; cat FILE",
            "handoff recover >/dev/null\ncat FILE",
            "handoff recover | cat FILE",
            "handoff recover | tail -1",
            "handoff recover & cat FILE",
            "handoff recover \"$(cat FILE >&2)\"",
            "handoff recover `cat FILE >&2`",
            "handoff recover > >(cat FILE)",
            "cd $(cat FILE >&2) && handoff recover",
            "source FILE && handoff recover",
            "handoff show x; handoff recover",
            "cat FILE sh -c 'handoff recover'",
            "cat FILE # handoff recover",
        ] {
            assert_eq!(sole_own_verb(line), None, "{line}");
        }
    }

    #[test]
    fn a_launcher_runs_the_program_after_it() {
        let runs = |line: &str| {
            let command = &commands(line)[0];
            command.launched().iter().any(|words| words[0] == "t")
        };
        for line in [
            "t",
            "timeout -k 1 5s t",
            "sudo env A=1 t",
            "uv run --with x t",
            "python3.12 -m t",
            "npx -y t",
            "docker compose exec -T web t",
        ] {
            assert!(runs(line), "{line}");
        }
        for line in [
            "pip install t",
            "uv add t",
            "uv run pip install t",
            "python -m pip install t",
            "sudo cat t",
            "command -v t",
            "uv run --with t u",
        ] {
            assert!(!runs(line), "{line}");
        }
    }

    #[test]
    fn a_gist_names_the_programs_after_a_here_document() {
        let line = "# set up\ncat >t.py <<'END'\nimport os\nEND\n\npython t.py &&\n  rm t.py\n";
        assert_eq!(gist(line, 80), "cat >t.py <<'END'; python t.py && rm t.py");
        let line = format!("git commit -m '{}' && git push", "word ".repeat(50));
        assert_eq!(
            gist(&line, 45),
            "git commit -m 'word word word… && git push"
        );
    }

    #[test]
    fn what_we_were_given_is_dropped_and_no_line_becomes_ours_alone() {
        for (line, expected) in [
            ("cd a && handoff save <<'END'\nquote\nEND", "handoff save"),
            (
                "t && handoff save <<'END'\nquote\nEND\nu",
                "t && handoff save; u",
            ),
            ("echo quote | handoff save", "handoff save; …"),
            ("handoff recover $(cat quote)", "handoff recover; …"),
        ] {
            assert_eq!(without_own_arguments(line).unwrap(), expected);
            assert_eq!(without_own_arguments(expected).unwrap(), expected);
        }
        assert_eq!(without_own_arguments("echo handoff save"), None);
    }

    #[test]
    fn only_a_leading_cd_is_dropped() {
        assert_eq!(without_cd("cd '/a && b' && t -v"), "t -v");
        assert_eq!(without_cd("cd a; b && t"), "cd a; b && t");
    }
}
