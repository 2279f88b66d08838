//! How items stand to each other.

use std::collections::BTreeSet;

use crate::data::state::{Item, ItemId, State};

impl State {
    /// These items and the steps that replaced them, or the first id that names no item.
    #[doc(hidden)]
    pub fn with_steps(&self, ids: &[ItemId]) -> Result<BTreeSet<ItemId>, ItemId> {
        ids.iter().find(|id| self.item(id).is_none()).cloned().map_or_else(|| Ok(self.with_steps_of(ids)), Err)
    }

    pub(crate) fn with_steps_of(&self, ids: &[ItemId]) -> BTreeSet<ItemId> {
        self.reach(ids, |item| &item.record.replaced_by)
    }

    /// Every item that this one depends on, directly or not.
    #[doc(hidden)]
    pub fn prerequisites(&self, id: &ItemId) -> BTreeSet<ItemId> {
        self.reach(self.item(id).map_or(&[], |item| &item.depends_on), |item| &item.depends_on)
    }

    fn reach(&self, from: &[ItemId], links: fn(&Item) -> &Vec<ItemId>) -> BTreeSet<ItemId> {
        let (mut found, mut pending) = (BTreeSet::new(), from.to_vec());
        while let Some(id) = pending.pop() {
            if found.insert(id.clone()) {
                pending.extend(self.item(&id).into_iter().flat_map(links).cloned());
            }
        }
        found
    }
}
