//! What passes between a profile and the code that runs its sessions.

use std::process::Command;

use autoloop_core::instructions;
use autoloop_core::ports::{AgentJob, Session, Site};
use camino::Utf8Path;

use crate::host::disk_files::DiskFiles;
use crate::process::{Finished, Input, Reader, StopSignal};

/// The session that is about to start.
pub(crate) struct Context<'a> {
    pub(crate) job: &'a AgentJob,
    pub(crate) site: &'a Site,
    /// A private folder that lasts as long as the session.
    pub(crate) scratch: &'a Utf8Path,
    /// The job is to be contained and the engine has no fence, so the CLI has to contain itself.
    pub(crate) needs_own_sandbox: bool,
}

impl Context<'_> {
    /// The project's instructions, but for the files that are `known` to the CLI, since it reads them by itself.
    pub(super) fn instructions(&self, known: &str) -> String {
        instructions::for_agent(&DiskFiles::under(&self.site.worktree), known)
    }

    /// The prompt, after those instructions.
    pub(super) fn prompt(&self, known: &str) -> String {
        self.instructions(known) + &self.job.prompt
    }
}

/// How to run it.
pub(crate) struct Invocation {
    pub(crate) command: Command,
    /// What to put on standard input.
    pub(crate) input: Input,
    pub(crate) stop_signal: StopSignal,
    pub(crate) reader: Box<dyn SessionReader>,
}

/// Follows the output of one session.
pub(crate) trait SessionReader: Reader {
    /// What it came to, once its processes are gone.
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session;

    /// A command that removes what the session left in the CLI's own state. It runs as the session did.
    fn clean_up(&self) -> Option<Command> {
        None
    }
}

/// One thing that an agent did, for a person who reads its session.
#[derive(Clone, PartialEq)]
pub(crate) enum Act {
    Said(String),
    /// A piece of what it says, which goes on in the next.
    Saying(String),
    Ran(String),
    /// A file.
    Changed(String),
    /// Any other tool, with what it was used on.
    Used(String),
    /// What a command or a tool gave back.
    Saw(String),
    Failed(String),
}
