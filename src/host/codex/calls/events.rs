//! Codex's own events on what became of a call: items in the newer shape, and `…_end` events in the older.

use std::path::Path;

use jiff::Timestamp;

use super::tools::{self, AwaitedCall, PATCH};
use super::{Calls, ReadOptions, ended, patch, ran, take};
use crate::host::codex::rows::{Payload, string, text_of};
use crate::record::{CallResult, Event, Input, Kind, Outcome, Ran};

impl Calls {
    /// This is written when the command exits, which can be turns after it began.
    pub fn command_ended(
        &mut self,
        event: &Payload,
        started: Option<Timestamp>,
        reading: ReadOptions,
        emit: &mut dyn FnMut(Event),
    ) {
        let id = event.call_id();
        if self.read_from_output.contains(&id) {
            return;
        }
        let command = tools::command_line(&event.command.value());
        let is_users = event.source.text() == "user_shell";
        let mut process = event.process_id.text().into_owned();
        let is_it = |call: &AwaitedCall| call.id == id || call.process.as_ref() == Some(&process);
        let running = take(&mut self.running, is_it);
        let call = running.unwrap_or_else(|| {
            let is_it =
                |call: &AwaitedCall| !is_users && command.is_some() && call.command == command;
            self.tell(&id, is_it).unwrap_or_default()
        });
        process = call.process.unwrap_or(process);
        emit(Event::TaskEnded(process));
        let Some(command) = command.or(call.command) else {
            return;
        };
        let id = if call.id.is_empty() { id } else { call.id };
        let output = text_of(&event.aggregated_output);
        if reading.tells_output {
            let (call, text) = (tools::shell_summary(&command), output.clone());
            emit(Event::Output { call, text });
        }
        if is_users {
            return emit(Event::Said(Input {
                kind: Kind::Shell,
                text: command,
                ..Input::default()
            }));
        }
        if event.status.text() == "declined" {
            return emit(ended(&id, Outcome::Failed, "It was not allowed to run."));
        }
        let folder = Some(path_of_url(&event.cwd.text())).filter(|it| !it.is_empty());
        let code = event.exit_code.number();
        let outcome = CallResult::Ran(Ran {
            started: started.or(call.started),
            folder: folder.or(call.path),
            ..ran(command, Some(code.unwrap_or(-1)), output)
        });
        emit(Event::Returned { id, outcome });
    }

    pub fn patch_ended(
        &mut self,
        event: &Payload,
        reading: ReadOptions,
        emit: &mut dyn FnMut(Event),
    ) {
        let id = event.call_id();
        if self.read_from_output.contains(&id) {
            return;
        }
        let changes = event.changes.value();
        let is_it = |call: &AwaitedCall| {
            let mut paths = changes.as_object().into_iter().flatten();
            let first = call.path.as_deref().map(Path::new);
            call.tool == PATCH && paths.any(|(path, _)| Some(Path::new(path)) == first)
        };
        let call = self.tell(&id, is_it);
        let has_steps = call
            .as_ref()
            .is_some_and(|call| call.tool == PATCH && !call.is_unread());
        let id = call.map_or(id, |call| call.id);
        let has_applied = event.status.text() == "completed" || event.success.value() == true;
        for (path, change) in changes.as_object().into_iter().flatten() {
            if !has_steps && !reading.skims {
                emit(Event::Began(patch::step_of_change(&id, path, change)));
            }
            let paths = [Some(path.clone()), string(&change["move_path"])];
            for path in paths.into_iter().flatten().filter(|_| has_applied) {
                let (id, outcome) = (id.clone(), CallResult::Edited(path));
                emit(Event::Returned { id, outcome });
            }
        }
        emit(match has_applied {
            true => ended(&id, Outcome::Done, ""),
            false => ended(&id, Outcome::Failed, &event.stderr.text()),
        });
    }

    /// A script need not print what an MCP server answered, so the step takes it from here.
    pub fn mcp_call_ended(&mut self, event: &Payload, emit: &mut dyn FnMut(Event)) {
        let invocation = event.invocation.value();
        let tool = string(&invocation["tool"]).unwrap_or_else(|| event.tool.text().into_owned());
        let tool = tool.replace(['-', '.'], "_");
        let is_it =
            |call: &AwaitedCall| call.tool.starts_with("mcp__") && call.tool.ends_with(&tool);
        let Some(call) = self.tell(&event.call_id(), is_it) else {
            return;
        };
        let wrapped = event.result.value();
        let result = wrapped.get("Ok").unwrap_or(&wrapped);
        let error = string(&wrapped["Err"]).or_else(|| string(&event.error.value()["message"]));
        let outcome = match error.is_some() || result["isError"] == true {
            true => Outcome::Failed,
            false => Outcome::Done,
        };
        let output = error.unwrap_or_else(|| text_of(&result["content"]));
        emit(ended(&call.id, outcome, &output));
    }

    /// The call that an event is about. One in a script has no id in common with its event, so `is_it` decides.
    fn tell(&mut self, id: &str, is_it: impl Fn(&AwaitedCall) -> bool) -> Option<AwaitedCall> {
        let untold = || {
            self.open
                .iter()
                .enumerate()
                .filter(|(_, call)| !call.is_told)
        };
        let found = untold().rfind(|(_, call)| call.id == id).or_else(|| {
            // The first in the latest script, since older ones may have been interrupted.
            let (_, latest) = untold().rfind(|(_, call)| is_it(call))?;
            let is_beside = |call: &AwaitedCall| call.returns_with() == latest.returns_with();
            untold().find(|(_, call)| is_beside(call) && is_it(call))
        });
        let (at, _) = found?;
        self.open[at].is_told = true;
        Some(self.open[at].clone())
    }
}

/// `file:///a%20b` is `/a b`, and `file:///C:/a` is `C:/a`.
fn path_of_url(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://") else {
        return url.to_owned();
    };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', _, b':', ..] => path[1..].to_owned(),
        _ => path.into_owned(),
    }
}
