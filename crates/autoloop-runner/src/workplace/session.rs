//! Agent sessions: one fresh process each.

use std::io::{self, Read};
use std::path::Path;
use std::time::Duration;

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, PortError, PortResult, Role, Session, Site};
use autoloop_core::state::Posture;
use autoloop_core::text;
use camino::Utf8Path;
use serde_json::Value;

use super::launch::{Confinement, Environment};
use super::pictures;
use super::services::{Restart, Services};
use super::shared::Watch;
use crate::agents::{self, Context, Invocation, session_with};
use crate::fence::{Enclosure, Fence, Lifetime, Trade};
use crate::host::files::open_regular;
use crate::host::temp::{RoomWatch, scratch_folder};
use crate::process::{self, End, Launch};
use crate::readiness::{self, NotReady};

const LARGEST_REPORT: u64 = 1024 * 1024;
const CLEAN_UP_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub(super) struct Places<'a> {
    pub(super) site: &'a Site,
    /// The run's own worktree, where its services are.
    pub(super) home: &'a Site,
    /// For a reviewer, the project before the change.
    pub(super) old: Option<&'a Site>,
}

pub(super) fn run(
    places: Places<'_>,
    enclosure: &Enclosure,
    job: &AgentJob,
    monitor: &mut dyn Monitor,
) -> PortResult<Session> {
    let confinement =
        match check_allowed(places.site, job).and_then(|()| Confinement::of(job.posture, job.network, enclosure)) {
            Ok(confinement) => confinement,
            Err(problem) => return Ok(session_with(AgentEnd::NeedsAttention(problem.with_option()))),
        };
    let not_started = |error| PortError::new(format!("could not start the agent: {error}"));
    let mut watch = RoomWatch::start(monitor);
    let scratch = scratch_folder().map_err(not_started)?;
    let session = supervise(places, confinement, job, scratch.path(), &mut watch);
    if session.as_ref().is_ok_and(|session| session.end == AgentEnd::Stopped || reports_done(session)) {
        return session.map_err(not_started);
    }
    match (watch.finish(), session) {
        (Ok(()), session) => session.map_err(not_started),
        // An error would lose the cost. A review takes the error, or the change would land without one.
        (Err(full), Ok(session)) if has_cost(&session) && job.role != Role::Review => {
            let mut cut_off = session_with(AgentEnd::NeedsAttention(full.to_string()));
            (cut_off.spend, cut_off.notes) = (session.spend, session.notes);
            Ok(cut_off)
        }
        (Err(full), _) => Err(PortError::new(full)),
    }
}

fn reports_done(session: &Session) -> bool {
    let report = session.report.as_deref().and_then(|report| serde_json::from_str::<Value>(report).ok());
    report.is_some_and(|report| report["outcome"] == "done")
}

fn has_cost(session: &Session) -> bool {
    session.spend.usd > 0.0 || session.spend.tokens.total() > 0
}

fn check_allowed(site: &Site, job: &AgentJob) -> Result<(), NotReady> {
    if job.posture == Posture::UnattendedFullAccess && !site.grants.full_access {
        return Err(NotReady::NoConsent);
    }
    readiness::check_startable(job.runner, job.posture, job.command.as_deref())
}

fn supervise(
    Places { site, home, old }: Places<'_>,
    confinement: Confinement<'_>,
    job: &AgentJob,
    folder: &Path,
    monitor: &mut dyn Monitor,
) -> io::Result<Session> {
    let scratch =
        Utf8Path::from_path(folder).ok_or_else(|| io::Error::other("the temporary folder's path is not UTF-8"))?;
    let needs_own_sandbox = !confinement.is_none() && Fence::probe().is_missing();
    let Invocation { mut command, input, stop_signal, mut reader } =
        agents::invocation(&Context { job, site, scratch, needs_own_sandbox })?;
    let report = scratch.join("report.json");
    command
        .env("AUTOLOOP_ROLE", job.role.to_string())
        .env("AUTOLOOP_REPORT", &report)
        .envs(old.map(|old| ("AUTOLOOP_OLD", &old.worktree)))
        .env("PYTHONDONTWRITEBYTECODE", "1");
    pictures::offer(&mut command, folder, site, &job.pictures)?;
    let environment = Environment {
        site,
        item: Some(&job.item),
        iteration: job.iteration,
        confinement,
        agents: &agents::started_by(job.runner, job.command.as_deref()),
        scratch: folder,
        lifetime: Lifetime::Engine,
        folders: &job.folders,
        may_begin_project: job.may_begin_project,
        trade: Trade::Agent,
        scripts: site.grants.scripts_for(job.command.as_deref().unwrap_or_default()),
    };
    let launch = environment.transcribed(command, job.role)?;
    let launch =
        Launch { input: Some(input), stop_signal, timeout: job.timeout, idle_timeout: job.idle_timeout, ..launch };

    let mut services = Services::new(home, &job.services, &job.folders, confinement, monitor).for_processes_of(site);
    // The agent runs even so: it may be its own last change that broke the service.
    let restart = if site.slot == home.slot { Restart::IfDown } else { Restart::IfDead };
    let service_failure = services.ensure(restart)?.err();
    let watch = confinement.is_none().then(|| Watch::start(site));
    let start = confinement.enclosure().map(|network| (network, network.moment()));
    let finished = process::supervise(launch, &mut services, &mut *reader)?;
    let mut session = reader.session(job, &finished);
    if let Some(logged_out) = agents::logged_out(job.runner, environment.agents, &finished) {
        session.end = logged_out;
    }
    if let Some(clean_up) = reader.clean_up() {
        // What it fails to remove is clutter, and no reason to lose the session.
        environment
            .launch(clean_up)
            .and_then(|launch| process::unwatched(Launch { timeout: CLEAN_UP_TIMEOUT, ..launch }))
            .ok();
    }
    let refused = start.into_iter().flat_map(|(network, moment)| network.refused_since(moment));
    session.refused_hosts = refused.map(|refusal| refusal.host().to_owned()).collect();
    session.report = session.report.or_else(|| read_report(&report));
    session.notes.extend(service_failure);
    session.notes.extend(watch.and_then(Watch::finish).map(|changed| format!("While the agent ran, {changed}")));
    if finished.end == End::Stopped {
        session.end = AgentEnd::Stopped;
    }
    Ok(session)
}

fn read_report(path: &Utf8Path) -> Option<String> {
    let mut bytes = Vec::new();
    open_regular(path.as_ref())?.take(LARGEST_REPORT).read_to_end(&mut bytes).ok()?;
    Some(text::decode(&bytes).0.into_owned()).filter(|report| !report.trim().is_empty())
}
