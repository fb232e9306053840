//! Finds the run that a row cites, and the commands within it that the row is about.

use crate::document::fields;
use crate::record::{Record, Run};
use crate::shell::{self, Command, program_name};

pub enum Citation<'a> {
    Number(usize),
    Command(&'a str),
}

/// A run, split into its commands.
pub struct CitedRun<'a> {
    pub run: &'a Run,
    pub commands: Vec<Command>,
    /// The places in `commands` of those that are cited, in order.
    pub cited: Vec<usize>,
}

/// How a command stands to a citation of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    /// It has more arguments, so it may have done less: `pytest one.py` for `pytest`.
    Narrower,
    Whole,
}

pub fn citation(field: &str) -> Option<Citation<'_>> {
    let start = field.trim_start_matches("run ").trim_start_matches('`');
    if let Some(rest) = start.strip_prefix('#')
        && let Some(Ok(number)) = rest
            .split(|c: char| !c.is_ascii_digit())
            .next()
            .map(str::parse)
    {
        return Some(Citation::Number(number));
    }
    fields::code(field).map(Citation::Command)
}

pub fn find<'a>(row: &str, record: &'a Record) -> Option<CitedRun<'a>> {
    // Our own commands hold the draft, and with it every citation.
    let is_work = |run: &&Run| shell::own_verb(&run.command).is_none();
    let line = match citation(fields::split(row)[1..].last()?)? {
        Citation::Number(number) => {
            let run = record.commands.iter().find(|run| run.number == number)?;
            return Some(run).filter(is_work).map(CitedRun::whole);
        }
        Citation::Command(line) => line.replace("\\|", "|"),
    };
    let wanted = shell::commands(&line);
    let wanted: Vec<&Command> = working(&wanted).into_iter().map(|at| &wanted[at]).collect();
    let program = wanted.first()?.program();
    let mut narrower = None;
    let runs = record.commands.iter().rev();
    for run in runs
        .filter(|run| run.command.contains(program))
        .filter(is_work)
    {
        match CitedRun::matching(run, &wanted) {
            Some((found, Fit::Whole)) => return Some(found),
            // A part that failed later is newer than any success of the whole.
            Some((found, Fit::Narrower)) if run.failed && narrower.is_none() => return Some(found),
            Some((found, Fit::Narrower)) => narrower = narrower.or(Some(found)),
            None => {}
        }
    }
    narrower
}

impl<'a> CitedRun<'a> {
    /// A run cited by its number, which stands for all the work in it.
    pub fn whole(run: &'a Run) -> Self {
        let commands = shell::commands(&run.command);
        let cited = working(&commands);
        Self {
            run,
            commands,
            cited,
        }
    }

    fn matching(run: &'a Run, wanted: &[&Command]) -> Option<(Self, Fit)> {
        let commands = shell::commands(&run.command);
        let mut cited = Vec::new();
        let mut worst = Fit::Whole;
        // From the end, since the last of several equal commands is the one that stands.
        let mut candidates = commands.iter().enumerate().rev();
        for wanted in wanted.iter().rev() {
            let (at, fit) =
                candidates.find_map(|(at, command)| Some((at, fit(wanted, command)?)))?;
            cited.insert(0, at);
            worst = worst.min(fit);
        }
        Some((
            Self {
                run,
                commands,
                cited,
            },
            worst,
        ))
    }
}

/// Whether a command only sets up, labels or trims the work of others.
pub fn is_incidental(command: &Command) -> bool {
    let program = command.program();
    command.only_prepares()
        || ["echo", "printf", "true", "sleep"].contains(&program)
        || (command.is_piped_to && ["head", "tail", "tee", "cat"].contains(&program))
}

/// The places of the commands that do the work: all of them, if each is incidental.
fn working(commands: &[Command]) -> Vec<usize> {
    let places = 0..commands.len();
    if commands.iter().all(is_incidental) {
        return places.collect();
    }
    places.filter(|at| !is_incidental(&commands[*at])).collect()
}

/// `None` unless `command` started the wanted program, with the wanted arguments.
fn fit(wanted: &Command, command: &Command) -> Option<Fit> {
    const NO_WORK: [&str; 6] = [
        "--help",
        "--version",
        "--collect-only",
        "--dry-run",
        "--no-run",
        "--list",
    ];
    const ONLY_LOUDNESS: [&str; 5] = ["-q", "--quiet", "-v", "-vv", "--verbose"];
    let fits = |words: &[String]| {
        if program_name(&words[0]) != wanted.program() {
            return None;
        }
        let mut pending = wanted.arguments().iter().peekable();
        let mut fit = Fit::Whole;
        let mut follows_option = false;
        for word in &words[1..] {
            let is_option = word.starts_with(['-', '+']);
            if pending
                .next_if(|wanted| is_same_word(wanted, word))
                .is_some()
            {
                follows_option = false;
                continue;
            }
            // An operand before a wanted word makes it another command: `npm install test` for `npm test`.
            if NO_WORK.contains(&word.as_str())
                || (!is_option && !follows_option && pending.peek().is_some())
            {
                return None;
            }
            if !ONLY_LOUDNESS.contains(&word.as_str()) {
                fit = Fit::Narrower;
            }
            follows_option = is_option;
        }
        pending.all(|rest| is_same_word(rest, "")).then_some(fit)
    };
    command.launched().into_iter().filter_map(fits).max()
}

/// A citation can end in an ellipsis, as the list of runs does.
fn is_same_word(wanted: &str, word: &str) -> bool {
    match wanted.strip_suffix('…') {
        Some(start) => word.starts_with(start),
        None => wanted == word || wanted == "...",
    }
}
