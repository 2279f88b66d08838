//! The ledger: the run as its branch has it. No other part writes a commit or moves a ref.

mod remote;

use std::rc::Rc;

pub(super) use remote::Relation;
use remote::Remote;

use super::error::{EngineError, Result};
use super::journal::Journal;
use super::reporter::Reporter;
use super::shared::Shared;
use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::state::State;
use crate::data::text;
use crate::policy::settle::books::remember;
use crate::policy::settle::evidence;
use crate::ports::halt::HaltHandle;
use crate::ports::{Advance, Branch, Clock, Event, Record, StoredEvent};
use crate::prose::{commit, log};

/// The run at one tip of its branch.
#[derive(Clone)]
pub(super) struct Run {
    pub(super) tip: Commit,
    pub(super) state: State,
    pub(super) record: Record,
    /// Whether the state's evidence has taken the commits of other people into account already.
    pub(super) has_weighed_later_commits: bool,
}

/// What a record commit says.
pub(super) struct Account {
    pub(super) subject: String,
    /// The entry for the log.
    pub(super) log: String,
    /// The events that the commit makes true, with no credential in them.
    pub(super) events: Vec<Event>,
}

pub(super) struct Ledger {
    branch: Shared<dyn Branch>,
    clock: Shared<dyn Clock>,
    journal: Journal,
    reporter: Reporter,
    pub(super) remote: Remote,
    /// The run as last read or written, which saves parsing it on every step.
    latest: Option<Rc<Run>>,
}

impl Account {
    pub(super) fn new(subject: impl Into<String>, log: String) -> Self {
        Self { subject: subject.into(), log, events: Vec::new() }
    }

    pub(super) fn with_event(mut self, event: Event) -> Self {
        self.events.push(event);
        self
    }
}

impl Ledger {
    pub(super) fn new(
        branch: Shared<dyn Branch>,
        clock: Shared<dyn Clock>,
        journal: Journal,
        reporter: Reporter,
        halt: HaltHandle,
    ) -> Self {
        let remote = Remote::new(branch.clone(), journal.clone(), reporter.clone(), halt);
        Self { branch, clock, journal, reporter, remote, latest: None }
    }

    pub(super) fn name(&self) -> Option<String> {
        self.branch.with(|branch| branch.name().map(str::to_owned))
    }

    /// Why the branch must not move now.
    pub(super) fn obstacle(&self) -> Result<Option<String>> {
        Ok(self.branch.with(|branch| branch.obstacle())?)
    }

    /// The other branches and tags that have moved since the last call, in words.
    pub(super) fn moved_refs(&self) -> Result<Vec<String>> {
        Ok(self.branch.with(|branch| branch.moved_refs())?)
    }

    pub(super) fn run(&mut self) -> Result<Rc<Run>> {
        self.read().cloned()
    }

    pub(super) fn read(&mut self) -> Result<&Rc<Run>> {
        let (tip, entry) = (self.tip()?.ok_or(EngineError::NoRun)?, self.journal.entry());
        let mut run = match self.latest.take().filter(|run| run.tip == tip) {
            Some(run) => run,
            None => {
                let record = self.branch.with(|branch| branch.record(&tip.id))?.ok_or(EngineError::NoRun)?;
                let mut state = State::from_json(&entry.vault.restore(&record.state))?;
                entry.local_facts.iter().for_each(|facts| facts.impose(&mut state));
                self.reporter.learn(&state, &entry.vault);
                Rc::new(Run { tip, state, record, has_weighed_later_commits: false })
            }
        };
        let held = entry.held.as_ref().filter(|held| held.revision == run.state.record.revision);
        if let Some((held, at)) = held.and_then(|held| Some((held, run.state.position(&held.item)?))) {
            Rc::make_mut(&mut run).state.queue[at].record.kept = Some(held.kept.clone());
        }
        Ok(self.latest.insert(run))
    }

    /// The tip of a branch that exists and holds no run yet, which a new run adopts.
    pub(super) fn unused_tip(&self) -> Result<Option<Commit>> {
        let tip = self.tip()?;
        match tip.as_ref().map(|tip| self.branch.with(|branch| branch.record(&tip.id))).transpose()?.flatten() {
            Some(_) => Err(EngineError::CannotStart("its branch holds a run already".into())),
            None => Ok(tip),
        }
    }

    /// Writes a commit on `parent`, and moves no ref.
    pub(super) fn commit(&self, parent: &Commit, tree: &TreeId, message: &str) -> Result<Commit> {
        Ok(self.branch.with(|branch| branch.commit(&parent.id, tree, &self.reporter.redact(message)))?)
    }

    /// Keeps edits that do not land as a commit on their base, and gives its ref.
    pub(super) fn keep(&self, iteration: u32, message: &str, base: &Commit, tree: &TreeId) -> Result<Option<String>> {
        if *tree == base.tree {
            return Ok(None);
        }
        let kept = self.commit(base, tree, message)?;
        Ok(Some(self.branch.with(|branch| branch.keep(&format!("attempt-{iteration}"), &kept.id))?))
    }

    /// Warns the user now, and in the report once there is a next record.
    pub(super) fn doubt(&self, doubt: &str) -> Result<()> {
        self.reporter.notice(doubt);
        self.journal.change(|entry| remember(&mut entry.doubts, [self.reporter.redact(doubt)]))
    }

    /// Puts the warnings that no record holds yet into `state`.
    pub(super) fn add_doubts(&self, state: &mut State) -> Result<()> {
        self.branch.with(|branch| branch.take_notices()).iter().try_for_each(|notice| self.doubt(notice))?;
        self.journal.change(|entry| remember(&mut entry.doubts, self.reporter.take_warnings()))?;
        remember(&mut state.record.distrust, self.journal.entry().doubts.clone());
        let refused = self.reporter.take_refusals();
        self.journal.change(|entry| refused.into_iter().for_each(|it| it.add_to(&mut entry.refusals)))?;
        self.journal.entry().refusals.iter().for_each(|it| it.clone().add_to(&mut state.record.refusals));
        Ok(())
    }

    /// Writes the record commit on `parent`, which is the run's tip or a work commit on it.
    /// The result is the run as it will be once the branch has [advanced](Self::advance).
    pub(super) fn write(&self, mut run: Run, parent: &Commit, account: &Account) -> Result<Run> {
        self.reporter.learn(&run.state, &self.journal.entry().vault);
        self.add_doubts(&mut run.state)?;
        let mut notes = [self.journal.entry().doubts.clone(), self.reporter.notes()].concat();
        let adopted = std::mem::take(&mut run.record.later_commits);
        if adopted > 0 {
            self.journal.change(|entry| entry.floor_is_fresh = false)?;
            if !std::mem::take(&mut run.has_weighed_later_commits) {
                evidence::unsettle(&mut run.state);
            }
            let commits = text::count(adopted, "commit");
            notes.push(format!("Adopted {commits} that someone else made on the branch, up to {}.", run.tip.id));
            let doubt = "Someone else committed to the branch during the run; the engine did not gate those commits.";
            remember(&mut run.state.record.distrust, [doubt.to_owned()]);
        }
        run.state.record.revision += 1;
        run.state.last_heartbeat = Some(self.clock.moment());
        let json = run.state.to_json();
        run.record.state = self.journal.change(|entry| entry.vault.hide(&json, &self.reporter.secrets()))?;
        run.record.log += &self.reporter.redact(&log::with_notes(&account.log, &notes));

        let tree = self.branch.with(|branch| branch.with_record(&parent.tree, &run.record))?;
        let at = self.clock.timestamp();
        let events: Vec<_> = account.events.iter().map(|event| StoredEvent { at, event: event.clone() }).collect();
        let message = commit::record(&run.state, &account.subject, &self.journal.entry().spans, &events);
        Ok(Run { tip: self.branch.with(|branch| branch.commit(&parent.id, &tree, &message))?, ..run })
    }

    /// Moves the branch to a written record in one step, and tells of its events. If it refuses, nothing has changed.
    pub(super) fn advance(&mut self, from: Option<&CommitId>, written: Run, account: &Account) -> Result<Advance> {
        let advance = self.move_branch(from, &written.tip.id)?;
        if advance == Advance::Moved {
            self.reporter.clear_notes();
            self.latest = Some(Rc::new(written));
            self.journal.change(|entry| {
                entry.flights.retain(|flight| flight.revision.is_none());
                (entry.spans, entry.doubts, entry.refusals, entry.local_facts) = Default::default();
            })?;
            account.events.iter().for_each(|event| self.reporter.tell(event));
        }
        Ok(advance)
    }

    pub(super) fn move_branch(&self, from: Option<&CommitId>, to: &CommitId) -> Result<Advance> {
        Ok(self.branch.with(|branch| branch.advance(from, to))?)
    }

    /// Records a change to the state that comes with no work.
    pub(super) fn record(&mut self, run: Run, account: &Account) -> Result<Advance> {
        let tip = run.tip.clone();
        self.advance(Some(&tip.id), self.write(run, &tip, account)?, account)
    }

    /// The same, and pushes.
    pub(super) fn publish(&mut self, run: Run, account: &Account) -> Result<Advance> {
        let advance = self.record(run, account)?;
        if advance == Advance::Moved {
            self.remote.push()?;
        }
        Ok(advance)
    }

    fn tip(&self) -> Result<Option<Commit>> {
        Ok(self.branch.with(|branch| branch.tip())?)
    }
}
