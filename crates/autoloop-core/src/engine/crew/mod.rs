//! The crew: the lanes, and the iterations in them until they are proposed.
//!
//! It never writes the branch. So it can be tended from within a verification, and no agent waits for another's gate.

mod collect;
mod dispatch;

use std::cell::{RefCell, RefMut};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::briefing::Briefing;
use super::error::{EngineError, Result};
use super::inbox::Inbox;
use super::journal::Journal;
use super::ledger::Run;
use super::shared::Shared;
use crate::data::state::{Lane, Settings, StopReason};
use crate::policy::judge::attempt::Interruption;
use crate::ports::{Clock, Lanes, LocalStore, PortResult, Worktree};

/// How often the inbox is looked at while the engine only waits for its lanes.
const LOOK_EVERY: Duration = Duration::from_millis(250);
/// How often the schedule is asked again although nothing has happened, since a wait may have ended.
const ASK_EVERY: SignedDuration = SignedDuration::from_secs(2);

/// Clones share one crew.
#[derive(Clone)]
pub(super) struct Crew(Rc<RefCell<Hands>>);

/// The parts that the crew shares with the rest of the engine.
#[derive(Clone)]
pub(super) struct Tools {
    pub(super) worktrees: Shared<dyn Worktree>,
    pub(super) store: Shared<dyn LocalStore>,
    pub(super) clock: Shared<dyn Clock>,
    pub(super) journal: Journal,
    pub(super) inbox: Inbox,
    pub(super) briefing: Briefing,
}

/// Whether a driver lets iterations overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Width {
    Lanes,
    /// It may leave after any iteration, so no other is begun beside that.
    One,
}

pub(super) struct Hands {
    /// First, so that its processes have ended before the run's lock is let go.
    port: Option<Box<dyn Lanes>>,
    tools: Tools,
    width: Width,
    running: BTreeMap<Lane, Running>,
    /// How many lanes the disk has room for, once that has been asked.
    room: Option<usize>,
    /// Those whose set-up failed.
    retired: BTreeSet<Lane>,
    has_started: bool,
    /// Why the run ends once its lanes are empty.
    closing: Option<(StopReason, Option<String>)>,
    /// The run that lanes are filled from during a verification, and when the schedule was last asked.
    filling: Option<(Rc<Run>, Timestamp)>,
    /// What went wrong during a verification, which could not be told then.
    failure: Option<EngineError>,
}

/// A task in a lane.
struct Running {
    since: Timestamp,
    settings: Settings,
}

impl Crew {
    pub(super) fn new(tools: Tools) -> Self {
        let (port, running, room, retired, has_started, closing, filling, failure) = Default::default();
        let width = Width::One;
        Self(Rc::new(RefCell::new(Hands {
            port,
            tools,
            width,
            running,
            room,
            retired,
            has_started,
            closing,
            filling,
            failure,
        })))
    }

    /// No process runs while this is held, so nothing can ask for it again.
    pub(super) fn hands(&self) -> RefMut<'_, Hands> {
        self.0.borrow_mut()
    }

    /// What is due at each pulse of a process in the run's own worktree.
    pub(super) fn tend(&self) {
        let mut hands = self.hands();
        if hands.failure.is_none() {
            hands.failure = hands.tend().err();
        }
    }

    /// Does `work`, during which lanes are filled from `run` as they come free.
    pub(super) fn filling_from<T>(&self, run: &Rc<Run>, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut hands = self.hands();
        hands.fill(run)?;
        hands.filling = Some((run.clone(), hands.tools.clock.timestamp()));
        drop(hands);
        let result = work();
        let mut hands = self.hands();
        hands.filling = None;
        hands.failure.take().map_or(result, Err)
    }
}

impl Hands {
    pub(super) fn attach(&mut self, port: Box<dyn Lanes>) {
        self.port = Some(port);
    }

    pub(super) fn tools(&self) -> Tools {
        self.tools.clone()
    }

    pub(super) fn set_width(&mut self, width: Width) {
        self.width = width;
    }

    /// Whether a process is running in a lane.
    pub(super) fn is_busy(&self) -> bool {
        !self.running.is_empty()
    }

    /// Whether this engine has begun anything in a lane.
    pub(super) fn has_started(&self) -> bool {
        self.has_started
    }

    /// Begins nothing more. The first reason stands.
    pub(super) fn close(&mut self, reason: StopReason, detail: Option<String>) {
        self.closing.get_or_insert((reason, detail));
    }

    pub(super) fn is_closing(&self) -> bool {
        self.closing.is_some()
    }

    pub(super) fn take_closing(&mut self) -> Option<(StopReason, Option<String>)> {
        self.closing.take()
    }

    /// Takes in what the lanes have finished, without waiting.
    pub(super) fn catch_up(&mut self) -> Result<()> {
        self.failure.take().map_or(Ok(()), Err)?;
        self.collect(Duration::ZERO, Interruption::Stop).map(drop)
    }

    /// Waits until a lane has finished, the user has asked for something, or the schedule may have changed its mind.
    pub(super) fn wait(&mut self) -> Result<()> {
        let (inbox, clock) = (self.tools.inbox.clone(), self.tools.clock.clone());
        let asked = || inbox.requests().map(|requests| (requests.len(), inbox.halt()));
        let (before, since) = (asked()?, clock.timestamp());
        while !self.collect(LOOK_EVERY, Interruption::Stop)? && self.is_busy() {
            inbox.heartbeat();
            if asked()? != before || clock.timestamp().duration_since(since).abs() >= ASK_EVERY {
                break;
            }
        }
        Ok(())
    }

    /// Ends every process in a lane, and keeps what it can of each. The next engine gives those their verdicts.
    pub(super) fn wind_down(&mut self, cause: Interruption) -> Result<()> {
        let mut result = self.failure.take().map_or(Ok(()), Err);
        if !self.is_busy() {
            return result;
        }
        self.port.iter_mut().for_each(|port| port.stop_all());
        // A write that failed may have been made all the same.
        let mut can_keep = cause == Interruption::Stop && result.is_ok() || self.tools.journal.open().is_ok();
        while self.is_busy() {
            if can_keep {
                let kept = self.collect(LOOK_EVERY, cause).map(drop);
                can_keep = kept.is_ok();
                result = result.and(kept);
            } else {
                self.drop_news(LOOK_EVERY);
            }
        }
        result
    }

    fn tend(&mut self) -> Result<()> {
        let has_freed = self.collect(Duration::ZERO, Interruption::Stop)?;
        let Some((run, asked)) = self.filling.clone() else { return Ok(()) };
        let now = self.tools.clock.timestamp();
        if has_freed || now.duration_since(asked).abs() >= ASK_EVERY {
            self.filling = Some((run.clone(), now));
            self.fill(&run)?;
        }
        Ok(())
    }
}

impl Tools {
    /// `None` if the repository has no lanes.
    pub(super) fn in_lane<T>(
        &self,
        lane: Lane,
        mut work: impl FnMut(&mut dyn Worktree) -> PortResult<T>,
    ) -> Result<Option<T>> {
        let mut result = None;
        self.worktrees.with(|all| all.in_lane(lane, &mut |worktree| work(worktree).map(|it| result = Some(it))))?;
        Ok(result)
    }
}
