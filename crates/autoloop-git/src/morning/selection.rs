//! Which work is wanted, and the commits that come of it.

use std::sync::Arc;

use autoloop_core::morning::{Conflict, Handover};
use autoloop_core::ports::CommitId;
use autoloop_core::state::ItemId;
use gix::ObjectId;

use crate::checkout::Head;
use crate::read::runs::Run;
use crate::store::picks::Picks;

/// Which work to accept, and where.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// The items. One that a plan replaced stands for its steps. Empty means every item that was not rejected.
    pub items: Vec<ItemId>,
    /// The last iteration whose commit is taken.
    pub through: Option<u32>,
    /// Whether each item becomes one commit.
    pub squash: bool,
    /// A new branch to make, in place of moving the one that is checked out.
    pub onto: Option<String>,
    /// What that branch starts from. By default it is the branch that the run started from, as it is now.
    pub base: Option<String>,
    /// Whether an item that conflicts is left out, and listed, in place of failing.
    pub leaves_conflicts: bool,
    /// The user did not name `items` one by one, so work that they rejected or reverted stays out.
    pub keeps_decisions: bool,
    /// Whether each item gets a pull request of its own, stacked where they depend on each other.
    pub each: bool,
    /// Whether each commit gets the user's `Signed-off-by`.
    pub signs_off: bool,
}

/// Cherry-picked commits that no branch holds yet. [`Checkout::gate`](crate::Checkout::gate) is the next step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Acceptance {
    /// The branch and the commit that they sit on.
    pub onto: Head,
    /// The last of them.
    pub tip: CommitId,
    /// The item of each, in order. Work that the branch has already is left out.
    pub items: Vec<ItemId>,
    /// The items that were left out for a conflict.
    pub conflicts: Vec<Conflict>,
    /// What the user should know first.
    pub warnings: Vec<String>,
    pub(super) run: Arc<Run>,
    /// What the user had decided when they were picked.
    pub(super) decided: Arc<Handover>,
    pub(super) destination: Destination,
    pub(super) picks: Arc<Picks>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Destination {
    /// The branch that is checked out, with its files.
    Checkout,
    Branch {
        /// Where it is now, if it exists.
        was: Option<ObjectId>,
        /// The base, if every commit from there to the new tip is the run's.
        own_above: Option<ObjectId>,
    },
}
