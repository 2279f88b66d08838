//! Gets a request to a run, whether or not an engine is driving it.

use std::time::{Duration, Instant};

use autoloop_core::morning::Handover;
use autoloop_core::ports::Request;
use autoloop_core::state::{Item, State, Status};
use autoloop_core::{Engine, EngineError, Need, Phase, SteerError};

use crate::{Checkout, GitError, Run, RunRepository};

impl Checkout {
    /// Posts `request` durably, and says whether it has been carried out.
    ///
    /// A running engine gets `patience` to take it, and else takes it after its iteration. With no
    /// engine, one is made with `open`, which applies the request and starts no agent of its own.
    pub fn deliver(
        &self,
        branch: &str,
        request: &Request,
        patience: Duration,
        open: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<bool, EngineError> {
        let files = self.files(branch);
        let mut grants = files.grants().ok_or_else(|| GitError::Elsewhere(branch.to_owned()))?;
        grants.note_scripts(request.commands());
        files.set_grants(&grants)?;
        self.note_reopened(branch, request)?;
        if let Some(run) = self.run(branch)? {
            let hosts = run.state.with_requests(files.requests()?).hosts_allowed_by(request);
            if !hosts.is_empty() {
                self.allow(&hosts.into_iter().map(Need::Host).collect::<Vec<_>>())?;
            }
        }
        let (id, started) = (files.post(request)?, Instant::now());
        let is_pending = || files.requests().is_ok_and(|all| all.iter().any(|(other, _)| *other == id));
        while is_pending() && files.is_locked() && started.elapsed() < patience {
            std::thread::sleep(Duration::from_millis(20));
        }
        self.apply_requests(branch, open)?;
        Ok(!is_pending())
    }

    /// Delivers requests that change the queue, and says what each does.
    ///
    /// All are first tried on a copy, behind those that still wait, so that a mistake is refused here and changes nothing.
    pub fn steer(
        &self,
        run: &Run,
        requests: &[Request],
        patience: Duration,
        open: impl Fn(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<Vec<String>, EngineError> {
        let refused = |error: SteerError| GitError::Launch(error.into());
        let branch = &run.state.branch;
        let mut state = run.state.clone().with_requests(self.files(branch).requests()?);
        let did = requests.iter().map(|request| state.steer(request).map_err(refused)).collect::<Result<_, _>>()?;
        for (nth, request) in (1..).zip(requests) {
            self.deliver(branch, request, if nth == requests.len() { patience } else { Duration::ZERO }, &open)?;
        }
        // An item may have landed in the moment between reading the run and posting its skip.
        let state = self.find_run(branch)?.state;
        for request in requests {
            if let Request::Skip { item } = request
                && state.item(item).is_some_and(|item| item.status == Status::Done)
            {
                return Err(refused(SteerError::Done(item.clone())).into());
            }
        }
        Ok(did)
    }

    /// Asking for more work on a rejected item means that the user will look at it again.
    fn note_reopened(&self, branch: &str, request: &Request) -> Result<(), GitError> {
        let files = self.files(branch);
        let may_reopen = matches!(request, Request::Retry { .. } | Request::Answer { .. });
        if !may_reopen || files.handover().is_ok_and(|handover| handover == Handover::default()) {
            return Ok(());
        }
        let Some(run) = self.run(branch)? else { return Ok(()) };
        let before = run.state.with_requests(files.requests()?);
        let mut after = before.clone();
        after.steer(request).ok();
        let is_reopened = |item: &&Item| {
            item.status != Status::Open && after.item(&item.id).is_some_and(|item| item.status == Status::Open)
        };
        files.change_handover(|handover| before.queue.iter().filter(is_reopened).for_each(|item| handover.reopen(item)))
    }

    /// The run's state with the credentials that this machine keeps for it, so that its commands can be run.
    pub fn runnable_state(&self, run: &Run) -> Result<State, GitError> {
        let branch = &run.state.branch;
        let state = run.state.with_credentials(self.files(branch).journal()?.as_deref());
        state.map_err(|source| GitError::State { branch: branch.clone(), source })
    }

    /// Applies the requests that wait for a run with no engine.
    fn apply_requests(
        &self,
        branch: &str,
        open: impl FnOnce(RunRepository) -> Result<Engine, EngineError>,
    ) -> Result<(), EngineError> {
        let files = self.files(branch);
        let was_interrupted = self.run(branch)?.is_some_and(|run| run.presence.phase == Phase::Interrupted);
        if let Some(grants) =
            files.grants().filter(|_| !files.is_locked() && files.requests().is_ok_and(|all| !all.is_empty()))
            && let Some(repository) = self.lock(branch, &grants)?
        {
            open(repository)?.take_requests()?;
            if !was_interrupted {
                files.park()?;
            }
        }
        Ok(())
    }
}

impl From<GitError> for EngineError {
    fn from(error: GitError) -> Self {
        autoloop_core::ports::PortError::from(error).into()
    }
}
