//! Drives a session as Codex would write it.

use serde_json::json;

use super::Agent;
use crate::codex::chat::{CodexChat, Shape};
use crate::world::World;

impl Agent for CodexChat {
    fn shell(&self) -> &World {
        &self.world
    }

    fn outside(&self) -> &World {
        &self.outside
    }

    fn start_another(&self) -> String {
        let other = CodexChat::new(&self.outside);
        let told = other.start("startup");
        other.unload();
        told
    }

    fn turn(&self, prompt: &str) -> String {
        self.turn(prompt)
    }

    fn say(&self, prompt: &str) {
        self.say(prompt);
    }

    fn steer(&self, prompt: &str) {
        self.steer(prompt);
    }

    fn inject(&self, text: &str) {
        self.inject(text);
    }

    fn answer(&self, text: &str) {
        self.answer(text);
    }

    fn run(&self, command: &str, code: i32, output: &str) {
        self.run(command, code, output);
    }

    fn begin_run(&self, command: &str) {
        self.call("exec_command", json!({ "cmd": command }));
    }

    fn edit(&self, name: &str) {
        self.edit(name);
    }

    fn look_up(&self, topic: &str, answer: &str) {
        let call = self.call("mcp__docs__lookup", json!({ "topic": topic }));
        let result = json!({ "content": [{ "type": "text", "text": answer }] });
        match self.shape {
            Shape::Items => {
                self.item(json!({ "type": "McpToolCall", "tool": "lookup", "result": result }));
            }
            _ => {
                let ended =
                    json!({ "invocation": { "tool": "lookup" }, "result": { "Ok": result } });
                self.event("mcp_tool_call_end", ended);
            }
        }
        self.finish(&call, answer, result);
    }

    fn search_web(&self, query: &str) {
        let action = json!({ "type": "search", "query": query });
        self.row(
            "response_item",
            json!({ "type": "web_search_call", "action": action }),
        );
    }

    fn use_skill(&self, folder: &str) {
        self.say("$deploy").inject(&format!(
            "<skill>\n<name>deploy</name>\n<path>{folder}/SKILL.md</path>\nDo a dry run first.\n</skill>"
        ));
    }

    fn start_subagent(&self) {
        let call = self.call("spawn_agent", json!({ "task_name": "audit" }));
        let started = json!({ "kind": "started", "agent_path": "/root/audit" });
        self.event("sub_agent_activity", started);
        self.output(&call, r#"{"task_name":"/root/audit"}"#);
    }

    fn end_subagent(&self, report: &str) {
        let content =
            json!([{ "text": format!("Message Type: FINAL_ANSWER\nPayload:\n{report}") }]);
        let message =
            json!({ "type": "agent_message", "author": "/root/audit", "content": content });
        self.row("response_item", message);
    }

    fn approve(&self, plan: &str) {
        self.propose(plan);
        self.say("Implement the plan.");
    }

    fn approve_and_clear(&self, plan: &str) -> (Box<dyn Agent>, String) {
        self.propose(plan);
        self.fire("Stop", json!({}));
        let file = self
            .world
            .write("../.codex/attachments/a/approved-plan.md", plan);
        let prompt = format!(
            "Read the approved plan at {} and implement it.",
            file.display()
        );
        let next = CodexChat::with(&self.outside, self.shape, json!({}));
        let told =
            next.start("clear") + &next.hook("UserPromptSubmit", json!({ "prompt": prompt }));
        next.say(&prompt);
        (Box::new(next), told)
    }

    fn run_by_script(&self, prompt: &str) {
        let run = CodexChat::with(&self.outside, self.shape, json!({ "source": "exec" }));
        run.start("startup");
        run.turn(prompt);
        run.unload();
    }

    fn set_goal(&self, goal: &str) {
        self.inject(&format!(
            "<codex_internal_context source=\"user_goal\">\nUser set the goal: {}\n</codex_internal_context>",
            json!(goal)
        ));
        self.event(
            "thread_goal_updated",
            json!({ "goal": { "objective": goal } }),
        );
        self.event(
            "task_started",
            json!({ "turn_attribution": { "turn_trigger": "goal" } }),
        );
    }

    fn pursue_goal(&self, _: &str) {
        self.event("task_complete", json!({}));
        self.event(
            "task_started",
            json!({ "turn_attribution": { "turn_trigger": "goal" } }),
        );
    }

    fn plan(&self, step: &str) {
        let plan = json!({ "plan": [{ "step": step, "status": "pending" }] });
        self.finish(&self.call("update_plan", plan), "Plan updated", json!({}));
    }

    fn rewound(&self, work: &dyn Fn()) {
        let place = self.here();
        work();
        match self.shape {
            Shape::Items => self.rewind(&place),
            _ => self.event("thread_rolled_back", json!({ "num_turns": 1 })),
        }
    }

    fn hit_limit(&self) {
        self.hit_limit();
    }

    fn stop(&self) -> String {
        self.fire("Stop", json!({})).text
    }

    fn compact(&self) -> String {
        self.compact()
    }

    fn clear(&self) -> String {
        CodexChat::new(&self.outside).start("clear")
    }

    fn crash(&self) {
        self.kill();
    }
}
