//! Where the user's review of each item stands.

use super::offer::Offer;
use crate::data::choices::Choices;
use crate::data::fates::{Fate, Fates};
use crate::data::state::{Item, ItemId, State};

/// How far the user has got with an item that has commits.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stance {
    /// It waits for the user.
    Undecided,
    /// The run has more to do on it.
    Unfinished,
    /// The user wants it, and it has yet to be put on a branch or sent.
    Chosen,
    /// Something has been done with it.
    Settled(Fate),
}

impl Choices {
    /// A choice is taken back whenever the item gets a fate, so one that stands is the user's last word.
    pub fn stance(&self, item: &Item, fates: &Fates) -> Stance {
        match fates.get(&item.id) {
            _ if self.is_chosen(item) => Stance::Chosen,
            _ if item.is_workable() => Stance::Unfinished,
            Some(fate) => Stance::Settled(fate.clone()),
            None => Stance::Undecided,
        }
    }

    /// The items that are chosen, in the order of the queue.
    pub fn chosen(&self, state: &State) -> Vec<ItemId> {
        state.queue.iter().filter(|item| self.is_chosen(item)).map(|item| item.id.clone()).collect()
    }

    /// The finished items that the user has not decided on, and that nothing speaks against taking.
    pub fn the_rest(&self, state: &State, fates: &Fates) -> Vec<ItemId> {
        let mut items = Offer::of(state, fates).items;
        items.retain(|id| state.item(id).is_some_and(|item| self.stance(item, fates) == Stance::Undecided));
        items
    }

    /// The steps that would go out with these items, which they have replaced, although the user has not decided on them.
    pub fn unread_steps(&self, state: &State, fates: &Fates, items: &[ItemId]) -> Vec<ItemId> {
        let all = state.with_steps_of(items);
        let is_unread = |step: &&Item| {
            let is_open = !self.is_chosen(step) && !fates.contains_key(&step.id);
            all.contains(&step.id) && !step.commits().is_empty() && is_open
        };
        state.queue.iter().filter(is_unread).map(|step| step.id.clone()).collect()
    }

    /// The items that are chosen, and the ones that the run's pull request has already and must not lose.
    pub fn for_pull_request(&self, state: &State, fates: &Fates) -> Vec<ItemId> {
        let is_wanted = |item: &&Item| self.is_chosen(item) || matches!(fates.get(&item.id), Some(Fate::Sent { .. }));
        state.queue.iter().filter(is_wanted).map(|item| item.id.clone()).collect()
    }
}
