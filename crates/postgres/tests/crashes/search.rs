//! Running a world until it rests: once undisturbed, and then on from a mishap at each change that this run made.

use std::collections::HashSet;

use jiff::SignedDuration;
use trueup_postgres::Memory;

use crate::{pass::Log, world::World};

const MAX_PASSES: usize = 120;
/// How many ticks in a row must change nothing. One outlasts every timer that is shorter than the deadline.
const STILL_TICKS: usize = 2;

/// Says which run a failure was in.
struct Context(String);

impl Drop for Context {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("that was after {}", self.0);
        }
    }
}

impl World {
    /// Runs with no mishap, and checks the verdict. Returns its message.
    #[track_caller]
    pub fn settles_at(&mut self, reason: &str) -> String {
        self.settle(&mut HashSet::new(), |_, _| {});
        self.expect(reason)
    }

    /// As [`settles_at`](Self::settles_at), and checks that no mishap on the way leads anywhere else.
    #[track_caller]
    pub fn always_settles_at(&mut self, reason: &str) -> String {
        let (mut known, mut passes) = (HashSet::new(), Vec::new());
        self.settle(&mut known, |before, log| passes.push((before, log)));
        let message = self.expect(reason);

        let mut go_on = |mut world: World| {
            if world.settle(&mut known, |_, _| {}) {
                let differences = world.differences(self);
                assert!(differences.is_empty(), "it ends elsewhere: {differences:#?}");
            }
        };
        for (number, (before, log)) in passes.into_iter().enumerate() {
            for (position, change) in log.changes.into_iter().enumerate() {
                let context = |mishap: &str| Context(format!("{mishap} at {}, in pass {number}", change.what));
                let mut world = World { memory: Memory::default(), ..change.after.clone() };
                {
                    let _context = context("a crash");
                    go_on(world.clone());
                }
                {
                    let _context = context("a crash and an outage");
                    world.tick();
                    go_on(world);
                }
                if change.may_fail {
                    let (_context, mut world) = (context("a lost reply"), before.clone());
                    world.pass(Some(position));
                    go_on(world);
                }
            }
        }
        message
    }

    /// Makes passes, and lets the others move whenever a pass has changed nothing. Returns whether it came to rest, and
    /// did not stop early at a state that is `known` to lead there. Adds its own states to those.
    fn settle(&mut self, known: &mut HashSet<u64>, mut note: impl FnMut(Self, Log)) -> bool {
        let (mut states, mut still, mut last) = (Vec::new(), 0, None);
        let mut state = self.fingerprint();
        while still < STILL_TICKS && !known.contains(&state) {
            assert!(states.len() < MAX_PASSES, "it never rests; the last change was {last:?}");
            states.push(state);
            let (before, log) = (self.clone(), self.pass(None));
            let is_poll = log.changes.is_empty();
            if is_poll {
                assert!(log.unwatched.is_empty(), "a cluster that waits makes lists: {:?}", log.unwatched);
                self.tick();
            }
            last = log.changes.first().map(|change| change.what.clone()).or(last);
            note(before, log);
            let earlier = std::mem::replace(&mut state, self.fingerprint());
            still = if is_poll && state == earlier { still + 1 } else { 0 };
        }
        known.extend(states);
        still == STILL_TICKS
    }

    /// Also checks that a new operator, at the next resync, finds nothing to do.
    #[track_caller]
    fn expect(&self, reason: &str) -> String {
        let (found, message) = self.verdict();
        assert_eq!(found, reason, "{message}");
        let mut later = World { memory: Memory::default(), ..self.clone() };
        later.api.now += SignedDuration::from_mins(5);
        later.tick();
        let changes: Vec<String> = later.pass(None).changes.into_iter().map(|change| change.what).collect();
        assert!(changes.is_empty(), "a pass at rest made {changes:?}");
        message
    }
}
