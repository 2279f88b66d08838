//! A repository, an agent, a shell and a clock in memory, for testing a harness.
//!
//! A whole night runs in milliseconds, and [`World::crash_at`] kills the engine at any effect.

mod repository;
mod turn;

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;
use repository::Store;
pub use turn::Turn;

use crate::data::history::CommitId;
use crate::data::request::{Request, RequestId};
use crate::data::session::Session;
use crate::data::state::Measurement;
use crate::engine::Engine;
use crate::ports::{Agent, AgentJob, Clock, CommandJob, Commands, Flow, Monitor, PortError, PortResult};
use crate::reading::tests::Tally;

/// The files of a tree: text by path.
pub type Files = BTreeMap<String, String>;

type Script = Box<dyn FnMut(&AgentJob) -> Turn>;
type Shell = Box<dyn FnMut(&CommandJob, &mut Files) -> (i32, String)>;

/// One simulated machine. Clones share it, and each implements every port.
#[derive(Clone)]
pub struct World {
    machine: Rc<RefCell<Machine>>,
    script: Rc<RefCell<Script>>,
    shell: Rc<RefCell<Shell>>,
}

struct Machine {
    store: Store,
    now: ZonedDateTime,
    /// Two for each effect: the instants before and after it.
    instants: u64,
    crash_at: Option<u64>,
}

/// A commit in a [`World`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Revision {
    /// Its id.
    pub id: CommitId,
    /// Its message.
    pub message: String,
    /// Its files.
    pub files: Files,
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}

impl World {
    /// One empty commit, an agent that does nothing, and commands that succeed.
    pub fn new() -> Self {
        let evening = jiff::civil::date(2030, 1, 1).at(22, 0, 0, 0);
        let now = evening.to_zoned_datetime(TimeZone::UTC).expect("a valid instant");
        Self {
            machine: Rc::new(RefCell::new(Machine { store: Store::new(), now, instants: 0, crash_at: None })),
            script: Rc::new(RefCell::new(Box::new(|_| Turn::default()))),
            shell: Rc::new(RefCell::new(Box::new(|_, _| (0, String::new())))),
        }
    }

    /// A new engine on this machine, as after a restart.
    pub fn engine(&self) -> Engine {
        Engine::new(self.clone(), self.clone(), self.clone(), self.clone())
    }

    /// The commit to start a run from.
    pub fn parent(&self) -> CommitId {
        self.store().parent()
    }

    /// Sets what the agent does with each job.
    pub fn agent(&self, script: impl FnMut(&AgentJob) -> Turn + 'static) {
        *self.script.borrow_mut() = Box::new(script);
    }

    /// Sets whether a command succeeds on the files of the worktree.
    pub fn commands(&self, mut passes: impl FnMut(&str, &Files) -> bool + 'static) {
        self.shell(move |job, files| (i32::from(!passes(&job.command, files)), String::new()));
    }

    /// Sets the exit code and output of commands, which may also change files.
    pub fn shell(&self, shell: impl FnMut(&CommandJob, &mut Files) -> (i32, String) + 'static) {
        *self.shell.borrow_mut() = Box::new(shell);
    }

    /// Commits a file as a person would: on the run branch, or before there is one, on its parent.
    pub fn commit_file(&self, path: &str, content: &str) {
        self.store().commit_file(path, content);
    }

    /// Checks the run branch out, or leaves it again.
    pub fn check_out_branch(&self, checked_out: bool) {
        self.store().checked_out = checked_out;
    }

    /// Puts a request in the inbox.
    pub fn request(&self, request: Request) {
        let mut store = self.store();
        store.requests_made += 1;
        let id = RequestId::new(format!("{:08}", store.requests_made));
        store.requests.push((id, request));
    }

    /// The commits of the run branch, oldest first, beginning with the first of the repository.
    pub fn history(&self) -> Vec<Revision> {
        self.store().history()
    }

    /// The attempts that were kept, by ref.
    pub fn kept(&self) -> BTreeMap<String, Revision> {
        self.store().kept()
    }

    /// Moves the clock on.
    pub fn pass(&self, time: Duration) {
        let mut machine = self.machine.borrow_mut();
        machine.now = &machine.now + time;
    }

    /// How many instants at which an engine could die have passed: two for each effect.
    pub fn instants(&self) -> u64 {
        self.machine.borrow().instants
    }

    /// Fails the effect at that instant, once, so that the engine stops as if it were killed.
    pub fn crash_at(&self, instant: u64) {
        self.machine.borrow_mut().crash_at = Some(instant);
    }

    fn store(&self) -> RefMut<'_, Store> {
        RefMut::map(self.machine.borrow_mut(), |machine| &mut machine.store)
    }

    fn effect<T>(&self, effect: impl FnOnce() -> T) -> PortResult<T> {
        let instant = || {
            let mut machine = self.machine.borrow_mut();
            machine.instants += 1;
            let instants = machine.instants;
            machine.crash_at.take_if(|at| *at <= instants).map_or(Ok(()), |_| Err(PortError::new("simulated crash")))
        };
        instant()?;
        let result = effect();
        instant().map(|()| result)
    }
}

impl Agent for World {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        self.effect(|| {
            let turn = (self.script.borrow_mut())(job);
            self.pass(turn.takes);
            let stopped = monitor.pulse() == Flow::Stop;
            turn.play(self.store().worktree.get_or_insert_default(), stopped)
        })
    }
}

impl Commands for World {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        self.effect(|| {
            let mut files = self.store().worktree.clone().unwrap_or_default();
            let (code, output) = (self.shell.borrow_mut())(job, &mut files);
            self.store().worktree = Some(files);
            let mut tally = Tally::default();
            tally.feed(output.as_bytes());
            let run = Measurement {
                tests: tally.finish(),
                ..Measurement::new(&job.command, Some(code), Duration::ZERO, output)
            };
            (monitor.pulse() == Flow::Continue).then_some(run)
        })
    }
}

impl Clock for World {
    fn now(&self) -> ZonedDateTime {
        self.machine.borrow().now.clone()
    }

    /// Oversleeps, as a real clock may, so that hours of waiting take few turns of the loop.
    fn sleep(&mut self, duration: Duration) {
        self.pass(duration.max(Duration::from_secs(5)));
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").finish_non_exhaustive()
    }
}
