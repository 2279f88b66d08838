//! What really happened in a night, as seen from outside the engine.

use std::collections::BTreeSet;

use autoloop_core::memory::{Files, World};
use autoloop_core::paths::RECORD_DIR;
use autoloop_core::ports::Request;
use autoloop_core::state::{ItemId, State};
use fastrand::Rng;
use jiff::Timestamp;

#[derive(Default)]
pub(crate) struct Witness {
    pub(crate) rng: Rng,
    /// The run as the user started it.
    pub(crate) asked: State,
    /// How many more things may go wrong.
    pub(crate) mishaps_left: u32,
    /// The engine is dead, so none of its calls has an effect.
    pub(crate) is_dead: bool,
    /// The engine belongs to a command that only steers.
    pub(crate) only_steers: bool,
    /// The requests that no engine has acknowledged, and whether those that one has leave the run paused.
    pub(crate) inbox: Vec<Request>,
    pub(crate) is_paused: bool,
    pub(crate) has_remote: bool,
    pub(crate) services_run: bool,
    /// Every session is cut off by a limit, and names a new reset.
    pub(crate) is_always_limited: bool,
    /// The project has tests with names, so its changes get labels.
    pub(crate) has_tests: bool,
    /// Until then the gate fails on any files.
    pub(crate) gate_is_down_until: Timestamp,
    /// Two gates at once fail, as with a port that they share.
    pub(crate) gates_collide: bool,
    /// When the last gate will have ended.
    pub(crate) gate_ends_at: Timestamp,
    /// The kinds of trouble that no log tells of.
    pub(crate) signs: BTreeSet<&'static str>,

    /// Of any port.
    pub(crate) calls: u32,
    pub(crate) sessions: u32,
    /// Sessions that deserve a strike.
    pub(crate) faulty_sessions: usize,
    /// Signals and requests that may each have stopped one iteration.
    pub(crate) stops: usize,
    /// What the last session cost, until the engine has written that down.
    pub(crate) unsaved_cost: Option<Cost>,
    pub(crate) cost: Cost,
    /// What all sessions have cost, whether or not an engine heard of it.
    pub(crate) incurred: Cost,
    /// Whether a cost was lost with its engine.
    pub(crate) has_lost_cost: bool,
    /// Files that agents and people wrote.
    pub(crate) written: BTreeSet<String>,
    pub(crate) gated: BTreeSet<Files>,
    /// Items whose planner did not crash.
    pub(crate) planned: BTreeSet<ItemId>,
    /// The titles that the user added.
    pub(crate) added: Vec<String>,
    pub(crate) has_approved: bool,
    pub(crate) has_lost_journal: bool,
    pub(crate) has_remote_commits: bool,
}

impl Witness {
    pub(crate) fn lanes(&self) -> usize {
        self.asked.settings.parallel.unwrap().into()
    }

    pub(crate) fn request(&mut self, world: &World, request: Request) {
        self.inbox.push(request.clone());
        world.request(request);
    }

    /// An engine has acknowledged one request, and these are left.
    pub(crate) fn follow_inbox(&mut self, left: &[Request]) {
        let at = left.iter().zip(&self.inbox).take_while(|(theirs, ours)| theirs == ours).count();
        match self.inbox.remove(at) {
            Request::Pause => self.is_paused = true,
            Request::Resume(_) => self.is_paused = false,
            _ => {}
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cost {
    pub(crate) usd: f64,
    pub(crate) tokens: u64,
}

pub(crate) fn product(files: &Files) -> Files {
    files.iter().filter(|(path, _)| !path.starts_with(RECORD_DIR)).map(|(a, b)| (a.clone(), b.clone())).collect()
}
