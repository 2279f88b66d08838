//! Noticing that branches and tags other than a run's have moved.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::checkout::Checkout;
use crate::error::Result;
use crate::local::files::RunFiles;
use crate::store::refs;
use crate::system::durable::{self, Sync};

/// On disk, so that what an agent did before it killed the engine is still seen.
pub(super) const SEEN: &str = "refs";

pub(super) fn moved(checkout: &Checkout, files: &RunFiles) -> Result<Vec<String>> {
    let mut now = String::new();
    for (kind, prefix) in [("branch", "refs/heads/"), ("tag", "refs/tags/")] {
        // Other runs move their own branches.
        let is_other = |name: &str| kind == "tag" || !checkout.files(name).directory().exists();
        let others = refs::list(&checkout.db.repo, prefix)?.into_iter().filter(|(name, _)| is_other(name));
        now.extend(others.map(|(name, id)| format!("{} the {kind} {name}\n", id.to_hex_with_len(10))));
    }
    let before = fs::read_to_string(files.path(SEEN)).ok();
    if before.as_ref() == Some(&now) {
        return Ok(Vec::new());
    }
    durable::replace(&files.path(SEEN), now.as_bytes(), Sync::Whenever)?;
    let Some(before) = before else { return Ok(Vec::new()) };
    let [before, now] = [&before, &now].map(|list| {
        list.lines().filter_map(|line| line.split_once(' ')).map(|(id, name)| (name, id)).collect::<BTreeMap<_, _>>()
    });
    let describe = |name: &&str| match (before.get(name), now.get(name)) {
        (Some(old), Some(new)) => (old != new).then(|| format!("{name} moved from {old} to {new}")),
        (Some(old), None) => Some(format!("{name} was deleted (it was at {old})")),
        (None, _) => Some(format!("{name} was made")),
    };
    Ok(before.keys().chain(now.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(describe).collect())
}
