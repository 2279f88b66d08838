//! The flag or the command that helps with an error of the libraries, which name neither.

use autoloop_core::{EngineError, LaunchError, SteerError};
use autoloop_git::{GitError, Refusal};
use autoloop_runner::NotReady;

pub(crate) fn git(error: &GitError) -> String {
    let hint = match error {
        GitError::DetachedHead => ", or pass --from HEAD".into(),
        GitError::Copy { .. } => " (--copy)".into(),
        GitError::Signing(_) => ", or pass --no-sign".into(),
        GitError::Unreachable { .. } => ", or pass --no-push".into(),
        GitError::DiskFull(_) => " and carry on with `autoloop run`".into(),
        GitError::Dirty(_) => ", or pass --allow-dirty to run without them".into(),
        GitError::NoRun(_) => "; `autoloop status` lists the runs".into(),
        GitError::Elsewhere(branch) => format!("; `autoloop run --run {branch}` takes it over"),
        GitError::Busy(_) => "; see `autoloop status`, or stop it with `autoloop cancel`".into(),
        GitError::NoItem { .. } => "; `autoloop status` lists the items, and the other runs".into(),
        GitError::Unacceptable { item, conflicts, .. } if !conflicts.is_empty() => format!(
            ". With --redo-conflicts the other items go in, and the agent gets this one to make again. \
             `autoloop reject {item}` does without it."
        ),
        GitError::Refused(refusal) => of_refusal(refusal),
        GitError::Launch(error) => return launch(error),
        _ => String::new(),
    };
    format!("{error}{hint}")
}

fn of_refusal(refusal: &Refusal) -> String {
    match refusal {
        Refusal::NotEnded(_) => "; `autoloop cancel` ends it".into(),
        Refusal::NothingLanded(_) => "; `autoloop skip` sets it aside".into(),
        Refusal::CheckedOut(_) => "; there, `autoloop accept` without --onto adds to it".into(),
        Refusal::NoBase | Refusal::BaseNotPushed(..) => " with --base".into(),
        Refusal::NoRemote => ", or make a local branch with `autoloop accept --onto`".into(),
        Refusal::HasPullRequest => "; leave out --each, --onto and --base".into(),
        Refusal::PullRequestGone(_) => "; `autoloop accept` takes the work".into(),
        Refusal::AimedElsewhere { new, .. } => format!("; pass --base {}", autoloop_core::text::one_line(new, 200)),
        Refusal::Hook { .. } => {
            "\nIf it wants a sign-off, pass --signoff. To reword the commits yourself, take them without \
            hooks: git -c core.hooksPath=/dev/null -c alias.a='!autoloop' a accept --all --onto NEW-BRANCH"
                .into()
        }
        Refusal::NoCase(_) => "; `autoloop eval list` lists them".into(),
        Refusal::NoCases => "; `autoloop eval add ID` keeps an item of a run as one".into(),
        _ => String::new(),
    }
}

pub(crate) fn launch(error: &LaunchError) -> String {
    match error {
        LaunchError::Steer(error) => steer(error),
        LaunchError::Until(cause) => format!("--until {cause}"),
        LaunchError::NothingLeft(_) => format!("{error}; see `autoloop report`, or give a task or --queue FILE"),
        LaunchError::Several(_) => format!("{error}; pick one with --run BRANCH"),
        LaunchError::OnRemote(branch) => format!("{error}; carry it on with `autoloop run --run {branch}`"),
        _ => error.to_string(),
    }
}

pub(crate) fn steer(error: &SteerError) -> String {
    let hint = match error {
        SteerError::NoItem(_) => "; `autoloop status` lists the ids",
        SteerError::NoAddressee(_) => "; `autoloop report` lists both, and --run picks another run",
        SteerError::NotBlocked(..) => "; `autoloop answer` tells its agent more",
        SteerError::Done(_) => "; `autoloop reject` turns its work down",
        SteerError::Repair(_) => "; change the gate with --verify, or pass --accept-failing",
        _ => "",
    };
    format!("{error}{hint}")
}

pub(crate) fn engine(error: &EngineError) -> String {
    match error {
        EngineError::Port(port) if let Some(error) = port.downcast_ref() => git(error),
        EngineError::Port(port) if let Some(error) = port.downcast_ref() => NotReady::with_option(error),
        EngineError::NoRun => format!("{error}; start one with `autoloop run \"TASK\"`"),
        EngineError::SetUp(run) => match &run.obstacle {
            Some(obstacle) => format!("{}\nIt is the sandbox; {}.", error.to_string().trim_end(), obstacle.remedy()),
            None => {
                let remedy = autoloop_core::checkup::lacking_files(run);
                let remedy = remedy.as_deref().unwrap_or("Fix it, or give another with --setup.");
                format!("{}\n{remedy}", error.to_string().trim_end())
            }
        },
        EngineError::GateStrays(_) => format!(
            "{error}, as in --setup \"python3 -m venv .venv && .venv/bin/pip install -e . pytest\" \
             --verify \".venv/bin/pytest\""
        ),
        EngineError::Sandbox(obstacle) => format!("{error}; {}", obstacle.remedy()),
        _ => error.to_string(),
    }
}
