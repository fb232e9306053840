//! Runs other programs, always under a deadline unless they take over the terminal.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::{env, files};

const OUTPUT_BYTES: u64 = 64 << 20;

pub struct Program {
    pub command: Command,
    name: String,
    input: Option<String>,
}

pub struct Output {
    pub code: Option<i32>,
    pub text: String,
}

/// A program for the user to work in, once we are done.
#[derive(Clone)]
pub struct Successor {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub folder: PathBuf,
    /// What it reads in place of the terminal.
    pub input: Option<String>,
}

impl Successor {
    /// On Unix it replaces this process, so that signals and job control are all its own.
    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    pub fn run(&self) -> Result<ExitCode> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .current_dir(&self.folder)
            .env("PWD", &self.folder);
        if let Some(input) = &self.input {
            // A prompt is far smaller than a pipe, so this does not wait for a reader.
            let (reader, mut writer) = std::io::pipe()?;
            writer.write_all(input.as_bytes())?;
            command.stdin(reader);
        }
        #[cfg(unix)]
        let ended = Err(std::os::unix::process::CommandExt::exec(&mut command));
        #[cfg(not(unix))]
        let ended = command.status();
        let status: std::process::ExitStatus =
            ended.with_context(|| format!("cannot start {}", self.program.display()))?;
        let code = status.code().and_then(|code| u8::try_from(code).ok());
        Ok(ExitCode::from(code.unwrap_or(2)))
    }
}

impl Program {
    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    pub fn new(
        name: &str,
        folder: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Self> {
        let mut command = Command::new(
            env::find_program(name).with_context(|| format!("{name} is not on PATH"))?,
        );
        // A child that kept our own output open would hold up the host.
        command
            .args(arguments)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        Ok(Self {
            command,
            name: name.to_owned(),
            input: None,
        })
    }

    pub fn input(mut self, text: String) -> Self {
        self.command.stdin(Stdio::piped());
        Self {
            input: Some(text),
            ..self
        }
    }

    pub fn run(mut self, deadline: Duration) -> Result<Output> {
        let start = Instant::now();
        let mut child = self
            .command
            .spawn()
            .with_context(|| format!("cannot start {}", self.name))?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take().context("no pipe")?;
        let (sender, receiver) = mpsc::channel();
        // A program may stop reading until its output is taken, so each pipe has a thread.
        if let (Some(mut stdin), Some(text)) = (stdin, self.input) {
            std::thread::spawn(move || stdin.write_all(text.as_bytes()));
        }
        std::thread::spawn(move || sender.send(files::read_up_to(stdout, OUTPUT_BYTES)));
        if let Ok(Ok(bytes)) = receiver.recv_timeout(deadline) {
            while start.elapsed() < deadline {
                if let Some(status) = child.try_wait()? {
                    return Ok(Output {
                        code: status.code(),
                        text: String::from_utf8_lossy(&bytes).into_owned(),
                    });
                }
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        kill(&mut child);
        bail!("{} gave no usable answer within {deadline:.1?}", self.name)
    }

    /// The output of a run that succeeded.
    pub fn text(self, deadline: Duration) -> Result<String> {
        let name = self.name.clone();
        match self.run(deadline)? {
            Output {
                code: Some(0),
                text,
            } => Ok(text),
            Output { code, .. } => bail!("{name} failed with exit status {}", code.unwrap_or(-1)),
        }
    }
}

fn kill(child: &mut Child) {
    #[cfg(unix)]
    if let Ok(group) = i32::try_from(child.id()) {
        // SAFETY: no memory is involved. The child leads this group and is not yet reaped, so the id is its own.
        unsafe { libc::kill(-group, libc::SIGKILL) };
    }
    // No wait: a process stuck on a dead disk would take us with it.
    let _ = child.kill();
}
