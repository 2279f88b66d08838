//! Putting a plan's questions to the user.

use autoloop_core::launch::{Plan, Question};
use autoloop_core::state::State;
use autoloop_core::text;
use autoloop_git::{Checkout, Unpublished};

use crate::error::{Error, Result};
use crate::terminal;

pub(super) fn ask(checkout: &Checkout, plan: &mut Plan) -> Result<()> {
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
            Question::Push(remote) => ask_to_push(plan, &remote),
        }
    }
    ask_to_publish(checkout, plan)
}

fn ask_to_push(plan: &mut Plan, remote: &str) {
    let question = format!(
        "The run's branch holds the work, the text of every item (from a tracker too),\n\
         the run's commands and log, and your answers. Credentials are taken out.\n\
         Your git hooks, such as pre-push, are not run.\n\
         Push the run branch to {remote} after every iteration?"
    );
    if terminal::confirm(&question, None) == Some(false) {
        keep_here(plan);
    }
}

/// `--yes` names no commit, so it is no answer. Without one the engine holds the push back, and says why.
fn ask_to_publish(checkout: &Checkout, plan: &mut Plan) -> Result<()> {
    if plan.has_yes || !plan.needs_agent() || !terminal::is_interactive() {
        return Ok(());
    }
    // If the remote cannot be reached now, the engine asks it before it pushes.
    let Ok(Some(unpublished)) = checkout.unpublished(plan) else { return Ok(()) };
    let Unpublished { remote, commits, named, .. } = &unpublished;
    let count = text::count(commits.len(), "commit");
    let mut lines = vec![format!("The run stands on {count} of yours that {remote} lacks:")];
    lines.extend(named.iter().map(|commit| format!("  {commit}")));
    if commits.len() > named.len() {
        lines.push(format!("  and {} before those", commits.len() - named.len()));
    }
    lines.push(format!("Publish {count} on {remote} with the run's branch?"));
    if terminal::confirm(&lines.join("\n"), None) == Some(true) {
        checkout.agree_to_publish(&unpublished)?;
    } else {
        keep_here(plan);
    }
    Ok(())
}

fn keep_here(plan: &mut Plan) {
    terminal::say("The branch stays on this machine.");
    plan.grants.remote = None;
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
