//! Putting a plan's questions to the user.

use autoloop_core::launch::{Plan, Question};
use autoloop_core::state::State;

use crate::error::{Error, Result};
use crate::terminal;

pub(super) fn ask(plan: &mut Plan) -> Result<()> {
    for question in std::mem::take(&mut plan.questions) {
        match question {
            Question::Commands => {
                let remedy = format!("pass --yes or --permission-mode {} to run them here", plan.state.posture());
                agree_to_commands(&plan.state, &remedy)?;
                plan.accept_posture();
            }
            Question::FullAccess => {
                let remedy = "full access was asked for by a file, which is not consent; pass --permission-mode unattended-full-access or --yes";
                agree("A file asks for full access: the agent could do whatever you can. Allow it?", remedy)?;
                plan.accept_posture();
            }
            Question::Push(remote) => {
                if terminal::confirm(&format!("Push the run branch to {remote} after every iteration?"), None)
                    == Some(false)
                {
                    terminal::say("The branch stays on this machine.");
                    plan.grants.remote = None;
                }
            }
        }
    }
    Ok(())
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
