//! What may happen to a branch that has been given a run's work before.

use crate::data::fates::{Fate, Fates, Handover, Way};
use crate::data::forge::PullRequest;
use crate::data::state::{ItemId, State};

/// How a branch that exists stands to the run.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    /// It has nothing but the run's commits above its base.
    pub is_own: bool,
    /// It has work that has since been rejected.
    pub has_unwanted: bool,
    /// It has all of the base that is wanted now.
    pub has_base: bool,
    /// Its old base has commits that the new one lacks, and no remote is known to have them.
    pub would_lose_base: bool,
}

/// Where more work is put.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Footing {
    /// On the branch as it is.
    Tip,
    /// The branch is made anew, on the base that is wanted now.
    NewBase,
    /// It is made anew, on the base that it had.
    OldBase,
}

impl Standing {
    /// A branch is made anew only where that loses nobody's commits.
    pub fn footing(self) -> Footing {
        match self {
            Self { is_own: false, .. } => Footing::Tip,
            Self { would_lose_base: true, has_unwanted: true, .. } => Footing::OldBase,
            Self { would_lose_base: true, .. } => Footing::Tip,
            Self { has_unwanted: false, has_base: true, .. } => Footing::Tip,
            _ => Footing::NewBase,
        }
    }
}

impl Handover {
    /// `given`, with what it leaves out as it was last time, so that sending again updates and does not duplicate.
    pub fn way(&self, given: Way) -> Way {
        let is_same = |way: &&Way| match given.onto {
            Some(_) => way.onto == given.onto && way.each == given.each,
            None => way.each || !given.each,
        };
        let Some(last) = self.ways.iter().rev().find(is_same).cloned() else { return given };
        Way { base: given.base.or(last.base), squash: given.squash || last.squash, ..last }
    }

    /// Notes that work was sent in this way.
    pub fn note_way(&mut self, way: &Way) {
        self.ways.retain(|other| (&other.onto, other.each) != (&way.onto, way.each));
        self.ways.push(way.clone());
    }

    /// The arguments of the `pr` that takes a rejected item off `branch`. `None` if nothing else would be left there.
    pub fn resending(&self, state: &State, fates: &Fates, branch: &str) -> Option<Vec<String>> {
        let is_there = |id: &&ItemId| matches!(fates.get(id), Some(Fate::Sent { branch: its, .. }) if its == branch);
        let left: Vec<_> = state.queue.iter().map(|item| &item.id).filter(is_there).cloned().collect();
        if left.is_empty() {
            return None;
        }
        let is_all = left == super::offer::Offer::of(state, fates).items;
        let ids = left.iter().filter(|_| !is_all).map(|id| id.as_str().to_owned());
        let onto = (self.ways.len() > 1).then(|| ["--onto".to_owned(), branch.to_owned()]);
        Some(ids.chain(onto.into_iter().flatten()).collect())
    }
}

impl PullRequest {
    /// Whether someone has aimed it at a branch that is neither the one that autoloop `last` gave it nor `wanted`.
    pub fn is_aimed_elsewhere(&self, last: Option<&str>, wanted: &str) -> bool {
        self.base != wanted && Some(self.base.as_str()) != last
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_that_are_left_out_are_those_of_the_last_time() {
        let way = |onto: Option<&str>, base: Option<&str>, each| Way {
            onto: onto.map(str::to_owned),
            base: base.map(str::to_owned),
            each,
            squash: false,
        };
        let mut handover = Handover::default();
        handover.note_way(&way(Some("one"), Some("release"), false));
        assert_eq!(handover.way(Way::default()), way(Some("one"), Some("release"), false));
        assert_eq!(handover.way(way(None, Some("main"), false)), way(Some("one"), Some("main"), false));
        assert_eq!(handover.way(way(Some("two"), None, false)), way(Some("two"), None, false));
        assert_eq!(handover.way(way(None, None, true)), way(None, None, true));
        handover.note_way(&way(None, None, true));
        assert_eq!(handover.way(Way::default()), way(None, None, true));
        assert_eq!(handover.way(way(Some("one"), None, false)), way(Some("one"), Some("release"), false));
    }
}
