//! What one engine has begun and not finished. None of it is stored: the next engine goes on from the journal.

use std::collections::BTreeMap;

use crate::data::history::{Commit, CommitId, TreeId};
use crate::data::state::{Settings, Slot, StopReason};
use crate::engine::jobs::{Rebuild, Ticket, Urgency};
use crate::engine::measure::{Case, Memo};
use crate::policy::judge::steps::Judgement;

#[derive(Default)]
pub(in crate::engine) struct Underway {
    /// By iteration, the job that prepares its slot, or the session of its agent or its reviewer.
    pub(super) awaited: BTreeMap<u32, Awaited>,
    /// By iteration.
    pub(super) verifications: BTreeMap<u32, Verification>,
    /// By iteration, the slot with the project before its change, until that has been reviewed.
    pub(super) old_copies: BTreeMap<u32, Slot>,
    /// By work commit.
    pub(super) labellings: BTreeMap<CommitId, Labelling>,
    /// The commits whose gate failed when they were to be labelled, with how many iterations the run had spent then.
    pub(super) failed_labellings: BTreeMap<CommitId, u32>,
    /// The gate on the tip, while it is down.
    pub(super) outage_trial: Option<TipTrial>,
    pub(super) closing: Option<Closing>,
    pub(super) has_labels_to_push: bool,
    /// Whether this engine has begun an iteration.
    pub(super) has_started: bool,
    /// Whether it has found out how many lanes there is room for.
    pub(super) has_told_room: bool,
}

pub(super) struct Awaited {
    pub(super) ticket: Ticket,
    /// The run's settings when it was ordered.
    pub(super) settings: Settings,
    /// The item's check, if that is the job.
    pub(super) check: Option<String>,
}

/// A change on its way to the branch.
pub(super) struct Verification {
    /// The tip, with the changes that may land before this one. Its records may be out of date.
    pub(super) onto: Commit,
    pub(super) fingerprint: String,
    pub(super) settings: Settings,
    pub(super) urgency: Urgency,
    pub(super) case: Case,
    /// The paths that other work has changed since its agent began, and that may be why it fails.
    pub(super) suspects: Vec<String>,
    pub(super) memo: Memo,
    /// What the judge last said.
    pub(super) judgement: Option<Judgement>,
}

/// A change that has landed, and is being measured for its label.
pub(super) struct Labelling {
    pub(super) case: Case,
    pub(super) memo: Memo,
    pub(super) is_finished: bool,
}

/// The set-up and the gate on the tip.
pub(super) struct TipTrial {
    pub(super) tip: Commit,
    pub(super) rebuild: Rebuild,
    pub(super) memo: Memo,
}

/// The run begins nothing more, and ends once all that is in flight has.
pub(super) struct Closing {
    pub(super) reason: StopReason,
    pub(super) detail: Option<String>,
    pub(super) fresh_clone: Option<TipTrial>,
}

impl Underway {
    /// The first reason stands.
    pub(super) fn close(&mut self, reason: StopReason, detail: Option<String>) {
        self.closing.get_or_insert(Closing { reason, detail, fresh_clone: None });
    }

    /// This reason stands, whatever came first.
    pub(super) fn close_instead(&mut self, reason: StopReason) {
        if self.closing.as_ref().is_none_or(|closing| closing.reason != reason) {
            let fresh_clone = self.closing.take().and_then(|closing| closing.fresh_clone);
            self.closing = Some(Closing { reason, detail: None, fresh_clone });
        }
    }

    /// The trees that its measurements are yet to use.
    pub(super) fn trees(&self) -> Vec<TreeId> {
        let mut trees = Vec::new();
        for Verification { onto, case, memo, .. } in self.verifications.values() {
            trees.extend([&onto.tree, &case.start, &case.tree].into_iter().cloned().chain(memo.trees()));
        }
        trees
    }
}
