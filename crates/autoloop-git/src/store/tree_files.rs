//! The files of a tree, for the readers in `autoloop-core`.

use autoloop_core::project::Files;
use autoloop_core::text;
use gix::ObjectId;

use super::objects;
use crate::error::Result;

/// A larger file is no manifest, workflow or script.
const LARGEST: u64 = 16 * 1024 * 1024;

pub(crate) struct TreeFiles<'a> {
    pub(crate) repo: &'a gix::Repository,
    pub(crate) tree: ObjectId,
}

impl<'a> TreeFiles<'a> {
    pub(crate) fn of_commit(repo: &'a gix::Repository, commit: ObjectId) -> Result<Self> {
        Ok(Self { repo, tree: objects::tree_of(repo, commit)? })
    }
}

impl Files for TreeFiles<'_> {
    fn read(&self, path: &str) -> Option<String> {
        let (_, id) = objects::entry(self.repo, self.tree, path).ok()?.filter(|(mode, _)| mode.is_blob())?;
        let bytes = (objects::size(self.repo, id).ok()? <= LARGEST).then(|| objects::blob(self.repo, id).ok())??;
        Some(text::decode(&bytes).0.into_owned())
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let inner = || objects::entry(self.repo, self.tree, folder).ok()?.map(|(_, id)| id);
        let tree = if folder.is_empty() { Some(self.tree) } else { inner() };
        let Some(tree) = tree.and_then(|id| self.repo.find_tree(id).ok()) else { return Vec::new() };
        tree.iter()
            .flatten()
            .map(|it| format!("{}{}", it.filename(), if it.mode().is_tree() { "/" } else { "" }))
            .collect()
    }
}
