//! Agent sessions: one fresh process each.

mod claude;
mod codex;
mod command;
pub(crate) mod project;
pub(crate) mod readiness;

use std::fs::File;
use std::io::{self, Read};
use std::process::Command;

use autoloop_core::limit::{self, Trouble};
use autoloop_core::ports::{Agent, AgentEnd, AgentJob, Monitor, PortError, PortResult, Session, Site};
use autoloop_core::state::{Posture, Runner};
use autoloop_core::text;
use camino::Utf8Path;

use crate::Workplace;
use crate::fence::Guest;
use crate::process::{self, End, Finished, Launch, Reader, StopSignal};
use crate::services::Services;
use crate::workplace::{Visit, scratch_folder};

const LARGEST_REPORT: u64 = 1024 * 1024;

/// One kind of agent: how to start it, and what its output means.
trait Backend: Reader {
    /// `scratch` is a private folder that lasts as long as the session.
    fn command(&self, job: &AgentJob, site: &Site, scratch: &Utf8Path) -> io::Result<Command>;

    /// What to put on standard input.
    fn input(&self, job: &AgentJob, _site: &Site) -> String {
        job.prompt.clone()
    }

    /// Whether the CLI reports its cost on SIGINT.
    fn prefers_interrupt(&self) -> bool {
        false
    }

    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session;
}

impl Agent for Workplace {
    fn run(&mut self, job: &AgentJob, monitor: &mut dyn Monitor) -> PortResult<Session> {
        if job.posture == Posture::UnattendedFullAccess && !self.site.grants.full_access {
            return Ok(ending(AgentEnd::NeedsAttention(readiness::NotReady::NoConsent.to_string())));
        }
        if let Err(problem) = readiness::check_quickly(job.runner, job.posture, job.command.as_deref()) {
            return Ok(ending(AgentEnd::NeedsAttention(problem.to_string())));
        }
        let mut backend: Box<dyn Backend> = match job.runner {
            Runner::Claude => Box::new(claude::Claude::new(self.site.grants.overage)),
            Runner::Codex => Box::new(codex::Codex::default()),
            _ => Box::new(command::Shell::default()),
        };
        self.session(&mut *backend, job, monitor)
            .map_err(|error| PortError::new(format!("could not start the agent: {error}")))
    }
}

impl Workplace {
    fn session(&self, backend: &mut dyn Backend, job: &AgentJob, monitor: &mut dyn Monitor) -> io::Result<Session> {
        let folder = scratch_folder()?;
        let scratch = Utf8Path::from_path(folder.path())
            .ok_or_else(|| io::Error::other("the temporary folder's path is not UTF-8"))?;
        let report = scratch.join("report.json");
        let mut command = backend.command(job, &self.site, scratch)?;
        command
            .env("AUTOLOOP_ROLE", job.role.to_string())
            .env("AUTOLOOP_REPORT", &report)
            .env("PYTHONDONTWRITEBYTECODE", "1");
        let visit = Visit {
            name: job.role.to_string(),
            item: Some(&job.item),
            iteration: job.iteration,
            posture: job.posture,
            guest: Guest::agent(job.runner, job.command.as_deref()),
            scratch: Some(folder.path()),
            is_service: false,
        };
        let launch = self.launch(command, &visit)?;
        let input = Some(backend.input(job, &self.site));
        let stop_signal = if backend.prefers_interrupt() { StopSignal::Interrupt } else { StopSignal::Terminate };
        let launch = Launch { input, stop_signal, timeout: job.timeout, idle_timeout: job.idle_timeout, ..launch };

        let mut services = Services::new(self, &job.services, job.posture, monitor);
        // The agent runs even so: it may be its own last change that broke the service.
        let trouble = services.ensure(false)?.err();
        let finished = process::supervise(launch, &mut services, backend)?;
        let mut session = backend.session(job, &finished);
        session.report = session.report.or_else(|| read_report(&report));
        session.notes.extend(trouble);
        if finished.end == End::Stopped {
            session.end = AgentEnd::Stopped;
        }
        Ok(session)
    }
}

fn read_report(path: &Utf8Path) -> Option<String> {
    let mut bytes = Vec::new();
    // Opening a pipe would block, and a link could lead out of the fence.
    path.symlink_metadata()
        .is_ok_and(|file| file.is_file())
        .then(|| File::open(path)?.take(LARGEST_REPORT).read_to_end(&mut bytes))?
        .ok()?;
    Some(text::decode(&bytes).0.into_owned()).filter(|report| !report.trim().is_empty())
}

fn ending(end: AgentEnd) -> Session {
    let mut session = Session::default();
    session.end = end;
    session
}

/// What the way a process ended says, when its output says nothing more.
fn plain_end(finished: &Finished) -> AgentEnd {
    match finished.end {
        End::Exited(0) | End::Lingered => AgentEnd::Finished,
        End::Exited(code) => AgentEnd::Failed(format!("exited with code {code}")),
        End::TimedOut => AgentEnd::TimedOut,
        End::WentSilent => AgentEnd::WentSilent,
        End::Stopped => AgentEnd::Stopped,
    }
}

/// A limit, an outage or a lost login in the last words of a session that failed.
fn trouble(job: &AgentJob, last_words: &str) -> Option<AgentEnd> {
    let find_zone = |name: &str| jiff::tz::TimeZone::get(name).ok();
    match limit::classify(last_words, &job.limit_patterns, &jiff::ZonedDateTime::now(), find_zone)? {
        Trouble::UsageLimit(outage) | Trouble::Transient(outage) => Some(AgentEnd::Unavailable(outage)),
        Trouble::Login(said) => Some(needs_login(job.runner, &said)),
        _ => None,
    }
}

fn needs_login(runner: Runner, said: &str) -> AgentEnd {
    AgentEnd::NeedsAttention(readiness::NotReady::Login { runner, said: text::one_line(said, 160) }.to_string())
}

fn needs_payment(runner: Runner, said: &str) -> AgentEnd {
    let said = text::one_line(said, 160);
    AgentEnd::NeedsAttention(format!(
        "{runner} has a billing problem ({said}); add credit to the account, then run `autoloop run`"
    ))
}

/// A CLI that ends without its closing event has either refused to start or been killed.
fn without_result(job: &AgentJob, finished: &Finished, saw_events: bool) -> AgentEnd {
    let said = text::one_line(finished.stderr.trim(), 300);
    match finished.end {
        End::Exited(0) => AgentEnd::Failed("ended without a result".to_owned()),
        End::Exited(code) => trouble(job, &finished.stderr)
            .or_else(|| trouble(job, &finished.stdout).filter(|_| !saw_events))
            .unwrap_or_else(|| match code {
                2 | 126 | 127 if !saw_events => AgentEnd::NeedsAttention(format!(
                    "{} did not start ({said}); check its install and any --agent-arg",
                    job.runner
                )),
                _ => plain_end(finished),
            }),
        _ => plain_end(finished),
    }
}
