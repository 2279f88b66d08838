//! New, continued or prepared: which run a call is about.

use super::ask::{Ask, Caller, KnownRun, Work};
use super::error::{LaunchError, Result};
use crate::data::paths::STATE_FILE;
use crate::data::request::Request;
use crate::data::state::{Item, State};

/// What to drive.
#[derive(Debug)]
pub enum Choice<'a> {
    /// A run that exists.
    Continue(&'a KnownRun),
    /// A new run of this work.
    Begin(Box<Work>),
}

/// `runs` are the latest first, or else only the one that `ask` names. `prepared` reads the
/// STATE.json in the checkout, and is called only if that matters.
pub fn choose<'a, E: From<LaunchError>>(
    ask: &Ask,
    runs: &'a [KnownRun],
    prepared: impl FnOnce() -> std::result::Result<Option<Work>, E>,
) -> std::result::Result<Choice<'a>, E> {
    let (autopilot, given) = (&ask.flags.autopilot, ask.work.clone());
    Ok(match (given, runs.first().filter(|_| ask.run.is_some())) {
        (Some(work), Some(run)) if !run.state.has_same_work(&work.state) => {
            let why = format!("{} was started with other work; leave out either the work or --run", run.state.branch);
            return Err(LaunchError::Usage(why).into());
        }
        (_, Some(run)) => Choice::Continue(run),
        (work, None) if ask.new_branch.is_some() => begin(ask, work.unwrap_or_else(|| unplanned(ask)))?,
        (Some(work), None) => with_work(ask, runs, work, || prepared().ok().flatten())?,
        (None, None) if autopilot.is_some() || !ask.extra.is_empty() => match prepared()? {
            None if autopilot.is_some() => with_work(ask, runs, unplanned(ask), || None)?,
            work => begin(ask, work.unwrap_or_default())?,
        },
        (None, None) => match only(runs.iter().filter(|run| is_going(run) && !run.is_driven), |run| &run.state)? {
            Some(run) => Choice::Continue(run),
            None => prepared()?.map_or_else(|| latest(ask, runs), |work| begin(ask, work))?,
        },
    })
}

/// Whether a prepared state is that of one of these runs, and so no longer work to begin.
pub fn has_begun<'a>(prepared: &State, mut runs: impl Iterator<Item = &'a State>) -> bool {
    let is_its_run = |run: &State| {
        if prepared.branch.is_empty() { run.has_same_work(prepared) } else { run.branch == prepared.branch }
    };
    prepared.is_started() || runs.any(is_its_run)
}

/// Whether a run holds all that a prepared file asks for, so that removing the file loses nothing.
pub fn is_spent<'a>(prepared: &State, runs: impl Iterator<Item = &'a State>) -> bool {
    let work = prepared.clone().afresh();
    has_begun(prepared, runs.filter(|run| run.has_same_work(&work)))
}

/// Refuses to guess between several runs.
pub fn only<T>(runs: impl Iterator<Item = T>, state: impl Fn(&T) -> &State) -> Result<Option<T>> {
    let mut runs: Vec<_> = runs.collect();
    if runs.len() > 1 {
        return Err(LaunchError::Several(runs.iter().map(|run| state(run).branch.clone()).collect()));
    }
    Ok(runs.pop())
}

fn with_work<'a>(
    ask: &Ask,
    runs: &'a [KnownRun],
    mut work: Work,
    prepared: impl FnOnce() -> Option<Work>,
) -> Result<Choice<'a>> {
    // A goal that `prep` has planned stands for its plan, before and after that has begun.
    let has_goal = |state: &State| work.is_task && state.goal == work.state.goal;
    let same = runs.iter().find(|run| run.state.has_same_work(&work.state) || has_goal(&run.state));
    if let Some(run) = same.filter(|run| may_go_on(ask, run)) {
        return Ok(Choice::Continue(run));
    }
    match prepared() {
        Some(plan) if has_goal(&plan.state) => return begin(ask, plan),
        Some(_) => work.notes.push(format!("the prepared {STATE_FILE} is not used, because you gave other work")),
        None => {}
    }
    work.notes.extend(same.map(|run| format!("{} has had this same work; it is all done again", run.state.branch)));
    begin(ask, work)
}

fn latest<'a>(ask: &Ask, runs: &'a [KnownRun]) -> Result<Choice<'a>> {
    match runs.iter().find(|run| is_going(run)).or(runs.first()) {
        Some(run) if may_go_on(ask, run) => Ok(Choice::Continue(run)),
        Some(run) => Err(LaunchError::NothingLeft(run.state.branch.clone())),
        None => Err(LaunchError::NoRun),
    }
}

fn begin<'a>(ask: &Ask, mut work: Work) -> Result<Choice<'a>> {
    for title in &ask.extra {
        work.state.steer(&Request::Add { item: Box::new(Item::new("", title)) })?;
    }
    work.state.branch = ask.new_branch.clone().unwrap_or(work.state.branch);
    Ok(Choice::Begin(Box::new(work)))
}

/// No work but what the autopilot finds.
fn unplanned(ask: &Ask) -> Work {
    let mut work = Work { topic: ask.flags.autopilot.clone().filter(|focus| !focus.is_empty()), ..Work::default() };
    work.state.settings.autopilot.clone_from(&ask.flags.autopilot);
    work
}

fn is_going(run: &KnownRun) -> bool {
    run.state.ending().is_none()
}

fn may_go_on(ask: &Ask, run: &KnownRun) -> bool {
    ask.caller == Caller::Scheduler || run.state.is_unfinished()
}
