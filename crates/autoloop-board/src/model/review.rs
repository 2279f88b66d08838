//! The order in which a person goes through a run: its questions, and then its work, least trusted first.

use autoloop_core::morning::{self, Fates, Stance};
use autoloop_core::report::{Fate, Question, pieces};
use autoloop_core::state::{Item, ItemId};

use super::snapshot::Snapshot;

#[derive(Clone, Copy)]
pub(crate) enum Subject<'a> {
    Question(&'a Question),
    Item(&'a Item),
}

impl Snapshot {
    /// What has been decided keeps its place, so that the list does not move under the reader.
    pub(crate) fn subjects(&self) -> Vec<Subject<'_>> {
        let items = morning::to_review(&self.state, &Fates::new()).into_iter().map(Subject::Item);
        self.questions.iter().map(Subject::Question).chain(items).collect()
    }

    pub(crate) fn waits_for_user(&self, subject: Subject<'_>) -> bool {
        match subject {
            Subject::Question(_) => true,
            Subject::Item(item) => self.stance(item) == Stance::Undecided,
        }
    }

    pub(crate) fn link(&self, subject: Subject<'_>) -> String {
        match subject {
            Subject::Question(question) => self.links.question(question.number),
            Subject::Item(item) => self.links.item(&item.id),
        }
    }

    /// Where to go once the subject at this address is decided: on to the next that waits, round to the first, or else
    /// to the finish.
    pub(crate) fn link_after(&self, decided: &str) -> String {
        let mut subjects = self.subjects();
        let at = subjects.iter().position(|subject| self.link(*subject) == decided).unwrap_or(0);
        subjects.rotate_left(at);
        let waiting = subjects.into_iter().filter(|subject| self.waits_for_user(*subject));
        waiting.map(|subject| self.link(subject)).find(|link| link != decided).unwrap_or_else(|| self.links.finish())
    }

    pub(crate) fn the_rest(&self) -> Vec<ItemId> {
        self.choices.the_rest(&self.state, &self.fates)
    }

    /// A class for its badge, and how far the user has got with it. `None` until they have decided.
    pub(crate) fn decision(&self, item: &Item) -> Option<(&'static str, &'static str)> {
        match self.stance(item) {
            Stance::Chosen => Some(("checked", "accepted")),
            Stance::Settled(Fate::Accepted { .. }) => Some(("checked", "on a branch")),
            Stance::Settled(Fate::Sent { .. }) => Some(("checked", "pushed")),
            Stance::Settled(Fate::Rejected { .. }) => Some(("blocked", "rejected")),
            Stance::Settled(_) => Some(("blocked", "left out")),
            Stance::Unfinished if item.commits().is_empty() => None,
            Stance::Unfinished if !item.answers().is_empty() => Some(("claimed", "sent back")),
            Stance::Unfinished => Some(("claimed", "unfinished")),
            _ => None,
        }
    }
}

/// A class for its badge, and what a list says of it: the worst that is known.
pub(crate) fn label(item: &Item) -> (String, String) {
    if item.has_standing_finding() {
        return ("blocked".to_owned(), "has a bug".to_owned());
    }
    if item.is_in_doubt() {
        return ("claimed".to_owned(), "in doubt".to_owned());
    }
    pieces::badge(item)
}
