//! The default models call one tool, whose input is JavaScript that calls the real ones.
//! Nothing is run here: only what is written out as a literal, in place or in a `const`, can be read.

use serde_json::{Map, Value};

/// Deeper literals are not read, so that no script can exhaust the stack.
const DEEPEST: usize = 8;
/// No more calls and constants than this are read, so that no script costs its square.
const MOST: usize = 100;
/// From one of these, or an arrow, to the end of its statement, a call may never run.
#[rustfmt::skip]
const BRANCHES: [&str; 10] = ["if", "else", "?", "&", "|", "for", "while", "switch", "catch", "function"];
/// After one of these, none may.
const EXITS: [&str; 3] = ["return", "throw", "exit"];

/// A call that a script spells out.
pub struct Spelled<'a> {
    pub tool: &'a str,
    /// Null if it is computed.
    pub argument: Value,
    /// It stands in a branch, a loop or a function, and so may never run.
    pub is_conditional: bool,
}

/// In order.
pub fn calls(script: &str) -> Vec<Spelled<'_>> {
    let mut code = Code::new(script);
    let mut calls = Vec::new();
    // How many brackets are open, and how many were where the present branch began.
    let (mut depth, mut branch, mut may_have_left) = (0, None, false);
    while calls.len() + code.constants.len() < MOST
        && let Some(token) = code.token()
    {
        depth += i32::from(["(", "[", "{"].contains(&token))
            - i32::from([")", "]", "}"].contains(&token));
        branch.take_if(|start| {
            depth < *start || (depth == *start && [";", "}", "const", "let"].contains(&token))
        });
        if token == "tools" && code.take(".") {
            let tool = code.token().unwrap_or("");
            if code.take("(") {
                depth += 1;
                let is_conditional = branch.is_some() || may_have_left;
                let argument = code.value(0).unwrap_or_default();
                calls.push(Spelled {
                    tool,
                    argument,
                    is_conditional,
                });
            }
        } else if token == "const" {
            let name = code.token().unwrap_or("");
            let value = code.take("=").then(|| code.value(0)).flatten();
            code.constants.push((name, value));
        } else {
            // Anywhere but in an argument, a constant's name may be that of a parameter which hides it.
            code.constants.retain(|(name, _)| *name != token);
            may_have_left |= EXITS.contains(&token);
            if BRANCHES.contains(&token) || (token == "=" && code.take(">")) {
                branch.get_or_insert(depth);
            }
        }
    }
    calls
}

/// What keeps a script's texts from being taken for the results of its calls.
#[derive(Default)]
pub struct Printing {
    /// It uses what it awaited in another order than that in which it did.
    pub is_shuffled: bool,
    /// It prints in several places, and not of one new result in each.
    pub is_uneven: bool,
    /// It takes a command's output out of its result.
    pub is_unwrapped: bool,
}

pub fn printing(script: &str) -> Printing {
    let tokens = tokens(script);
    // Each use is a place in `results`, and an index into that.
    let (mut results, mut uses) = (Vec::new(), Vec::new());
    // For each place that prints, how many uses came before it.
    let (mut prints, mut is_reordered) = (Vec::new(), false);
    let mut rest = &tokens[..];
    while let [token, after @ ..] = rest {
        rest = after;
        let declared = after
            .iter()
            .take(MOST)
            .position(|token| ["=", "of"].contains(token));
        match (*token, after, declared) {
            ("reverse" | "sort" | "toReversed" | "toSorted", ..) => is_reordered = true,
            ("text", ["(", ..], _) => prints.push(uses.len()),
            ("const" | "let" | "var", _, Some(end))
                if after[end..].starts_with(&["=", "await"]) =>
            {
                results.extend(
                    after[..end]
                        .iter()
                        .filter(|name| name.contains(char::is_alphabetic)),
                );
                rest = &after[end..];
            }
            ("(", ["await", ..], _) => {
                uses.push((results.len(), 0));
                results.push(&"");
            }
            _ => {
                let index = after
                    .strip_prefix(&["["])
                    .and_then(|rest| rest.first()?.parse().ok());
                let place = results.iter().rposition(|name| *name == token);
                uses.extend(place.map(|place| (place, index.unwrap_or(0_usize))));
            }
        }
    }
    prints.push(uses.len());
    let result_of = |span: &[usize]| {
        let (first, rest) = uses[span[0]..span[1]].split_first()?;
        rest.iter().all(|other| other == first).then_some(first)
    };
    let printed: Vec<_> = prints.windows(2).map(result_of).collect();
    // In `{output: r.output}`, it is put into a result again.
    let unwraps = |at: usize| match tokens[..=at] {
        [.., "output", ":", _, ".", "output"] => false,
        [.., "." | "(", "output"] => true,
        _ => false,
    };
    Printing {
        is_shuffled: is_reordered || !uses.is_sorted(),
        is_uneven: printed.len() > 1
            && (printed[0].is_none() || !printed.is_sorted_by(|a, b| a < b)),
        is_unwrapped: (0..tokens.len()).any(unwraps),
    }
}

/// With those in the holes of templates.
fn tokens(script: &str) -> Vec<&str> {
    let plain = |text| {
        let mut code = Code::new(text);
        std::iter::from_fn(move || code.token())
    };
    let mut tokens = Vec::new();
    for token in plain(script).take(MOST * MOST) {
        let holes = token
            .split("${")
            .skip(1)
            .filter_map(|hole| hole.split('}').next());
        tokens.push(token);
        tokens.extend(holes.flat_map(plain));
    }
    tokens
}

struct Code<'a> {
    rest: &'a str,
    constants: Vec<(&'a str, Option<Value>)>,
}

impl<'a> Code<'a> {
    fn new(rest: &'a str) -> Self {
        let constants = Vec::new();
        Self { rest, constants }
    }

    /// The next word, string or sign.
    fn token(&mut self) -> Option<&'a str> {
        self.pass_comments();
        let first = self.rest.chars().next()?;
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let length = match first {
            '"' | '\'' | '`' => string_length(self.rest).unwrap_or(1),
            _ if is_in_word(first) => {
                self.rest.len() - self.rest.trim_start_matches(is_in_word).len()
            }
            _ => first.len_utf8(),
        };
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        Some(token)
    }

    fn pass_comments(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                _ => return,
            };
            self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn take(&mut self, sign: &str) -> bool {
        self.pass_comments();
        let rest = self.rest.strip_prefix(sign);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Reads a literal, or else nothing.
    fn value(&mut self, depth: usize) -> Option<Value> {
        let start = self.rest;
        let literal = self.literal(depth);
        self.pass_comments();
        if literal.is_none()
            || self
                .rest
                .starts_with(['+', '.', '(', '[', '?', '|', '&', '='])
        {
            self.rest = start;
            return None;
        }
        literal
    }

    fn literal(&mut self, depth: usize) -> Option<Value> {
        if self.take("String.raw") {
            return plain(self.token()?).map(Value::from);
        }
        match self.token()? {
            "{" if depth < DEEPEST => {
                let mut object = Map::new();
                while !self.take("}") {
                    let key = self.token()?;
                    let value = match self.take(":") {
                        true => self.value(depth + 1),
                        false => self.constant(key),
                    };
                    let key = plain(key).unwrap_or(key);
                    object.insert(key.to_owned(), value.unwrap_or_default());
                    self.pass_entry()?;
                }
                Some(object.into())
            }
            "[" if depth < DEEPEST => {
                let mut list = Vec::new();
                while !self.take("]") {
                    list.push(self.value(depth + 1)?);
                    self.take(",");
                }
                Some(list.into())
            }
            token => match plain(token) {
                Some(text) => unescaped(text).map(Value::from),
                None => self
                    .constant(token)
                    .or_else(|| serde_json::from_str(token).ok()),
            },
        }
    }

    fn constant(&self, name: &str) -> Option<Value> {
        let found = self.constants.iter().rfind(|(known, _)| *known == name);
        found?.1.clone()
    }

    /// Passes what is left of an object's entry. `None` if that calls a tool, which must not be passed over.
    fn pass_entry(&mut self) -> Option<()> {
        let mut depth = 0_usize;
        loop {
            self.pass_comments();
            if depth == 0 && (self.rest.starts_with('}') || self.take(",")) {
                return Some(());
            }
            match self.token()? {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.checked_sub(1)?,
                "tools" => return None,
                _ => {}
            }
        }
    }
}

/// Of the string that `code` starts with. `None` for a stray quote, as in a regular expression.
fn string_length(code: &str) -> Option<usize> {
    let bytes = code.as_bytes();
    let mut at = 1;
    loop {
        at += memchr::memchr3(bytes[0], b'\\', b'\n', bytes.get(at..)?)?;
        match bytes[at] {
            b'\\' => at += 2,
            b'\n' if bytes[0] == b'`' => at += 1,
            b'\n' => return None,
            _ => return Some(at + 1),
        }
    }
}

/// What is between a string's quotes, unless it is a template that computes a part of it.
fn plain(token: &str) -> Option<&str> {
    let quote = token.chars().next().filter(|c| "\"'`".contains(*c))?;
    let text = token[1..].strip_suffix(quote)?;
    let mut holes = text.match_indices("${");
    (quote != '`' || holes.all(|(at, _)| text[..at].ends_with('\\'))).then_some(text)
}

fn unescaped(mut text: &str) -> Option<String> {
    let mut result = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        result += before;
        let mut rest = after.chars();
        match rest.next()? {
            'n' => result.push('\n'),
            'r' => result.push('\r'),
            't' => result.push('\t'),
            '\n' => {}
            letter @ ('u' | 'x') => {
                let length = if letter == 'u' { 4 } else { 2 };
                let (digits, after) = rest.as_str().split_at_checked(length)?;
                let code = u32::from_str_radix(digits, 16).ok()?;
                result.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
                rest = after.chars();
            }
            other => result.push(other),
        }
        text = rest.as_str();
    }
    Some(result + text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_call_is_conditional_up_to_the_end_of_its_branch() {
        for (script, expected) in [
            ("if (x) tools.a(); tools.b()", [true, false]),
            (
                "if (x) { tools.a({}) } else { f(); tools.b() }",
                [true, true],
            ),
            ("for (const x of y) { tools.a() }\ntools.b()", [true, false]),
            ("text(x ?? '')\ntools.a(); x && tools.b()", [false, true]),
            ("y.map(x => tools.a())\ntools.b()", [true, false]),
            ("tools.a(); if (x) return; tools.b()", [false, true]),
        ] {
            let found: Vec<bool> = calls(script)
                .iter()
                .map(|call| call.is_conditional)
                .collect();
            assert_eq!(found, expected, "{script}");
        }
    }

    #[test]
    fn results_that_are_used_out_of_order_are_noticed() {
        for (script, expected) in [
            (
                "const a = await f(); text(a); let b = await g(); text(b)",
                true,
            ),
            (
                "const r = await all(); for (const x of r) text(x.output)",
                true,
            ),
            (
                "const [a, b] = await all(); text({tests: a, lint: b})",
                true,
            ),
            (
                "const [a, b] = await all(); text({lint: b, tests: a})",
                false,
            ),
            ("const r = await all(); text(r[1]); text(r[0])", false),
            ("const a = await f(); text(await g()); text(a)", false),
            ("const [a, b] = await all(); text(`${f(b)} ${a.x}`)", false),
            ("text((await all()).reverse())", false),
        ] {
            assert_eq!(!printing(script).is_shuffled, expected, "{script}");
        }
    }

    #[test]
    fn literals_are_read_and_expressions_are_not() {
        for (script, expected) in [
            (
                r"tools.a({cmd: 'f({})\u00e9\n', n: 1})",
                json!([{ "cmd": "f({})é\n", "n": 1 }]),
            ),
            (
                r#"tools.a({"cmd": "b", in: f(1, 2), x: [true,],})"#,
                json!([{ "cmd": "b", "in": null, "x": [true] }]),
            ),
            (
                "const cmd = `a\nb`;\nawait tools.a({cmd})",
                json!([{ "cmd": "a\nb" }]),
            ),
            (r"const p = String.raw`a\b`; tools.a(p)", json!(["a\\b"])),
            (
                "tools.a({cmd: `ls ${f}`}); tools.a('ls ' + f)",
                json!([{ "cmd": null }, null]),
            ),
            (
                "const c = 'a'; for (const c of all) tools.a(c)",
                json!([null]),
            ),
            (
                "const r = [tools.a(1), {b: await tools.a(2)}]",
                json!([1, 2]),
            ),
            (
                "// tools.a(1)\ntext('tools.a(2)', /'/);\ntools.a(3)",
                json!([3]),
            ),
            ("tools.a({cmd: 'cut", json!([null])),
            (
                "const c = 'a'; const run = async c => tools.a(c)",
                json!([null]),
            ),
        ] {
            let found: Vec<Value> = calls(script)
                .into_iter()
                .map(|call| call.argument)
                .collect();
            assert_eq!(json!(found), expected, "{script}");
        }
    }
}
