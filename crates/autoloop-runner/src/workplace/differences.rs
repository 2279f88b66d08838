//! What the user's checkout has and a worktree does not: ignored files, new ones, and edits that are not committed.

use std::fs;
use std::path::Path;

use autoloop_core::paths::cache_root;
use walkdir::WalkDir;

use crate::fence::is_small;

/// Someone is waiting for the run to start.
const MOST_COMPARED: usize = 50_000;
const MOST_FOUND: usize = 200;

/// The paths from the top. A folder that the worktree lacks stands for all that is in it.
pub(super) fn between(checkout: &Path, worktree: &Path) -> Vec<String> {
    let (mut found, mut walk) = (Vec::new(), WalkDir::new(checkout).min_depth(1).sort_by_file_name().into_iter());
    for _ in 0..MOST_COMPARED {
        let Some(entry) = walk.next() else { break };
        let Ok(entry) = entry else { continue };
        let Some(path) = entry.path().strip_prefix(checkout).ok().and_then(Path::to_str) else { continue };
        let (own, is_folder) = (worktree.join(path), entry.file_type().is_dir());
        let is_lacking = own.symlink_metadata().is_err();
        // A set-up makes its caches anew, and no two are alike.
        let inside = if is_folder { format!("{path}/") } else { path.to_owned() };
        let is_passed_over =
            entry.file_name() == ".git" || cache_root(&inside, |file| checkout.join(file).exists()).is_some();
        if is_folder && (is_lacking || is_passed_over) {
            walk.skip_current_dir();
        }
        let is_edited = || entry.file_type().is_file() && fs::read(entry.path()).ok() != fs::read(&own).ok();
        if !is_passed_over && (is_lacking || !is_folder) && is_small(entry.path()) && (is_lacking || is_edited()) {
            found.push(path.to_owned());
        }
    }
    found.truncate(MOST_FOUND);
    found
}
