//! Reading the run from its branch, and writing it back.

use super::{Engine, EngineError, Step};
use crate::policy::{lifecycle, settle};
use crate::ports::{Advance, Commit, Event, Record};
use crate::prose::{commit, log};
use crate::report::{Context, Report};
use crate::state::{State, StopReason};
use crate::text;

/// The run at one tip of its branch.
pub(super) struct Run {
    pub(super) tip: Commit,
    /// False only before the branch is cut.
    pub(super) exists: bool,
    pub(super) state: State,
    pub(super) record: Record,
}

impl Engine {
    pub(super) fn load(&mut self) -> Result<Run, EngineError> {
        let tip = self.repository.tip()?.ok_or(EngineError::NoRun)?;
        let mut run = match self.cached.take().filter(|run| run.tip == tip) {
            Some(run) => run,
            None => {
                let record = self.repository.record(&tip.id)?.ok_or(EngineError::NoRun)?;
                Run { tip, exists: true, state: State::from_json(&record.state)?, record }
            }
        };
        let held = self.journal.held.as_ref().filter(|held| held.revision == run.state.record.revision);
        if let Some((held, at)) = held.and_then(|held| Some((held, run.state.position(&held.item)?))) {
            run.state.queue[at].record.kept = Some(held.kept.clone());
        }
        Ok(run)
    }

    /// Commits the record on top of `parent`, which is the tip or a work commit on it, moves the
    /// branch there in one step, and pushes. False means that the branch refused, and nothing changed.
    pub(super) fn publish(
        &mut self,
        mut run: Run,
        parent: &Commit,
        subject: &str,
        entry: String,
    ) -> Result<bool, EngineError> {
        for notice in self.repository.take_notices() {
            settle::remember(&mut run.state.record.distrust, [notice.clone()]);
            self.note(notice);
        }
        let mut notes = self.notes.clone();
        let adopted = std::mem::take(&mut run.record.later_commits);
        if adopted > 0 {
            let commits = text::count(adopted, "commit");
            notes.push(format!("Adopted {commits} that someone else made on the branch, up to {}.", run.tip.id));
            let doubt = "Someone else committed to the branch during the run; the engine did not gate those commits.";
            settle::remember(&mut run.state.record.distrust, [doubt.to_owned()]);
        }
        run.state.record.revision += 1;
        run.state.last_heartbeat = Some(self.now());
        run.record.state = run.state.to_json();
        run.record.log += &log::with_notes(&entry, &notes);

        let tree = self.repository.with_record(&parent.tree, &run.record)?;
        let tip = self.repository.commit(&parent.id, &tree, &commit::record(&run.state, subject))?;
        if self.repository.advance(run.exists.then_some(&run.tip.id), &tip.id)? == Advance::Refused {
            return Ok(false);
        }
        self.notes.clear();
        self.cached = Some(Run { tip, exists: true, ..run });
        self.push()?;
        Ok(true)
    }

    /// Writes the last log entry.
    pub(super) fn end(
        &mut self,
        mut run: Run,
        reason: StopReason,
        detail: Option<String>,
    ) -> Result<Step, EngineError> {
        let now = self.now();
        lifecycle::end(&mut run.state, reason, detail, now);
        let mut context = Context::default();
        if let Some(base) = run.state.base().map(|base| self.repository.find(base)).transpose()?.flatten() {
            context.changes = self.repository.changes(&base.tree, &run.tip.tree)?;
        }
        context.push_failure.clone_from(&self.journal.push_failure);
        let report = Report::new(&run.state, &context);
        let tip = run.tip.clone();
        if !self.publish(run, &tip, "end the run", log::closing(&report, now))? {
            return Ok(Step::Continued);
        }
        self.emit(&Event::Ended { reason, headline: report.headline });
        Ok(Step::Ended(reason))
    }
}
