//! Which run a command is about.

use autoloop_core::Phase;
use autoloop_core::launch::{has_begun, only};
use autoloop_core::state::{STATE_FILE, State};
use autoloop_git::{Checkout, Run};
use camino::Utf8PathBuf;

use crate::error::{Error, Result};

pub(crate) fn checkout() -> Result<Checkout> {
    let here = std::env::current_dir().ok().and_then(|here| Utf8PathBuf::try_from(here).ok());
    let here = here
        .ok_or_else(|| Error::Refused("the current folder is gone, or its path is not UTF-8; go to another".into()))?;
    Ok(Checkout::discover(&here)?)
}

/// Every run here, the one last written to first. One that cannot be read is named and passed over.
pub(crate) fn all(checkout: &Checkout) -> Result<Vec<Run>> {
    let read =
        |branch: String| checkout.run(&branch).inspect_err(|error| crate::terminal::warn(&error.to_string())).ok()?;
    Ok(checkout.run_branches()?.into_iter().filter_map(read).collect())
}

/// The run to look at: the one that is at work, else the latest.
pub(crate) fn to_read(checkout: &Checkout, branch: Option<&str>) -> Result<Run> {
    let branches = branch.map_or_else(|| checkout.run_branches(), |branch| Ok(vec![branch.to_owned()]))?;
    let chosen = branches.iter().find(|branch| checkout.files(branch).is_locked()).or(branches.first());
    let run = checkout.find_run(chosen.ok_or_else(|| no_run(checkout))?)?;
    if let Some(remote) = checkout.remote_ahead(&run) {
        let branch = &run.state.branch;
        crate::terminal::warn(&format!(
            "the run has gone on elsewhere; catch up with `git fetch {remote} {branch}:{branch}`"
        ));
    }
    Ok(run)
}

/// The run to act on: the only one that has not ended, else the latest.
pub(crate) fn to_steer(checkout: &Checkout, branch: Option<&str>) -> Result<Run> {
    if let Some(branch) = branch {
        return Ok(checkout.find_run(branch)?);
    }
    let runs = all(checkout)?;
    let is_driven = |run: &&Run| matches!(run.presence.phase, Phase::Running | Phase::Waiting | Phase::Paused);
    let chosen = match only(runs.iter().filter(is_driven), |run| &run.state)? {
        Some(run) => Some(run),
        None => only(runs.iter().filter(|run| run.presence.phase != Phase::Ended), |run| &run.state)?,
    };
    chosen.or(runs.first()).cloned().ok_or_else(|| no_run(checkout))
}

pub(crate) fn no_run(checkout: &Checkout) -> Error {
    let next = match crate::local::trigger::describe(checkout) {
        Some(armed) => format!(" yet. {armed}"),
        None if checkout.root().join(STATE_FILE).exists() => format!(" yet; `autoloop start` begins the prepared {STATE_FILE}"),
        None => "; start one with `autoloop run \"TASK\"` or `autoloop run --queue FILE`, or name a remote's with --run BRANCH".to_owned(),
    };
    Error::NoWork(format!("there is no run in this repository{next}"))
}

/// Says so if a run is prepared and has yet to begin.
pub(crate) fn reminder(checkout: &Checkout) -> Option<String> {
    let state = State::from_json(&std::fs::read_to_string(checkout.root().join(STATE_FILE)).ok()?).ok()?;
    let has_begun = has_begun(&state, all(checkout).ok()?.iter().map(|run| &run.state));
    (!has_begun).then(|| format!("A run is prepared in {STATE_FILE}; `autoloop run` or `start` begins it."))
}
