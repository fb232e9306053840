use super::*;

/// The command and the status that a citation gets, among runs given with their exit codes.
fn tied(citation: &str, runs: &[(&str, i64)]) -> Option<String> {
    let run = |(command, code): &(&str, i64)| Run {
        command: (*command).to_owned(),
        failed: *code != 0,
        exit_code: Some(*code),
        number: 1,
        ..Run::default()
    };
    let record = Record {
        commands: runs.iter().map(run).collect(),
        ..Record::default()
    };
    let stamp = stamp(&format!("claim | {citation}"), &record, None)?;
    Some(format!("{}: {}", stamp.command, stamp.exit))
}

#[test]
fn a_citation_ties_only_to_a_command_that_ran_it() {
    for mention in [
        "cat pytest.ini",
        "git commit -m 'make pytest pass'",
        "pip install pytest",
        "uv run pip install pytest",
        "which pytest",
        "echo pytest",
        "ls # pytest",
        "pytest --version",
        "cat > run.sh <<END\npytest\nEND",
    ] {
        assert_eq!(tied("`pytest`", &[(mention, 0)]), None, "{mention}");
        let after_failure = tied("`pytest`", &[("pytest", 1), (mention, 0)]);
        assert_eq!(after_failure.unwrap(), "pytest: 1");
    }
    assert_eq!(tied("`npm test`", &[("npm install test", 0)]), None);
    assert_eq!(tied("`cargo test`", &[("cargo test --no-run", 0)]), None);
    assert_eq!(tied("`pytest a.py`", &[("pytest b.py", 0)]), None);
}

#[test]
fn a_citation_finds_its_command_however_it_was_started() {
    for (citation, command) in [
        ("`pytest`", "cd a && CI=1 timeout 60 uv run pytest -q"),
        ("`pytest tests`", ".venv/bin/python -m pytest -x tests"),
        ("`./test.sh`", "/a/test.sh 2>&1"),
        ("`cargo test`", "cargo +nightly test"),
        ("`git diff --quiet`", "git -C a diff --quiet"),
        ("`cd a && make lint`", "cd a && make lint"),
        ("`make te…`", "make test"),
    ] {
        assert_eq!(
            tied(citation, &[(command, 0)]),
            Some(format!("{command}: 0"))
        );
    }
}

#[test]
fn a_whole_run_outranks_a_later_narrower_one() {
    let runs = [("pytest -q", 1), ("pytest -k one", 0)];
    assert_eq!(tied("`pytest`", &runs).unwrap(), "pytest -q: 1");
    assert_eq!(tied("`pytest`", &runs[1..]).unwrap(), "pytest -k one: 0");
    let rerun = [("cargo test", 101), ("cargo test --doc", 0)];
    assert_eq!(tied("`cargo test`", &rerun).unwrap(), "cargo test: 101");
    let broken_since = [("pytest", 0), ("pytest -x", 1)];
    assert_eq!(tied("`pytest`", &broken_since).unwrap(), "pytest -x: 1");
}

#[test]
fn a_status_is_given_only_when_it_is_the_cited_commands_own() {
    for (citation, command, code, expected) in [
        ("#1", "cd a && t 2>&1", 0, "0"),
        ("#1", "cd a; t -k 'a|b;c'", 2, "2"),
        ("#1", "echo testing; t && echo ok", 1, "1"),
        ("#1", "set -o pipefail; t | tail", 0, "0"),
        ("#1", "b && t", 1, "1"),
        ("`t`", "b && t && u", 0, "0"),
        ("`t`", "b; t", 1, "1"),
        ("`grep x`", "cat f | grep x", 1, "1"),
        ("#1", "# Let's run it\nt | tail -1", 0, "unknown"),
        ("#1", "sh -c 't | tail -1'", 0, "unknown"),
        ("#1", "t; echo done", 0, "unknown"),
        ("#1", "t || true", 0, "unknown"),
        ("#1", "t &", 0, "unknown"),
        ("#1", "echo $(t)", 0, "unknown"),
        ("#1", "if t; then echo y; fi", 0, "unknown"),
        ("`t`", "! t", 0, "unknown"),
        ("`t`", "t | grep FAIL", 1, "unknown"),
        ("`t`", "t; u", 1, "unknown"),
        ("`t`", "b && t", 1, "unknown"),
        ("`t`", "t && u", 1, "unknown"),
        ("`t`", "b || t", 0, "unknown"),
        ("`t`", "set -e; b; t", 1, "unknown"),
    ] {
        let found = tied(citation, &[(command, code)]).unwrap();
        assert!(found.ends_with(&format!(": {expected}")), "{found}");
    }
}
