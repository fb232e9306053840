//! Some agents load another host's hook settings and drop their arguments, so they run a bare `handoff`. Its
//! prose would reach their model, and its exit code 2 would block their user.

use std::io::{self, IsTerminal, Read};
use std::sync::mpsc;
use std::time::Duration;

use crate::host::Host;

/// How long an event may take to come, where a variable says that we may be a hook and where none does.
const PATIENCE: Duration = Duration::from_secs(1);
const GLANCE: Duration = Duration::from_millis(100);

/// Whether a JSON object comes on stdin. At a terminal, stdin is left alone.
pub fn is_given_event() -> bool {
    if io::stdin().is_terminal() || io::stdout().is_terminal() {
        return false;
    }
    let (sender, receiver) = mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || {
        let mut input = io::stdin().lock();
        // Blanks and a byte order mark may come first.
        let first = input
            .by_ref()
            .bytes()
            .map_while(Result::ok)
            .find(u8::is_ascii_graphic);
        let is_event = first == Some(b'{');
        let _ = sender.send(is_event);
        if is_event {
            // An agent fails a hook that leaves its input unread.
            let _ = io::copy(&mut input, &mut io::sink());
        }
    });
    let may_be_hook = Host::ALL.iter().any(|host| host.launch_dir().is_some());
    let is_event = receiver.recv_timeout(if may_be_hook { PATIENCE } else { GLANCE }) == Ok(true);
    if is_event {
        // This ends when the thread does.
        let _ = receiver.recv_timeout(GLANCE);
    }
    is_event
}
