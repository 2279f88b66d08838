//! The worktree that `doctor` or `init` has set up, kept so that the next run need not build it again.
//!
//! There is at most one. While it waits, git does not know of it.

use std::fs;
use std::time::Duration;

use autoloop_core::Grants;
use autoloop_core::launch::CONFIG_FILE;
use autoloop_core::ports::CommitId;
use autoloop_core::state::{Posture, State};
use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use super::worktrees::{self, BUILDER, FAILURE_LOGS, MANIFEST};
use crate::checkout::Checkout;
use crate::error::{Context, Result};
use crate::local::files::RunFiles;
use crate::store::diff;
use crate::store::objects::{self, object_id};
use crate::system::remove::remove;
use crate::worktree::linked::LinkedWorktree;

/// After this, what the set-up would install may have changed.
const FRESH_FOR: Duration = Duration::from_hours(24);
const RECIPE: &str = "recipe.json";

/// What a worktree was built from.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recipe {
    commit: CommitId,
    set_up: Option<String>,
    posture: Posture,
    copy: Vec<String>,
}

impl Recipe {
    pub(crate) fn new(state: &State, commit: &CommitId, grants: &Grants) -> Self {
        let set_up = state.settings.set_up().map(str::to_owned);
        Self { commit: commit.clone(), set_up, posture: state.posture(), copy: grants.copy.clone() }
    }
}

fn folder(checkout: &Checkout) -> Utf8PathBuf {
    checkout.local_folder().join("spare")
}

/// Keeps the worktree of a run that never began, if it holds anything of use. Needs that run's lock.
pub(crate) fn keep(checkout: &Checkout, branch: &str, worktree: &LinkedWorktree) -> Result<bool> {
    let has_logs = worktree.root().with_file_name(FAILURE_LOGS).exists();
    if worktree.is_lost() || !(worktree.has_built_files() || has_logs) {
        return Ok(false);
    }
    discard(checkout)?;
    let (spare, files) = (folder(checkout), checkout.files(branch));
    fs::create_dir_all(&spare).and_then(|()| fs::write(spare.join(BUILDER), branch)).on("write in", &spare)?;
    fs::rename(files.path(MANIFEST), spare.join(MANIFEST)).on("write in", &spare)?;
    fs::rename(worktree.git_dir(), spare.join("git")).on("write in", &spare)?;
    worktree.git_dir().parent().map(fs::remove_dir);
    Ok(true)
}

/// Removes it, and says whether there was one.
pub(crate) fn discard(checkout: &Checkout) -> Result<bool> {
    let spare = folder(checkout);
    if spare.join(BUILDER).exists() {
        worktrees::of_run(checkout, &RunFiles::at(spare.clone()), &Grants::default())?.remove()?;
    }
    let was_there = spare.exists();
    remove(spare).map(|()| was_there)
}

/// Gives it to a new run if it was built from the same things, and else removes it. Needs that run's lock.
pub(crate) fn hand_to(checkout: &Checkout, files: &RunFiles, wanted: &Recipe) -> Result<()> {
    let (spare, claimed) = (folder(checkout), files.path("spare"));
    // In one step, since two runs may begin at once.
    if fits(checkout, wanted).unwrap_or(false) && remove(&claimed).is_ok() && fs::rename(&spare, &claimed).is_ok() {
        let builder = fs::read_to_string(claimed.join(BUILDER)).on("read", &claimed)?;
        let git_dir = worktrees::git_dir_of(&checkout.db, &checkout.files(&builder));
        git_dir.parent().map(fs::create_dir_all);
        fs::rename(claimed.join(BUILDER), files.path(BUILDER)).on("move", &claimed)?;
        fs::rename(claimed.join("git"), git_dir).on("move", &claimed)?;
        fs::rename(claimed.join(MANIFEST), files.path(MANIFEST)).on("move", &claimed)?;
        return remove(claimed);
    }
    discard(checkout).map(drop)
}

fn fits(checkout: &Checkout, wanted: &Recipe) -> Option<bool> {
    let (path, repo) = (folder(checkout).join(RECIPE), &checkout.db.repo);
    let age = path.metadata().ok()?.modified().ok()?.elapsed().ok()?;
    let built: Recipe = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
    let [old, new] = [&built, wanted].map(|it| objects::tree_of(repo, object_id(it.commit.as_str()).ok()?).ok());
    // What `init` wrote may have been committed since.
    let has_same_files = diff::deltas(repo, old?, new?).ok()?.iter().all(|delta| delta.path == CONFIG_FILE);
    Some(age < FRESH_FOR && has_same_files && Recipe { commit: wanted.commit.clone(), ..built } == *wanted)
}

impl Checkout {
    /// Says what the worktree that a [rehearsal](Self::rehearsal) has left was set up for, so that such a run takes it.
    pub fn offer_spare(&self, state: &State, commit: &CommitId, grants: &Grants) {
        let recipe = serde_json::json!(Recipe::new(state, commit, grants)).to_string();
        // Without it, or with no worktree to describe, the run builds its own.
        fs::write(folder(self).join(RECIPE), recipe).ok();
    }

    /// Removes that worktree, and says whether there was one.
    pub fn clean_spare(&self) -> Result<bool> {
        discard(self)
    }
}
