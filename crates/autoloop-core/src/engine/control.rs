//! Stopping, pausing and resuming from outside.

use super::{Engine, EngineError, Step};
use crate::data::request::{Request, RequestId};
use crate::data::state::{Amendment, StopReason};
use crate::policy::settle::lifecycle;
use crate::prose::log;

pub(super) fn cancels(request: &Request) -> bool {
    matches!(request, Request::Cancel | Request::CancelNow)
}

pub(super) fn steers(request: &Request) -> bool {
    matches!(request, Request::Add { .. } | Request::Answer { .. } | Request::Retry { .. })
}

impl Engine {
    /// Carries out the user's requests in order. Each is acknowledged after its effect is durable,
    /// and doing one twice changes nothing, so a crash neither loses nor repeats any.
    pub(super) fn take_requests(&mut self) -> Result<Option<Step>, EngineError> {
        for (id, request) in self.repository.requests()? {
            let done = match &request {
                Request::Cancel | Request::CancelNow => self.cancel()?,
                Request::Pause => self.set_paused(true).map(|()| true)?,
                Request::Resume(amendment) => self.resume(amendment)?,
                _ => self.steer(&id, &request)?,
            };
            if !done {
                return Ok(Some(Step::Continued));
            }
            self.repository.acknowledge(&id)?;
        }
        Ok(None)
    }

    /// The request's id is committed with its effect, so a death before it is acknowledged does no harm.
    fn steer(&mut self, id: &RequestId, request: &Request) -> Result<bool, EngineError> {
        let mut run = self.load()?;
        if run.state.record.requests.iter().any(|applied| applied == id.as_str()) {
            return Ok(true);
        }
        let did =
            run.state.steer(request).unwrap_or_else(|error| format!("A command of the user's came too late: {error}."));
        crate::policy::settle::books::remember(&mut run.state.record.requests, [id.as_str().to_owned()]);
        self.note(did);
        let (tip, entry) = (run.tip.clone(), log::heading("From the user", self.now()));
        self.publish(run, &tip, "apply a command of the user's", entry)
    }

    fn set_paused(&mut self, paused: bool) -> Result<(), EngineError> {
        if std::mem::replace(&mut self.journal.paused, paused) == paused {
            return Ok(());
        }
        self.save_journal()
    }

    fn cancel(&mut self) -> Result<bool, EngineError> {
        let run = self.load()?;
        if run.state.ending().is_some() {
            return Ok(true);
        }
        let reason = if run.state.is_complete() { StopReason::QueueEmpty } else { StopReason::Cancelled };
        Ok(self.end(run, reason, None)? != Step::Continued)
    }

    fn resume(&mut self, amendment: &Amendment) -> Result<bool, EngineError> {
        self.set_paused(false)?;
        if !self.rejoin_remote()? {
            return Ok(false);
        }
        let mut run = self.load()?;
        if run.state.ending().is_some() {
            // The user may have logged in elsewhere or bought more; one request finds out.
            self.journal.waits = Default::default();
            self.save_journal()?;
        }
        let notes = lifecycle::resume(&mut run.state, amendment);
        if notes.is_empty() {
            return Ok(true);
        }
        notes.into_iter().for_each(|note| self.note(note));
        let entry = log::heading("Carried on", self.now());
        let tip = run.tip.clone();
        self.publish(run, &tip, "carry the run on", entry)
    }
}
