//! Where a run's worktree is, and removing it with all else that the run has on this machine.

use std::fs;
use std::path::PathBuf;

use autoloop_core::Grants;
use camino::{Utf8Path, Utf8PathBuf};
use etcetera::BaseStrategy;

use crate::checkout::Checkout;
use crate::error::{Context, Result};
use crate::local::files::RunFiles;
use crate::store::database::{Database, absolute};
use crate::store::objects::digest;
use crate::store::pins::Pins;
use crate::store::{refs, reftable};
use crate::worktree::layout::Layout;
use crate::worktree::linked::LinkedWorktree;

const IN_HOME: &str = "autoloop-work";
const NO_HOME: &str = "find your home directory (set AUTOLOOP_HOME)";
/// Under the home.
pub(crate) const FOLDER: &str = "worktrees";
/// Beside a worktree.
pub(super) const FAILURE_LOGS: &str = ".failure-logs";
/// Among a run's files: what is known of its worktree, and the branch for which that was built if it is another.
pub(super) const MANIFEST: &str = "worktree.json";
pub(super) const BUILDER: &str = "worktree.builder";

/// Outside the checkout, where build tools would find the user's manifests and dependencies.
pub(crate) fn home(checkout: &Checkout) -> Result<PathBuf> {
    checkout.home.clone().map_or_else(usual_home, Ok)
}

/// Programs such as Express refuse a path that has a hidden folder in it, and the user's folder for state has one.
pub(crate) fn usual_home() -> Result<PathBuf> {
    let (state, is_chosen) = state_folder()?;
    let is_hidden = state.iter().any(|name| name.to_string_lossy().starts_with('.'));
    Ok(if is_hidden && !is_chosen { etcetera::home_dir().context(NO_HOME)?.join(IN_HOME) } else { state })
}

/// It, and whether the user has chosen it.
fn state_folder() -> Result<(PathBuf, bool)> {
    if let Some(home) = std::env::var_os("AUTOLOOP_HOME").filter(|home| !home.is_empty()) {
        return Ok((home.into(), true));
    }
    let folders = etcetera::choose_base_strategy().context(NO_HOME)?;
    Ok((folders.state_dir().unwrap_or_else(|| folders.cache_dir()).join("autoloop"), false))
}

/// The folders that may hold worktrees, with the one in which released versions made theirs.
pub(crate) fn usual_folders() -> Result<[PathBuf; 2]> {
    Ok([usual_home()?, state_folder()?.0].map(|home| home.join(FOLDER)))
}

/// Needs the run's lock.
pub(super) fn of_run(checkout: &Checkout, files: &RunFiles, grants: &Grants) -> Result<LinkedWorktree> {
    let (common_dir, manifest) = (&checkout.db.common_dir, files.path(MANIFEST));
    // What is installed in a worktree holds its full path, so one that is handed on keeps its first owner's name.
    let builder =
        fs::read_to_string(files.path(BUILDER)).map_or_else(|_| files.clone(), |branch| checkout.files(&branch));
    let (folder, git_dir) = (builder.unique_name(), git_dir_of(&checkout.db, &builder));
    // A copied repository brings the records along, and must not share the original's worktree.
    let recorded = LinkedWorktree::recorded_roots(&manifest, &git_dir)
        .find(|root| root.parent().and_then(Utf8Path::file_name) == Some(&folder));
    let root = match recorded {
        Some(root) => root,
        None => {
            let home = home(checkout)?;
            fs::create_dir_all(&home).on("create (set AUTOLOOP_HOME to use another folder)", &home)?;
            absolute(&home)?.join(FOLDER).join(folder).join(checkout.root().file_name().unwrap_or("tree"))
        }
    };
    Ok(LinkedWorktree::new(Layout {
        root,
        git_dir,
        manifest,
        has_reftable: reftable::is_used(&checkout.db.repo),
        original: checkout.root().to_owned(),
        copy: grants.copy.clone(),
        kept_refs: files.ref_prefix(),
        kept_files: common_dir.join("autoloop/.kept").join(files.name()),
        marker: files.marker().to_owned(),
    }))
}

pub(super) fn git_dir_of(db: &Database, builder: &RunFiles) -> Utf8PathBuf {
    db.common_dir.join("worktrees").join(format!("autoloop-{}", digest(builder.name())))
}

/// Its branch and its kept attempts stay.
pub(super) fn remove_run(db: &Database, files: &RunFiles, worktree: &mut LinkedWorktree) -> Result<()> {
    worktree.remove()?;
    Pins::of(files.name()).release_all(db)?;
    refs::delete(db, &[files.remote_ref()])?;
    files.remove_all()
}
