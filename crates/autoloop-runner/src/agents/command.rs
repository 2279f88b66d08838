//! Any shell command as the agent.

use std::process::Command;
use std::time::{Duration, Instant};

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Session};
use autoloop_core::state::{Spend, Tokens};
use autoloop_core::text;

use super::ending::{outage_or_login, plain_end, session_with};
use super::protocol::{Invocation, SessionReader};
use crate::process::{self, End, Finished, Progress, Reader, StopSignal, Stream};

const ACTION_EVERY: Duration = Duration::from_secs(1);

pub(super) fn invocation(job: &AgentJob) -> Invocation {
    let (input, reader) = (job.prompt.clone().into(), Box::<PlainOutput>::default());
    Invocation { command: shell(job), input, stop_signal: StopSignal::Terminate, reader }
}

pub(super) fn shell(job: &AgentJob) -> Command {
    let mut command = process::shell(job.command.as_deref().unwrap_or_default());
    command.envs(job.model.iter().map(|model| ("AUTOLOOP_MODEL", model)));
    command
}

/// Shows the last line of the output now and then.
#[derive(Default)]
pub(super) struct PlainOutput {
    last_action: Option<Instant>,
}

impl Reader for PlainOutput {
    fn read(&mut self, _: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        if self.last_action.is_none_or(|last| last.elapsed() >= ACTION_EVERY) {
            self.last_action = Some(Instant::now());
            monitor.action(String::from_utf8_lossy(bytes).trim_end().lines().next_back().unwrap_or_default());
        }
        Progress::Working
    }
}

impl SessionReader for PlainOutput {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let Finished { stdout, stderr, .. } = finished;
        let end = match finished.end {
            End::Exited(126 | 127) if stdout.trim().is_empty() => AgentEnd::NeedsAttention(format!(
                "the agent's command could not be run ({}); it runs in a copy of the commit that the work starts from, \
                 so give the script's full path with --command",
                text::one_line(stderr, 200)
            )),
            End::Exited(1..) => outage_or_login(job, None, stderr)
                .or_else(|| outage_or_login(job, None, stdout))
                .unwrap_or_else(|| plain_end(finished)),
            _ => plain_end(finished),
        };
        let mut session = session_with(end);
        session.last_message =
            if session.end == AgentEnd::Finished { stdout.clone() } else { format!("{}\n{stderr}", stdout.trim_end()) };
        session.spend = Spend::of_session(None, Tokens::default());
        session
    }
}
