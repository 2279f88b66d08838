//! What the user is asked before a run, and what flags have answered already.

use autoloop_core::state::{Posture, State};

use super::Plan;
use crate::error::{Error, Result};
use crate::terminal::{self};

/// What has been agreed to, and what has yet to be.
#[derive(Default)]
pub(super) struct Consent {
    /// `--yes`.
    pub(super) everything: bool,
    /// The run comes from another machine, and its commands have not been accepted.
    pub(super) commands_due: bool,
    /// This repository has never pushed a run to the remote.
    pub(super) push_due: bool,
}

impl Plan {
    /// Asks what has to be asked.
    pub(crate) fn confirm(&mut self) -> Result<()> {
        if self.consent.commands_due {
            let posture = self.state.posture();
            agree_to_commands(&self.state, &format!("pass --yes or --permission-mode {posture} to run them here"))?;
            self.grants.full_access = posture == Posture::UnattendedFullAccess;
        }
        if self.needs_agent() && self.state.posture() == Posture::UnattendedFullAccess && !self.grants.full_access {
            let remedy = "full access was asked for by a file, which is not consent; pass --permission-mode unattended-full-access or --yes";
            agree("A file asks for full access: the agent could do whatever you can. Allow it?", remedy)?;
            self.grants.full_access = true;
        }
        if let Some(remote) = self.grants.remote.as_ref().filter(|_| self.consent.push_due && !self.consent.everything)
            && terminal::confirm(&format!("Push the run branch to {remote} after every iteration?"), None)
                == Some(false)
        {
            terminal::say("The branch stays on this machine.");
            self.grants.remote = None;
        }
        Ok(())
    }
}

/// Shows the commands of a run from another machine, and asks before they are run here.
pub(crate) fn agree_to_commands(state: &State, remedy: &str) -> Result<()> {
    let commands: String = state.commands().iter().map(|(name, command)| format!("\n  {name}: {command:?}")).collect();
    terminal::say(&format!("This run was started on another machine. It is {}, and runs:{commands}", state.posture()));
    agree("Run these commands on this machine?", remedy)
}

fn agree(question: &str, remedy: &str) -> Result<()> {
    match terminal::confirm(question, None) {
        Some(true) => Ok(()),
        Some(false) => Err(Error::Refused("not agreed to; nothing was run".into())),
        None => Err(Error::Refused(remedy.to_owned())),
    }
}
