//! What the processes of all jobs share: the sandbox, its network and the services.

use super::in_place::Watcher;
use crate::data::request::Request;
use crate::data::state::facts::Purpose;
use crate::data::state::{Measurement, Network, State};
use crate::data::text;
use crate::engine::error::Result;
use crate::engine::inbox::Inbox;
use crate::engine::reporter::Reporter;
use crate::engine::shared::Shared;
use crate::ports::{CommandJob, Commands};

pub(in crate::engine) struct Sandbox {
    pub(in crate::engine) commands: Shared<dyn Commands>,
    pub(in crate::engine) inbox: Inbox,
    pub(in crate::engine) reporter: Reporter,
    /// No run has begun, so someone is waiting, and no ending will stop the services.
    pub(in crate::engine) is_rehearsing: bool,
}

impl Sandbox {
    /// Ends the processes that a dead engine left.
    pub(in crate::engine) fn end_leftovers(&self) {
        let ended = self.commands.with(|commands| commands.end_leftovers());
        if ended > 0 {
            let programs = text::count(ended, "leftover program");
            self.reporter.note(&format!("Ended {programs} that an earlier engine left running."));
        }
    }

    /// Where an agent can read the whole output of a command that failed.
    pub(in crate::engine) fn failure_log(&self, iteration: u32, step: Purpose) -> Option<String> {
        self.commands.with(|commands| commands.failure_log(iteration, step))
    }

    /// Passes on what a restricted network has refused, in any slot.
    pub(super) fn report_refusals(&self) {
        for refusal in self.commands.with(|commands| commands.refusals()) {
            self.reporter.refuse(refusal);
        }
    }

    /// Widens the sandbox by what a request of the user's allows.
    pub(in crate::engine) fn allow(&self, state: &State, request: &Request) {
        let hosts = state.hosts_allowed_by(request);
        if !hosts.is_empty() {
            self.commands.with(|commands| commands.allow_hosts(&hosts));
        }
        for check in request.commands() {
            self.commands.with(|commands| commands.allow_check(check));
        }
    }

    /// Why no mutant can run here, if none can.
    pub(in crate::engine) fn check_throwaway(&self) -> std::result::Result<(), String> {
        self.commands.with(|commands| commands.check_throwaway())
    }

    /// Restricts the network of a run that has yet to begin and has not chosen one, wherever that can be done.
    pub(in crate::engine) fn with_network(&self, mut state: State) -> State {
        let is_open = !state.is_started() && state.settings.network.is_none();
        if is_open && self.commands.with(|commands| commands.restricts_by_default(&state)) {
            (state.settings.network, state.record.is_network_default) = (Some(Network::Restricted), true);
        }
        state
    }

    /// Finds out whether the sandbox is why a command has failed in the main worktree, which has been filled for it.
    pub(in crate::engine) fn blame(&self, job: &CommandJob, failed: &mut Measurement) -> Result<()> {
        let watcher = &mut Watcher { inbox: &self.inbox, reporter: &self.reporter, about: None };
        Ok(self.commands.with(|commands| commands.blame_sandbox(job, failed, watcher))?)
    }

    pub(in crate::engine) fn stop_services(&self) {
        self.commands.with(|commands| commands.stop_services());
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if self.is_rehearsing {
            self.stop_services();
        }
    }
}
