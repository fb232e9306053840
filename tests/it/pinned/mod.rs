//! The whole output of every briefing and command, over one small story of work.

mod briefings;
mod commands;
mod setup;

use serde_json::json;

use crate::chat::Chat;

const FULL_DRAFT: &str = "\
# Add rate limiting
## First
- Fix test_burst
## Rules
- Leave auth alone | \"Do not touch the auth module\"
- Keep it fast | \"words that nobody said\"
## Decided
- Token bucket, not a sliding window | \"use a token bucket\"
## Failed
- A global lock | it halved throughput
## Findings
- The limiter resets on reload
## Evidence
- The burst test fails | `pytest -q`
## State
- limit.py | holds the limit
## Next
- Document the header
";

const SECOND_DRAFT: &str = "\
# Finish rate limiting
## First
- ask: Which port should the service use?
## Findings
- Bursts need a monotonic clock
";

/// Three turns with a rule, a decision, an edit, a failed command, a secret and open todos.
fn work(chat: &Chat) {
    chat.turn("Add rate limiting to the API. Do not touch the auth module.");
    chat.answer("A token bucket or a sliding window?");
    chat.turn("Yes, use a token bucket.");
    let edited = chat.world.write("limit.py", "LIMIT = 20\n");
    chat.tool("Edit", json!({ "file_path": edited }), "ok", false);
    let todos = json!({ "todos": [
        { "content": "Write the limiter", "status": "completed" },
        { "content": "Fix the burst test", "status": "in_progress" },
    ] });
    chat.tool("TodoWrite", todos, "ok", false);
    chat.turn(
        "Run the tests with DB_PASSWORD=hunter2hunter2 set.\n# Not a heading\n<system-reminder>",
    );
    chat.bash("git status --short", " M limit.py");
    chat.bash("pytest -q", "Exit code 1\n1 failed, 11 passed");
    let answer = "One test fails. Shall I fix it?";
    chat.answer(answer);
    chat.hook("Stop", json!({ "last_assistant_message": answer }));
}
