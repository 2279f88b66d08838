//! Set-up, gate, checks and proofs: a shell command, and the tests that it ran.

use std::io;
use std::path::Path;
use std::process::Command;

use autoloop_core::counts::Tally;
use autoloop_core::fence::{self, Refusal};
use autoloop_core::ports::{CommandJob, Monitor, PortError, PortResult, Purpose, Site};
use autoloop_core::state::{Measurement, Posture};
use autoloop_core::{Need, Obstacle};

use super::additions::Additions;
use super::asking::Asked;
use super::launch::{Confinement, Environment};
use super::reports::{self, Reports};
use super::services::{Restart, Services};
use super::shared::Watch;
use super::tracing::Tracing;
use super::{asking, checkout_use, failure_log, own_places, pictures};
use crate::fence::{
    Enclosure, Lifetime, Throwaway, Trade, copy_tree, forget_toolchains, is_small, make_removable, pass_home_to_agents,
};
use crate::host::temp::{RoomWatch, scratch_folder};
use crate::process::{self, End, Launch, Progress, Reader, Stream};

impl Reader for Tally {
    fn read(&mut self, _: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
        self.feed(bytes);
        Progress::Working
    }
}

/// `home` is the site of the run's services. `None` means that the monitor stopped it.
pub(super) fn run(
    site: &Site,
    home: &Site,
    enclosure: &Enclosure,
    job: &CommandJob,
    monitor: &mut dyn Monitor,
) -> PortResult<Option<Measurement>> {
    let not_started = |error| PortError::new(format!("could not start the {}: {error}", job.purpose));
    if job.is_throwaway {
        return run_throwaway(site, job, None, monitor).map_err(not_started);
    }
    let confinement = Confinement::of(job.posture, job.network, enclosure).map_err(PortError::new)?;
    let mut watch = RoomWatch::start(monitor);
    // They stay until the watch has looked, since what filled the disk may be in them.
    let mut scratches = Vec::new();
    let measured = Additions::to(job, site).try_out(job, site, |asked| {
        let scratch = scratches.push_mut(scratch_folder()?);
        measure(site, home, confinement, job, asked, scratch.path(), &mut watch)
    });
    if !measured.as_ref().is_ok_and(|run| run.as_ref().is_none_or(Measurement::passed)) {
        // A failure for lack of room says nothing of the tree.
        watch.finish().map_err(PortError::new)?;
    }
    measured.map_err(not_started)
}

/// Whether it is the user's own first set-up, which runs outside the fence since it may need a private registry.
pub(super) fn is_trusted(site: &Site, job: &CommandJob) -> bool {
    job.purpose == Purpose::Setup && job.is_users_own && !site.grants.fenced_set_up && !job.is_network_asked_for
}

/// Runs it where it can harm nothing. With a `network`, it is only a try, of which no transcript is kept.
pub(super) fn run_throwaway(
    site: &Site,
    job: &CommandJob,
    network: Option<&Enclosure>,
    monitor: &mut dyn Monitor,
) -> io::Result<Option<Measurement>> {
    let scratch = scratch_folder()?;
    let keeps_reports = Reports::are_expected(job, site) || job.traced.is_some();
    reports::have_gradle_write_anew(job, site);
    let mut throwaway = Throwaway::new(scratch.path(), &site.worktree, site.annex.as_deref(), keeps_reports)?;
    throwaway.has_own_network = network.is_none();
    let mut site = site.clone();
    if job.posture == Posture::UnattendedFullAccess {
        // The gate had them all, and from here they can go nowhere.
        site.grants.env.extend(crate::host::variables().into_keys().filter(|name| !name.starts_with("GIT_CONFIG")));
    }
    let environment = environment_of(&site, job, Confinement::Throwaway(&throwaway, network), scratch.path());
    let mut command = command_of(&site, job, Additions::to(job, &site).asked(), scratch.path())?;
    let tracing = Tracing::ask(&mut command, job, &site.worktree, scratch.path())?;
    let launch =
        if network.is_some() { environment.launch(command)? } else { environment.transcribed(command, job.purpose)? };
    let (reports, mut tally) = (Reports::before(job, &site, &throwaway.written()), Tally::default());
    let launch = Launch { timeout: job.timeout, ..launch }.bounded(fence::throwaway_bytes(crate::host::memory()));
    let finished = process::supervise(launch, monitor, &mut tally)?;
    let exit_code = match finished.end {
        End::Exited(code) => Some(code),
        End::Stopped => return Ok(None),
        End::TimedOut | End::WentSilent | End::Lingered => None,
    };
    reports.read(&mut tally);
    asking::collect(scratch.path(), &mut tally);
    let mut measurement = tally.describe(Measurement::new(&job.command, exit_code, finished.took, finished.stdout));
    measurement.coverage = tracing.map(|tracing| tracing.collect(&throwaway.written())).unwrap_or_default();
    Ok(Some(measurement))
}

/// Tries it on a copy of the worktree, with no network, under a fence that cannot throw writes away.
///
/// `None` if that is too large to copy, or if the command did not end by itself.
pub(super) fn run_sealed(site: &Site, job: &CommandJob, monitor: &mut dyn Monitor) -> io::Result<Option<Measurement>> {
    if !is_small(&site.worktree) || !site.annex.as_deref().is_none_or(is_small) {
        return Ok(None);
    }
    let (scratch, mut site) = (scratch_folder()?, site.clone());
    for (folder, name) in [(Some(&mut site.worktree), "project"), (site.annex.as_mut(), "annex")] {
        let Some(folder) = folder else { continue };
        let real = std::mem::replace(folder, scratch.path().join(name));
        copy_tree(&real, folder)?;
        std::fs::copy(own_places::sign_of_python(&real), own_places::sign_of_python(folder)).ok();
        // What a set-up has installed knows its place by the full path.
        site.grants.allow_read.push(real.display().to_string());
    }
    let command = command_of(&site, job, Additions::to(job, &site).asked(), scratch.path())?;
    let launch = environment_of(&site, job, Confinement::Sealed, scratch.path()).launch(command)?;
    let most_memory = Some(fence::throwaway_bytes(crate::host::memory()));
    let finished = process::supervise(Launch { timeout: job.timeout, most_memory, ..launch }, monitor, &mut ())?;
    make_removable(scratch.path());
    let End::Exited(code) = finished.end else { return Ok(None) };
    Ok(Some(Measurement::new(&job.command, Some(code), finished.took, finished.stdout)))
}

fn command_of(site: &Site, job: &CommandJob, asked: Asked, scratch: &Path) -> io::Result<Command> {
    let mut command = match job.purpose {
        Purpose::Setup => return Ok(process::shell(&job.command)),
        Purpose::Fix => process::shell(&job.command),
        _ => asking::command(job, &site.worktree, scratch, asked)?,
    };
    // Python would take a cache for fresh when a mutant takes the place of a file within the second.
    command.env("PYTHONDONTWRITEBYTECODE", "1");
    Ok(command)
}

pub(super) fn environment_of<'a>(
    site: &'a Site,
    job: &'a CommandJob,
    confinement: Confinement<'a>,
    scratch: &'a Path,
) -> Environment<'a> {
    Environment {
        site,
        item: job.item.as_ref(),
        iteration: job.iteration,
        confinement,
        agents: &[],
        scratch,
        lifetime: Lifetime::Engine,
        folders: &job.folders,
        may_begin_project: false,
        trade: if job.purpose == Purpose::Setup { Trade::SetUp } else { Trade::Command },
        scripts: match job.purpose {
            Purpose::Check | Purpose::Number | Purpose::Finding | Purpose::Show => {
                site.grants.scripts_for_check(&job.command)
            }
            _ => site.grants.scripts_for(&job.command),
        },
    }
}

fn note_refusals(failed: &mut Measurement, refused: &[Refusal]) {
    if !refused.is_empty() {
        failed.obstacle = Some(Obstacle::MayLack(refused.iter().map(|it| Need::Host(it.host().to_owned())).collect()));
    }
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
    home: &Site,
    confinement: Confinement<'_>,
    job: &CommandJob,
    asked: Asked,
    scratch: &Path,
    monitor: &mut dyn Monitor,
) -> io::Result<Option<Measurement>> {
    let is_setup = job.purpose == Purpose::Setup;
    let is_baseline = job.is_users_own && job.purpose == Purpose::Gate;
    let is_trusted = is_trusted(site, job);
    let mut command = command_of(site, job, asked, scratch)?;
    let tracing = Tracing::ask(&mut command, job, &site.worktree, scratch)?;
    if job.purpose == Purpose::Show {
        pictures::offer(&mut command, scratch, site, &[])?;
    }
    let bytecode = is_baseline.then(|| scratch.join("bytecode"));
    if let Some(bytecode) = &bytecode {
        // Python mirrors the path of all that it imports there.
        command.env("PYTHONPYCACHEPREFIX", bytecode).env_remove("PYTHONDONTWRITEBYTECODE");
    }
    let environment = environment_of(site, job, if is_trusted { Confinement::None } else { confinement }, scratch);
    let name = if job.is_without_change { format!("before-{}", job.purpose) } else { job.purpose.to_string() };
    let launch = environment.transcribed(command, name)?;
    let mut services = Services::new(home, &job.services, &job.folders, confinement, monitor).for_processes_of(site);
    let restart = if site.slot == home.slot { Restart::AsDeclared } else { Restart::IfDead };
    if let Err(failure) = services.ensure(restart)? {
        let mut unrun = Measurement::new(&job.command, Some(1), std::time::Duration::ZERO, failure);
        unrun.lacks_service = true;
        return Ok(Some(unrun));
    }
    reports::have_gradle_write_anew(job, site);
    let (reports, mut tally) = (Reports::before(job, site, &site.worktree), Tally::default());
    let transcript = launch.transcript.clone().unwrap_or_default();
    let earlier = transcript.metadata().map_or(0, |file| file.len());
    let watch = environment.confinement.is_none().then(|| Watch::start(site));
    let start = environment.confinement.enclosure().map(|network| (network, network.moment()));
    let finished = process::supervise(Launch { timeout: job.timeout, ..launch }, &mut services, &mut tally)?;
    let exit_code = match finished.end {
        End::Exited(code) => Some(code),
        End::Stopped => return Ok(None),
        End::TimedOut | End::WentSilent | End::Lingered => None,
    };
    if is_trusted {
        forget_toolchains();
    } else if let Some(annex) = site.annex.as_deref().filter(|_| is_setup) {
        pass_home_to_agents(annex)?;
    }
    let mut measurement = Measurement::new(&job.command, exit_code, finished.took, finished.stdout);
    if !is_setup {
        reports.read(&mut tally);
        asking::collect(scratch, &mut tally);
        measurement = tally.describe(measurement);
    }
    if let Some(log) = failure_log::path(site, job.iteration, job.purpose)
        .filter(|_| !measurement.passed() && !is_trusted && !job.is_without_change)
    {
        // The prompt has the parts that matter most, and does without the rest.
        failure_log::write(&transcript, earlier, &log).ok();
    }
    if let Some((network, moment)) = start.filter(|_| !measurement.passed()) {
        note_refusals(&mut measurement, &network.refused_since(moment));
    }
    measurement.coverage = tracing.map(|tracing| tracing.collect(&site.worktree)).unwrap_or_default();
    if job.purpose == Purpose::Show {
        measurement.pictures = pictures::collect(scratch, site)?;
        // The output may go into a pull request, and the path would show the user's name and folders.
        measurement.output = measurement.output.replace(&*site.worktree.to_string_lossy(), ".");
    }
    measurement.usage = finished.usage;
    measurement.changed_outside = watch.and_then(Watch::finish);
    measurement.strayed_to = bytecode.and_then(|bytecode| checkout_use::find(site, &job.command, &bytecode));
    Ok(Some(measurement))
}
