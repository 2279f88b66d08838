//! Running a run's agents, commands and services in its worktree: the engine's ports.

mod asking;
mod blame;
mod checkout_use;
mod clues;
mod commands;
mod failure_log;
mod lanes;
mod launch;
mod login;
mod own_places;
mod reports;
mod secrets;
mod services;
mod session;
mod shared;

use autoloop_core::fence::Refusal;
use autoloop_core::ports::{
    Agent, AgentJob, CommandJob, Commands, Monitor, PortError, PortResult, Purpose, Repository, Session, Site, Sited,
};
use autoloop_core::state::{Measurement, State};
use autoloop_core::{Engine, EngineError};
pub use commands::measure_unfenced;
pub use login::{check_login, check_login_for};

use crate::fence::{Enclosure, Fence};
use crate::host::clock::SystemClock;
use crate::notify::Notifier;
use crate::{process, readiness};

/// An engine that runs real agents and commands in the repository's worktree, on the machine's clock.
///
/// It sends the notifications that the run's grants ask for, and notes any that fail in
/// `notifications.log` among the transcripts.
pub fn engine(repository: impl Repository + Sited + 'static) -> Result<Engine, EngineError> {
    let workplace = Workplace::new(repository.site()?);
    let (notifier, lanes) =
        (workplace.notifier(), lanes::Threads::new(workplace.site.clone(), workplace.enclosure.clone()));
    Ok(Engine::new(repository, workplace.clone(), workplace, SystemClock).with_lanes(lanes).with_observer(notifier))
}

/// Runs agents and shell commands in one run's worktree.
#[derive(Clone, Debug)]
pub struct Workplace {
    site: Site,
    enclosure: Enclosure,
}

impl Workplace {
    /// A workplace at a repository's site.
    pub fn new(site: Site) -> Self {
        Self { site, enclosure: Enclosure::default() }
    }

    /// The observer that sends the notifications which the grants ask for.
    pub fn notifier(&self) -> Notifier {
        let Site { grants, checkout, worktree, transcripts, .. } = &self.site;
        Notifier::new(grants.notify.clone(), checkout.as_ref().unwrap_or(worktree), transcripts)
    }
}

impl Agent for Workplace {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        session::run(&self.site, &self.site, &self.enclosure, job, monitor)
    }
}

impl Commands for Workplace {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        commands::run(&self.site, &self.enclosure, job, monitor)
    }

    fn check_throwaway(&mut self) -> Result<(), String> {
        Fence::probe().check_throwaway()
    }

    fn blame_sandbox(
        &mut self,
        job: &CommandJob,
        failed: &mut Measurement,
        monitor: &mut dyn Monitor,
    ) -> PortResult<()> {
        blame::look_into(&self.site, job, failed, monitor).map_err(PortError::new)
    }

    fn restricts_by_default(&mut self, state: &State) -> bool {
        readiness::why_open_by_default(state, &self.site.grants).is_none()
    }

    fn allow_hosts(&mut self, hosts: &[String]) {
        // Where there is no restricted network, there is nothing to allow.
        self.enclosure.allow(hosts).ok();
    }

    fn allow_check(&mut self, check: &str) {
        self.site.grants.note_scripts([check]);
    }

    fn failure_log(&mut self, iteration: u32, purpose: Purpose) -> Option<String> {
        failure_log::find(&self.site, iteration, purpose)
    }

    fn end_leftovers(&mut self) -> usize {
        process::end_all_marked(self.site.lanes.iter().chain([&self.site]).map(|site| site.marker.as_str()))
    }

    fn stop_services(&mut self) {
        services::stop_all(&self.site);
    }

    fn refusals(&mut self) -> Vec<Refusal> {
        self.enclosure.refusals()
    }

    fn secrets(&mut self) -> Vec<String> {
        secrets::known(&self.site)
    }
}
