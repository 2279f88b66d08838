//! Tasks in lanes, each supervised by a thread of its own.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use autoloop_core::ports::{Flow, Lanes, Monitor, News, PortError, PortResult, Purpose, Site, Task};
use autoloop_core::state::Lane;

use super::{commands, failure_log, session};
use crate::fence::Enclosure;

/// While the engine is busy, no more actions than this wait for it. The transcripts have them all.
const ACTIONS_WAITING: usize = 200;

pub(super) struct Threads {
    /// That of the run's own worktree, which names those of its lanes.
    site: Arc<Site>,
    enclosure: Enclosure,
    running: BTreeMap<Lane, (Arc<AtomicBool>, JoinHandle<()>)>,
    sender: Sender<(Lane, News)>,
    news: Receiver<(Lane, News)>,
    actions_waiting: Arc<AtomicUsize>,
}

/// One thread's line to the engine.
struct Line {
    lane: Lane,
    must_stop: Arc<AtomicBool>,
    sender: Sender<(Lane, News)>,
    actions_waiting: Arc<AtomicUsize>,
}

impl Threads {
    pub(super) fn new(site: Site, enclosure: Enclosure) -> Self {
        let (sender, news) = channel();
        Self {
            site: Arc::new(site),
            enclosure,
            running: BTreeMap::new(),
            sender,
            news,
            actions_waiting: Arc::default(),
        }
    }
}

impl Lanes for Threads {
    fn start(&mut self, lane: Lane, task: Task) -> PortResult<()> {
        let at = self.site.lanes.iter().position(|site| site.lane == Some(lane));
        let at = at.ok_or_else(|| PortError::new(format!("the repository has no site for lane {lane}")))?;
        let (home, must_stop) = (self.site.clone(), Arc::<AtomicBool>::default());
        let (sender, actions_waiting) = (self.sender.clone(), self.actions_waiting.clone());
        let mut line = Line { lane, must_stop: must_stop.clone(), sender, actions_waiting };
        let enclosure = self.enclosure.clone();
        let work = move || {
            let site = &home.lanes[at];
            let news = catch_unwind(AssertUnwindSafe(|| match &task {
                Task::SetUp(job) => {
                    News::SetUp(commands::run(site, &enclosure, job, &mut line).map(|run| run.map(Box::new)))
                }
                Task::Session(job) => {
                    News::Session(session::run(site, &home, &enclosure, job, &mut line).map(Box::new))
                }
            }));
            // The engine would otherwise wait for this lane for ever.
            let news = news.unwrap_or_else(|_| News::Session(Err(PortError::new(format!("lane {lane} crashed")))));
            line.sender.send((lane, news)).ok();
        };
        let thread = std::thread::Builder::new().spawn(work);
        let thread = thread.map_err(|error| PortError::new(format!("could not start lane {lane}: {error}")))?;
        self.running.insert(lane, (must_stop, thread));
        Ok(())
    }

    fn news(&mut self, patience: Duration) -> Option<(Lane, News)> {
        let (lane, news) = self.news.recv_timeout(patience).ok()?;
        match news {
            News::Action(_) => _ = self.actions_waiting.fetch_sub(1, Ordering::Relaxed),
            News::SetUp(_) | News::Session(_) => _ = self.running.remove(&lane).map(|(_, thread)| thread.join()),
        }
        Some((lane, news))
    }

    fn stop_all(&mut self) {
        self.running.values().for_each(|(must_stop, _)| must_stop.store(true, Ordering::Relaxed));
    }

    fn failure_log(&mut self, iteration: u32, purpose: Purpose) -> Option<String> {
        failure_log::find(&self.site, iteration, purpose)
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
            self.sender.send((self.lane, News::Action(action.to_owned()))).ok();
        }
    }
}
