//! A job of any CI system.

use std::collections::BTreeMap;

pub(super) const OUTWARD: &str = "it deploys or publishes";
pub(super) const OCCASIONAL: &str = "it does not run on every change";
pub(in crate::reading::project) const MAY_FAIL: &str = "CI lets it fail";
pub(super) const SECRET: &str = "it needs a secret";

pub(in crate::reading::project) struct Job {
    /// Its file and its name.
    pub(in crate::reading::project) source: String,
    pub(in crate::reading::project) commands: Vec<Command>,
}

/// One simple command of a job.
#[derive(Clone, Debug, Default)]
pub(in crate::reading::project) struct Command {
    pub(in crate::reading::project) text: String,
    pub(in crate::reading::project) folder: String,
    pub(in crate::reading::project) variables: BTreeMap<String, String>,
}
