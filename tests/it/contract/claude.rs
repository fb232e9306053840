//! Drives a session as Claude Code would write it.

use std::cell::RefCell;
use std::process::Child;
use std::rc::Rc;

use serde_json::json;

use super::Agent;
use crate::chat::Chat;
use crate::world::World;

pub struct Claude {
    pub chat: Chat,
    pub outside: World,
    pub process: Rc<RefCell<Child>>,
}

impl Agent for Claude {
    fn shell(&self) -> &World {
        &self.chat.world
    }

    fn outside(&self) -> &World {
        &self.outside
    }

    fn start_another(&self) -> String {
        Chat::new(&self.outside, &crate::codex::chat::new_id(0)).start("startup")
    }

    fn turn(&self, prompt: &str) -> String {
        self.chat.turn(prompt)
    }

    fn say(&self, prompt: &str) {
        self.chat.say(prompt);
    }

    fn steer(&self, prompt: &str) {
        self.chat
            .queue("enqueue", Some(prompt))
            .queue("remove", None);
    }

    fn inject(&self, text: &str) {
        let row = json!({ "isMeta": true, "message": { "content": text } });
        self.chat.row("user", row);
    }

    fn answer(&self, text: &str) {
        self.chat.answer(text);
    }

    fn run(&self, command: &str, code: i32, output: &str) {
        match code {
            0 => self.chat.bash(command, output),
            _ => self
                .chat
                .bash(command, &format!("Exit code {code}\n{output}")),
        };
    }

    fn begin_run(&self, command: &str) {
        self.chat.call("Bash", json!({ "command": command }));
    }

    fn edit(&self, name: &str) {
        let input = json!({
            "file_path": self.outside.project.join(name), "old_string": "old", "new_string": "new",
        });
        self.chat.tool("Edit", input, "ok", false);
    }

    fn look_up(&self, topic: &str, answer: &str) {
        self.chat.tool(
            "mcp__docs__lookup",
            json!({ "topic": topic }),
            answer,
            false,
        );
    }

    fn search_web(&self, query: &str) {
        self.chat
            .tool("WebSearch", json!({ "query": query }), "", false);
    }

    fn use_skill(&self, folder: &str) {
        self.say("<command-message>deploy</command-message>\n<command-name>/deploy</command-name>");
        self.inject(&format!(
            "Base directory for this skill: {folder}\n\nDo a dry run first."
        ));
    }

    fn start_subagent(&self) {
        let launched = "Async agent launched.\nagentId: a1";
        self.chat
            .tool("Agent", json!({ "description": "audit" }), launched, false);
    }

    fn end_subagent(&self, report: &str) {
        self.say(&format!(
            "<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n\
             <summary>Agent \"audit\" finished</summary>\n<result>{report}</result>\n</task-notification>"
        ));
    }

    fn approve(&self, plan: &str) {
        let approved = "User has approved your plan.";
        self.chat
            .tool("ExitPlanMode", json!({ "plan": plan }), approved, false);
    }

    fn approve_and_clear(&self, plan: &str) -> (Box<dyn Agent>, String) {
        self.chat.call("ExitPlanMode", json!({ "plan": plan }));
        let (chat, told) = self.chat.clear("two");
        let message = json!({ "content": format!("Implement the following plan:\n\n{plan}") });
        chat.row("user", json!({ "message": message, "planContent": plan }));
        let (outside, process) = (self.outside.clone(), self.process.clone());
        (
            Box::new(Self {
                chat,
                outside,
                process,
            }),
            told,
        )
    }

    fn run_by_script(&self, prompt: &str) {
        let world = self.outside.with("CLAUDE_CODE_SESSION_ATTENDED", "0");
        let run = Chat::new(&world, &crate::codex::chat::new_id(0));
        run.start("startup");
        run.row(
            "user",
            json!({ "message": { "content": prompt }, "entrypoint": "sdk-cli" }),
        );
        run.answer("ok")
            .hook("SessionEnd", json!({ "reason": "other" }));
    }

    fn set_goal(&self, goal: &str) {
        self.say(&format!(
            "<command-name>/goal</command-name>\n<command-args>{goal}</command-args>"
        ));
    }

    fn pursue_goal(&self, goal: &str) {
        self.inject(&format!("Stop hook feedback:\n[{goal}]: It is not met."));
    }

    fn plan(&self, step: &str) {
        let input = json!({ "todos": [{ "content": step, "status": "pending" }] });
        self.chat.tool("TodoWrite", input, "ok", false);
    }

    fn rewound(&self, work: &dyn Fn()) {
        let parent = self.chat.parent.get();
        work();
        self.chat.parent.set(parent);
    }

    fn hit_limit(&self) {
        let message = json!({ "model": "<synthetic>", "content": "You've hit your usage limit." });
        let row = json!({ "isApiErrorMessage": true, "error": "rate_limit", "message": message });
        self.chat.row("assistant", row);
    }

    fn stop(&self) -> String {
        let event = self.chat.event("Stop", json!({}));
        self.chat.world.pipe(&["hook"], event).ok().text
    }

    fn compact(&self) -> String {
        self.chat.compact()
    }

    fn clear(&self) -> String {
        self.chat.clear("two").1
    }

    fn crash(&self) {
        let mut process = self.process.borrow_mut();
        process.kill().unwrap();
        process.wait().unwrap();
    }
}
