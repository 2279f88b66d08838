//! Where the work comes from, and whether a run already has it.

use autoloop_core::paths::STATE_FILE;
use autoloop_core::state::{State, StateError};
use autoloop_core::{Phase, import};
use autoloop_git::{Checkout, Run};
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;

use super::Resting;
use crate::error::{Error, Result};
use crate::{input, select};

#[derive(Args)]
pub(crate) struct WorkArgs {
    /// What to do; `-` reads it from standard input. With no work, the unfinished run goes on, or
    /// a prepared .claude/autonomous/STATE.json starts
    #[arg(conflicts_with = "queue")]
    task: Option<String>,
    /// A Markdown checklist, or a JSON array of {id, title, done, check}
    #[arg(long, value_name = "FILE")]
    queue: Option<Utf8PathBuf>,
}

/// Work that no run has yet.
pub(super) struct Work {
    pub(super) state: State,
    /// What to name the branch after, if the user does not say.
    pub(super) topic: String,
    /// The file that it was read from.
    pub(super) file: Option<String>,
    pub(super) notes: Vec<String>,
}

pub(super) enum Found {
    Existing(Box<Run>),
    New(Box<Work>),
}

pub(super) fn find(checkout: &Checkout, branch: Option<&str>, args: &WorkArgs, resting: Resting) -> Result<Found> {
    let existing = |run: &Run| Found::Existing(Box::new(run.clone()));
    let given = given(args)?;
    if let Some(branch) = branch {
        let run = select::named(checkout, branch)?;
        if given.is_some_and(|work| !run.state.has_same_work(&work.state)) {
            return Err(Error::Usage(format!(
                "{branch} was started with other work; leave out either the work or --run"
            )));
        }
        return Ok(existing(&run));
    }
    let runs = select::all(checkout)?;
    let may_go_on = |run: &&Run| resting == Resting::Leave || run.state.is_unfinished();
    if let Some(work) = given {
        let latest = runs.iter().find(|run| run.state.has_same_work(&work.state));
        return Ok(latest.filter(may_go_on).map_or(Found::New(Box::new(work)), existing));
    }
    let going = || runs.iter().filter(|run| run.presence.phase != Phase::Ended);
    if let Some(run) = select::only(going().filter(|run| !checkout.files(&run.state.branch).is_locked()))? {
        return Ok(existing(run));
    }
    if let Some(work) = prepared(checkout, &runs)? {
        return Ok(Found::New(Box::new(work)));
    }
    match (going().next(), runs.first()) {
        (Some(run), _) => Ok(existing(run)),
        (None, Some(run)) if may_go_on(&run) => Ok(existing(run)),
        (None, Some(run)) => Err(Error::Refused(format!(
            "the last run, {}, has nothing left to work on; see `autoloop report`, or give a task or --queue FILE",
            run.state.branch
        ))),
        (None, None) => Err(select::no_run()),
    }
}

fn given(args: &WorkArgs) -> Result<Option<Work>> {
    if let Some(path) = &args.queue {
        let imported = import::read(&input::read(path)?).map_err(|error| Error::file(path, error))?;
        let topic = imported.state.goal.clone().or(path.file_stem().map(str::to_owned)).unwrap_or_default();
        let notes = imported.notes.iter().map(|note| format!("{path}: {note}")).collect();
        return Ok(Some(Work { state: imported.state, topic, file: Some(path.to_string()), notes }));
    }
    let task = match args.task.as_deref() {
        None => return Ok(None),
        Some("-") => input::read(Utf8Path::new("-"))?,
        Some(task) => task.to_owned(),
    };
    if task.trim().is_empty() {
        return Err(Error::Usage("the task is empty; say what to do, as in `autoloop run \"Add CSV export\"`".into()));
    }
    let state = State::for_task(&task);
    Ok(Some(Work { topic: state.queue[0].title.clone(), state, file: None, notes: Vec::new() }))
}

/// A STATE.json in the checkout whose run has no record yet.
fn prepared(checkout: &Checkout, runs: &[Run]) -> Result<Option<Work>> {
    let path = checkout.root().join(STATE_FILE);
    let is_a_record = checkout.head().is_ok_and(|head| runs.iter().any(|run| run.state.branch == head.branch));
    if !path.exists() || is_a_record {
        return Ok(None);
    }
    let state = State::from_prepared(&input::read(&path)?).map_err(|error| match error {
        StateError::Invalid(_) => {
            Error::file(STATE_FILE, format!("{error}; correct it and check with `autoloop validate`"))
        }
        error => Error::file(STATE_FILE, error),
    })?;
    let is_its_run = |run: &Run| {
        if state.branch.is_empty() { run.state.has_same_work(&state) } else { run.state.branch == state.branch }
    };
    if state.is_started() || runs.iter().any(is_its_run) {
        return Ok(None);
    }
    if state.branch.starts_with("autonomous/")
        && checkout.is_name_taken(&state.branch)
        && checkout.fetch_run(&state.branch)?
    {
        return Err(Error::Refused(format!(
            "the prepared run exists on a remote; carry it on with `autoloop run --run {}`",
            state.branch
        )));
    }
    let topic = state.goal.clone().or(state.queue.first().map(|item| item.title.clone())).unwrap_or_default();
    Ok(Some(Work { state, topic, file: Some(STATE_FILE.to_owned()), notes: Vec::new() }))
}
