//! Items that are made of others.

use std::collections::{BTreeMap, BTreeSet};

use crate::data::state::{Item, ItemId};

/// A tracker nests a few levels. This also ends a circle.
const DEEPEST: usize = 10;

/// An epic waits for its parts, and they wait for whatever it does. `family` pairs each epic with a part.
pub(super) fn link(queue: &mut [Item], family: Vec<(ItemId, ItemId)>) {
    let blockers: BTreeMap<_, _> = queue.iter().map(|item| (item.id.clone(), item.depends_on.clone())).collect();
    let is_known =
        |(epic, part): &(ItemId, ItemId)| epic != part && blockers.contains_key(epic) && blockers.contains_key(part);
    let epic_of: BTreeMap<_, _> = family.into_iter().filter(is_known).map(|(epic, part)| (part, epic)).collect();
    let epics = |id: &ItemId| -> BTreeSet<&ItemId> {
        std::iter::successors(epic_of.get(id), |epic| epic_of.get(*epic)).take(DEEPEST).collect()
    };
    let mut parts: BTreeMap<_, Vec<_>> = BTreeMap::new();
    epic_of.iter().for_each(|(part, epic)| parts.entry(epic).or_default().push(part.clone()));
    for item in queue.iter_mut().filter(|item| epic_of.contains_key(&item.id) || parts.contains_key(&item.id)) {
        let above = epics(&item.id);
        // An epic that is blocked by one of its own parts says nothing of the others.
        let inherited = above.iter().flat_map(|epic| blockers[*epic].iter().filter(|it| !epics(it).contains(epic)));
        let all = item.depends_on.iter().chain(inherited).chain(parts.get(&item.id).into_iter().flatten());
        let mut seen = BTreeSet::new();
        item.depends_on = all.filter(|id| !above.contains(id) && seen.insert(*id)).cloned().collect();
    }
}
