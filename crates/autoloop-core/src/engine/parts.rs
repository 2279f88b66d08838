//! The parts of an engine, wired to their ports.

use std::cell::RefCell;
use std::rc::Rc;

use super::briefing::Briefing;
use super::error::{Later, Result, so_far};
use super::inbox::Inbox;
use super::jobs::{About, Agents, InPlace, Jobs, LOOK_EVERY, Sandbox, Urgency};
use super::journal::Journal;
use super::ledger::Ledger;
use super::measure::{Additions, Memo, Results, Runs};
use super::notebook::MemoryKeeper;
use super::reporter::Reporter;
use super::shared::Shared;
use super::trees::Trees;
use crate::data::history::Commit;
use crate::data::secrets::Secrets;
use crate::data::state::State;
use crate::ports::{Agent, Branch, Clock, Commands, LocalStore, Repository};

/// Each part owns its data. The steps of a run only pass values between them.
pub(super) struct Parts {
    /// First, so that every process has ended before the run's lock is let go.
    pub(super) jobs: Jobs,
    pub(super) briefing: Briefing,
    pub(super) results: Results,
    pub(super) additions: Additions,
    pub(super) ledger: Ledger,
    pub(super) trees: Trees,
    pub(super) journal: Journal,
    pub(super) inbox: Inbox,
    pub(super) notebook: MemoryKeeper,
    pub(super) clock: Shared<dyn Clock>,
    /// Last, so that the run's lock is free before an observer finishes its deliveries.
    pub(super) reporter: Reporter,
}

impl Parts {
    pub(super) fn new(
        repository: impl Repository + 'static,
        agent: impl Agent + 'static,
        commands: impl Commands + 'static,
        clock: impl Clock + 'static,
    ) -> Self {
        let repository = Rc::new(RefCell::new(repository));
        let branch: Shared<dyn Branch> = Shared(repository.clone());
        let store: Shared<dyn LocalStore> = Shared(repository.clone());
        let commands: Shared<dyn Commands> = Shared(Rc::new(RefCell::new(commands)));
        let clock: Shared<dyn Clock> = Shared(Rc::new(RefCell::new(clock)));
        let credentials = [commands.with(|it| it.secrets()), store.with(|store| store.credentials())].concat();
        let reporter = Reporter::new(store.clone(), clock.clone(), Secrets::new(&credentials));
        let (journal, inbox, trees) =
            (Journal::new(store.clone()), Inbox::new(store.clone()), Trees::new(branch.clone()));
        let notebook = MemoryKeeper { store: store.clone(), journal: journal.clone(), reporter: reporter.clone() };
        let workers = InPlace::new(Box::new(agent), commands.clone(), inbox.clone(), reporter.clone());
        let sandbox = Sandbox {
            commands: commands.clone(),
            inbox: inbox.clone(),
            reporter: reporter.clone(),
            is_rehearsing: false,
        };
        Self {
            jobs: Jobs::new(workers, sandbox, Shared(repository), trees.clone(), journal.clone(), clock.clone()),
            briefing: Briefing {
                commands,
                trees: trees.clone(),
                notebook: notebook.clone(),
                reporter: reporter.clone(),
            },
            results: Results::new(store),
            additions: Additions::default(),
            ledger: Ledger::new(branch, clock.clone(), journal.clone(), reporter.clone(), inbox.halt_handle()),
            notebook,
            trees,
            journal,
            inbox,
            clock,
            reporter,
        }
    }

    /// What a measurement works with, at the commit `head`.
    pub(super) fn runs<'a>(
        &'a mut self,
        state: &'a State,
        head: &Commit,
        at: About<'a>,
        urgency: Urgency,
        memo: &'a mut Memo,
    ) -> Runs<'a> {
        let Self { jobs, results, additions, trees, journal, reporter, .. } = self;
        memo.rewind();
        Runs { state, head: head.clone(), at, urgency, memo, jobs, results, additions, trees, journal, reporter }
    }

    /// Does one piece of work to its end. Nothing else may be in flight.
    pub(super) fn finish<T>(
        &mut self,
        state: &State,
        head: &Commit,
        mut work: impl FnMut(&mut Runs<'_>) -> Later<T>,
    ) -> Result<T> {
        Ok(self.finish_each(state, head, 1, &[None], |runs, _| work(runs))?.remove(0))
    }

    /// Does a piece of work for each entry of `pieces`, side by side as far as a run of so many lanes can.
    pub(super) fn finish_each<T>(
        &mut self,
        state: &State,
        head: &Commit,
        lanes: usize,
        pieces: &[About<'_>],
        mut work: impl FnMut(&mut Runs<'_>, usize) -> Later<T>,
    ) -> Result<Vec<T>> {
        let (mut to_begin, mut open, mut results) = (0..pieces.len(), Vec::new(), Vec::new());
        while results.len() < pieces.len() {
            open.extend(to_begin.by_ref().take(lanes + 1 - open.len()).map(|nth| (nth, Memo::default())));
            let done_before = results.len();
            for (nth, mut memo) in std::mem::take(&mut open) {
                if !memo.is_waiting()
                    && let Some(result) =
                        so_far(work(&mut self.runs(state, head, pieces[nth], Urgency::First, &mut memo), nth))?
                {
                    results.push((nth, result));
                } else {
                    open.push((nth, memo));
                }
            }
            self.jobs.start_waiting(lanes, Agents::Allowed)?;
            if !self.jobs.take_news() && results.len() == done_before {
                self.jobs.collect(LOOK_EVERY)?;
                self.inbox.heartbeat();
            }
        }
        results.sort_by_key(|(nth, _)| *nth);
        Ok(results.into_iter().map(|(_, result)| result).collect())
    }
}
