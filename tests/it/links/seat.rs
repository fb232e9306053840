//! A terminal with a session of either host in it, driven a whole turn at a time with every hook.

use std::cell::RefCell;
use std::path::PathBuf;
use std::process::Child;
use std::rc::Rc;

use serde_json::{Value, json};

use crate::chat::{Chat, terminal};
use crate::codex::chat::{CodexChat, Shape, new_id};
use crate::world::{DRAFT, Out, World};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Host {
    Claude,
    Codex,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fork {
    /// `/branch`, in the same terminal. Each copied row names the parent.
    Branch,
    /// `--fork-session`. The copy is written after the start, and only its responses name the parent.
    Flag,
    /// `/background` and `/fork`. The same, but that a job's file names the parent at the start.
    Job,
    Codex,
}

pub const FORKS: [Fork; 4] = [Fork::Branch, Fork::Flag, Fork::Job, Fork::Codex];

pub struct Seat {
    pub id: String,
    /// What the model was told at the start.
    pub told: String,
    outside: World,
    agent: Agent,
}

enum Agent {
    Claude(Chat, Rc<RefCell<Child>>),
    Codex(CodexChat),
}

pub fn in_both_hosts(test: impl Fn(&World, Host)) {
    for host in [Host::Claude, Host::Codex] {
        println!("in {host:?}");
        test(&World::new(), host);
    }
}

pub fn in_every_fork(test: impl Fn(&World, Host, Fork)) {
    for fork in FORKS {
        println!("in a fork of kind {fork:?}");
        test(&World::new(), fork.host(), fork);
    }
}

pub fn with_rule(quote: &str) -> String {
    format!("{DRAFT}## Rules\n- A rule | \"{quote}\"")
}

impl Fork {
    pub fn host(self) -> Host {
        match self {
            Fork::Codex => Host::Codex,
            _ => Host::Claude,
        }
    }
}

impl Seat {
    pub fn open(world: &World, host: Host) -> Self {
        let agent = match host {
            Host::Claude => {
                let (inside, process) = terminal(world);
                Agent::Claude(Chat::new(&inside, &claude_id()), Rc::new(process.into()))
            }
            Host::Codex => Agent::Codex(CodexChat::new(world)),
        };
        Self::start(world, agent, "startup")
    }

    /// `claude -p` or `codex exec`, from its start to its end.
    pub fn script(world: &World, host: Host, prompt: &str) {
        let seat = match host {
            Host::Claude => Self::open(&world.with("CLAUDE_CODE_SESSION_ATTENDED", "0"), host),
            Host::Codex => {
                let chat = CodexChat::with(world, Shape::Items, json!({ "source": "exec" }));
                Self::start(world, Agent::Codex(chat), "startup")
            }
        };
        seat.ask(prompt);
        seat.close();
    }

    fn start(world: &World, agent: Agent, source: &str) -> Self {
        let (id, told) = match &agent {
            Agent::Claude(chat, _) => (chat.id.clone(), chat.start(source)),
            Agent::Codex(chat) => (chat.id.clone(), chat.start(source)),
        };
        let outside = world.clone();
        Self {
            id,
            told,
            outside,
            agent,
        }
    }

    /// Where the model's commands run.
    pub fn shell(&self) -> &World {
        match &self.agent {
            Agent::Claude(chat, _) => &chat.world,
            Agent::Codex(chat) => &chat.world,
        }
    }

    pub fn transcript(&self) -> PathBuf {
        match &self.agent {
            Agent::Claude(chat, _) => chat.transcript.clone(),
            Agent::Codex(chat) => chat.rollout.borrow().clone(),
        }
    }

    pub fn hook(&self, name: &str, fields: Value) -> String {
        match &self.agent {
            Agent::Claude(chat, _) => chat.hook(name, fields),
            Agent::Codex(chat) => chat.hook(name, fields),
        }
    }

    /// Begins a turn. Returns what the prompt's hook told the model.
    pub fn ask(&self, prompt: &str) -> String {
        let told = self.hook("UserPromptSubmit", json!({ "prompt": prompt }));
        match &self.agent {
            Agent::Claude(chat, _) => _ = chat.say(prompt),
            Agent::Codex(chat) => _ = chat.say(prompt),
        }
        told
    }

    /// Ends the turn.
    pub fn answer(&self, text: &str) {
        match &self.agent {
            Agent::Claude(chat, _) => _ = chat.answer(text),
            Agent::Codex(chat) => chat.answer(text).event("task_complete", json!({})),
        }
        self.hook("Stop", json!({ "last_assistant_message": text }));
    }

    pub fn turn(&self, prompt: &str) -> String {
        let told = self.ask(prompt);
        self.answer("ok");
        told
    }

    pub fn run(&self, command: &str, code: i32, output: &str) {
        match &self.agent {
            Agent::Claude(chat, _) if code == 0 => _ = chat.bash(command, output),
            Agent::Claude(chat, _) => {
                _ = chat.bash(command, &format!("Exit code {code}\n{output}"))
            }
            Agent::Codex(chat) => chat.run(command, code, output),
        }
    }

    pub fn todo(&self, step: &str) {
        match &self.agent {
            Agent::Claude(chat, _) => {
                let input = json!({ "todos": [{ "content": step, "status": "pending" }] });
                chat.tool("TodoWrite", input, "ok", false);
            }
            Agent::Codex(chat) => {
                let plan = json!({ "plan": [{ "step": step, "status": "pending" }] });
                chat.finish(&chat.call("update_plan", plan), "Plan updated", json!({}));
            }
        }
    }

    /// Runs `handoff` as the model would.
    pub fn handoff(&self, arguments: &[&str], input: &str) -> Out {
        self.note(arguments, self.shell().pipe(arguments, input))
    }

    /// Puts a run of `handoff` in the transcript.
    pub fn note(&self, arguments: &[&str], out: Out) -> Out {
        self.run(
            &format!("handoff {}", arguments.join(" ")),
            out.code,
            &out.text,
        );
        out
    }

    /// A turn in which the model saves. Returns what `save --json` printed.
    pub fn save(&self, flags: &[&str], draft: &str) -> Value {
        self.ask("Save our place.");
        let saved = self.handoff(&[&["save", "--json"], flags].concat(), draft);
        self.answer("Saved.");
        saved.ok().json()
    }

    /// A turn in which the model runs `resume` or `recover`. Returns the briefing.
    pub fn take_over(&self, arguments: &[&str]) -> String {
        self.ask("Pick that work up.");
        let briefing = self.handoff(arguments, "").ok().text;
        self.answer("I have it.");
        briefing
    }

    /// Whether a save takes these for the user's words.
    pub fn proves(&self, quote: &str) -> bool {
        self.save(&[], &with_rule(quote))["proved"] == 1
    }

    pub fn compact(&self) -> String {
        match &self.agent {
            Agent::Claude(chat, _) => {
                // Later briefings are sized by it.
                let usual = chat.tokens.replace(150_000);
                let briefing = chat.compact();
                chat.tokens.set(usual);
                briefing
            }
            Agent::Codex(chat) => chat.compact(),
        }
    }

    pub fn clear(&self) -> Self {
        match &self.agent {
            Agent::Claude(chat, process) => {
                chat.hook("SessionEnd", json!({ "reason": "clear" }));
                let next = Agent::Claude(Chat::new(&chat.world, &claude_id()), process.clone());
                Self::start(&self.outside, next, "clear")
            }
            Agent::Codex(chat) => {
                let next = Agent::Codex(CodexChat::new(&self.outside));
                let next = Self::start(&self.outside, next, "clear");
                chat.unload();
                next
            }
        }
    }

    pub fn fork(&self, kind: Fork) -> Self {
        let (parent, process) = match &self.agent {
            Agent::Claude(chat, process) => (chat, process),
            Agent::Codex(chat) => {
                return Self::start(&self.outside, Agent::Codex(chat.fork()), "fork");
            }
        };
        if kind == Fork::Branch {
            let chat = Chat::new(&parent.world, &claude_id());
            chat.copy(parent, true);
            return Self::start(&self.outside, Agent::Claude(chat, process.clone()), "fork");
        }
        let ((mut inside, process), id) = (terminal(&self.outside), claude_id());
        if kind == Fork::Job {
            let job = json!({ "forkParentSessionId": self.id }).to_string();
            let file = inside.write(format!("../claude/jobs/{id}/state.json"), job);
            inside = inside.with("CLAUDE_JOB_DIR", file.parent().unwrap());
        }
        let agent = Agent::Claude(Chat::new(&inside, &id), Rc::new(process.into()));
        let fork = Self::start(&self.outside, agent, "fork");
        if let Agent::Claude(chat, _) = &fork.agent {
            chat.copy(parent, false);
        }
        fork
    }

    /// A place to rewind to.
    pub fn here(&self) -> Value {
        match &self.agent {
            Agent::Claude(chat, _) => json!(chat.parent.get()),
            Agent::Codex(chat) => chat.here(),
        }
    }

    /// Claude Code's transcript shows it only with the next prompt.
    pub fn rewind(&self, place: &Value) {
        match &self.agent {
            Agent::Claude(chat, _) => chat.parent.set(place.as_u64().unwrap() as usize),
            Agent::Codex(chat) => chat.rewind(place),
        }
    }

    pub fn crash(&self) {
        match &self.agent {
            Agent::Claude(_, process) => {
                process.borrow_mut().kill().unwrap();
                process.borrow_mut().wait().unwrap();
            }
            Agent::Codex(chat) => chat.kill(),
        }
    }

    pub fn close(&self) {
        self.hook("SessionEnd", json!({ "reason": "other" }));
        self.crash();
    }
}

/// Unlike a UUID of version 7, it differs from the others in its first letters.
fn claude_id() -> String {
    new_id(0).chars().rev().collect()
}
