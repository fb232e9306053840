//! A scratch home with a project in it, and a cleared environment to run the binary in.

#![allow(dead_code)] // The host tests share this file and use part of it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_handoff");
pub const DRAFT: &str = "# Add rate limiting\n## First\n- Fix test_burst\n";

#[derive(Clone)]
pub struct World {
    _temp: std::sync::Arc<tempfile::TempDir>,
    pub home: PathBuf,
    pub project: PathBuf,
    pub env: BTreeMap<String, OsString>,
}

#[derive(Debug)]
pub struct Out {
    pub code: i32,
    pub text: String,
    pub error: String,
}

impl World {
    pub fn without_git() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let home = dunce::canonicalize(temp.path()).unwrap().join("a home");
        let project = home.join("project");
        fs::create_dir_all(&project).unwrap();
        let paths = [
            ("HOME", ""),
            ("USERPROFILE", ""),
            ("HANDOFF_STATE_DIR", "state"),
            ("HANDOFF_CONFIG_DIR", "config"),
            ("CLAUDE_CONFIG_DIR", "claude"),
        ];
        let mut env: BTreeMap<String, OsString> = paths
            .iter()
            .map(|(name, path)| {
                (
                    name.to_string(),
                    home.join(path).components().as_path().into(),
                )
            })
            .collect();
        // Only git's folder, so that no installed copy of handoff or Claude Code is found.
        let git = std::env::split_paths(&std::env::var_os("PATH").unwrap()).find(|dir| {
            dir.join(format!("git{}", std::env::consts::EXE_SUFFIX))
                .exists()
        });
        let system = if cfg!(unix) {
            vec!["/usr/bin".into(), "/bin".into()]
        } else {
            vec![]
        };
        let path = [home.join("bin")]
            .into_iter()
            .chain(git.filter(|_| cfg!(windows) || !Path::new("/usr/bin/git").exists()))
            .chain(system);
        env.insert("PATH".into(), std::env::join_paths(path).unwrap());
        env.extend(
            ["SYSTEMROOT", "TEMP"]
                .iter()
                .filter_map(|name| Some((name.to_string(), std::env::var_os(name)?))),
        );
        env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
        let world = Self {
            _temp: temp.into(),
            home,
            project,
            env,
        };
        world.write(
            "../.gitconfig",
            "[user]\nname = Dev\nemail = dev@example.invalid\n[init]\ndefaultBranch = main\n\
             [maintenance]\nauto = false\n[gc]\nauto = 0\n",
        );
        world
    }

    pub fn new() -> Self {
        let world = Self::without_git();
        world.git("init -q");
        world.write("limit.py", "LIMIT = 10\n");
        // Dated long ago, so that it never falls in the second in which a session begins.
        let past = world.with("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
        past.commit("start");
        world
    }

    pub fn with(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut world = self.clone();
        world.env.insert(name.into(), value.into());
        world
    }

    /// The same user, in another folder of their home.
    pub fn at(&self, folder: &str) -> Self {
        Self {
            project: self.home.join(folder),
            ..self.clone()
        }
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(&self.project)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    pub fn spawn(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Child {
        feed(self.command(BINARY).args(arguments), input)
    }

    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Out {
        Out::of(self.spawn(arguments, input))
    }

    pub fn run(&self, arguments: &[&str]) -> Out {
        self.pipe(arguments, "")
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat()).json()
    }

    /// Returns the new handoff's id.
    pub fn save(&self, flags: &[&str], draft: &str) -> String {
        self.pipe(&[&["save", "--json"], flags].concat(), draft)
            .ok()
            .json()["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn git(&self, arguments: &str) -> String {
        let out = Out::of(feed(self.command("git").args(arguments.split(' ')), ""));
        assert_eq!(out.code, 0, "{out:?}");
        out.text
    }

    pub fn commit(&self, message: &str) {
        self.git("add -A");
        self.git(&format!("commit -q --allow-empty -m {message}"));
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = path
            .as_ref()
            .strip_prefix("..")
            .map_or_else(|_| self.project.join(&path), |rest| self.home.join(rest));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    /// A path in the state directory.
    pub fn state(&self, path: &str) -> PathBuf {
        self.home.join("state").join(path).components().collect()
    }

    pub fn session_file(&self, session: &str) -> PathBuf {
        self.state(&format!("sessions/{session}.json"))
    }

    pub fn record_file(&self, session: &str) -> PathBuf {
        self.state(&format!("records/{session}.json"))
    }

    pub fn snapshot_file(&self, session: &str) -> PathBuf {
        self.state(&format!("snapshots/{session}.json"))
    }

    /// A session's record, as it is stored.
    pub fn stored_record(&self, session: &str) -> String {
        self.read(self.record_file(session))
    }

    /// The errors that hooks swallowed.
    pub fn errors(&self) -> String {
        fs::read_to_string(self.state("errors.log")).unwrap_or_default()
    }

    /// The names and contents of all files but the hosts' own.
    pub fn all_stored(&self) -> String {
        let mut files = tree(&self.home);
        let hosts = [self.home.join("claude"), self.home.join(".codex")];
        files.retain(|path, _| !hosts.iter().any(|folder| path.starts_with(folder)));
        let each = files
            .iter()
            .map(|(path, text)| format!("{}\n{text}\n", path.display()));
        each.collect()
    }

    /// Wine gives the time of the last change in its place.
    pub fn keeps_time_of_creation(&self) -> bool {
        let folder = self.project.metadata().unwrap();
        let is_change = |time| cfg!(windows) && folder.modified().ok() == Some(time);
        folder.created().is_ok_and(|time| !is_change(time))
    }

    pub fn has(&self, path: &str) -> bool {
        self.project.join(path).exists()
    }

    /// Puts a shell script on PATH.
    #[cfg(unix)]
    pub fn program(&self, name: &str, script: &str) -> PathBuf {
        let (source, path) = (
            self.write("../script", format!("#!/bin/sh\n{script}\n")),
            self.home.join("bin").join(name),
        );
        self.copy_program(&source, &path);
        path
    }

    /// Another process does the copying: a file that we held open while a test forked could not be run.
    #[cfg(unix)]
    pub fn copy_program(&self, from: &Path, to: &Path) {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        assert!(
            self.command("install")
                .arg(from)
                .arg(to)
                .status()
                .unwrap()
                .success()
        );
    }
}

pub fn feed(command: &mut Command, input: impl AsRef<[u8]>) -> Child {
    let mut child = command.spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    child
}

/// Every file under a folder, with its content. The folder must be there, or any check of them would pass.
#[track_caller]
pub fn tree(folder: &Path) -> BTreeMap<PathBuf, String> {
    let entries = fs::read_dir(folder)
        .unwrap_or_else(|error| panic!("{}: {error}", folder.display()))
        .map(|entry| entry.unwrap().path());
    let read =
        |path: &Path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
    entries
        .flat_map(|path| {
            if path.is_dir() {
                tree(&path)
            } else {
                [(path.clone(), read(&path))].into()
            }
        })
        .collect()
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name)
}

impl Out {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            text: String::from_utf8(output.stdout).unwrap(),
            error: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!((self.code, self.error.as_str()), (0, ""), "{}", self.text);
        self
    }

    /// Checks the exit code, and returns all that was printed.
    #[track_caller]
    pub fn exits(self, code: i32) -> String {
        assert_eq!(self.code, code, "{self:#?}");
        self.text + &self.error
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

pub trait Text {
    fn has(&self, parts: &[&str]) -> &Self;
    fn lacks(&self, parts: &[&str]) -> &Self;
}

impl Text for str {
    #[track_caller]
    fn has(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(self.contains(part), "no {part:?} in:\n{self}");
        }
        self
    }

    #[track_caller]
    fn lacks(&self, parts: &[&str]) -> &Self {
        for part in parts {
            assert!(!self.contains(part), "{part:?} in:\n{self}");
        }
        self
    }
}
