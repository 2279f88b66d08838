//! The first process of a tree, outside Linux: in a session of its own, or in a job object.

use std::io;
use std::process::Command;

use autoloop_core::ports::Usage;
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::last_step::{self, LastStep};

pub(super) struct RootProcess(Box<dyn ChildWrapper>);

impl RootProcess {
    /// A job object holds every descendant. Elsewhere they have to be noted while their parents live.
    pub(super) const KEEPS_ORPHANS: bool = cfg!(windows);

    pub(super) fn spawn(mut command: Command, last_step: Option<LastStep>) -> io::Result<Self> {
        last_step::add(&mut command, last_step);
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessSession);
        #[cfg(windows)]
        {
            // A group of its own keeps the user's first Ctrl-C from the agent.
            const NEW_PROCESS_GROUP: u32 = 0x0000_0200;
            command.wrap(process_wrap::std::CreationFlags(NEW_PROCESS_GROUP)).wrap(process_wrap::std::JobObject);
        }
        command.spawn().map(Self)
    }

    pub(super) fn id(&self) -> u32 {
        self.0.id()
    }

    pub(super) fn keeper(&self) -> Option<u32> {
        None
    }

    pub(super) fn exit_code(&mut self) -> io::Result<Option<i32>> {
        let Some(status) = self.0.inner_mut().try_wait()? else { return Ok(None) };
        #[cfg(unix)]
        let by_signal = std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal);
        #[cfg(not(unix))]
        let by_signal = None;
        Ok(status.code().or(by_signal).or(Some(1)))
    }

    pub(super) fn left_nothing(&self) -> bool {
        false
    }

    /// Ends the tree. What it took of the machine is not known here.
    pub(super) fn finish(self) -> Option<Usage> {
        None
    }
}

/// Kills whatever is left. On Unix a process that has been reaped is spared, since its id may be another's by now.
impl Drop for RootProcess {
    fn drop(&mut self) {
        if cfg!(windows) || matches!(self.0.inner_mut().try_wait(), Ok(None)) {
            self.0.start_kill().ok();
        }
        self.0.inner_mut().wait().ok();
    }
}
