//! Digests of what a page has shown. A form carries one back, and is refused if its subject has changed since.

use autoloop_core::report::Question;
use autoloop_core::state::{Item, ItemId};

use super::snapshot::Snapshot;
use super::tools::digest;

impl Snapshot {
    pub(crate) fn seen_run(&self) -> String {
        digest((self.state.ending().map(|ending| ending.at.timestamp()), self.is_paused, self.is_driven))
    }

    /// A held change gets a new ref whenever it is made anew, though its question may be the same.
    pub(crate) fn seen_question(&self, question: &Question) -> String {
        digest((question.number, &question.text, &question.held))
    }

    pub(crate) fn seen_item(&self, item: &Item) -> String {
        let commits = Vec::from_iter(item.commits().iter().map(|commit| commit.as_str()));
        let standing = format!("{} {:?} {:?}", item.status, item.evidence, self.stance(item));
        digest((item.id.as_str(), commits, standing, item.is_in_doubt(), item.has_standing_finding()))
    }

    pub(crate) fn seen_items(&self, ids: &[ItemId]) -> String {
        digest(Vec::from_iter(ids.iter().filter_map(|id| self.state.item(id)).map(|item| self.seen_item(item))))
    }

    /// The work that would be handed over, and the branch that is checked out.
    pub(crate) fn seen_choice(&self) -> String {
        let items = self.seen_items(&self.choices.for_pull_request(&self.state, &self.fates));
        digest((items, self.checkout.head().ok().map(|head| head.branch)))
    }
}
