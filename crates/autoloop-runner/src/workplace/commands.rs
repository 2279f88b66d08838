//! Set-up, gate, checks and proofs: a shell command, and the tests that it ran.

use std::io;
use std::path::Path;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Monitor, PortError, PortResult, Purpose, Site};
use autoloop_core::state::{Measurement, Network};

use super::launch::{Confinement, Environment};
use super::reports::Reports;
use super::services::{Restart, Services};
use super::shared::Watch;
use super::{asking, checkout_use, failure_log};
use crate::fence::{Enclosure, Lifetime};
use crate::host::temp::{RoomWatch, scratch_folder};
use crate::process::{self, End, Launch, Progress, Reader, Stream};

impl Reader for Tally {
    fn read(&mut self, _: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
        self.feed(bytes);
        Progress::Working
    }
}

/// `None` means that the monitor stopped it.
pub(super) fn run(
    site: &Site,
    enclosure: &Enclosure,
    job: &CommandJob,
    monitor: &mut dyn Monitor,
) -> PortResult<Option<Measurement>> {
    let not_started = |error| PortError::new(format!("could not start the {}: {error}", job.purpose));
    let confinement = Confinement::of(job.posture, job.network, enclosure).map_err(PortError::new)?;
    let mut watch = RoomWatch::start(monitor);
    let scratch = scratch_folder().map_err(not_started)?;
    let measured = measure(site, confinement, job, scratch.path(), &mut watch);
    if !measured.as_ref().is_ok_and(|run| run.as_ref().is_none_or(Measurement::passed)) {
        // A failure for lack of room says nothing of the tree.
        watch.finish().map_err(PortError::new)?;
    }
    measured.map_err(not_started)
}

/// Runs a shell command in `folder` as the user would, and ends whatever it leaves running.
pub fn measure_unfenced(script: &str, folder: &Path, timeout: std::time::Duration) -> io::Result<Measurement> {
    let mut command = process::shell(script);
    command.current_dir(folder);
    let finished = process::capture(command, timeout)?;
    let exit_code = if let End::Exited(code) = finished.end { Some(code) } else { None };
    Ok(Measurement::new(script, exit_code, finished.took, autoloop_core::text::plain(&finished.stdout)))
}

fn measure(
    site: &Site,
    confinement: Confinement<'_>,
    job: &CommandJob,
    scratch: &Path,
    monitor: &mut dyn Monitor,
) -> io::Result<Option<Measurement>> {
    let is_setup = job.purpose == Purpose::Setup;
    let is_baseline = job.is_users_own && job.purpose == Purpose::Gate;
    // The user's own set-up may need a private registry.
    let is_trusted = is_setup && job.is_users_own && !site.grants.fenced_set_up && job.network == Network::Open;
    let mut command = if is_setup || job.purpose == Purpose::Fix {
        process::shell(&job.command)
    } else {
        asking::command(job, &site.worktree, scratch)?
    };
    let bytecode = is_baseline.then(|| scratch.join("bytecode"));
    if let Some(bytecode) = &bytecode {
        // Python mirrors the path of all that it imports there.
        command.env("PYTHONPYCACHEPREFIX", bytecode).env_remove("PYTHONDONTWRITEBYTECODE");
    } else if !is_setup {
        // Python would take a cache for fresh when a mutant takes the place of a file within the second.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
    }
    let environment = Environment {
        site,
        item: job.item.as_ref(),
        iteration: job.iteration,
        confinement: if is_trusted { Confinement::None } else { confinement },
        agents: &[],
        scratch,
        lifetime: Lifetime::Engine,
        folders: &job.folders,
        is_set_up: is_setup,
    };
    let name = if job.is_without_change { format!("before-{}", job.purpose) } else { job.purpose.to_string() };
    let launch = environment.transcribed(command, name)?;
    let mut services = Services::new(site, &job.services, &job.folders, confinement, monitor);
    if let Err(failure) = services.ensure(Restart::AsDeclared)? {
        let mut unrun = Measurement::new(&job.command, Some(1), std::time::Duration::ZERO, failure);
        unrun.lacks_service = true;
        return Ok(Some(unrun));
    }
    let (reports, mut tally) = (Reports::before(job, &site.worktree), Tally::default());
    let transcript = launch.transcript.clone().unwrap_or_default();
    let earlier = transcript.metadata().map_or(0, |file| file.len());
    let watch = environment.confinement.is_none().then(|| Watch::start(site));
    let finished = process::supervise(Launch { timeout: job.timeout, ..launch }, &mut services, &mut tally)?;
    let exit_code = match finished.end {
        End::Exited(code) => Some(code),
        End::Stopped => return Ok(None),
        End::TimedOut | End::WentSilent | End::Lingered => None,
    };
    let mut measurement = Measurement::new(&job.command, exit_code, finished.took, finished.stdout);
    if !is_setup {
        reports.read(exit_code == Some(0), &mut tally);
        asking::collect(scratch, &mut tally);
        measurement = tally.describe(measurement);
    }
    if let Some(log) = failure_log::path(site, job.iteration, job.purpose)
        .filter(|_| !measurement.passed() && !is_trusted && !job.is_without_change)
    {
        // The prompt has the parts that matter most, and does without the rest.
        failure_log::write(&transcript, earlier, &log).ok();
    }
    measurement.changed_outside = watch.and_then(Watch::finish);
    measurement.strayed_to = bytecode.and_then(|bytecode| checkout_use::find(site, &job.command, &bytecode));
    Ok(Some(measurement))
}
