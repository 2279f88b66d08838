//! Making a plan anew, once the user has seen it.

use crate::data::state::{Decision, State};
use crate::reading::import::write_plan;

const FEEDBACK: &str = "What should change in the plan?";

impl State {
    /// Keeps the user's wish for a plan as a decision, so that planner and workers both see it. False if it is there.
    pub fn add_feedback(&mut self, wish: &str) -> bool {
        let mut decision = Decision::new(FEEDBACK);
        decision.set_answer(wish);
        let is_new = !wish.trim().is_empty() && !self.decisions_for_user.contains(&decision);
        self.decisions_for_user.extend(is_new.then_some(decision));
        is_new
    }

    /// The goal of this plan as work for a planner, who is shown the plan and its decisions.
    pub fn to_plan_again(&self) -> State {
        let mut work = State::for_task(self.goal.as_deref().unwrap_or_default());
        let details = format!(
            "The user has read the plan below, and what they said is under \"What the user decided\". Give the whole \
             plan again, changed where that calls for it. Do not ask again what they have answered.\n\n{}",
            write_plan(&self.queue)
        );
        work.queue.iter_mut().for_each(|goal| goal.add_details(&details));
        work.decisions_for_user.clone_from(&self.decisions_for_user);
        work
    }
}
