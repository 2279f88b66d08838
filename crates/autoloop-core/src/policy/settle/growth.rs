//! How the queue grows.

use std::collections::BTreeSet;

use crate::data::agent_report::{AgentReport, NewItem};
use crate::data::state::{Decision, Item, ItemId, Number, Origin, State, Status};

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
    /// The items whose check was not taken.
    pub(crate) unchecked: Vec<String>,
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
    // Each entry's item. One that was not added has none, and nothing waits for it.
    let mut ids = vec![None; wanted.len()];
    for (nth, new) in wanted.iter().enumerate().filter(|(_, new)| titles.insert(new.title.to_lowercase())) {
        if added.ids.len() == room {
            added.refused.push(new.title.clone());
            continue;
        }
        let source = &state.queue[parent];
        let mut item = step(free_id(state, &format!("{}.", source.id.as_str())), new);
        if !is_breakdown && item.commands().next().is_some() {
            (item.check, item.minimize, item.maximize) = (None, None, None);
            added.unchecked.push(item.id.to_string());
        }
        item.list_section.clone_from(&source.list_section);
        ids[nth] = Some(item.id.clone());
        let written = item.commands().map(|(name, _)| format!("Its {name} was written by the agent that planned it."));
        item.record.distrust = written.collect();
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
    link(&mut state.queue[parent + 1..=parent + added.ids.len()], wanted, &ids, plan.is_some());
    added
}

/// Gives `steps` the dependencies that `wanted` states. In a plan, a step that states none waits for the one before.
fn link(steps: &mut [Item], wanted: &[NewItem], ids: &[Option<ItemId>], is_plan: bool) {
    let entries = wanted.iter().zip(ids).filter_map(|(new, id)| id.as_ref().map(|_| new));
    let stated = |new: &NewItem| -> Option<Vec<ItemId>> {
        let places = new.depends_on.as_ref()?.iter().map(|place| ids.get((*place as usize).checked_sub(1)?));
        Some(places.collect::<Option<Vec<_>>>()?.into_iter().flatten().cloned().collect())
    };
    let in_turn = |nth: usize| Vec::from_iter(nth.checked_sub(1).filter(|_| is_plan).map(|it| steps[it].id.clone()));
    let needs: Vec<_> =
        entries.enumerate().map(|(nth, new)| [stated(new).unwrap_or(in_turn(nth)), in_turn(nth)]).collect();
    for choice in 0..2 {
        steps.iter_mut().zip(&needs).for_each(|(step, needs)| step.depends_on.clone_from(&needs[choice]));
        // What is stated may go round in a circle.
        if State::for_queue(steps.to_vec()).check().is_ok() {
            return;
        }
    }
}

/// The step that finishes a plan: the last that no other waits for. It is made to wait for all the others.
fn close(steps: &mut [Item]) -> Option<&mut Item> {
    let is_end = |step: &&Item| steps.iter().all(|other| !other.depends_on.contains(&step.id));
    let mut ends: Vec<_> = steps.iter().filter(is_end).map(|step| step.id.clone()).collect();
    let last = ends.pop()?;
    let last = steps.iter_mut().find(|step| step.id == last)?;
    last.depends_on.extend(ends);
    Some(last)
}

/// Lets `steps`, which follow it in the queue, take the place of an item, with its check and its dependents.
pub(crate) fn replace(state: &mut State, at: usize, steps: &[ItemId]) {
    if steps.is_empty() {
        return;
    }
    let item = &mut state.queue[at];
    (item.status, item.record.replaced_by) = (Status::Skipped, steps.to_vec());
    let (replaced, check) = (item.id.clone(), item.check.clone());
    if let Some(last) = check.as_ref().and_then(|_| close(&mut state.queue[at + 1..=at + steps.len()])) {
        last.check = check;
    }
    for item in state.queue.iter_mut().filter(|item| item.depends_on.contains(&replaced)) {
        item.depends_on.retain(|id| *id != replaced);
        item.depends_on.extend(steps.iter().cloned());
    }
}

/// Makes a plan for `goal` the whole queue of a run that has yet to start.
pub(crate) fn take_draft(state: &mut State, goal: &Item, plan: &AgentReport) {
    let inherit = |step: Item| Item { model: goal.model.clone(), allow_test_removal: goal.allow_test_removal, ..step };
    state.queue =
        (1..).zip(&plan.add).map(|(number, new): (u32, _)| inherit(step(number.to_string().into(), new))).collect();
    let ids: Vec<_> = state.queue.iter().map(|step| Some(step.id.clone())).collect();
    link(&mut state.queue, &plan.add, &ids, true);
    if let Some(last) = goal.check.as_ref().and_then(|_| close(&mut state.queue)) {
        last.check.clone_from(&goal.check);
    }
    for question in &plan.decisions {
        let is_new = state.decisions_for_user.iter().all(|known| known.question() != question);
        state.decisions_for_user.extend(is_new.then(|| Decision::new(question)));
    }
}

/// Gives the items that lack a number those that an agent proposes. Each entry's title is an item's id.
pub(crate) fn take_numbers(state: &mut State, proposals: &AgentReport) {
    for item in state.queue.iter_mut().filter(|item| item.is_workable() && item.lacks_number()) {
        let entry = proposals.add.iter().find(|entry| entry.title == item.id.as_str());
        if let Some(number) = entry.and_then(|it| Number::of(it.minimize.as_deref(), it.maximize.as_deref())) {
            item.set_number(number);
        }
    }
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
    Number::of(new.minimize.as_deref(), new.maximize.as_deref()).into_iter().for_each(|number| item.set_number(number));
    new.next_action.iter().for_each(|action| item.add_details(&format!("First: {action}")));
    item
}
