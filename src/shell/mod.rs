//! The one reader of shell syntax: which commands a line holds, and whose exit status it ends with. Pure.
//!
//! It reads what agents write for `sh` and PowerShell. It expands nothing and never fails.

mod words;

use std::ops::Range;

use words::{Join, Token};

/// Brackets and `sh -c` inside one another are followed this far.
const DEPTH: usize = 16;

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    /// Without quotes, redirections, or the variables that are set before the program.
    pub words: Vec<String>,
    /// As it was written, without the body of a here-document.
    pub text: String,
    /// Whether the whole line can succeed only if this command ran and succeeded.
    pub decides_status: bool,
}

impl Command {
    /// The program's name, without its folder or `.exe`. Empty if the command only sets variables.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |path| program_name(path))
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    pub fn changes_folder(&self) -> bool {
        ["cd", "pushd", "set-location"].contains(&self.program().to_lowercase().as_str())
    }

    /// Whether it only sets the shell up for the commands after it.
    pub fn only_prepares(&self) -> bool {
        self.changes_folder() || ["", "export", "set", "source", "."].contains(&self.program())
    }

    /// The subcommand, if this runs `handoff`.
    pub fn own_verb(&self) -> Option<&str> {
        if !is_handoff(self.words.first()?) {
            return None;
        }
        let verb = self.arguments().iter().find(|word| !word.starts_with('-'));
        Some(verb.map_or("status", String::as_str))
    }

    /// The `...` of `sh -c '...'`.
    fn inner_line(&self) -> Option<&str> {
        let at = self.words.iter().position(|word| {
            ["sh", "bash", "zsh", "dash", "pwsh", "powershell"].contains(&program_name(word))
        })?;
        let takes_line = |flag: &String| {
            flag.eq_ignore_ascii_case("-command")
                || (flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c'))
        };
        let flag = at + self.words[at..].iter().position(takes_line)?;
        self.words.get(flag + 1).map(String::as_str)
    }
}

/// Every command of a line in order, those in brackets and in `sh -c '...'` included.
pub fn commands(line: &str) -> Vec<Command> {
    Parser::new(line).list(0)
}

/// Whether a program's name or path is ours.
pub fn is_handoff(program: &str) -> bool {
    program_name(program) == "handoff"
}

/// The subcommand, if a line starts by running `handoff`, perhaps after a `cd`.
pub fn own_verb(line: &str) -> Option<String> {
    if !line.contains("handoff") {
        return None;
    }
    let commands = commands(line);
    let first = commands.iter().find(|command| !command.changes_folder())?;
    first.own_verb().map(str::to_owned)
}

/// A line without the `cd FOLDER &&` that agents put first.
pub fn without_cd(line: &str) -> &str {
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

/// A line up to its first here-document, which is text that it was given and not something that it ran.
pub fn before_document(line: &str) -> &str {
    line.split_once("<<").map_or(line, |(before, _)| before)
}

fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.strip_suffix(".exe").unwrap_or(name)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}

struct Parser<'a> {
    line: &'a str,
    tokens: std::vec::IntoIter<(Token, Range<usize>)>,
    /// Whether `set -o pipefail` was seen, which lets any command of a pipeline fail it.
    pipefail: bool,
}

/// One command or one pair of brackets, and what joins it to the next.
struct Link {
    commands: Vec<Command>,
    join: Join,
}

impl<'a> Parser<'a> {
    fn new(line: &'a str) -> Self {
        Self {
            line,
            tokens: words::split(line).into_iter(),
            pipefail: false,
        }
    }

    /// The commands up to the closing bracket, or the end.
    fn list(&mut self, depth: usize) -> Vec<Command> {
        let mut links = Vec::new();
        let mut commands = Vec::new();
        let mut words = Vec::new();
        let mut place: Option<Range<usize>> = None;
        loop {
            let (token, range) = self.tokens.next().unwrap_or((Token::Close, 0..0));
            let is_last = token == Token::Close && (depth > 0 || self.tokens.len() == 0);
            let join = match token {
                Token::Word(word) => {
                    words.push(word);
                    place = Some(place.map_or(range.start, |place| place.start)..range.end);
                    continue;
                }
                Token::Redirection => {
                    place = place.map(|place| place.start..range.end);
                    continue;
                }
                Token::Open if depth < DEPTH => {
                    commands.extend(self.list(depth + 1));
                    continue;
                }
                Token::Join(join) => join,
                Token::Open | Token::Close => Join::Then,
            };
            if let Some(place) = place.take() {
                commands.extend(self.command(std::mem::take(&mut words), place, depth));
            }
            // An operator with nothing before it is a blank line, or PowerShell's `& program`.
            if !commands.is_empty() {
                let commands = std::mem::take(&mut commands);
                links.push(Link { commands, join });
            }
            if is_last {
                return flatten(links, self.pipefail);
            }
        }
    }

    fn command(&mut self, words: Vec<String>, place: Range<usize>, depth: usize) -> Vec<Command> {
        const KEYWORDS: [&str; 9] = [
            "!", "{", "if", "then", "elif", "else", "while", "until", "do",
        ];
        let is_keyword = |word: &String| KEYWORDS.contains(&word.as_str());
        let command = Command {
            decides_status: !words.first().is_some_and(is_keyword),
            words: words
                .into_iter()
                .skip_while(|word| is_keyword(word) || is_assignment(word))
                .collect(),
            text: self.line[place].to_owned(),
        };
        if command.program() == "set"
            && let [.., flag, option] = command.arguments()
            && option == "pipefail"
        {
            self.pipefail = flag.starts_with('-');
        }
        let Some(line) = command.inner_line().filter(|line| !line.is_empty()) else {
            return vec![command];
        };
        if depth >= DEPTH {
            return vec![command];
        }
        let mut inner = Parser::new(line).list(depth + 1);
        for each in &mut inner {
            each.decides_status &= command.decides_status;
        }
        inner
    }
}

/// Joins the links of a list, and works out from the last backwards which of them decide its status.
fn flatten(mut links: Vec<Link>, pipefail: bool) -> Vec<Command> {
    let last = links.len().saturating_sub(1);
    let mut reaches_end = true;
    let mut pipeline_end = links.len();
    for at in (0..links.len()).rev() {
        match links[at].join {
            Join::Then if at == last => {}
            Join::Pipe if !pipefail => withdraw(&mut links[at..=at]),
            Join::Pipe => {}
            Join::And => pipeline_end = at + 1,
            // What follows `||` may never have run.
            Join::Or if reaches_end => {
                withdraw(&mut links[at..pipeline_end]);
                reaches_end = false;
            }
            Join::Then | Join::Or | Join::Background => reaches_end = false,
        }
        if !reaches_end {
            withdraw(&mut links[at..=at]);
        }
    }
    let mut commands: Vec<Command> = links.into_iter().flat_map(|link| link.commands).collect();
    let mut may_have_stopped = false;
    for command in &mut commands {
        command.decides_status &= !may_have_stopped;
        may_have_stopped |= ["exit", "return", "exec"].contains(&command.program());
    }
    commands
}

fn withdraw(links: &mut [Link]) {
    for command in links.iter_mut().flat_map(|link| &mut link.commands) {
        command.decides_status = false;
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
    fn only_a_leading_cd_is_dropped() {
        assert_eq!(without_cd("cd '/a && b' && t -v"), "t -v");
        assert_eq!(without_cd("cd a; b && t"), "cd a; b && t");
    }
}
