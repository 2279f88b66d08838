//! Any shell command as the agent.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Session, Site};
use autoloop_core::state::{Spend, Tokens};
use autoloop_core::text;
use camino::Utf8Path;

use super::{Backend, ending, plain_end, trouble};
use crate::process::{self, End, Finished, Progress, Reader, Stream};

const ACTION_EVERY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Shell {
    last_action: Option<Instant>,
}

impl Reader for Shell {
    fn read(&mut self, _: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        if self.last_action.is_none_or(|last| last.elapsed() >= ACTION_EVERY) {
            self.last_action = Some(Instant::now());
            monitor.action(String::from_utf8_lossy(bytes).trim_end().lines().next_back().unwrap_or_default());
        }
        Progress::Working
    }
}

impl Backend for Shell {
    fn command(&self, job: &AgentJob, _: &Site, _: &Utf8Path) -> io::Result<Command> {
        let mut command = process::shell(job.command.as_deref().unwrap_or_default());
        command.envs(job.model.iter().map(|model| ("AUTOLOOP_MODEL", model)));
        Ok(command)
    }

    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let Finished { stdout, stderr, .. } = finished;
        let end = match finished.end {
            End::Exited(126 | 127) if stdout.trim().is_empty() => AgentEnd::NeedsAttention(format!(
                "the agent's command could not be run ({}); it runs in the worktree, so commit the script or give its full \
                 path with --command",
                text::one_line(stderr, 200)
            )),
            End::Exited(1..) => {
                trouble(job, stderr).or_else(|| trouble(job, stdout)).unwrap_or_else(|| plain_end(finished))
            }
            _ => plain_end(finished),
        };
        let mut session = ending(end);
        session.last_message =
            if session.end == AgentEnd::Finished { stdout.clone() } else { format!("{}\n{stderr}", stdout.trim_end()) };
        session.spend = Spend::of_session(None, Tokens::default());
        session
    }
}
