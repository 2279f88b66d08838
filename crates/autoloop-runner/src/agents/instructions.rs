//! A repository's instructions for agents, which apply even when its other agent settings are switched off.

use autoloop_core::ports::Site;

use crate::host::files::read_text;

/// The text of the worktree's instruction files.
pub(super) fn read(site: &Site, names: &[&str]) -> String {
    let root = site.worktree.canonicalize().unwrap_or_default();
    // A link could name a file that the fence hides.
    let mut files: Vec<_> = names.iter().filter_map(|name| root.join(name).canonicalize().ok()).collect();
    files.retain(|path| path.starts_with(&root) && path.is_file());
    files.dedup();
    files.iter().filter_map(|path| read_text(path)).map(|text| text + "\n\n").collect()
}
