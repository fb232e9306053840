//! The fail-open shell. Whatever happens inside it, a hook exits 0 in time, with nothing on stderr.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use crate::host::Host;
use crate::host::event::Moment;
use crate::state::{StateDir, log};

/// The end of a session has the shortest deadline, and until the input is read, any event could be one.
static COULD_BE_END: AtomicBool = AtomicBool::new(true);

pub fn main(host: Host) {
    std::panic::set_hook(Box::new(|panic| swallow(&format!("panic: {panic}"))));
    let watchdog = std::thread::Builder::new().stack_size(256 << 10);
    let _ = watchdog.spawn(move || exit_at_deadline(host));
    if let Ok(Err(error)) = std::panic::catch_unwind(|| run(host)) {
        swallow(&format!("{error:#}"));
    }
}

fn run(host: Host) -> Result<()> {
    let Some(event) = host.read_event(std::io::stdin().lock())? else {
        return Ok(());
    };
    COULD_BE_END.store(
        matches!(event.moment, Moment::End { .. }),
        Ordering::Relaxed,
    );
    #[cfg(debug_assertions)]
    assert!(
        crate::sys::env::var("HANDOFF_TEST_PANIC").is_none(),
        "a test asked for this"
    );
    let name = event.name;
    if let Some(reply) = super::handle(host, event)? {
        writeln!(std::io::stdout(), "{}", host.write_reply(name, &reply))?;
    }
    Ok(())
}

fn exit_at_deadline(host: Host) {
    let facts = host.facts();
    std::thread::sleep(facts.end_deadline);
    if !COULD_BE_END.load(Ordering::Relaxed) {
        std::thread::sleep(facts.hook_deadline - facts.end_deadline);
    }
    swallow("a hook ran out of time, or its input never came");
    std::process::exit(0);
}

fn swallow(message: &str) {
    if let Ok(state) = StateDir::locate() {
        log::append(&state, message);
    }
}
