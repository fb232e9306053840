//! Picks the little that a record keeps of a command's output, which is already redacted.

use crate::text::{ends, head, tail};

const END_CHARS: usize = 300;
const ERRORS_CHARS: usize = 500;
const LINE_CHARS: usize = 200;

/// Words by which a line says what went wrong.
#[rustfmt::skip]
const CAUSES: [&str; 30] = [
    "error", "fail", "panic", "exception", "assert", "expected", "fatal", "cannot", "can't", "could not", "couldn't",
    "unable to", "not found", "no such", "denied", "undefined", "refused", "timed out", "not ok", "missing", "invalid",
    "conflict", "received", "segmentation", "err!", "✗", "✕", "×", "●", "❌",
];
/// Words that a tool prints whatever went wrong, as in "ERROR task failed" or "exit status 1".
#[rustfmt::skip]
const FILLER: [&str; 34] = [
    "error", "errors", "err", "fail", "failed", "failure", "failures", "failing", "task", "tasks", "command", "build",
    "test", "tests", "run", "job", "process", "script", "exit", "exited", "status", "code", "with", "the", "a", "to",
    "make", "npm", "elifecycle", "lifecycle", "result", "s", "ms", "in",
];
/// Marks of a line that holds one of the causes and still reports no failure.
const HARMLESS: [&str; 9] = [
    "... ok",
    "--- pass",
    "=== run",
    "✓",
    "✔",
    " passed [",
    "warning:",
    "compiling ",
    "test result: ok",
];

/// The end of the output.
pub fn end(output: &str) -> String {
    tail(&without_rules(&tail(output, 3 * END_CHARS)), END_CHARS)
}

/// About `chars` characters: the start and the end, and between them what says why a call failed.
pub fn excerpt(output: &str, has_failed: bool, chars: usize) -> String {
    let lines = output
        .lines()
        .map(str::trim_end)
        .filter(|line| !line.is_empty());
    let output = lines.collect::<Vec<_>>().join("\n");
    // Rules are dropped before the last cut, which they would otherwise fill.
    let text = without_rules(&ends(&output, 2 * chars, 2 * chars));
    let plain = ends(&text, chars / 2, chars.div_ceil(2));
    if !has_failed || plain == text {
        return plain;
    }
    let causes = errors(&output);
    if causes.lines().all(|line| plain.contains(line)) {
        return plain;
    }
    let (start, end) = (ends(&text, chars / 10, 0), ends(&text, 0, chars / 3));
    let is_new = |line: &&str| !start.contains(line) && !end.contains(line);
    let causes: Vec<&str> = causes.lines().filter(is_new).collect();
    let causes = ends(&causes.join("\n"), chars * 2 / 5, chars / 6);
    format!("{start}\n{causes}\n{end}")
}

/// The lines that say what failed, in order, or else the end. The first come first, as later errors tend
/// to follow from them, but the last is always there: a traceback ends with its cause.
pub fn errors(output: &str) -> String {
    let mut telling: Vec<String> = Vec::new();
    let mut used = 0;
    let mut last = None;
    let mut follows_cause = false;
    for line in output.lines().map(str::trim) {
        let lower = head(line, 2 * LINE_CHARS).to_lowercase();
        let names_cause = names_a_cause(&lower);
        let is_telling =
            (names_cause || follows_cause || names_a_place(line)) && is_specific(&lower);
        // The line after a cause often holds the message, or where it happened.
        follows_cause = names_cause
            && (line.ends_with(':') || lower.starts_with("error") || lower.starts_with("--- fail"));
        if !is_telling {
            continue;
        }
        let line = head(&without_rules(&head(line, 2 * LINE_CHARS)), LINE_CHARS);
        if telling.contains(&line) {
            continue;
        }
        used += line.chars().count();
        if used <= ERRORS_CHARS - LINE_CHARS / 2 {
            telling.push(line);
        } else if names_cause {
            last = Some(line);
        }
    }
    telling.extend(last);
    if telling.is_empty() {
        return end(output);
    }
    telling.join("\n")
}

fn names_a_cause(lower: &str) -> bool {
    let is_harmless = ["ok ", "pass "]
        .iter()
        .any(|start| lower.starts_with(start))
        || lower.starts_with("at ")
        || HARMLESS.iter().any(|mark| lower.contains(mark));
    !is_harmless && CAUSES.iter().any(|cause| lower.contains(cause))
}

/// Whether a line starts as a compiler's or a test's complaint does: `file.go:12: message`.
fn names_a_place(line: &str) -> bool {
    let Some((place, message)) = line.split_once(": ") else {
        return false;
    };
    let Some((file, number)) = place.rsplit_once(':') else {
        return false;
    };
    file.contains('.')
        && !file.contains(' ')
        && number.parse::<u32>().is_ok()
        && !message.starts_with("warning")
}

/// Whether a line says more than that something failed.
fn is_specific(lower: &str) -> bool {
    lower
        .split(|c: char| !c.is_alphabetic())
        .any(|word| !word.is_empty() && !FILLER.contains(&word))
}

/// Test runners draw rules across the screen, which would take the room of the lines that matter.
fn without_rules(text: &str) -> String {
    let mut kept = String::new();
    for c in text.chars() {
        let is_fourth =
            "-=_^~*─━".contains(c) && kept.chars().rev().take_while(|last| *last == c).count() == 3;
        if !is_fourth {
            kept.push(c);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lines_that_say_what_failed_are_picked_from_anywhere() {
        let noise = "ok  \texample.com/errors\t0.01s\n".repeat(50);
        for (output, expected) in [
            (
                format!("--- FAIL: TestBurst (0.00s)\n    limit_test.go:31: got 3, want 5\n{noise}FAIL\n"),
                "--- FAIL: TestBurst (0.00s)\nlimit_test.go:31: got 3, want 5",
            ),
            (
                format!("src/a.ts(3,1): error TS2304: Cannot find name 'x'.\n{noise}ERROR task failed"),
                "src/a.ts(3,1): error TS2304: Cannot find name 'x'.",
            ),
            (
                "test errors::parse ... ok\nthread 'sum' panicked at src/a.rs:4:5:\nleft is 2\n\nerror: test failed".into(),
                "thread 'sum' panicked at src/a.rs:4:5:\nleft is 2",
            ),
            ("3 files would change\nFAIL".into(), "3 files would change\nFAIL"),
        ] {
            assert_eq!(errors(&output), expected);
        }
    }

    #[test]
    fn of_many_errors_the_first_and_the_last_are_kept() {
        let output: Vec<String> = (0..100)
            .map(|n| format!("ValueError: bad row {n}"))
            .collect();
        let errors = errors(&output.join("\n"));
        assert!(errors.starts_with("ValueError: bad row 0\n") && errors.ends_with("row 99"));
        assert!(errors.len() < ERRORS_CHARS);
    }
}
