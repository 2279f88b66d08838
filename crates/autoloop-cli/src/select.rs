//! Which run a command is about.

use autoloop_core::{Phase, text};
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
    if let Some(branch) = branch {
        return Ok(checkout.find_run(branch)?);
    }
    let branches = checkout.run_branches()?;
    let chosen = branches.iter().find(|branch| checkout.files(branch).is_locked()).or(branches.first());
    Ok(checkout.find_run(chosen.ok_or_else(no_run)?)?)
}

/// The run to act on: the only one that has not ended, else the latest.
pub(crate) fn to_steer(checkout: &Checkout, branch: Option<&str>) -> Result<Run> {
    if let Some(branch) = branch {
        return Ok(checkout.find_run(branch)?);
    }
    let runs = all(checkout)?;
    let is_driven = |run: &&Run| matches!(run.presence.phase, Phase::Running | Phase::Waiting | Phase::Paused);
    let chosen = match only(runs.iter().filter(is_driven))? {
        Some(run) => Some(run),
        None => only(runs.iter().filter(|run| run.presence.phase != Phase::Ended))?,
    };
    chosen.or(runs.first()).cloned().ok_or_else(no_run)
}

/// Refuses to guess between several.
pub(crate) fn only<'a>(runs: impl Iterator<Item = &'a Run>) -> Result<Option<&'a Run>> {
    let runs: Vec<_> = runs.collect();
    if runs.len() > 1 {
        let branches: Vec<_> = runs.iter().map(|run| &run.state.branch).collect();
        return Err(Error::Refused(format!(
            "several runs have not ended: {}; pick one with --run BRANCH",
            text::some_of(&branches, 10)
        )));
    }
    Ok(runs.first().copied())
}

pub(crate) fn no_run() -> Error {
    Error::NoWork(
        "there is no run in this repository; start one with `autoloop run \"TASK\"` or `autoloop run --queue FILE`"
            .into(),
    )
}
