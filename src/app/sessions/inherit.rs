//! What a session inherits: the sessions that it took over from, each up to a place.
//!
//! A takeover is some receipts with one time: a `Linked` one for each session, and a `Received` one for the handoff.
//! They are written at that moment, so nothing that is said or saved elsewhere later can change it.

use jiff::Timestamp;

use crate::app::records::{self, Extent};
use crate::app::workspace::Workspace;
use crate::app::{ledger, threads};
use crate::record::{Ending, Link, Place, Receipt, ReceiptKind, Record, SessionId, TurnSet};
use crate::state::SessionState;
use crate::store::StoredHandoff;

/// How many sessions back a conversation reaches. Rules reach further, as handoffs carry them.
const SESSIONS: usize = 20;

/// A session, and as much of its record as was taken over.
pub type Inherited = (SessionId, Record);

/// A link, as the session that holds it sees it.
struct Stop {
    link: Link,
    /// Takeovers of other threads are passed over: the session had turned to other work since.
    thread: Option<String>,
    /// What a fork dropped or rewound of the turns that it copied. They stay in the parent's own record.
    hidden: TurnSet,
}

/// The sessions before this one, oldest first.
pub fn earlier(workspace: &Workspace, id: &SessionId, extent: Extent) -> Vec<Inherited> {
    earlier_without(workspace, id, &TurnSet::default(), extent)
}

/// The same, as they will be once the session has dropped these turns.
pub fn earlier_without(
    workspace: &Workspace,
    id: &SessionId,
    turns: &TurnSet,
    extent: Extent,
) -> Vec<Inherited> {
    let own = Stop {
        link: Link {
            session: id.clone(),
            until: Place::END,
        },
        thread: None,
        hidden: turns.clone(),
    };
    let mut stops = Vec::new();
    visit(workspace, &mut stops, vec![own]);
    stops.remove(0);
    read(workspace, stops, extent)
}

/// The linked sessions and all before them, oldest first.
pub fn through(
    workspace: &Workspace,
    links: &[Link],
    thread: &str,
    extent: Extent,
) -> Vec<Inherited> {
    let first = links.iter().map(|link| Stop {
        link: link.clone(),
        thread: Some(thread.to_owned()),
        hidden: TurnSet::default(),
    });
    let mut stops = Vec::new();
    visit(workspace, &mut stops, first.collect());
    read(workspace, stops, extent)
}

/// All of a session, as it stands now.
pub fn link_to(workspace: &Workspace, id: &SessionId) -> Link {
    let record = records::load(workspace, id, Extent::Recent);
    Link {
        session: id.clone(),
        // Its end is not known yet, and must not be lost for that.
        until: if record.unread_bytes > 0 {
            Place::END
        } else {
            record.end()
        },
    }
}

/// What comes with a handoff, oldest first: the session that saved it, then those that had it, worked on and have
/// stopped. What is said in another open terminal is for that one alone, and so is what a script said to a person's handoff.
pub fn behind(workspace: &Workspace, stored: &StoredHandoff) -> Vec<Link> {
    let mut stopped = followers(workspace, stored, Timestamp::MAX);
    let is_left_out = |session: SessionState| {
        (session.is_script() && !threads::is_by_script(workspace, stored))
            || is_open(workspace, session)
    };
    stopped.retain(|id| !workspace.state.session(id).is_some_and(is_left_out));
    let sessions = saver(workspace, stored).into_iter().chain(stopped);
    sessions
        .map(|id| link_within(workspace, &id, stored.thread()))
        .collect()
}

/// All of a session up to the turn in which it turned from this thread to another.
fn link_within(workspace: &Workspace, id: &SessionId, thread: &str) -> Link {
    let mut link = link_to(workspace, id);
    let receipts = ledger::of(workspace, id);
    for receipt in receipts.iter().rev().filter(|it| it.is_of_handoff()) {
        let stored = threads::of_receipt(workspace, receipt);
        if stored.is_none_or(|stored| stored.thread() == thread) {
            link.until.turn = link.until.turn.max(receipt.turn);
            break;
        }
        link.until.turn = receipt.turn.saturating_sub(1);
    }
    link
}

/// One that its host has stopped, as at a usage limit, is waiting to be taken over.
fn is_open(workspace: &Workspace, session: SessionState) -> bool {
    session.is_running()
        && !matches!(
            records::load(workspace, &session.id, Extent::Recent).ending,
            Ending::Failed(_)
        )
}

/// The session that saved a handoff or, if it was saved at a shell, the latest before it in its thread. Nobody
/// else's file has one: it could name any session of this user's, and put words in their mouth.
pub fn saver(workspace: &Workspace, stored: &StoredHandoff) -> Option<SessionId> {
    let parent_of = |stored: &StoredHandoff| threads::parent_of(workspace, stored);
    let mut thread = std::iter::successors(Some(stored.clone()), parent_of).take(SESSIONS);
    thread.find_map(|stored| stored.saver())
}

/// The other sessions that had a handoff by `time`, did some work, and had saved nothing since. Latest last.
pub fn followers(workspace: &Workspace, stored: &StoredHandoff, time: Timestamp) -> Vec<SessionId> {
    let folder = workspace.user_receipts();
    // A fork has a receipt for its parent's save.
    let kinds = [ReceiptKind::Received, ReceiptKind::Saved];
    let mut holders = kinds
        .map(|kind| folder.of_hash(&stored.hash, kind))
        .concat();
    holders.sort_by_key(|(_, receipt)| std::cmp::Reverse(receipt.at));
    let mut followers = Vec::new();
    for (id, had) in holders {
        let is_later_save = |receipt: &Receipt| {
            receipt.action == ReceiptKind::Saved && receipt.at > had.at && receipt.at <= time
        };
        // A takeover that was rewound is not among them.
        let still_has_it = |receipts: Vec<Receipt>| {
            receipts.iter().any(|receipt| receipt.hash == had.hash)
                && !receipts.iter().any(is_later_save)
        };
        let is_follower = had.at < time
            && followers.len() < SESSIONS / 2
            && !followers.contains(&id)
            && !workspace.is_caller(&id)
            && stored.session().as_ref() != Some(&id)
            && still_has_it(ledger::of(workspace, &id))
            && records::load(workspace, &id, Extent::Recent).has_work();
        if is_follower {
            followers.insert(0, id);
        }
    }
    followers
}

/// Follows links from the latest back, and adds them to `stops` in that order. `next` are oldest first.
fn visit(workspace: &Workspace, stops: &mut Vec<Stop>, next: Vec<Stop>) {
    let mut unvisited = Vec::new();
    for stop in next.into_iter().rev() {
        match stops
            .iter()
            .position(|known| known.link.session == stop.link.session)
        {
            Some(at) if stops[at].link.until < stop.link.until => {
                stops[at] = stop;
                unvisited.push(at);
            }
            None if stops.len() <= SESSIONS => {
                unvisited.push(stops.len());
                stops.push(stop);
            }
            _ => {}
        }
    }
    for at in unvisited {
        for takeover in takeovers(workspace, &stops[at]).into_iter().rev() {
            visit(workspace, stops, takeover);
        }
    }
}

/// What a session had taken over by a stop, oldest first.
fn takeovers(workspace: &Workspace, stop: &Stop) -> Vec<Vec<Stop>> {
    let session = &stop.link.session;
    let record = records::load(workspace, session, Extent::Recent);
    let fork_point = records::fork_point(workspace, &record, Extent::Recent);
    let mut dropped = records::dropped(workspace, session);
    dropped.add(&stop.hidden);
    let receipts = ledger::up_to(workspace, &stop.link);

    // What a fork copied of its parent's takeovers comes through the parent.
    let copied = 1..=record.turns_before();
    let mut found = Vec::new();
    for receipts in receipts.chunk_by(|one, next| one.at == next.at) {
        let turn = receipts[0].turn;
        // Whoever drops the start of a session drops what came before it too.
        if dropped.has_all_through(turn) || copied.contains(&turn) {
            continue;
        }
        let received = receipts
            .iter()
            .find(|receipt| receipt.action == ReceiptKind::Received);
        let handoff = received.and_then(|receipt| threads::of_receipt(workspace, receipt));
        let thread = handoff.as_ref().map(|stored| stored.thread().to_owned());
        if thread.is_some() && stop.thread.is_some() && thread != stop.thread {
            continue;
        }
        let stops = links_in(workspace, receipts, handoff.as_ref())
            .into_iter()
            .map(|mut link| {
                let mut hidden = TurnSet::default();
                // The transcript knows best where its copy ends.
                if let Some(parent) = fork_point
                    .as_ref()
                    .filter(|_| turn == 0 && record.copied.is_some())
                    && parent.session == link.session
                {
                    link.until = parent.until;
                    hidden = record.rewound_turns(stop.link.until);
                    hidden.add(&dropped);
                    let parent = records::load(workspace, &link.session, Extent::Recent);
                    hidden = record.in_parent(&hidden, &parent, link.until);
                }
                let thread = thread.clone().or(stop.thread.clone());
                Stop {
                    link,
                    thread,
                    hidden,
                }
            });
        found.push(stops.collect());
    }
    found
}

/// The links of one takeover, oldest first. Release 0.1 noted no places, and for a handoff no sessions, so there
/// the time stands in for them.
fn links_in(
    workspace: &Workspace,
    receipts: &[Receipt],
    handoff: Option<&StoredHandoff>,
) -> Vec<Link> {
    let time = receipts[0].at;
    let mut linked: Vec<_> = receipts.iter().filter_map(Receipt::linked).collect();
    if linked.is_empty()
        && let Some(stored) = handoff
    {
        let sessions = saver(workspace, stored)
            .into_iter()
            .chain(followers(workspace, stored, time));
        linked.extend(sessions.map(|id| (id, None)));
    }
    let record_of = |id: &SessionId| records::load(workspace, id, Extent::Recent);
    // A folder gives receipts in no order.
    linked.sort_by_cached_key(|(id, _)| {
        (
            handoff.and_then(StoredHandoff::session).as_ref() != Some(id),
            record_of(id).started,
        )
    });
    let link = |(session, place): (SessionId, Option<Place>)| Link {
        until: place.unwrap_or_else(|| record_of(&session).place_at(time)),
        session,
    };
    linked.into_iter().map(link).collect()
}

fn read(workspace: &Workspace, stops: Vec<Stop>, extent: Extent) -> Vec<Inherited> {
    let mut sessions = Vec::new();
    for Stop { link, hidden, .. } in stops.into_iter().take(SESSIONS).rev() {
        let mut record = Record::clone(&records::load(workspace, &link.session, extent));
        record.keep_until(link.until);
        record.drop_set(&hidden);
        sessions.push((link.session, record));
    }
    sessions
}
