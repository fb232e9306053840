//! Random work in three terminals and both hosts, held against a model of who has heard what.
//!
//! Each message has a marker of its own. The model says which markers a briefing must hold, which it may hold, and
//! which no file may hold. `HANDOFF_TEST_SEEDS=100..200 cargo test links::model` runs other seeds.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::seat::{FORKS, Host, Seat};
use crate::world::{Text, World};

const STEPS: usize = 30;
/// `/clear` delivers a save for so many turns.
const FRESH_TURNS: usize = 3;

/// What a context knows.
#[derive(Default, Clone)]
struct Heard {
    must: BTreeSet<usize>,
    may: BTreeSet<usize>,
    /// The sessions that it came through.
    sources: BTreeSet<usize>,
    /// The place of its handoff among the saves.
    handoff: Option<usize>,
    /// The turn in which it, or the session that it is a fork of, last saved.
    saved_in: Option<usize>,
    /// One of its sources was forgotten, so the handoff may be gone, and the links that led through there.
    is_cut: bool,
}

struct Session {
    seat: Seat,
    host: Host,
    heard: Heard,
    turns: usize,
    /// The marker and the turn of each message that was typed here.
    typed: Vec<(usize, usize)>,
    /// The places that a rewind can reach, each with what was known there.
    places: Vec<(Value, Heard)>,
    /// Every handoff that it ever had.
    held: BTreeSet<usize>,
    is_forgotten: bool,
}

struct Save {
    id: String,
    session: usize,
}

struct Model {
    world: World,
    random: Rng,
    sessions: Vec<Session>,
    terminals: Vec<usize>,
    saves: Vec<Save>,
    markers: usize,
    /// No briefing and no file may hold these.
    dropped: BTreeSet<usize>,
    /// Whether one who took over before the rewind keeps these depends on the way by which they came.
    rewound: BTreeSet<usize>,
}

#[test]
fn briefings_hold_what_was_inherited_and_nothing_else() {
    let seeds = std::env::var("HANDOFF_TEST_SEEDS").unwrap_or("0..6".into());
    let (first, end) = seeds.split_once("..").expect("a range, such as 0..4");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut model = Model::new(seed);
        for _ in 0..STEPS {
            model.step();
        }
        for at in model.terminals.clone() {
            model.compact(at);
        }
        model.check_files();
    }
}

impl Heard {
    fn add(&mut self, other: &Heard) {
        self.must.extend(&other.must);
        self.may.extend(&other.may);
        self.sources.extend(&other.sources);
        self.is_cut |= other.is_cut;
    }

    /// As the session that takes over knows it.
    fn passed_on(&self) -> Self {
        Self {
            saved_in: None,
            ..self.clone()
        }
    }
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut model = Self {
            world: World::new(),
            random: Rng::with_seed(seed),
            sessions: Vec::new(),
            terminals: Vec::new(),
            saves: Vec::new(),
            markers: 0,
            dropped: BTreeSet::new(),
            rewound: BTreeSet::new(),
        };
        for _ in 0..3 {
            let at = model.open();
            model.prompt(at);
            model.terminals.push(at);
        }
        model
    }

    fn step(&mut self) {
        let terminal = self.random.usize(..3);
        let at = self.terminals[terminal];
        match self.random.usize(..20) {
            0..3 => self.prompt(at),
            3..6 => self.save(at),
            6..8 => self.compact(at),
            8..10 => self.rewind(at),
            10..12 => self.terminals[terminal] = self.clear(at),
            12..15 => self.fork(at),
            15..18 => self.terminals[terminal] = self.take_over(at),
            18 => self.forget_turn(),
            _ => self.forget_session(),
        }
    }

    fn open(&mut self) -> usize {
        let host = [Host::Claude, Host::Codex][self.random.usize(..2)];
        self.add(Seat::open(&self.world, host), host, Heard::default())
    }

    fn add(&mut self, seat: Seat, host: Host, mut heard: Heard) -> usize {
        let at = self.sessions.len();
        println!("session {at} is {} in {host:?}", seat.id);
        heard.sources.insert(at);
        self.sessions.push(Session {
            seat,
            host,
            held: heard.handoff.into_iter().collect(),
            heard,
            turns: 0,
            typed: Vec::new(),
            places: Vec::new(),
            is_forgotten: false,
        });
        at
    }

    fn prompt(&mut self, at: usize) {
        self.turn(at, |_| ());
    }

    fn turn<T>(&mut self, at: usize, work: impl FnOnce(&Seat) -> T) -> T {
        self.markers += 1;
        let (marker, session) = (self.markers, &mut self.sessions[at]);
        println!("{at} says {marker}");
        if !session.typed.is_empty() {
            session
                .places
                .push((session.seat.here(), session.heard.clone()));
        }
        session.turns += 1;
        session.typed.push((marker, session.turns));
        session.heard.must.insert(marker);
        session.heard.may.insert(marker);
        session.seat.ask(&format!("Please do task-{marker}- now."));
        let result = work(&session.seat);
        session.seat.answer(&format!("I did reply-{marker}- then."));
        result
    }

    fn save(&mut self, at: usize) {
        let omitted = self.random.choice(self.sessions[at].typed.clone());
        let omitted = omitted.filter(|_| self.random.usize(..4) == 0);
        let turn = omitted.map(|(_, turn)| turn.to_string());
        let mut arguments = vec!["save", "--json"];
        arguments.extend(turn.iter().flat_map(|turn| ["--omit", turn]));
        let number = self.saves.len();
        println!("{at} saves {number}, and omits {omitted:?}");
        let draft = format!("# The job\n## First\n- Do step-{number}-");
        let saved = self.turn(at, |seat| seat.handoff(&arguments, &draft).ok().json());
        let session = &mut self.sessions[at];
        if !session.heard.is_cut {
            let parent = session.heard.handoff.map(|save| &*self.saves[save].id);
            assert_eq!(saved["supersedes"].as_str(), parent);
        }
        (session.heard.handoff, session.heard.saved_in) = (Some(number), Some(session.turns));
        session.held.insert(number);
        let id = saved["id"].as_str().unwrap().to_owned();
        self.saves.push(Save { id, session: at });
        self.dropped.extend(omitted.map(|(marker, _)| marker));
        self.check_files();
    }

    fn compact(&mut self, at: usize) {
        println!("{at} is compacted");
        self.sessions[at].places.clear();
        self.check(&self.sessions[at].seat.compact(), &self.sessions[at].heard);
    }

    fn rewind(&mut self, at: usize) {
        let session = &mut self.sessions[at];
        let first = self.random.usize(..session.places.len().max(1));
        let Some((place, heard)) = session.places.drain(first..).next() else {
            return;
        };
        println!("{at} rewinds {:?}", &session.heard.may - &heard.may);
        self.rewound
            .extend(session.heard.may.difference(&heard.may));
        session.seat.rewind(&place);
        session.heard = heard;
        self.prompt(at);
    }

    fn clear(&mut self, at: usize) -> usize {
        println!("{at} is cleared");
        let Session {
            seat,
            host,
            heard,
            turns,
            ..
        } = &self.sessions[at];
        let next = seat.clear();
        let is_fresh = heard
            .saved_in
            .is_some_and(|turn| turns - turn < FRESH_TURNS);
        let is_briefed = next.told.contains("# Briefing");
        // Codex does not say which session was cleared, and a fork may number its turns afresh.
        let in_codex = |at: &&usize| self.sessions[**at].host == Host::Codex;
        let has_rival = *host == Host::Codex && self.terminals.iter().filter(in_codex).count() > 1;
        assert!(
            is_briefed == is_fresh || heard.is_cut || (is_fresh && has_rival),
            "{}",
            next.told
        );
        let heard = if is_briefed {
            heard.passed_on()
        } else {
            Heard::default()
        };
        self.check(&next.told, &heard);
        let next = self.add(next, *host, heard);
        self.prompt(next);
        next
    }

    /// The fork takes its parent's terminal, or another.
    fn fork(&mut self, at: usize) {
        let Session {
            seat,
            host,
            heard,
            turns,
            ..
        } = &self.sessions[at];
        let kinds: Vec<_> = FORKS
            .into_iter()
            .filter(|kind| kind.host() == *host)
            .collect();
        let (kind, turns) = (self.random.choice(kinds).unwrap(), *turns);
        println!("{at} is forked by {kind:?}");
        let (seat, mut heard) = (seat.fork(kind), heard.clone());
        let copied = seat.shell().json(&["record"])["turns"].as_u64().unwrap() as usize;
        heard.saved_in = heard
            .saved_in
            .map(|turn| (turn + copied).saturating_sub(turns));
        let fork = self.add(seat, *host, heard);
        self.sessions[fork].turns = copied;
        let terminal = match kind {
            super::seat::Fork::Branch => {
                self.terminals.iter().position(|open| *open == at).unwrap()
            }
            _ => {
                let terminal = self.random.usize(..3);
                self.sessions[self.terminals[terminal]].seat.close();
                terminal
            }
        };
        self.terminals[terminal] = fork;
        self.prompt(fork);
    }

    /// The terminal crashes or is closed, and a new one takes over some work.
    fn take_over(&mut self, at: usize) -> usize {
        if self.random.bool() {
            self.sessions[at].seat.crash();
        } else {
            self.sessions[at].seat.close();
        }
        let source = self.remembered();
        let is_kept = |save: &usize| !self.sessions[self.saves[*save].session].is_forgotten;
        let saves: Vec<usize> = (0..self.saves.len()).filter(is_kept).collect();
        let (way, save) = (self.random.usize(..3), self.random.choice(saves));
        let next = self.open();
        let (briefing, mut heard) = match (way, save, source) {
            (0, Some(save), _) => {
                println!("{next} resumes {save}");
                let briefing = self.sessions[next]
                    .seat
                    .take_over(&["resume", &self.saves[save].id]);
                (briefing, self.behind(save, at))
            }
            (1, _, Some(source)) => {
                println!("{next} recovers {source}");
                let Session { seat, heard, .. } = &self.sessions[source];
                (
                    self.sessions[next].seat.take_over(&["recover", &seat.id]),
                    heard.passed_on(),
                )
            }
            (.., Some(source)) => {
                println!("{next} continues {source}");
                let Session { seat, heard, .. } = &self.sessions[source];
                let prompt = self.world.json(&["continue", "--session", &seat.id])["prompt"].take();
                self.check(&self.world.read("HANDOFF.md"), heard);
                (
                    self.sessions[next].seat.turn(prompt.as_str().unwrap()),
                    heard.passed_on(),
                )
            }
            _ => (self.sessions[next].seat.turn("Hello."), Heard::default()),
        };
        self.check(&briefing, &heard);
        heard.sources.insert(next);
        let session = &mut self.sessions[next];
        session.held.extend(heard.handoff);
        (session.heard, session.turns) = (heard, 1);
        self.prompt(next);
        next
    }

    /// A handoff comes with the session that saved it, and with those that had it, have saved nothing since and
    /// have stopped, as `stopped` just did.
    fn behind(&self, save: usize, stopped: usize) -> Heard {
        let mut heard = Heard::default();
        for (at, session) in self.sessions.iter().enumerate() {
            let has_stopped = at == stopped || !self.terminals.contains(&at);
            let is_follower = has_stopped && session.heard.handoff == Some(save);
            if at == self.saves[save].session || is_follower {
                heard.add(&session.heard);
            } else if session.held.contains(&save) && session.heard.is_cut {
                heard.may.extend(&session.heard.may);
            }
        }
        heard.handoff = Some(save);
        heard
    }

    fn remembered(&mut self) -> Option<usize> {
        let all = (0..self.sessions.len()).filter(|at| !self.sessions[*at].is_forgotten);
        self.random.choice(all.collect::<Vec<_>>())
    }

    fn forget_turn(&mut self) {
        let Some(at) = self.remembered() else { return };
        let session = &self.sessions[at];
        let (marker, turn) = *self.random.choice(&session.typed).unwrap();
        println!("{marker} is forgotten");
        self.world
            .run(&["forget", &session.seat.id, "--turns", &turn.to_string()])
            .ok();
        self.dropped.insert(marker);
        self.check_files();
    }

    /// Only one that has ended.
    fn forget_session(&mut self) {
        let Some(at) = self.remembered().filter(|at| !self.terminals.contains(at)) else {
            return;
        };
        println!("session {at} is forgotten");
        let forgotten = &mut self.sessions[at];
        self.world.run(&["forget", &forgotten.seat.id]).ok();
        self.dropped
            .extend(forgotten.typed.iter().map(|(marker, _)| marker));
        (forgotten.is_forgotten, forgotten.heard.handoff) = (true, None);
        for session in &mut self.sessions {
            let earlier = session.places.iter_mut().map(|(_, heard)| heard);
            for heard in earlier.chain([&mut session.heard]) {
                if heard.sources.contains(&at) {
                    heard.is_cut = true;
                    heard
                        .must
                        .retain(|marker| session.typed.iter().any(|(own, _)| own == marker));
                }
            }
        }
        self.check_files();
    }

    fn check(&self, briefing: &str, heard: &Heard) {
        // What follows may name other work, which was not loaded.
        let briefing = briefing.split("End of briefing.").next().unwrap();
        for marker in 1..=self.markers {
            let (task, reply) = (format!("task-{marker}-"), format!("reply-{marker}-"));
            let times = briefing.matches(&task).count();
            assert!(times <= 1, "{task} is repeated in:\n{briefing}");
            if self.dropped.contains(&marker) || !heard.may.contains(&marker) {
                briefing.lacks(&[&task, &reply]);
            } else if heard.must.contains(&marker) && !self.rewound.contains(&marker) {
                briefing.has(&[&task]);
            }
        }
        for save in (0..self.saves.len()).filter(|_| !heard.is_cut) {
            let is_given = briefing.contains(&format!("- Do step-{save}-"));
            assert_eq!(
                is_given,
                heard.handoff == Some(save),
                "handoff {save} in:\n{briefing}"
            );
        }
    }

    fn check_files(&self) {
        let stored = self.world.all_stored();
        for marker in &self.dropped {
            stored.lacks(&[&format!("task-{marker}-"), &format!("reply-{marker}-")]);
        }
    }
}
