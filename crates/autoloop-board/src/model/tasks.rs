//! Handing work over takes as long as the gate does, so it is a task on a thread of its own. A run has one at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use autoloop_core::ports::FileChange;
use autoloop_core::state::ItemId;
use autoloop_core::{Halt, HaltHandle};

use super::tools::lock;
use crate::problem::{Problem, Result};

/// How the user wants the work handed over. It is shown again after a failure.
#[derive(Clone, Default)]
pub(crate) struct Wishes {
    /// A new branch, in place of the one that is checked out.
    pub(crate) onto: Option<String>,
    /// The branch that a pull request would change.
    pub(crate) base: Option<String>,
    pub(crate) squash: bool,
    pub(crate) signs_off: bool,
}

#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) items: Vec<ItemId>,
    pub(crate) wishes: Wishes,
    /// What it has done so far, in sentences.
    pub(crate) steps: Vec<String>,
    /// When the last of those began.
    pub(crate) since: Instant,
    pub(crate) stage: Stage,
    /// It grows with every change.
    pub(crate) revision: u64,
    is_stopped: bool,
    gate: Option<HaltHandle>,
}

#[derive(Clone)]
pub(crate) enum Stage {
    Working,
    /// A pull request is ready, and waits for a yes.
    Proposed(Preview),
    Done {
        words: String,
        address: Option<String>,
    },
    Failed(Failure),
}

/// All that a pull request would publish.
#[derive(Clone)]
pub(crate) struct Preview {
    /// The choice that it was made of.
    pub(crate) choice: String,
    /// It changes with anything that would be sent.
    pub(crate) digest: String,
    pub(crate) route: String,
    pub(crate) title: String,
    pub(crate) body: String,
    pub(crate) files: Vec<FileChange>,
    /// Each after its caption.
    pub(crate) pictures: Vec<(String, PathBuf)>,
    pub(crate) warnings: Vec<String>,
    /// The words on the button that sends it.
    pub(crate) verb: &'static str,
}

#[derive(Clone, Default)]
pub(crate) struct Failure {
    pub(crate) what: String,
    pub(crate) next: String,
    pub(crate) output: Option<String>,
    /// The item without which it may work.
    pub(crate) item: Option<ItemId>,
}

/// A task's way to say how it is getting on.
#[derive(Clone)]
pub(crate) struct Reporter(Arc<Mutex<Task>>);

#[derive(Default)]
pub(crate) struct Tasks(Mutex<BTreeMap<String, (Reporter, JoinHandle<()>)>>);

impl Reporter {
    pub(crate) fn step(&self, words: String) {
        let mut task = lock(&self.0);
        task.steps.push(words);
        (task.since, task.revision) = (Instant::now(), task.revision + 1);
    }

    /// Lets a stop reach this engine.
    pub(crate) fn watch(&self, gate: HaltHandle) {
        let mut task = lock(&self.0);
        if task.is_stopped {
            gate.halt(Halt::CancelNow);
        }
        task.gate = Some(gate);
    }

    pub(crate) fn is_stopped(&self) -> bool {
        lock(&self.0).is_stopped
    }

    fn stop(&self) {
        let mut task = lock(&self.0);
        task.is_stopped = true;
        task.gate.iter().for_each(|gate| gate.halt(Halt::CancelNow));
    }
}

impl Tasks {
    /// The run's latest task.
    pub(crate) fn of(&self, run: &str) -> Option<Task> {
        lock(&self.0).get(run).map(|(reporter, _)| lock(&reporter.0).clone())
    }

    pub(crate) fn revision(&self, run: &str) -> Option<u64> {
        lock(&self.0).get(run).map(|(reporter, _)| lock(&reporter.0).revision)
    }

    pub(crate) fn is_at_work(&self, run: &str) -> bool {
        self.of(run).is_some_and(|task| matches!(task.stage, Stage::Working))
    }

    pub(crate) fn is_handing_over(&self, run: &str, item: &ItemId) -> bool {
        self.of(run).is_some_and(|task| matches!(task.stage, Stage::Working) && task.items.contains(item))
    }

    pub(crate) fn start(
        &self,
        run: &str,
        items: Vec<ItemId>,
        wishes: Wishes,
        work: impl FnOnce(&Reporter) -> Stage + Send + 'static,
    ) -> Result<()> {
        if self.is_at_work(run) {
            return Err(Problem::Refused("this run's work is being handed over; wait for that, or stop it".to_owned()));
        }
        let (revision, since) = (self.revision(run).map_or(0, |last| last + 1), Instant::now());
        let task = Task {
            items,
            wishes,
            steps: Vec::new(),
            since,
            stage: Stage::Working,
            revision,
            is_stopped: false,
            gate: None,
        };
        let reporter = Reporter(Arc::new(Mutex::new(task)));
        let own = reporter.clone();
        let thread = std::thread::Builder::new().spawn(move || {
            let stage = work(&own);
            let mut task = lock(&own.0);
            (task.stage, task.gate, task.revision) = (stage, None, task.revision + 1);
        });
        let thread =
            thread.map_err(|error| Problem::Refused(format!("it could not be started ({error}); try again")))?;
        lock(&self.0).insert(run.to_owned(), (reporter, thread));
        Ok(())
    }

    /// What it said is out of date once the user decides anything more.
    pub(crate) fn forget_success(&self, run: &str) {
        lock(&self.0).retain(|key, (reporter, _)| key != run || !matches!(lock(&reporter.0).stage, Stage::Done { .. }));
    }

    pub(crate) fn stop(&self, run: &str) {
        if let Some((reporter, _)) = lock(&self.0).get(run) {
            reporter.stop();
        }
    }

    /// Returns once no gate is left running.
    pub(crate) fn stop_all(&self) {
        let all = std::mem::take(&mut *lock(&self.0));
        all.values().for_each(|(reporter, _)| reporter.stop());
        for (_, thread) in all.into_values() {
            thread.join().ok();
        }
    }
}
