//! The agent and the commands of one slot.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use autoloop_core::fence::Refusal;
use autoloop_core::ports::{
    Agent, AgentJob, CommandJob, Commands, Monitor, PortError, PortResult, Purpose, Session, Site, Slot,
};
use autoloop_core::state::{Measurement, Service, State};
use autoloop_core::{Grants, Need};

use super::session::Places;
use super::{blame, commands, failure_log, secrets, services, session};
use crate::fence::{Enclosure, Fence};
use crate::notify::Notifier;
use crate::{process, readiness};

/// Runs agents and shell commands in one run's worktree.
#[derive(Clone, Debug)]
pub struct Workplace {
    /// The site of the main slot, which lists the others.
    main: Arc<Site>,
    /// Which of those others this is, if it is one.
    other: Option<usize>,
    common: Arc<Mutex<Common>>,
}

/// What the slots share, and what changes during the run.
#[derive(Debug)]
struct Common {
    grants: Grants,
    networks: BTreeMap<Slot, Enclosure>,
}

impl Workplace {
    /// A workplace at a repository's site.
    pub fn new(site: Site) -> Self {
        let common = Common { grants: site.grants.clone(), networks: BTreeMap::new() };
        Self { main: Arc::new(site), other: None, common: Arc::new(Mutex::new(common)) }
    }

    /// The observer that sends the notifications which the grants ask for.
    pub fn notifier(&self) -> Notifier {
        let Site { grants, checkout, worktree, transcripts, .. } = &*self.main;
        Notifier::new(grants.notify.clone(), checkout.as_ref().unwrap_or(worktree), transcripts)
    }

    pub(super) fn in_slot(&self, slot: Slot) -> Option<Self> {
        let other =
            if slot == Slot::Main { None } else { Some(self.main.others.iter().position(|it| it.slot == slot)?) };
        Some(Self { other, ..self.clone() })
    }

    /// Its site, with all that the user has allowed by now.
    pub(super) fn site(&self) -> Site {
        self.with_grants(self.other.map_or(&self.main, |at| &self.main.others[at]))
    }

    fn with_grants(&self, site: &Site) -> Site {
        let mut site = site.clone();
        site.grants = self.common().grants.clone();
        site
    }

    fn common(&self) -> MutexGuard<'_, Common> {
        self.common.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Each slot has a loopback of its own, so that the same test can take the same port in all of them. Services are
    /// on that of the main slot.
    fn network(&self, site: &Site, services: &[Service]) -> Enclosure {
        let slot = if services.is_empty() { site.slot } else { Slot::Main };
        self.common().networks.entry(slot).or_default().clone()
    }

    /// The site that a job's services run from.
    fn home(&self, site: &Site, services: &[Service]) -> Option<Site> {
        (site.slot != Slot::Main && !services.is_empty()).then(|| self.with_grants(&self.main))
    }
}

impl Agent for Workplace {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        let mut site = self.site();
        let old = self.main.others.iter().find(|other| Some(other.slot) == job.old);
        // What its set-up has installed may lie in its annex.
        let shown = old.iter().flat_map(|old| [&old.worktree].into_iter().chain(&old.annex));
        site.grants.allow_read.extend(shown.map(|folder| folder.display().to_string()));
        let (home, network) = (self.home(&site, &job.services), self.network(&site, &job.services));
        let places = Places { site: &site, home: home.as_ref().unwrap_or(&site), old };
        session::run(places, &network, job, monitor)
    }
}

impl Commands for Workplace {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        let site = &self.site();
        let (home, network) = (self.home(site, &job.services), self.network(site, &job.services));
        commands::run(site, home.as_ref().unwrap_or(site), &network, job, monitor)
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
        blame::look_into(&self.site(), job, failed, monitor).map_err(PortError::new)
    }

    fn restricts_by_default(&mut self, state: &State) -> bool {
        readiness::why_open_by_default(state, &self.common().grants).is_none()
    }

    fn allow_hosts(&mut self, hosts: &[String]) {
        hosts.iter().for_each(|host| self.common().grants.allow(&Need::Host(host.clone())));
    }

    fn allow_check(&mut self, check: &str) {
        self.common().grants.note_scripts([check]);
    }

    fn failure_log(&mut self, iteration: u32, purpose: Purpose) -> Option<String> {
        failure_log::find(&self.main, iteration, purpose)
    }

    fn browser(&mut self) -> Option<String> {
        super::browser()
    }

    fn end_leftovers(&mut self) -> usize {
        process::end_all_marked(self.main.others.iter().chain([&*self.main]).map(|site| site.marker.as_str()))
    }

    fn stop_services(&mut self) {
        services::stop_all(&self.main);
    }

    fn refusals(&mut self) -> Vec<Refusal> {
        self.common().networks.values().flat_map(Enclosure::refusals).collect()
    }

    fn secrets(&mut self) -> Vec<String> {
        secrets::known(&self.main)
    }
}
