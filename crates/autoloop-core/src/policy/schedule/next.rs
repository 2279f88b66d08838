//! Whether the run goes on, and with what.

use jiff::Timestamp;

use super::{budget, queue};
use crate::data::session::Role;
use crate::data::state::{Consent, Item, ItemId, Origin, Spend, State, StopReason};
use crate::data::vault;

/// This many items in a row failing without a change point at the agent, not at the items.
pub(crate) const STALL_ITEMS: usize = 3;
/// What a survey goes by where an item's id is expected.
pub(crate) const SURVEY: &str = "survey";
const EMPTY_SURVEYS: u32 = 2;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Next {
    Stop(StopReason),
    Assign(ItemId, Role),
}

pub(crate) fn next(state: &State, now: Timestamp) -> Next {
    // It needs no agent, so no limit stands in its way.
    if let Some(item) = state.queue.iter().find(|item| is_agreed(item)) {
        return Next::Assign(item.id.clone(), Role::Work);
    }
    let time_is_up = is_time_up(state, now);
    let may_replan = state.stop_at.is_some() && !time_is_up && limit_reached(state).is_none();
    let work = queue::pick(state).map(|item| (item.id.clone(), role_for(state, item)));
    let plan = || queue::to_replan(state).next().filter(|_| may_replan).map(|item| (item.id.clone(), Role::Plan));
    let survey = || wants_survey(state).then(|| (SURVEY.into(), Role::Survey));
    let Some((item, role)) = work.or_else(plan).or_else(survey) else {
        return Next::Stop(if state.record.agents_own_failure().is_some() {
            StopReason::Stalled
        } else if queue::awaits_repair(state) {
            StopReason::GateRed
        } else {
            StopReason::QueueEmpty
        });
    };
    if time_is_up {
        return Next::Stop(StopReason::Deadline);
    }
    if state.record.fruitless.len() >= STALL_ITEMS {
        return Next::Stop(StopReason::Stalled);
    }
    limit_reached(state).map_or(Next::Assign(item, role), Next::Stop)
}

/// Not even a change with a yes lands in a pause, so it does not keep the run beyond its deadline.
pub(crate) fn next_in_pause(state: &State, now: Timestamp) -> Next {
    match next(state, now) {
        Next::Assign(..) if is_time_up(state, now) => Next::Stop(StopReason::Deadline),
        next => next,
    }
}

fn is_time_up(state: &State, now: Timestamp) -> bool {
    state.stop_at.is_some_and(|stop| now >= stop.timestamp())
}

/// Whether its change has the user's yes, and only has to land.
pub(super) fn is_agreed(item: &Item) -> bool {
    item.is_workable() && item.consent() == Some(Consent::Given)
}

pub(super) fn role_for(state: &State, item: &Item) -> Role {
    let needs_steps =
        state.settings.plan == Some(true) && item.record.origin == Origin::User && !item.record.broken_down;
    // A number is improved by one attempt after another, and has no steps.
    if (needs_steps && !item.has_number()) || !item.is_workable() { Role::Plan } else { Role::Work }
}

fn limit_reached(state: &State) -> Option<StopReason> {
    let out_of_iterations = state.iteration >= state.settings.max.unwrap_or(u32::MAX);
    budget::is_spent(state, &Spend::default())
        .then_some(StopReason::Budget)
        .or(out_of_iterations.then_some(StopReason::MaxIterations))
}

fn wants_survey(state: &State) -> bool {
    state.settings.autopilot.is_some() && state.record.surveys.empty < EMPTY_SURVEYS && !state.record.gate_is_red()
}

/// Why no command can run: a credential was taken out of one, and this machine does not have its value.
pub(crate) fn lacking_credential(state: &State) -> Option<String> {
    let (name, _) = state.commands_of_run().find(|(_, command)| vault::has_gap(command))?;
    Some(format!(
        "the {name} command holds a credential that is kept off the branch, and this machine lacks its value; give \
         that command again"
    ))
}
