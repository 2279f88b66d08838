//! The agent's plan for a goal. It is kept until it is approved, so that approving it later calls no model.

use autoloop_core::launch::Options;
use autoloop_core::ports::CommitId;
use autoloop_core::state::{Item, State, Status};
use autoloop_git::Checkout;
use camino::Utf8PathBuf;

use crate::error::Result;
use crate::launch::{self, Launch};
use crate::local::store;
use crate::{select, terminal};

pub(super) struct Planner<'a> {
    pub(super) checkout: &'a Checkout,
    pub(super) goal: &'a str,
    pub(super) flags: Options,
}

impl Planner<'_> {
    /// The plan that was last made for this goal on this commit, or else a new one.
    pub(super) fn first(&self) -> Result<State> {
        let launch = self.launch(State::for_task(self.goal))?;
        let kept = store::read::<(Option<CommitId>, State)>(&path(self.checkout));
        let is_same = |(at, kept): &(Option<CommitId>, State)| {
            at.as_ref() == launch.plan.parent()
                && kept.goal.as_deref() == Some(self.goal)
                && self.flags.number().is_none()
        };
        match kept.filter(is_same) {
            Some((_, state)) => Ok(state),
            None => self.draft(launch),
        }
    }

    /// A new plan, in the light of what the user has said to `earlier`.
    pub(super) fn again(&self, earlier: &State) -> Result<State> {
        self.draft(self.launch(earlier.to_plan_again())?)
    }

    fn launch(&self, work: State) -> Result<Launch> {
        Launch::supposing(self.checkout.clone(), work, &Options { no_push: true, ..self.flags.clone() })
    }

    fn draft(&self, mut launch: Launch) -> Result<State> {
        launch.check()?;
        launch.confirm()?;
        let parent = launch.plan.parent().ok_or_else(|| select::no_run(self.checkout))?;
        if launch.plan.state.queue.iter().all(|item| item.number().is_none()) {
            terminal::say("An agent is reading the project. Whatever it edits is discarded.");
        }
        let drafted =
            launch::scratch_engine(self.checkout, &launch.plan.grants)?.draft(launch.plan.state.clone(), parent)?;
        let mut state = State::for_queue(drafted.queue);
        (state.goal, state.decisions_for_user) = (drafted.goal, drafted.decisions_for_user);
        state.settings.start_folder = drafted.settings.start_folder;
        store::write(&path(self.checkout), &serde_json::json!([parent, state]).to_string())?;
        Ok(state)
    }
}

/// A list, in which an agent has given a number to each item that asks for speed or size. A list needs no agent, so
/// it is only a warning if that fails.
pub(super) fn with_numbers(checkout: &Checkout, list: State, flags: &Options) -> State {
    if flags.number().is_some() || !list.queue.iter().any(|item| item.status != Status::Done && item.lacks_number()) {
        return list;
    }
    match propose_numbers(checkout, &list, flags) {
        Ok(queue) => {
            let mut list = list;
            list.queue = queue;
            list
        }
        Err(error) => {
            terminal::warn(&format!(
                "an item asks for speed or size, and no command that measures it was proposed: {error}"
            ));
            list
        }
    }
}

fn propose_numbers(checkout: &Checkout, list: &State, flags: &Options) -> Result<Vec<Item>> {
    let mut launch = Launch::supposing(checkout.clone(), list.clone(), &Options { no_push: true, ..flags.clone() })?;
    let parent = launch.plan.parent().cloned().ok_or_else(|| select::no_run(checkout))?;
    let kept = store::read::<(CommitId, Vec<Item>, Vec<Item>)>(&path(checkout));
    if let Some((.., proposed)) = kept.filter(|(at, asked, _)| *at == parent && *asked == list.queue) {
        return Ok(proposed);
    }
    launch.check()?;
    launch.confirm()?;
    terminal::say("An agent is looking for a way to measure speed or size. Whatever it edits is discarded.");
    let mut engine = launch::scratch_engine(checkout, &launch.plan.grants)?;
    let proposed = engine.propose_numbers(launch.plan.state.clone(), &parent)?.queue;
    store::write(&path(checkout), &serde_json::json!([parent, list.queue, proposed]).to_string())?;
    Ok(proposed)
}

pub(super) fn forget(checkout: &Checkout) {
    std::fs::remove_file(path(checkout)).ok();
}

fn path(checkout: &Checkout) -> Utf8PathBuf {
    checkout.local_folder().join("draft.json")
}
