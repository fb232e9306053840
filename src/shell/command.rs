//! One command of a line, and what can be told about it from its words.

/// One program with its arguments.
#[derive(Debug, Clone, PartialEq)]
pub struct Command {
    /// Without quotes, redirections, or the variables that are set before the program.
    pub words: Vec<String>,
    /// As it was written, without the body of a here-document.
    pub text: String,
    /// Whether the whole line can succeed only if this command ran and succeeded.
    pub decides_status: bool,
    /// It stands after a `|`.
    pub is_piped_to: bool,
    /// It holds `$(...)` or the like, whose commands are not listed.
    pub substitutes: bool,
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

    /// Whether it prints nothing but the shell's own complaints.
    pub fn is_silent(&self) -> bool {
        let is_here_string = self.words.len() == 1 && self.text.starts_with("@'");
        let exports =
            self.program() == "export" && self.arguments().iter().any(|word| is_assignment(word));
        self.changes_folder() || is_here_string || exports || ["", "true"].contains(&self.program())
    }

    /// Its words from each program that it starts: `timeout 5 uv run pytest` starts three.
    pub fn launched(&self) -> Vec<&[String]> {
        let mut launched = Vec::new();
        let mut words = self.words.as_slice();
        while !words.is_empty() {
            launched.push(words);
            words = after_launcher(words).unwrap_or_default();
        }
        launched
    }

    /// The `...` of `sh -c '...'`.
    pub(super) fn inner_line(&self) -> Option<&str> {
        const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "pwsh", "powershell"];
        let (shell, arguments) = self.launched().pop()?.split_first()?;
        // The options of a shell, such as `-o pipefail`, come before the line. A script's do not count.
        if !SHELLS.contains(&program_name(shell)) || !arguments.first()?.starts_with('-') {
            return None;
        }
        let takes_line = |flag: &String| {
            flag.eq_ignore_ascii_case("-command")
                || (flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c'))
        };
        let flag = arguments.iter().position(takes_line)?;
        arguments.get(flag + 1).map(String::as_str)
    }
}

/// Programs that run another and end with its status: their words, and how many operands precede the other.
#[rustfmt::skip]
const LAUNCHERS: &[(&str, usize)] = &[
    ("time", 0), ("env", 0), ("sudo", 0), ("nice", 0), ("nohup", 0), ("stdbuf", 0), ("xvfb-run", 0), ("timeout", 1),
    ("npx", 0), ("bunx", 0), ("uvx", 0), ("npm exec", 0), ("pnpm exec", 0), ("pnpm dlx", 0), ("bundle exec", 0),
    ("uv run", 0), ("poetry run", 0), ("pipenv run", 0), ("pdm run", 0), ("hatch run", 0), ("conda run", 0),
    ("python -m", 0), ("py -m", 0), ("coverage run", 0), ("mise exec", 0),
    ("docker exec", 1), ("docker run", 1), ("docker compose exec", 1), ("docker compose run", 1),
];
/// The launchers' options that are followed by a value.
const VALUED_OPTIONS: &str = "-k -s -u -n -e -w -v -p --with --extra --group --python --project --directory --package \
    --from --env --name --user --workdir";

/// The words of the program that a launcher starts.
fn after_launcher(words: &[String]) -> Option<&[String]> {
    let name = program_name(&words[0]).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    let (launcher, operands) = LAUNCHERS.iter().find(|(launcher, _)| {
        let mut given = std::iter::once(name).chain(words[1..].iter().map(String::as_str));
        launcher.split(' ').all(|word| given.next() == Some(word))
    })?;
    let mut operands = *operands;
    let mut at = launcher.split(' ').count();
    loop {
        let word = words.get(at)?;
        if VALUED_OPTIONS.split(' ').any(|option| option == word) {
            at += 1;
        } else if !word.starts_with('-') && !is_assignment(word) {
            if operands == 0 {
                return Some(&words[at..]);
            }
            operands -= 1;
        }
        at += 1;
    }
}

/// Whether a program's name or path is ours.
pub fn is_handoff(program: &str) -> bool {
    program_name(program).eq_ignore_ascii_case("handoff")
}

/// A program's name, without its folder or `.exe`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match name.rsplit_once('.') {
        Some((stem, ending)) if ending.eq_ignore_ascii_case("exe") => stem,
        _ => name,
    }
}

pub fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
