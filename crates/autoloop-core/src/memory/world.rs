//! One simulated machine, and what a test can do to it.

use std::cell::{RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use super::store::{Files, Revision, Store};
use super::turn::Turn;
use crate::data::history::CommitId;
use crate::data::request::{Request, RequestId};
use crate::ports::halt::HaltHandle;
use crate::ports::{AgentJob, CommandJob, PortError, PortResult};

type Script = Box<dyn FnMut(&AgentJob) -> Turn>;
type Shell = Box<dyn FnMut(&CommandJob, &mut Files) -> (i32, String)>;
type Interference = Box<dyn FnMut(Call) -> PortResult<()>>;

/// An instant in a call of a port, which is named as its method is.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Call {
    Before(&'static str),
    /// Only a call with an effect has this instant.
    After(&'static str),
}

/// One simulated machine. Clones share it, and each implements every port.
#[derive(Clone)]
pub struct World {
    pub(super) machine: Rc<RefCell<Machine>>,
    pub(super) script: Rc<RefCell<Script>>,
    pub(super) shell: Rc<RefCell<Shell>>,
    pub(super) interference: Rc<RefCell<Option<Interference>>>,
}

pub(super) struct Machine {
    store: Store,
    pub(super) now: ZonedDateTime,
    /// That of the latest engine.
    pub(super) halt: HaltHandle,
    /// Whether the latest engine has yet to ask how the last one went.
    pub(super) follows_death: bool,
    /// How long the command takes that is being run.
    pub(super) command_takes: Duration,
    /// Two for each effect: the instants before and after it.
    instants: u64,
    crash_at: Option<u64>,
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
            machine: Rc::new(RefCell::new(Machine {
                store: Store::new(),
                now,
                halt: HaltHandle::default(),
                follows_death: false,
                command_takes: Duration::ZERO,
                instants: 0,
                crash_at: None,
            })),
            script: Rc::new(RefCell::new(Box::new(|_| Turn::default()))),
            shell: Rc::new(RefCell::new(Box::new(|_, _| (0, String::new())))),
            interference: Rc::default(),
        }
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
    ///
    /// One that writes `lcov.info` has told which lines it ran.
    pub fn shell(&self, shell: impl FnMut(&CommandJob, &mut Files) -> (i32, String) + 'static) {
        *self.shell.borrow_mut() = Box::new(shell);
    }

    /// Says from within a [`shell`](Self::shell) how long its command takes. Other jobs go on meanwhile.
    pub fn command_takes(&self, time: Duration) {
        self.machine.borrow_mut().command_takes = time;
    }

    /// Commits a file as a person would: on the run branch, or before there is one, on its parent.
    pub fn commit_file(&self, path: &str, content: &str) {
        let mut store = self.store();
        let parent = store.branch.clone().unwrap_or_else(|| store.parent());
        let id = Some(store.edit(parent, path, content));
        *if store.branch.is_some() { &mut store.branch } else { &mut store.parent } = id;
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
        let store = self.store();
        store.history(store.branch.as_ref())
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

    pub(super) fn store(&self) -> RefMut<'_, Store> {
        RefMut::map(self.machine.borrow_mut(), |machine| &mut machine.store)
    }

    pub(super) fn reach(&self, call: Call) -> PortResult<()> {
        self.interference.borrow_mut().as_mut().map_or(Ok(()), |interfere| interfere(call))
    }

    /// A call before or after which the engine can die.
    pub(super) fn effect<T>(&self, name: &'static str, effect: impl FnOnce() -> T) -> PortResult<T> {
        let instant = |call| {
            self.reach(call)?;
            let mut machine = self.machine.borrow_mut();
            machine.instants += 1;
            let instants = machine.instants;
            machine.crash_at.take_if(|at| *at <= instants).map_or(Ok(()), |_| Err(PortError::new("simulated crash")))
        };
        instant(Call::Before(name))?;
        let result = effect();
        instant(Call::After(name)).map(|()| result)
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("World").finish_non_exhaustive()
    }
}
