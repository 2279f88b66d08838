//! Where the user's review of each item stands.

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

    /// Those, and the ones that the run's pull request has already and must not lose.
    pub fn for_pull_request(&self, state: &State, fates: &Fates) -> Vec<ItemId> {
        let is_wanted = |item: &&Item| self.is_chosen(item) || matches!(fates.get(&item.id), Some(Fate::Sent { .. }));
        state.queue.iter().filter(is_wanted).map(|item| item.id.clone()).collect()
    }
}
