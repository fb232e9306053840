//! Splits a command line into words and operators.
//!
//! Libraries that split words drop the quotes first, after which `'|'` and `|` look alike.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq)]
pub enum Token {
    /// Without its quotes. Variables and `$(...)` stay as they were written.
    Word(String),
    /// Comes before a word or a redirection that holds `$(...)` or the like, and so runs something unseen.
    Substitution,
    /// `>`, `2>&1`, `<<END` and the like, with their target.
    Redirection,
    Join(Join),
    Open,
    Close,
}

/// What stands between a command and the next.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Join {
    /// `;` or a line end.
    Then,
    And,
    Or,
    Pipe,
    Background,
}

/// Each token with its place in `text`. Comments and the bodies of here-documents are left out.
pub fn split(text: &str) -> Vec<(Token, Range<usize>)> {
    let mut reader = Scanner {
        text,
        at: 0,
        document_ends: Vec::new(),
        substituted: false,
    };
    let mut tokens = Vec::new();
    loop {
        reader.skip_blanks();
        if reader.eat("#") {
            reader.at += reader.rest().find('\n').unwrap_or(reader.rest().len());
        }
        if reader.rest().is_empty() {
            return tokens;
        }
        let start = reader.at;
        let token = reader.token();
        if std::mem::take(&mut reader.substituted) {
            tokens.push((Token::Substitution, start..reader.at));
        }
        tokens.push((token, start..reader.at));
    }
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    /// The closing words of the here-documents whose bodies start on the next line.
    document_ends: Vec<String>,
    substituted: bool,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn eat(&mut self, start: &str) -> bool {
        // Most tries fail at their first byte, which is far quicker to compare.
        let is_there = self.text.as_bytes().get(self.at) == start.as_bytes().first()
            && self.rest().starts_with(start);
        if is_there {
            self.at += start.len();
        }
        is_there
    }

    fn take_char(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    /// The text before `end`, or all that is left. `end` is passed too.
    fn take_until(&mut self, end: &str) -> &'a str {
        let rest = self.rest();
        let taken = rest.split_once(end).map_or(rest, |(before, _)| before);
        self.at += taken.len();
        self.eat(end);
        taken
    }

    fn skip_blanks(&mut self) {
        // A line is continued by a backslash, and in PowerShell by a backtick.
        const BLANKS: [&str; 7] = [" ", "\t", "\r", "\\\n", "\\\r\n", "`\n", "`\r\n"];
        while BLANKS.iter().any(|blank| self.eat(blank)) {}
    }

    fn token(&mut self) -> Token {
        const OPERATORS: [(&str, Token); 8] = [
            ("&&", Token::Join(Join::And)),
            ("||", Token::Join(Join::Or)),
            ("|&", Token::Join(Join::Pipe)),
            ("|", Token::Join(Join::Pipe)),
            ("&", Token::Join(Join::Background)),
            (";", Token::Join(Join::Then)),
            ("(", Token::Open),
            (")", Token::Close),
        ];
        if self.eat("\n") {
            for end in std::mem::take(&mut self.document_ends) {
                while !self.rest().is_empty() && self.take_until("\n").trim() != end {}
            }
            return Token::Join(Join::Then);
        }
        if self.redirection() {
            return Token::Redirection;
        }
        for (text, token) in OPERATORS {
            if self.eat(text) {
                return token;
            }
        }
        Token::Word(self.word())
    }

    /// Passes a redirection and its target, if one is next.
    fn redirection(&mut self) -> bool {
        const SIGNS: [&str; 12] = [
            "<<<", "<<-", "<<", "&>>", "&>", ">>", ">&", "<&", ">|", "<>", ">", "<",
        ];
        let after_number = self.rest().trim_start_matches(|c: char| c.is_ascii_digit());
        let mut signs = SIGNS
            .iter()
            .take_while(|_| after_number.starts_with(['<', '>', '&']));
        let Some(sign) = signs.find(|sign| after_number.starts_with(*sign)) else {
            return false;
        };
        self.at = self.text.len() - after_number.len() + sign.len();
        if self.eat("(") {
            self.skip_brackets();
            return true;
        }
        self.skip_blanks();
        let target = self.word();
        if ["<<", "<<-"].contains(sign) {
            self.document_ends.push(target);
        }
        true
    }

    fn word(&mut self) -> String {
        // PowerShell's here-strings.
        for (open, close) in [("@'\n", "\n'@"), ("@'\r\n", "\n'@"), ("@\"\n", "\n\"@")] {
            if self.eat(open) {
                return self.take_until(close).to_owned();
            }
        }
        let mut word = String::new();
        let mut in_double_quotes = false;
        loop {
            let start = self.at;
            let Some(next) = self.take_char() else {
                return word;
            };
            match next {
                '"' => in_double_quotes = !in_double_quotes,
                '\'' if !in_double_quotes => word += self.take_until("'"),
                '\\' if self.eat("\n") => {}
                // Before anything else a backslash stays, for the sake of Windows paths.
                '\\' if self.rest().starts_with(|c| is_escaped(c, in_double_quotes)) => {
                    word.extend(self.take_char());
                }
                '$' if self.eat("(") => {
                    self.skip_brackets();
                    word += &self.text[start..self.at];
                }
                '`' => {
                    self.substituted = true;
                    self.take_until("`");
                    word += &self.text[start..self.at];
                }
                _ if ends_word(next) && !in_double_quotes => {
                    self.at = start;
                    return word;
                }
                _ => word.push(next),
            }
        }
    }

    /// Passes the bracket that closes one just opened.
    fn skip_brackets(&mut self) {
        self.substituted = true;
        let mut depth = 1;
        while depth > 0 {
            // Commit messages come as `$(cat <<'END' ...)`, and hold any bracket.
            if self.eat("<<'") {
                let end = self.take_until("'");
                while !self.rest().is_empty() && self.take_until("\n").trim() != end {}
            }
            match self.take_char() {
                Some('(') => depth += 1,
                Some(')') => depth -= 1,
                Some(_) => {}
                None => return,
            }
        }
    }
}

fn ends_word(next: char) -> bool {
    matches!(
        next,
        ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>'
    )
}

fn is_escaped(next: char, in_double_quotes: bool) -> bool {
    "\"$`\\".contains(next) || (!in_double_quotes && (next == '\'' || ends_word(next)))
}
