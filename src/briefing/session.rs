//! A snapshot, as a briefing shows it: where things stood, open work and git.

use super::page::{Page, Rank};
use super::{messages, quote};
use crate::record::{Ending, Kind, Record, Said};
use crate::snapshot::Snapshot;
use crate::text::{count, tail};

/// Returns the lines of the messages it showed. `just_saved` means that the last turn saved the handoff,
/// which then says where things stand.
pub fn add_standing(
    page: &mut Page,
    record: &Record,
    just_saved: bool,
    command: &str,
) -> Vec<usize> {
    page.part("## Where things stood", "detail", command);
    let said = record.user_messages();
    let opening = said.iter().rposition(|said| said.opens_turn);
    let answer = record
        .last_answer
        .as_deref()
        .map(|text| (quote::block(&tail(text, 600)), text));
    let mut shown: Vec<&Said> = Vec::new();
    match (&record.ending, answer) {
        (Ending::Answered, Some((end, text))) if !just_saved || tail(text, 200).contains('?') => {
            let frame = "The agent had answered the last request. The user has not replied, so nothing offered or asked here is approved:";
            page.add(Rank::Standing, format!("{frame}\n[agent] {end}"));
        }
        (Ending::Answered, _) => {}
        (ending, answer) => {
            if let Some(at) = opening.filter(|_| !just_saved) {
                shown.extend(said[at..].iter().filter(|said| {
                    (said.opens_turn || said.is_content()) && said.kind != Kind::Undelivered
                }));
                page.add(
                    Rank::Standing,
                    match ending {
                        Ending::Interrupted => {
                            "The user interrupted the agent's work on this request:".to_owned()
                        }
                        Ending::Failed(error) => format!(
                            "Work on this request stopped on the host's error {}:",
                            quote::code(error, 200)
                        ),
                        _ => "The agent was in the middle of this request:".to_owned(),
                    },
                );
                shown
                    .iter()
                    .for_each(|said| messages::add(page, said, Rank::Standing, 0));
                answer.into_iter().for_each(|(_, text)| {
                    page.add(
                        Rank::Drift,
                        format!(
                            "[agent, its latest remark] {}",
                            quote::line(&tail(text, 300), 310)
                        ),
                    )
                });
            }
        }
    }
    for call in record.unreturned.iter().rev().take(5).rev() {
        page.add(
            Rank::Standing,
            format!(
                "This call never returned, so it may have run in part, in full or not at all: {}",
                quote::code(call, 300)
            ),
        );
    }
    for (task, age) in record
        .background
        .iter()
        .zip((0..record.background.len()).rev())
    {
        let text = format!(
            "Background task {} was not seen to end: {}",
            quote::line(&task.id, 40),
            quote::code(&task.what, 160)
        );
        page.add(
            if age < 4 {
                Rank::Standing
            } else {
                Rank::Extras
            },
            text,
        );
    }
    for waiting in said.iter().filter(|said| said.waiting) {
        messages::add(page, waiting, Rank::Standing, 0);
        shown.push(waiting);
    }
    shown.iter().map(|said| said.line).collect()
}

pub fn add_work(page: &mut Page, snapshot: &Snapshot, root: &str, command: &str) {
    let record = &snapshot.record;
    page.part("## Open todos", "todo", command);
    for todo in record
        .todos
        .iter()
        .filter(|todo| todo.status != crate::record::TodoStatus::Completed)
    {
        page.add(
            Rank::Work,
            format!(
                "- {}: {}",
                quote::line(todo.status.name(), 20),
                quote::line(&todo.content, 200)
            ),
        );
    }
    page.part("## Tracker tasks", "task", command);
    snapshot
        .tasks
        .iter()
        .for_each(|task| page.add(Rank::Work, format!("- {}", quote::code(task, 160))));
    page.part(
        "## Latest commands that failed (many are probes; they may have passed since)",
        "failed command",
        command,
    );
    for run in record.failures() {
        let exit = run
            .exit_code
            .map(|code| format!(", exit {code}"))
            .unwrap_or_default();
        let output = error_line(&run.output)
            .map(|line| format!("\n  output: {}", quote::line(line, 160)))
            .unwrap_or_default();
        page.add(
            Rank::Work,
            format!(
                "- turn {}{exit}: {}{output}",
                run.turn,
                quote::code(&run.command, 200)
            ),
        );
    }
    add_git(page, snapshot, command);
    page.part("## Files edited in the session", "edited file", command);
    for edit in &record.files_edited {
        let within = |folder: &str| edit.path.strip_prefix(folder)?.strip_prefix(['/', '\\']);
        let path = within(root)
            .or_else(|| within(record.folder.as_deref()?))
            .unwrap_or(&edit.path);
        let newest_first = -i64::try_from(edit.last_line).unwrap_or(0);
        page.add_forms([(
            Rank::Git,
            newest_first + i64::from(i32::MAX),
            format!("- {}", quote::code(path, 200)),
        )]);
    }
}

fn add_git(page: &mut Page, snapshot: &Snapshot, command: &str) {
    let Some(git) = &snapshot.git else { return };
    page.part("## Git", "git line", command);
    let branch = git.branch.as_ref().map_or_else(
        || "Detached".to_owned(),
        |name| format!("Branch {}", quote::code(name, 100)),
    );
    let head = git.head.as_ref().map_or_else(
        || "with no commit".to_owned(),
        |head| format!("at {}", quote::code(head.get(..7).unwrap_or(head), 7)),
    );
    let stat = git
        .diff_stat
        .as_ref()
        .map(|stat| format!(" ({})", quote::line(stat, 80)))
        .unwrap_or_default();
    page.add(
        Rank::Drift,
        format!(
            "{branch} {head}; {}{stat}.",
            count(git.uncommitted, "uncommitted file")
        ),
    );
    for (at, change) in git.changes.iter().enumerate() {
        page.add(
            if at < 15 { Rank::Git } else { Rank::Extras },
            format!(
                "- {} {}",
                quote::line(&change.status, 2),
                quote::code(&change.path, 200)
            ),
        );
    }
    for (at, commit) in git.commits.iter().enumerate() {
        let is_new = snapshot
            .record
            .started
            .is_some_and(|started| commit.time.as_second() >= started.as_second());
        if is_new || at < 3 {
            page.add(
                Rank::Git,
                format!(
                    "- {}: {}",
                    if is_new {
                        "commit since the session began"
                    } else {
                        "earlier commit"
                    },
                    quote::code(&commit.summary, 110)
                ),
            );
        }
    }
}

/// The last line that speaks of an error, else the last line.
fn error_line(output: &str) -> Option<&str> {
    let lines = || {
        output
            .lines()
            .rev()
            .filter(|line| line.contains(char::is_alphanumeric))
    };
    let is_error = |line: &&str| {
        ["error", "fail", "fatal", "panic"]
            .iter()
            .any(|word| line.to_lowercase().contains(word))
    };
    // A tally such as "1 failed" says less than the line that it counts.
    lines()
        .filter(is_error)
        .find(|line| !line.starts_with(|c: char| c.is_ascii_digit()))
        .or_else(|| lines().next())
}
