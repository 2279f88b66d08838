//! Noticing that the stash, or branches and tags other than a run's, have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use crate::checkout::Checkout;
use crate::error::Result;
use crate::local::files::RunFiles;
use crate::store::refs;
use crate::system::durable::{self, Sync};
use crate::system::git::Git;

/// On disk, so that what an agent did before it killed the engine is still seen.
pub(super) const SEEN: &str = "refs";
pub(super) const STASH_SEEN: &str = "stash";

pub(super) fn moved(checkout: &Checkout, files: &RunFiles) -> Result<Vec<String>> {
    Ok([stash_changes(checkout, files)?, moved_refs(checkout, files)?].concat())
}

/// Notes what is there now, and gives what was there before if that differs.
fn earlier(files: &RunFiles, name: &str, now: &str) -> Result<Option<String>> {
    let before = fs::read_to_string(files.path(name)).ok();
    if before.as_deref() == Some(now) {
        return Ok(None);
    }
    durable::replace(&files.path(name), now.as_bytes(), Sync::Whenever).map(|()| before)
}

/// All worktrees share one stash. Its entries are in its log, and dropping an older one does not move the ref.
fn stash_changes(checkout: &Checkout, files: &RunFiles) -> Result<Vec<String>> {
    let mut now = String::new();
    if refs::read(&checkout.db.repo, "refs/stash")?.is_some() {
        let list = ["rev-list", "--walk-reflogs", "refs/stash", "--"];
        now = Git::new(checkout.root(), "read the stash").args(list).output()?.stdout;
    }
    let Some(before) = earlier(files, STASH_SEEN, &now)? else { return Ok(Vec::new()) };
    let [before, now] = [&before, &now].map(|list| list.lines().collect::<BTreeSet<_>>());
    let lost =
        before.difference(&now).map(|id| format!("your stash lost an entry (`git stash store {id}` puts it back)"));
    Ok(lost.chain(now.difference(&before).map(|id| format!("your stash gained the entry {id:.10}"))).collect())
}

fn moved_refs(checkout: &Checkout, files: &RunFiles) -> Result<Vec<String>> {
    let mut now = String::new();
    for (kind, prefix) in [("branch", "refs/heads/"), ("tag", "refs/tags/")] {
        // Other runs move their own branches.
        let is_other = |name: &str| kind == "tag" || !checkout.files(name).directory().exists();
        let others = refs::list(&checkout.db.repo, prefix)?.into_iter().filter(|(name, _)| is_other(name));
        now.extend(others.map(|(name, id)| format!("{} the {kind} {name}\n", id.to_hex_with_len(10))));
    }
    let Some(before) = earlier(files, SEEN, &now)? else { return Ok(Vec::new()) };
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
