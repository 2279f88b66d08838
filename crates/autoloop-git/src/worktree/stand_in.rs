//! A git directory for the set-up alone.
//!
//! Set-ups install hooks and write git settings, which in a linked worktree are the user's. So while one runs, the
//! worktree belongs to a repository that reads the same objects and refs, and whose changes nobody uses.

use std::fs;

use gix::ObjectId;

use super::layout::Layout;
use super::link;
use crate::error::{Context, Result, if_present};
use crate::store::database::Database;
use crate::store::refs;
use crate::system::remove::remove;

/// The clones of submodules that only the set-up knows of. Their files point here, so this stays.
const KEPT: &str = "modules";

/// `settings` is the text of its config file.
pub(super) fn lend(db: &Database, layout: &Layout, head: ObjectId, settings: &str) -> Result<()> {
    let place = link::stand_in(layout);
    // Any process could have left anything here, a link too.
    match place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        true => {
            let mut entries = place.read_dir().on("read", &place)?.flatten().filter(|entry| entry.file_name() != KEPT);
            entries.try_for_each(|entry| remove(entry.path()))?;
        }
        false => remove(&place)?,
    }
    ["objects/info", "refs", "hooks", "info"]
        .iter()
        .try_for_each(|name| fs::create_dir_all(place.join(name)))
        .on("create", &place)?;
    let refs = refs::list(&db.repo, "refs/")?.into_iter().filter(|(name, _)| !name.starts_with("autoloop"));
    let files = [
        ("HEAD", format!("{head}\n")),
        ("config", settings.to_owned()),
        ("objects/info/alternates", format!("{}\n", db.common_dir.join("objects"))),
        ("packed-refs", refs.map(|(name, id)| format!("{id} refs/{name}\n")).collect()),
    ];
    files.into_iter().try_for_each(|(name, text)| fs::write(place.join(name), text)).on("write in", &place)?;
    for (folder, name) in [(&layout.git_dir, "index"), (&db.common_dir, "shallow"), (&db.common_dir, "info/exclude")] {
        if_present(fs::copy(folder.join(name), place.join(name))).on("write in", &place)?;
    }
    link::lend(layout)
}
