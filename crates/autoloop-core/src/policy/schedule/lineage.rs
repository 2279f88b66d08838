//! How items stand to each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::state::{Item, ItemId, State};

impl State {
    /// These items and the steps that replaced them, or the first id that names no item.
    pub fn with_steps(&self, ids: &[ItemId]) -> Result<BTreeSet<ItemId>, ItemId> {
        ids.iter().find(|id| self.item(id).is_none()).cloned().map_or_else(|| Ok(self.with_steps_of(ids)), Err)
    }

    pub(crate) fn with_steps_of(&self, ids: &[ItemId]) -> BTreeSet<ItemId> {
        self.reach(ids, |item| &item.record.replaced_by)
    }

    /// Every item that this one depends on, directly or not.
    pub fn prerequisites(&self, id: &ItemId) -> BTreeSet<ItemId> {
        self.reach(self.item(id).map_or(&[], |item| &item.depends_on), |item| &item.depends_on)
    }

    /// Each item that depends on one of `ids`, directly or not, with the first of them that it does.
    pub(crate) fn dependents<'a>(
        &'a self,
        ids: impl IntoIterator<Item = &'a ItemId>,
    ) -> BTreeMap<&'a ItemId, &'a ItemId> {
        let mut direct = BTreeMap::<_, Vec<_>>::new();
        for item in &self.queue {
            item.depends_on.iter().for_each(|needed| direct.entry(needed).or_default().push(&item.id));
        }
        let mut found = BTreeMap::new();
        for root in ids {
            let mut pending = vec![root];
            while let Some(id) = pending.pop() {
                for dependent in direct.remove(id).unwrap_or_default() {
                    found.entry(dependent).or_insert(root);
                    pending.push(dependent);
                }
            }
        }
        found
    }

    fn reach(&self, from: &[ItemId], links: fn(&Item) -> &Vec<ItemId>) -> BTreeSet<ItemId> {
        let linked = self.queue.iter().filter(|item| !links(item).is_empty());
        let mut linked: BTreeMap<_, _> = linked.map(|item| (&item.id, links(item))).collect();
        let (mut found, mut pending) = (BTreeSet::new(), Vec::from_iter(from));
        while let Some(id) = pending.pop() {
            found.insert(id.clone());
            pending.extend(linked.remove(id).into_iter().flatten());
        }
        found
    }
}
