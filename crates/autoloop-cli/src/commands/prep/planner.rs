//! The agent's plan for a goal. It is kept until it is approved, so that approving it later calls no model.

use autoloop_core::launch::Options;
use autoloop_core::ports::CommitId;
use autoloop_core::state::State;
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
        match kept.filter(|(at, kept)| at.as_ref() == launch.plan.parent() && kept.goal.as_deref() == Some(self.goal)) {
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
        terminal::say("An agent is reading the project. Whatever it edits is discarded.");
        let drafted =
            launch::scratch_engine(self.checkout, &launch.plan.grants)?.draft(launch.plan.state.clone(), parent)?;
        let mut state = State::for_queue(drafted.queue);
        (state.goal, state.decisions_for_user) = (drafted.goal, drafted.decisions_for_user);
        state.settings.start_folder = drafted.settings.start_folder;
        store::write(&path(self.checkout), &serde_json::json!([parent, state]).to_string())?;
        Ok(state)
    }
}

pub(super) fn forget(checkout: &Checkout) {
    std::fs::remove_file(path(checkout)).ok();
}

fn path(checkout: &Checkout) -> Utf8PathBuf {
    checkout.local_folder().join("draft.json")
}
