//! Set-up, gate, checks and proofs: a shell command, and the tests that it ran.

use std::fs::File;
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use autoloop_core::counts::Tally;
use autoloop_core::ports::{CommandJob, Commands, Monitor, PortError, PortResult, Purpose};
use autoloop_core::state::{Measurement, Posture};

use crate::Workplace;
use crate::fence::Guest;
use crate::process::{self, End, Launch, Progress, Reader, Stream};
use crate::services::Services;
use crate::workplace::{Visit, scratch_folder};

impl Reader for Tally {
    fn read(&mut self, _: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
        self.feed(bytes);
        Progress::Working
    }
}

impl Commands for Workplace {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        self.measure(job, monitor)
            .map_err(|error| PortError::new(format!("could not start the {}: {error}", job.purpose)))
    }

    fn end_leftovers(&mut self) -> usize {
        process::end_marked(&self.site.marker)
    }

    fn stop_services(&mut self) {
        crate::services::stop_all(&self.site);
    }

    fn secrets(&mut self) -> Vec<String> {
        self.known_secrets()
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

impl Workplace {
    fn measure(&self, job: &CommandJob, monitor: &mut dyn Monitor) -> io::Result<Option<Measurement>> {
        let is_setup = job.purpose == Purpose::Setup;
        let is_baseline = job.is_users_own && job.purpose == Purpose::Gate;
        // The user's own set-up may need a private registry.
        let posture = if job.is_users_own && is_setup { Posture::UnattendedFullAccess } else { job.posture };
        let folder = (is_baseline || posture != Posture::UnattendedFullAccess).then(scratch_folder).transpose()?;
        let scratch = folder.as_ref().map(|folder| folder.path());
        let mut command = process::shell(&with_verbose_go(&job.command));
        let bytecode = scratch.filter(|_| is_baseline).map(|scratch| scratch.join("bytecode"));
        if let Some(bytecode) = &bytecode {
            // Python mirrors the path of all that it imports there.
            command.env("PYTHONPYCACHEPREFIX", bytecode).env_remove("PYTHONDONTWRITEBYTECODE");
        } else if !is_setup {
            // Python would take a cache for fresh when a proof swaps a file within the second.
            command.env("PYTHONDONTWRITEBYTECODE", "1");
        }
        let (name, item, guest) = (job.purpose.to_string(), job.item.as_ref(), Guest::default());
        let launch = self.launch(
            command,
            &Visit { name, item, iteration: job.iteration, posture, guest, scratch, is_service: false },
        )?;
        let mut services = Services::new(self, &job.services, job.posture, monitor);
        if let Err(trouble) = services.ensure(true)? {
            let mut unrun = Measurement::new(&job.command, Some(1), std::time::Duration::ZERO, trouble);
            unrun.lacks_service = true;
            return Ok(Some(unrun));
        }
        let (stale, mut tally) = (self.reports(&job.junit), Tally::default());
        let finished = process::supervise(Launch { timeout: job.timeout, ..launch }, &mut services, &mut tally)?;
        let exit_code = match finished.end {
            End::Exited(code) => Some(code),
            End::Stopped => return Ok(None),
            End::TimedOut | End::WentSilent | End::Lingered => None,
        };
        for (path, _) in self.reports(&job.junit).into_iter().filter(|report| !stale.contains(report)) {
            File::open(path).into_iter().for_each(|file| tally.feed_junit(BufReader::new(file)));
        }
        let mut measurement = Measurement::new(&job.command, exit_code, finished.took, finished.stdout);
        measurement.tests = tally.finish().filter(|_| !is_setup);
        measurement.strayed_to = bytecode.and_then(|bytecode| crate::stray::find(&self.site, &job.command, &bytecode));
        Ok(Some(measurement))
    }

    /// The JUnit reports in the worktree, with when each was written.
    fn reports(&self, globs: &[String]) -> Vec<(PathBuf, Option<SystemTime>)> {
        let root = glob::Pattern::escape(&self.site.worktree.to_string_lossy());
        let patterns = globs.iter().flat_map(|glob| [format!("{root}/{glob}"), format!("{root}/{glob}/**/*.xml")]);
        let files =
            patterns.filter_map(|pattern| glob::glob(&pattern).ok()).flatten().flatten().filter(|path| path.is_file());
        files.map(|path| (path.clone(), path.metadata().and_then(|file| file.modified()).ok())).collect()
    }
}

/// Go names its passing tests only when asked.
fn with_verbose_go(command: &str) -> String {
    let mut verbose = command.to_owned();
    for (at, words) in command.rmatch_indices("go test") {
        let end = at + words.len();
        if !command[..at].ends_with(char::is_alphanumeric) && command[end..].chars().next().is_none_or(|c| c == ' ') {
            verbose.insert_str(end, " -v");
        }
    }
    verbose
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_go_is_made_verbose() {
        assert_eq!(
            super::with_verbose_go("cargo test && go test ./... && go tests; go test"),
            "cargo test && go test -v ./... && go tests; go test -v"
        );
    }
}
