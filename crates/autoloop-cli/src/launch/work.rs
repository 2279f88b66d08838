//! Where the work comes from, and whether a run already has it.

use autoloop_core::Phase;
use autoloop_core::import::Imported;
use autoloop_core::ports::Request;
use autoloop_core::state::{Item, STATE_FILE, State};
use autoloop_git::{Checkout, Run};
use camino::{Utf8Path, Utf8PathBuf};
use clap::Args;
use serde::{Deserialize, Serialize};

use super::{Resting, prepared};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::{input, select};

#[derive(Args, Clone, Default, Serialize, Deserialize)]
pub(crate) struct WorkArgs {
    /// What to do; `-` reads it from standard input. With no work, the unfinished run goes on, or
    /// a prepared .claude/autonomous/STATE.json starts
    #[arg(conflicts_with = "queue")]
    pub(crate) task: Option<String>,
    /// A list of tasks, in any form that `import` reads
    #[arg(long, value_name = "FILE")]
    pub(crate) queue: Option<Utf8PathBuf>,
    /// Titles that join a new run's queue.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) extra: Vec<String>,
    /// The branch for a new run, even if an unfinished one has the same work.
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) new_branch: Option<String>,
}

impl WorkArgs {
    /// The same work, for a process that starts later and elsewhere.
    pub(crate) fn for_later(&self) -> Result<Self> {
        let task = self
            .task
            .as_ref()
            .map(|task| if task == "-" { input::read(Utf8Path::new("-")) } else { Ok(task.clone()) })
            .transpose()?;
        let queue = self
            .queue
            .as_ref()
            .map(|path| {
                path.canonicalize_utf8()
                    .map_err(|error| Error::file(path, format!("cannot be read ({error}); check the path")))
            })
            .transpose()?;
        Ok(Self { task, queue, ..self.clone() })
    }
}

/// Work that no run has yet.
pub(super) struct Work {
    pub(super) state: State,
    /// What to name the branch after, if the user does not say.
    pub(super) topic: Option<String>,
    /// The file that it was read from.
    pub(super) file: Option<String>,
    pub(super) notes: Vec<String>,
}

pub(super) enum Found {
    Existing(Box<Run>),
    New(Box<Work>),
}

pub(super) fn find(
    checkout: &Checkout,
    branch: Option<&str>,
    args: &WorkArgs,
    flags: &Options,
    resting: Resting,
) -> Result<Found> {
    let existing = |run: &Run| Found::Existing(Box::new(run.clone()));
    let new = |mut work: Work| {
        for title in &args.extra {
            work.state.steer(&Request::Add { item: Box::new(Item::new("", title)) })?;
        }
        work.state.branch = args.new_branch.clone().unwrap_or(work.state.branch);
        Ok(Found::New(Box::new(work)))
    };
    let mut given = given(args)?;
    if let Some(branch) = branch {
        let run = checkout.find_run(branch)?;
        if given.is_some_and(|work| !run.state.has_same_work(&work.state)) {
            return Err(Error::Usage(format!(
                "{branch} was started with other work; leave out either the work or --run"
            )));
        }
        return Ok(existing(&run));
    }
    if let Some(work) = given.take_if(|_| args.new_branch.is_some()) {
        return new(work);
    }
    let mut runs = select::all(checkout)?;
    // A command that reached a run just as it ended may have given it more to do.
    for run in runs.iter_mut().filter(|run| run.presence.phase == Phase::Ended) {
        if !checkout.files(&run.state.branch).requests()?.is_empty() {
            checkout.apply_requests(&run.state.branch, autoloop_runner::engine)?;
            *run = checkout.find_run(&run.state.branch)?;
        }
    }
    let may_go_on = |run: &&Run| args.new_branch.is_none() && (resting == Resting::Leave || run.state.is_unfinished());
    if given.is_none() && (flags.autopilot.is_some() || !args.extra.is_empty()) {
        if let Some(work) = prepared::read(checkout, &runs)?.filter(|_| args.new_branch.is_none()) {
            return new(work);
        }
        let mut state = State::default();
        state.settings.autopilot.clone_from(&flags.autopilot);
        let work = Work {
            state,
            topic: flags.autopilot.clone().filter(|focus| !focus.is_empty()),
            file: None,
            notes: Vec::new(),
        };
        if flags.autopilot.is_none() {
            return new(work);
        }
        given = Some(work);
    }
    if let Some(mut work) = given {
        // A goal that `prep` has planned stands for its plan, before and after that has begun.
        let has_goal = |state: &State| args.task.is_some() && state.goal == work.state.goal;
        let latest = runs.iter().find(|run| run.state.has_same_work(&work.state) || has_goal(&run.state));
        if let Some(run) = latest.filter(may_go_on) {
            return Ok(existing(run));
        }
        match prepared::read(checkout, &runs).ok().flatten() {
            Some(plan) if has_goal(&plan.state) => return new(plan),
            Some(_) => work.notes.push(format!("the prepared {STATE_FILE} is not used, because you gave other work")),
            None => {}
        }
        work.notes
            .extend(latest.map(|run| format!("{} has had this same work; it is all done again", run.state.branch)));
        return new(work);
    }
    let going = || runs.iter().filter(|run| run.presence.phase != Phase::Ended);
    if let Some(run) = select::only(going().filter(|run| !checkout.files(&run.state.branch).is_locked()))? {
        return Ok(existing(run));
    }
    if let Some(work) = prepared::read(checkout, &runs)? {
        return new(work);
    }
    match (going().next(), runs.first()) {
        (Some(run), _) => Ok(existing(run)),
        (None, Some(run)) if may_go_on(&run) => Ok(existing(run)),
        (None, Some(run)) => Err(Error::NoWork(format!(
            "the last run, {}, has nothing left to work on; see `autoloop report`, or give a task or --queue FILE",
            run.state.branch
        ))),
        (None, None) => Err(select::no_run(checkout)),
    }
}

fn given(args: &WorkArgs) -> Result<Option<Work>> {
    if let Some(path) = &args.queue {
        let Imported { state: list, notes, .. } = input::tasks(path)?;
        // A list gives the work. Where and how that runs is not the list's to say.
        let mut state = State::for_queue(list.clone().afresh().queue);
        (state.goal, state.limits, state.decisions_for_user) = (list.goal, list.limits, list.decisions_for_user);
        (state.current, state.next_action) = (list.current, list.next_action);
        let topic = state.goal.clone().or(path.file_stem().map(str::to_owned));
        return Ok(Some(Work { state, topic, file: Some(path.to_string()), notes }));
    }
    let task = match args.task.as_deref() {
        None => return Ok(None),
        Some("-") => input::read(Utf8Path::new("-"))?,
        Some(task) => task.to_owned(),
    };
    if task.trim().is_empty() {
        return Err(Error::Usage("the task is empty; say what to do, as in `autoloop run \"Add CSV export\"`".into()));
    }
    let is_file = Utf8Path::new(&task).is_file();
    let notes = Vec::from_iter(
        is_file.then(|| format!("the task is only the words `{task}`; for the list in that file, use --queue {task}")),
    );
    Ok(Some(Work { topic: None, state: State::for_task(&task), file: None, notes }))
}
