//! What the report needs beyond the state.

use crate::data::fates::Fates;
use crate::data::state::ItemId;
use std::collections::BTreeMap;

use super::Span;
use crate::data::history::{CommitId, FileChange};
use crate::data::phase::Phase;

/// What the report needs beyond the state.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Context {
    /// The files that differ between the run's base and its tip.
    pub changes: Vec<FileChange>,
    /// What the run is doing, if it has not ended.
    pub phase: Option<Phase>,
    /// Commits on the branch that the remote lacks, newest first.
    pub unpushed: Vec<CommitId>,
    /// Why the last push failed.
    pub push_failure: Option<String>,
    /// How the time was spent. Only the HTML page uses it.
    pub timeline: Vec<Span>,
    /// The diff of each work commit. Only the HTML page uses them.
    pub diffs: BTreeMap<CommitId, String>,
    /// The bytes of the pictures, by their `file`. Only the HTML page uses them.
    pub pictures: BTreeMap<String, Vec<u8>>,
    /// What each item changed.
    pub item_changes: BTreeMap<ItemId, ItemChange>,
    /// What the user has done with each item's work.
    pub fates: Fates,
    /// What decides which commands the report can name.
    pub surroundings: Surroundings,
}

/// What the commits of one item changed.
#[derive(Clone, Debug, Default)]
pub struct ItemChange {
    /// The files, with the lines that its commits add and remove together.
    pub files: Vec<FileChange>,
    /// The dependencies that they add.
    pub dependencies: Vec<String>,
}

/// The repository and the time in which a report is read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Surroundings {
    /// A command without `--run` could mean another run.
    pub has_other_runs: bool,
    /// There is a remote to push to.
    pub has_remote: bool,
    /// An engine holds the run.
    pub is_driven: bool,
    /// The time, if it is not that of the run's last record.
    pub now: Option<jiff::Timestamp>,
}
