//! Puts words together into commands, and works out which of them decide a line's exit status.

use std::ops::Range;

use super::command::{Command, is_assignment};
use super::words::{self, Join, Token};

/// Brackets and `sh -c` inside one another are followed this far.
const DEPTH: usize = 16;

pub fn parse(line: &str) -> Vec<Command> {
    Parser::new(line).list(0)
}

struct Parser<'a> {
    line: &'a str,
    tokens: std::vec::IntoIter<(Token, Range<usize>)>,
    /// Whether `set -o pipefail` was seen, which lets any command of a pipeline fail it.
    pipefail: bool,
}

/// One command or one pair of brackets, and what joins it to the next.
struct Joined {
    commands: Vec<Command>,
    join: Join,
}

/// The command that is being read.
#[derive(Default)]
struct PartialCommand {
    words: Vec<String>,
    place: Option<Range<usize>>,
    substitutes: bool,
}

impl PartialCommand {
    fn cover(&mut self, range: Range<usize>) {
        self.place.get_or_insert(range.clone()).end = range.end;
    }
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
        let mut pending = PartialCommand::default();
        loop {
            let (token, range) = self.tokens.next().unwrap_or((Token::Close, 0..0));
            let is_last = token == Token::Close && (depth > 0 || self.tokens.len() == 0);
            let join = match token {
                Token::Word(word) => {
                    pending.words.push(word);
                    pending.cover(range);
                    continue;
                }
                Token::Redirection => {
                    pending.cover(range);
                    continue;
                }
                Token::Substitution => {
                    pending.substitutes = true;
                    continue;
                }
                Token::Open if depth < DEPTH => {
                    commands.extend(self.list(depth + 1));
                    continue;
                }
                Token::Join(join) => join,
                Token::Open | Token::Close => Join::Then,
            };
            let finished = std::mem::take(&mut pending);
            if !finished.words.is_empty() || finished.substitutes {
                let is_piped_to = links
                    .last()
                    .is_some_and(|link: &Joined| link.join == Join::Pipe);
                commands.extend(self.command(finished, is_piped_to, depth));
            }
            // An operator with nothing before it is a blank line, or PowerShell's `& program`.
            if !commands.is_empty() {
                let commands = std::mem::take(&mut commands);
                links.push(Joined { commands, join });
            }
            if is_last {
                return flatten(links, self.pipefail);
            }
        }
    }

    fn command(
        &mut self,
        pending: PartialCommand,
        is_piped_to: bool,
        depth: usize,
    ) -> Vec<Command> {
        const KEYWORDS: [&str; 9] = [
            "!", "{", "if", "then", "elif", "else", "while", "until", "do",
        ];
        let is_keyword = |word: &String| KEYWORDS.contains(&word.as_str());
        let command = Command {
            decides_status: !pending.words.first().is_some_and(is_keyword),
            words: pending
                .words
                .into_iter()
                .skip_while(|word| is_keyword(word) || is_assignment(word))
                .collect(),
            text: self.line[pending.place.unwrap_or_default()].to_owned(),
            is_piped_to,
            substitutes: pending.substitutes,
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
            each.substitutes |= command.substitutes;
        }
        inner
    }
}

/// Joins the links of a list, and works out from the last backwards which of them decide its status.
fn flatten(mut links: Vec<Joined>, pipefail: bool) -> Vec<Command> {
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

fn withdraw(links: &mut [Joined]) {
    for command in links.iter_mut().flat_map(|link| &mut link.commands) {
        command.decides_status = false;
    }
}
