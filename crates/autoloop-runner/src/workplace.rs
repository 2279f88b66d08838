//! Where a run's processes run, and with what environment.

use std::process::Command;

use autoloop_core::Grants;
use autoloop_core::ports::{CommandJob, Commands, Monitor, PortError, PortResult, RUN_MARKER};
use autoloop_core::state::{ItemId, Measurement};
use camino::{Utf8Path, Utf8PathBuf};

use crate::process::{self, End, Launch};

/// Signs of the agent or the git hook that autoloop itself was started from.
const PARENT_MARKERS: [&str; 17] = [
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_PROJECT_DIR",
    "CODEX_SANDBOX",
    "CODEX_SANDBOX_NETWORK_DISABLED",
    "CODEX_THREAD_ID",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_PREFIX",
    "AUTOLOOP_ITEM",
    "AUTOLOOP_ROLE",
    "AUTOLOOP_REPORT",
];

/// Runs agents and shell commands in one run's worktree.
#[derive(Clone, Debug)]
pub struct Workplace {
    pub(crate) worktree: Utf8PathBuf,
    transcripts: Utf8PathBuf,
    marker: String,
    pub(crate) grants: Grants,
}

impl Workplace {
    /// Output goes to files in `transcripts`. `marker` is the value of
    /// [`RUN_MARKER`] for this run: the same for all its engines, and for no other run.
    pub fn new(worktree: &Utf8Path, transcripts: &Utf8Path, marker: &str, grants: &Grants) -> Self {
        Self {
            worktree: worktree.into(),
            transcripts: transcripts.into(),
            marker: marker.into(),
            grants: grants.clone(),
        }
    }

    /// `name` says what the process is for, in its transcript's name.
    pub(crate) fn launch(&self, mut command: Command, name: &str, item: Option<&ItemId>, iteration: u32) -> Launch {
        for marker in PARENT_MARKERS {
            command.env_remove(marker);
        }
        command.current_dir(&self.worktree).env("PWD", &self.worktree).env(RUN_MARKER, &self.marker);
        command.env("AUTOLOOP_ITERATION", iteration.to_string()).env("GIT_TERMINAL_PROMPT", "0");
        command.envs(item.map(|item| ("AUTOLOOP_ITEM", item.as_str().replace('\0', ""))));
        let transcript = self.transcripts.join(format!("{iteration:04}-{name}.log"));
        Launch { marker: Some(self.marker.clone()), transcript: Some(transcript), ..Launch::new(command) }
    }
}

impl Commands for Workplace {
    fn run(&mut self, job: &CommandJob, monitor: &mut dyn Monitor) -> PortResult<Option<Measurement>> {
        let launch =
            self.launch(process::shell(&job.command), &job.purpose.to_string(), job.item.as_ref(), job.iteration);
        let launch = Launch { timeout: job.timeout, ..launch };
        let finished = process::supervise(launch, monitor, &mut ())
            .map_err(|error| PortError::new(format!("could not start the {}: {error}", job.purpose)))?;
        let exit_code = match finished.end {
            End::Exited(code) => Some(code),
            End::Stopped => return Ok(None),
            End::TimedOut | End::WentSilent | End::Lingered => None,
        };
        Ok(Some(Measurement::new(&job.command, exit_code, finished.took, finished.stdout)))
    }

    fn end_leftovers(&mut self) -> usize {
        process::end_marked(&self.marker)
    }
}
