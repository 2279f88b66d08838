//! The end of a run: the fresh clone, and the last log entry.

use super::publish::Run;
use super::{Engine, EngineError, Step};
use crate::data::alert::AlertKind;
use crate::data::state::facts::Purpose;
use crate::data::state::{FreshClone, StopReason};
use crate::policy::judge::ratchet;
use crate::policy::settle::lifecycle;
use crate::ports::Event;
use crate::prose::log;
use crate::prose::report::{Context, Report};

const FRESH_CLONE_TRIES: u32 = 2;

impl Engine {
    pub(super) fn end(
        &mut self,
        mut run: Run,
        reason: StopReason,
        detail: Option<String>,
    ) -> Result<Step, EngineError> {
        self.end_wait();
        if lifecycle::needs_fresh_clone(&run.state, reason) && self.journal.fresh_clone_tries < FRESH_CLONE_TRIES {
            match self.verify_fresh_clone(&mut run) {
                Err(EngineError::Halted) if self.halt.get() == Some(super::Halt::Suspend) => {
                    return Ok(Step::Continued);
                }
                Err(EngineError::Halted) => {}
                verified => verified?,
            }
        }
        // Work that arrived during the fresh clone is done tonight, too.
        if reason == StopReason::QueueEmpty
            && self.repository.requests()?.first().is_some_and(|(_, request)| super::control::steers(request))
        {
            self.journal.fresh_clone_tries = 0;
            return Ok(Step::Continued);
        }
        self.commands.stop_services();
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
        if std::mem::take(&mut self.journal.fresh_clone_tries) > 0 {
            self.save_journal()?;
        }
        self.alert(AlertKind::Ended, &report.branch, None, &report.headline);
        self.emit(&Event::Ended { reason, headline: self.secrets.redact(&report.headline).into_owned() });
        Ok(Step::Ended(reason))
    }

    /// The night's gates may all have leaned on an ignored file that the branch does not hold.
    fn verify_fresh_clone(&mut self, run: &mut Run) -> Result<(), EngineError> {
        self.journal.fresh_clone_tries += 1;
        self.save_journal()?;
        self.emit(&Event::Notice { text: "Verifying the tip in a fresh clone.".to_owned() });
        self.commands.stop_services();
        self.repository.discard()?;
        let (step, measured) = match self.prepare_worktree(&run.state, &run.tip) {
            Err(EngineError::SetUp(setup)) => (Purpose::Setup, Some((*setup, false))),
            prepared => (Purpose::Gate, prepared.and_then(|()| self.measure_gate(&run.state, &run.tip))?),
        };
        let Some((measurement, was_flaky)) = measured else { return Ok(()) };
        let commits = run.state.work_commits().try_into().unwrap_or(u32::MAX);
        let record = &mut run.state.record;
        let fewer = record
            .tests
            .filter(|_| measurement.passed())
            .and_then(|floor| ratchet::shortfall(floor, measurement.tests));
        let flake = was_flaky.then(|| "The gate is flaky: in a fresh clone it failed, and then passed.".to_owned());
        crate::policy::settle::books::remember(
            &mut record.distrust,
            fewer.map(|how| format!("In a fresh clone, {how}.")).into_iter().chain(flake),
        );
        record.fresh_clone = Some(FreshClone { step, run: measurement, commits });
        Ok(())
    }
}
