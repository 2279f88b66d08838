//! How the queue grows.

use std::collections::BTreeSet;

use crate::data::agent_report::{AgentReport, NewItem};
use crate::data::state::{Decision, Item, ItemId, Origin, State, Status};

/// The most items that one report may add.
pub(crate) const ADDS_PER_REPORT: usize = 10;
/// The most items that agents may add to one run.
pub(crate) const ADDS_PER_RUN: usize = 50;
pub(crate) const STEPS_PER_PLAN: usize = 30;

/// Why an item is planned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Plan {
    /// `--plan` breaks it into steps before any work.
    Breakdown,
    /// It has failed its attempts, and there is time left.
    Rescue,
}

impl Plan {
    pub(crate) fn of(item: &Item) -> Self {
        if item.is_workable() { Self::Breakdown } else { Self::Rescue }
    }
}

/// What became of the items that an agent asked for.
#[derive(Debug, Default)]
pub(crate) struct Added {
    pub(crate) ids: Vec<ItemId>,
    /// Titles turned away by a cap.
    pub(crate) refused: Vec<String>,
}

/// Puts an agent's items right after `parent`. Repeats of a title in the queue are dropped.
pub(crate) fn add(state: &mut State, parent: usize, wanted: &[NewItem], plan: Option<Plan>) -> Added {
    let is_breakdown = plan == Some(Plan::Breakdown);
    let mut added = Added::default();
    if wanted.is_empty() {
        return added;
    }
    let mut titles: BTreeSet<_> = state.queue.iter().map(|item| item.title.to_lowercase()).collect();
    let so_far = state.queue.iter().filter(|item| matches!(item.record.origin, Origin::Agent | Origin::Repair)).count();
    let room = if is_breakdown { STEPS_PER_PLAN } else { ADDS_PER_REPORT.min(ADDS_PER_RUN.saturating_sub(so_far)) };
    for new in wanted.iter().filter(|new| titles.insert(new.title.to_lowercase())) {
        if added.ids.len() == room {
            added.refused.push(new.title.clone());
            continue;
        }
        let source = &state.queue[parent];
        let mut item = step(free_id(state, &format!("{}.", source.id.as_str())), new);
        item.check = item.check.filter(|_| is_breakdown);
        item.record
            .distrust
            .extend(item.check.iter().map(|_| "Its check was written by the agent that planned it.".to_owned()));
        (item.record.answers, item.record.approved) = (source.record.answers.clone(), source.record.approved);
        item.model.clone_from(&source.model);
        // Steps are the item's own work. What an agent adds beside it is not what the user allowed.
        item.allow_test_removal = source.allow_test_removal && plan.is_some();
        item.record.replanned = source.record.replanned;
        item.record.origin = match source.record.origin {
            inherited @ (Origin::Repair | Origin::Survey) => inherited,
            _ => Origin::Agent,
        };
        added.ids.push(item.id.clone());
        state.queue.insert(parent + added.ids.len(), item);
    }
    added
}

/// Lets `steps` take the place of a blocked item: in order, with its check and its dependents.
pub(crate) fn replace(state: &mut State, at: usize, steps: &[ItemId]) {
    let Some(last) = steps.last() else { return };
    if state.queue[at].is_workable() {
        state.queue[at].status = Status::Skipped;
    }
    let (replaced, check) = (state.queue[at].id.clone(), state.queue[at].check.clone());
    state.queue[at].record.replaced_by = steps.to_vec();
    for item in &mut state.queue {
        item.depends_on.iter_mut().filter(|id| **id == replaced).for_each(|id| id.clone_from(last));
        if let Some(nth) = steps.iter().position(|id| *id == item.id) {
            item.depends_on.extend(nth.checked_sub(1).map(|before| steps[before].clone()));
        }
        if item.id == *last {
            item.check = check.clone().or(item.check.take());
        }
    }
}

/// Makes a plan for `goal` the whole queue of a run that has yet to start.
pub(crate) fn take_draft(state: &mut State, goal: &Item, plan: &AgentReport) {
    let inherit = |step: Item| Item { model: goal.model.clone(), allow_test_removal: goal.allow_test_removal, ..step };
    state.queue =
        (1..).zip(&plan.add).map(|(number, new): (u32, _)| inherit(step(number.to_string().into(), new))).collect();
    if let Some(last) = state.queue.last_mut() {
        last.check = goal.check.clone().or(last.check.take());
    }
    state.decisions_for_user.extend(plan.decisions.iter().map(Decision::new));
}

/// `prefix` and the lowest number that makes an unused id.
pub(crate) fn free_id(state: &State, prefix: &str) -> ItemId {
    let used: BTreeSet<_> = state.queue.iter().filter_map(|item| item.id.as_str().strip_prefix(prefix)).collect();
    let number = (1..=used.len() + 1).map(|number| number.to_string()).find(|number| !used.contains(number.as_str()));
    format!("{prefix}{}", number.unwrap_or_default()).into()
}

/// An item as an agent described it.
fn step(id: ItemId, new: &NewItem) -> Item {
    let mut item = Item { details: new.details.clone(), check: new.check.clone(), ..Item::new(id, &new.title) };
    new.next_action.iter().for_each(|action| item.add_details(&format!("First: {action}")));
    item
}
