//! The workers: each task is supervised by a thread of its own.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use autoloop_core::ports::{
    Agent, Commands, Flow, Machine, Monitor, News, PortError, PortResult, Slot, Task, TaskEnd, Workers,
};

use super::ports::Workplace;
use crate::host;

/// While the engine is busy, no more actions than this wait for it. The transcripts have them all.
const ACTIONS_WAITING: usize = 200;
const MEASURE_EVERY: Duration = Duration::from_secs(1);

type NewAgent = dyn Fn(&Workplace) -> Box<dyn Agent> + Send + Sync;

pub(super) struct Threads {
    workplace: Workplace,
    new_agent: Arc<NewAgent>,
    running: BTreeMap<Slot, (Arc<AtomicBool>, JoinHandle<()>)>,
    sender: Sender<(Slot, News)>,
    news: Receiver<(Slot, News)>,
    actions_waiting: Arc<AtomicUsize>,
    machine: Option<(Instant, Machine)>,
}

/// One thread's line to the engine.
struct Line {
    slot: Slot,
    must_stop: Arc<AtomicBool>,
    sender: Sender<(Slot, News)>,
    actions_waiting: Arc<AtomicUsize>,
}

impl Threads {
    pub(super) fn new(
        workplace: Workplace,
        new_agent: impl Fn(&Workplace) -> Box<dyn Agent> + Send + Sync + 'static,
    ) -> Self {
        let (sender, news) = channel();
        let (new_agent, running) = (Arc::new(new_agent), BTreeMap::new());
        Self { workplace, new_agent, running, sender, news, actions_waiting: Arc::default(), machine: None }
    }
}

impl Workers for Threads {
    fn start(&mut self, slot: Slot, task: Task) -> PortResult<()> {
        let workplace = self.workplace.in_slot(slot);
        let mut workplace =
            workplace.ok_or_else(|| PortError::new(format!("the repository has no site for {slot}")))?;
        let (new_agent, must_stop) = (self.new_agent.clone(), Arc::<AtomicBool>::default());
        let (sender, actions_waiting) = (self.sender.clone(), self.actions_waiting.clone());
        let mut line = Line { slot, must_stop: must_stop.clone(), sender, actions_waiting };
        let work = move || {
            let end = catch_unwind(AssertUnwindSafe(|| match &task {
                Task::Session(job) => new_agent(&workplace).run(job, &mut line).map(TaskEnd::from),
                Task::Command(job) => Commands::run(&mut workplace, job, &mut line).map(TaskEnd::from),
                _ => Err(PortError::new("these workers do not know this kind of task")),
            }));
            // The engine would otherwise wait for this slot for ever.
            let end = end.unwrap_or_else(|_| Err(PortError::new(format!("the task in {slot} crashed"))));
            line.sender.send((slot, News::Ended(end.map(Box::new)))).ok();
        };
        let thread = std::thread::Builder::new().spawn(work);
        let thread = thread.map_err(|error| PortError::new(format!("could not start a task in {slot}: {error}")))?;
        self.running.insert(slot, (must_stop, thread));
        Ok(())
    }

    fn news(&mut self, patience: Duration) -> Option<(Slot, News)> {
        let (slot, news) = self.news.recv_timeout(patience).ok()?;
        if let News::Action(_) = news {
            self.actions_waiting.fetch_sub(1, Ordering::Relaxed);
        } else if let Some((_, thread)) = self.running.remove(&slot) {
            thread.join().ok();
        }
        Some((slot, news))
    }

    fn stop_all(&mut self) {
        self.running.values().for_each(|(must_stop, _)| must_stop.store(true, Ordering::Relaxed));
    }

    fn machine(&mut self) -> Machine {
        match self.machine {
            Some((measured, machine)) if measured.elapsed() < MEASURE_EVERY => machine,
            _ => {
                let cores = std::thread::available_parallelism().map_or(1, usize::from);
                self.machine.insert((Instant::now(), Machine::new(cores, host::free_memory()))).1
            }
        }
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.stop_all();
        std::mem::take(&mut self.running).into_values().for_each(|(_, thread)| _ = thread.join());
    }
}

impl Monitor for Line {
    fn pulse(&mut self) -> Flow {
        if self.must_stop.load(Ordering::Relaxed) { Flow::Stop } else { Flow::Continue }
    }

    fn action(&mut self, action: &str) {
        if self.actions_waiting.load(Ordering::Relaxed) < ACTIONS_WAITING {
            self.actions_waiting.fetch_add(1, Ordering::Relaxed);
            self.sender.send((self.slot, News::Action(action.to_owned()))).ok();
        }
    }
}
