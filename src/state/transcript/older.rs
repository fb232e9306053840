//! The older entries of a kept reading: a file that only grows, with one partial record on each line.

use std::fs::{File, OpenOptions};
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};

use crate::record::Record;
use crate::sys::files;

pub struct Older {
    path: PathBuf,
    /// How much of the file counts.
    bytes: u64,
    /// The parts that come after the file's, and could not be added to it.
    unstored: Vec<Record>,
    /// Why the file lacks a part.
    failure: Option<String>,
}

impl Older {
    pub fn new(path: PathBuf, bytes: u64) -> Self {
        Self {
            path,
            bytes,
            unstored: Vec::new(),
            failure: None,
        }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.path.clone(), 0);
    }

    /// Removes the file of the reading before a restart, which may hold words that are to go.
    pub fn erase_if_void(&self) {
        if self.bytes == 0 {
            let _ = files::remove(&self.path);
        }
    }

    /// Adds a part to the file if it may. Failing that, it stays in memory only if `is_needed`.
    pub fn add(&mut self, part: Record, may_store: bool, is_needed: bool) {
        if part.has_no_entries() {
            return;
        }
        if may_store && self.failure.is_none() {
            match self.append(&part) {
                Ok(()) => return,
                Err(error) => self.failure = Some(format!("{error:#}")),
            }
        }
        if is_needed {
            self.unstored.push(part);
        }
    }

    /// How much of the file counts, provided that it holds every part.
    pub fn stored_bytes(&self) -> Result<u64> {
        match &self.failure {
            Some(failure) => Err(anyhow!("{failure}")),
            None => Ok(self.bytes),
        }
    }

    /// Every part, oldest first. A damaged line costs only its own part.
    pub fn all(&self) -> Vec<Record> {
        let mut parts = Vec::new();
        if let Ok(file) = files::open(&self.path) {
            for line in BufReader::new(file.take(self.bytes))
                .split(b'\n')
                .map_while(Result::ok)
            {
                let json = String::from_utf8_lossy(&line);
                parts.extend(serde_json::from_str::<Record>(&json));
            }
        }
        parts.extend_from_slice(&self.unstored);
        parts
    }

    fn append(&mut self, part: &Record) -> Result<()> {
        let mut line = files::to_json(part)?;
        line.push(b'\n');
        let write = |mut file: File| {
            file.set_len(self.bytes)?;
            file.seek(SeekFrom::End(0))?;
            file.write_all(&line)
        };
        files::open_with(OpenOptions::new().create(true).write(true), &self.path)
            .and_then(write)
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        self.bytes += line.len() as u64;
        Ok(())
    }
}
