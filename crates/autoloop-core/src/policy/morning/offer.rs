//! Which items a command takes when none is named.

use crate::data::fates::{Fate, Fates};
use crate::data::notebook::{Note, Notebook, Topic};
use crate::data::state::evidence::DoubtKind;
use crate::data::state::{Item, ItemId, State, Status};

/// The work that is ready to be taken.
#[derive(Clone, Debug, Default)]
pub struct Offer {
    /// The finished items that have commits and stand on nothing that is left out.
    pub items: Vec<ItemId>,
    /// For each other item with commits, a sentence that says why it is not among them.
    pub left_out: Vec<String>,
}

impl Offer {
    /// What `--all` means.
    pub fn of(state: &State, fates: &Fates) -> Self {
        let with_work = || state.queue.iter().filter(|item| !item.commits().is_empty());
        let obstacle = |item: &Item| match fates.get(&item.id) {
            Some(fate) if fate.is_dropped() => Some(format!("it was {fate}")),
            None if !is_finished(state, item) => Some("it is not finished".to_owned()),
            None if item.has_standing_finding() => {
                Some("it has a bug that the reviewer has shown; name it to take it all the same".to_owned())
            }
            _ => None,
        };
        let stuck = state.dependents(with_work().filter(|item| obstacle(item).is_some()).map(|item| &item.id));
        let mut offer = Self::default();
        for item in with_work() {
            let needs = || stuck.get(&item.id).map(|id| format!("it depends on item {id}"));
            match obstacle(item).or_else(|| needs().filter(|_| !fates.contains_key(&item.id))) {
                Some(why) => offer.left_out.push(format!("Item {} is left out, because {why}.", item.id)),
                None if is_finished(state, item) => offer.items.push(item.id.clone()),
                None => {}
            }
        }
        offer
    }
}

/// The fates that a rejection gives: to the item, to the steps that replaced it, and to the work that depends on those.
pub fn rejection<'a>(state: &'a State, fates: &Fates, item: &ItemId, reason: Option<&str>) -> Vec<(&'a Item, Fate)> {
    let own = state.with_steps_of(std::slice::from_ref(item));
    let dependents = state.dependents(&own);
    let fate = |other: &'a Item| {
        if own.contains(&other.id) {
            return Some((other, Fate::Rejected { reason: reason.map(str::to_owned) }));
        }
        let has_work = !other.commits().is_empty() && !fates.get(&other.id).is_some_and(Fate::is_dropped);
        dependents.get(&other.id).filter(|_| has_work).map(|id| (other, Fate::LeftOut { needs: (*id).clone() }))
    };
    state.queue.iter().filter_map(fate).collect()
}

/// An item that a plan replaced is finished when its steps are.
pub(crate) fn is_finished(state: &State, item: &Item) -> bool {
    let is_done = |id: &ItemId| state.item(id).is_some_and(|step| step.status == Status::Done || step.is_replaced());
    item.status == Status::Done
        || (item.is_replaced() && state.with_steps_of(&item.record.replaced_by).iter().all(is_done))
}

/// The items with commits that the user has yet to decide on, least trusted first.
pub fn to_review<'a>(state: &'a State, fates: &Fates) -> Vec<&'a Item> {
    let is_undecided = |item: &&Item| !item.commits().is_empty() && !fates.contains_key(&item.id);
    let mut items: Vec<_> = state.queue.iter().filter(is_undecided).collect();
    items.sort_by_key(|item| {
        let is_clear =
            item.record.distrust.is_empty() && item.record.doubts.iter().all(|it| it.kind == DoubtKind::Untested);
        (
            !item.has_standing_finding(),
            item.status == Status::Done,
            is_clear,
            item.evidence,
            item.record.doubts.is_empty(),
        )
    });
    items
}

impl Notebook {
    /// Remembers that the user does not want this item's work, in place of any earlier reason.
    pub fn turn_down(&mut self, state: &State, item: &Item, reason: Option<&str>) {
        self.take_back(state, item);
        let reason = reason.unwrap_or("no reason was given");
        self.add(&Note::on_work(Topic::TurnedDown, &item.title, reason, &state.branch));
    }

    /// Forgets that, since the user has taken the work after all.
    pub fn take_back(&mut self, state: &State, item: &Item) {
        let is_of_run = |note: &Note| note.run.as_ref() == Some(&state.branch);
        self.remove(|note| note.topic == Topic::TurnedDown && is_of_run(note) && note.is_about(&item.title));
    }
}
