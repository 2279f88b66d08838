//! Every process of a run is a job. Jobs wait here for a slot, and the workers run them.

mod in_place;
mod job;
mod placing;
mod presentable;
mod running;
mod sandbox;
mod slots;
mod tasks;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};
use std::time::Duration;

pub(super) use in_place::InPlace;
use jiff::Timestamp;
pub(super) use job::{Job, Outcome, Place, Ran, Rebuild};
pub(super) use presentable::proposal_of;
pub(super) use sandbox::Sandbox;
use slots::Slots;
pub(super) use tasks::{About, agent_job, command_job};

use super::error::Result;
use super::inbox::Inbox;
use super::journal::Journal;
use super::reporter::Reporter;
use super::shared::Shared;
use super::trees::Trees;
use crate::data::history::TreeId;
use crate::data::state::Slot;
use crate::policy::schedule::machine::Load;
use crate::ports::{Clock, Workers, Worktree};

/// How often the inbox is looked at while the engine waits.
pub(super) const LOOK_EVERY: Duration = Duration::from_millis(250);

pub(super) struct Jobs {
    /// First, so that its processes have ended before the services do, and before the run's lock is let go.
    workers: Box<dyn Workers>,
    /// Whether the workers can run a task while the engine does something else.
    has_other_slots: bool,
    pub(super) sandbox: Sandbox,
    pub(super) slots: Slots,
    waiting: Vec<Order>,
    running: BTreeMap<Slot, Running>,
    /// A job has ended with no process, and whoever ordered it has yet to look.
    has_news: bool,
    /// What the gate took of the machine when it last passed alone. Until that is known, commands take turns.
    load: Option<Load>,
    /// Since when a change has been waiting for a slot, and how long such waits took before.
    queued_since: Option<Timestamp>,
    queued: Duration,
    journal: Journal,
    inbox: Inbox,
    clock: Shared<dyn Clock>,
    reporter: Reporter,
}

/// Which jobs get the free slots, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Urgency {
    /// The branch waits for it.
    First,
    /// It verifies a change on top of others that have yet to land.
    Ahead,
    /// It can only change a label.
    Label,
}

/// Whether a session may start just now. A reviewer's is one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Agents {
    Allowed,
    /// A flight that needs one is left for later.
    Deferred,
    /// The run is ending, so such a flight is stopped and its edits are kept.
    Refused,
}

/// The claim to a job's outcome. Dropping it withdraws a job that has not started.
///
/// A job that has started runs to its end all the same, since a gate that is killed may leave a lock or a container.
pub(super) struct Ticket(Rc<RefCell<Progress>>);

enum Progress {
    Waiting,
    Started,
    Ended(Box<Outcome>),
}

struct Order {
    job: Job,
    urgency: Urgency,
    ticket: Weak<RefCell<Progress>>,
}

/// An order that has a slot.
struct Running {
    order: Order,
    /// Which of its processes is running. `None` while a session waits until agents are allowed.
    process: Option<Process>,
    since: Timestamp,
    has_set_up: bool,
    has_built: bool,
    /// How long those two have taken.
    preparing: Duration,
    /// Another job has run outside the lanes meanwhile.
    has_company: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Process {
    SetUp,
    Build,
    Task,
}

impl Ticket {
    /// The outcome, once. `None` until the job has ended.
    pub(super) fn take(&self) -> Option<Outcome> {
        if !self.has_ended() {
            return None;
        }
        match self.0.replace(Progress::Started) {
            Progress::Ended(outcome) => Some(*outcome),
            Progress::Waiting | Progress::Started => None,
        }
    }

    /// Something of the outcome, which stays to be taken.
    pub(super) fn peek<T>(&self, look: impl FnOnce(&Outcome) -> Option<T>) -> Option<T> {
        if let Progress::Ended(outcome) = &*self.0.borrow() { look(outcome) } else { None }
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(*self.0.borrow(), Progress::Ended(_))
    }

    pub(super) fn has_started(&self) -> bool {
        !matches!(*self.0.borrow(), Progress::Waiting)
    }
}

impl Order {
    fn is_wanted(&self) -> bool {
        self.ticket.strong_count() > 0
    }

    fn tell(&self, progress: Progress) {
        if let Some(ticket) = self.ticket.upgrade() {
            ticket.replace(progress);
        }
    }

    fn end(&self, outcome: Outcome) {
        self.tell(Progress::Ended(Box::new(outcome)));
    }
}

impl Jobs {
    pub(super) fn new(
        workers: InPlace,
        sandbox: Sandbox,
        worktrees: Shared<dyn Worktree>,
        trees: Trees,
        journal: Journal,
        clock: Shared<dyn Clock>,
    ) -> Self {
        Self {
            workers: Box::new(workers),
            has_other_slots: false,
            slots: Slots::new(worktrees, trees),
            waiting: Vec::new(),
            running: BTreeMap::new(),
            has_news: false,
            load: None,
            queued_since: None,
            queued: Duration::ZERO,
            inbox: sandbox.inbox.clone(),
            reporter: sandbox.reporter.clone(),
            sandbox,
            journal,
            clock,
        }
    }

    pub(super) fn use_workers(&mut self, workers: Box<dyn Workers>) {
        (self.workers, self.has_other_slots) = (workers, true);
    }

    /// The job starts at a later call of [`Jobs::start_waiting`].
    pub(super) fn order(&mut self, job: Job, urgency: Urgency) -> Ticket {
        let ticket = Ticket(Rc::new(RefCell::new(Progress::Waiting)));
        self.waiting.push(Order { job, urgency, ticket: Rc::downgrade(&ticket.0) });
        ticket
    }

    /// Starts a job at once, in a slot that its caller has kept free for it.
    pub(super) fn start_in(&mut self, slot: Slot, job: Job) -> Result<Ticket> {
        let ticket = Ticket(Rc::new(RefCell::new(Progress::Waiting)));
        let job = Job { place: Place::In(slot), ..job };
        self.begin(slot, Order { job, urgency: Urgency::First, ticket: Rc::downgrade(&ticket.0) }, Agents::Allowed)?;
        Ok(ticket)
    }

    /// Whether any process is running.
    pub(super) fn is_busy(&self) -> bool {
        self.running.values().any(|running| running.process.is_some())
    }

    /// Has the engine take its next turn without waiting.
    pub(super) fn look_again(&mut self) {
        self.has_news = true;
    }

    pub(super) fn has_news(&self) -> bool {
        self.has_news
    }

    /// Whether a job has ended with no process since the last call.
    pub(super) fn take_news(&mut self) -> bool {
        std::mem::take(&mut self.has_news)
    }

    /// Whether no job is running, and none is wanted.
    pub(super) fn is_idle(&self) -> bool {
        self.running.is_empty() && !self.waiting.iter().any(Order::is_wanted)
    }

    /// The trees that jobs are yet to use, which git must not drop.
    pub(super) fn trees(&self) -> Vec<TreeId> {
        let orders = self.waiting.iter().chain(self.running.values().map(|running| &running.order));
        let mut trees = Vec::from_iter(self.slots.trees().cloned());
        trees.extend(orders.flat_map(|order| [order.job.tree.clone(), order.job.basis.clone()]));
        trees
    }

    /// For how long changes have waited for a slot since the last call.
    pub(super) fn take_queued(&mut self) -> Duration {
        self.end_queueing();
        std::mem::take(&mut self.queued)
    }
}
