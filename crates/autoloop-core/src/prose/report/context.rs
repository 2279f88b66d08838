//! What the report needs beyond the state.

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
}
