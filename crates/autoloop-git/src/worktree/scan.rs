//! Staging the worktree as `git add -A` would, less what must never be committed.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use autoloop_core::paths;
use autoloop_core::ports::LeftOut;
use gix::bstr::{BStr, ByteSlice};
use gix::dir::entry::{Kind, Status};
use gix::dir::walk::EmissionMode;
use gix::index::entry::{Flags, Mode};
use gix::status::index_worktree::Item;
use gix::status::plumbing::index_as_worktree::{Change, EntryStatus};
use gix::worktree::IndexPersistedOrInMemory;

use super::blobs;
use super::glance::Suspects;
use super::link::{self, Link};
use super::stage::{self, Staged, Update};
use crate::error::{Doing, Result};

const ACTION: &str = "scan the worktree";

/// What to do with files that were not there before.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewFiles {
    Take,
    Delete,
    Leave,
}

/// What a path that was not there before turns out to be.
enum Newcomer {
    Local,
    Cache(String),
    Placeholder,
    Other,
}

pub(super) struct Scan<'a> {
    repo: &'a gix::Repository,
    link: &'a Link,
    before: &'a Staged,
    local: &'a BTreeSet<String>,
    new_files: NewFiles,
    left_out: BTreeSet<LeftOut>,
    markers: BTreeMap<String, bool>,
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        repo: &'a gix::Repository,
        link: &'a Link,
        before: &'a Staged,
        local: &'a BTreeSet<String>,
        new_files: NewFiles,
    ) -> Self {
        Self { repo, link, before, local, new_files, left_out: BTreeSet::new(), markers: BTreeMap::new() }
    }

    pub(super) fn run(mut self) -> Result<(Staged, Vec<LeftOut>)> {
        let mut index = self.agents_index();
        // Each nested repository that is opened up shows new files, and perhaps another.
        while self.stage_changes(&mut index)? {}
        Ok((self.before.advance(self.repo, index)?, self.left_out.into_iter().collect()))
    }

    /// As `run`, where a glance has found the paths to look at.
    pub(super) fn only(mut self, Suspects { mut tracked, new }: Suspects) -> Result<(Vec<Update>, Vec<LeftOut>)> {
        for path in new {
            tracked.extend(self.admit(path.as_ref())?.then_some(path));
        }
        let updates = blobs::read(self.repo, &self.before.index, tracked.iter().map(AsRef::as_ref))?;
        Ok((updates, self.left_out.into_iter().collect()))
    }

    /// The index as the agent left it, since `git add -f` and `git rm --cached` are part of its
    /// work; but without flags that hide an edit, or entries that may not be committed.
    fn agents_index(&mut self) -> gix::index::File {
        let readable =
            self.repo.open_index().ok().filter(|index| !index.is_sparse() && self.new_files == NewFiles::Take);
        let mut index = readable.unwrap_or_else(|| self.own_index());
        let mut known = self.before.index.entries().iter().map(|entry| entry.path(&self.before.index)).peekable();
        index.remove_entries(|_, path, entry| {
            entry.flags.remove(Flags::ASSUME_VALID | Flags::SKIP_WORKTREE | Flags::FSMONITOR_VALID | Flags::UPTODATE);
            while known.next_if(|known| *known < path).is_some() {}
            let is_gitlink = entry.mode == Mode::COMMIT;
            known.peek() != Some(&path)
                && (!matches!(self.newcomer(path), Newcomer::Other) || (is_gitlink && !self.is_submodule(path)))
        });
        index
    }

    /// The entries that were there before, with the times of the index on disk where it agrees.
    fn own_index(&self) -> gix::index::File {
        let mut index = self.before.index.clone();
        if let Ok(on_disk) = self.repo.open_index() {
            let same =
                |a: &gix::index::Entry, b: &gix::index::Entry| (a.id, a.mode, a.stage()) == (b.id, b.mode, b.stage());
            let mut theirs = on_disk.entries().iter().peekable();
            for (entry, path) in index.entries_mut_with_paths() {
                while theirs.next_if(|other| other.path(&on_disk) < path).is_some() {}
                let other = theirs.peek().filter(|other| other.path(&on_disk) == path && same(other, entry));
                entry.stat = other.map(|other| other.stat).unwrap_or_default();
            }
            index.set_timestamp(on_disk.timestamp());
        }
        index
    }

    /// Returns whether another pass is needed.
    fn stage_changes(&mut self, index: &mut gix::index::File) -> Result<bool> {
        let (mut touched, mut again) = (BTreeSet::new(), false);
        for item in self.status(index)? {
            match item.doing(ACTION)? {
                Item::Modification { entry_index, status: EntryStatus::NeedsUpdate(stat), .. } => {
                    index.entries_mut()[entry_index].stat = stat
                }
                Item::Modification { rela_path, status, .. } => {
                    // A file that became a repository is listed as removed, and again as new.
                    let is_gone = matches!(status, EntryStatus::Change(Change::Removed));
                    touched.insert((rela_path, is_gone));
                }
                Item::DirectoryContents { entry, .. } if entry.status == Status::Untracked => {
                    let (path, is_repository) = (entry.rela_path, entry.disk_kind == Some(Kind::Repository));
                    if !self.admit(path.as_ref())? {
                        continue;
                    }
                    if is_repository && !self.is_submodule(path.as_ref()) {
                        self.link.set_aside(self.on_disk(path.as_ref()).join(".git"))?;
                        self.left_out.insert(LeftOut::NestedRepository(path.to_string()));
                        again = true;
                    } else {
                        touched.insert((path, false));
                    }
                }
                _ => {}
            }
        }
        let (gone, present): (Vec<_>, Vec<_>) = touched.iter().partition(|(_, is_gone)| *is_gone);
        let present = blobs::read(self.repo, index, present.iter().map(|(path, _)| path.as_ref()))?;
        stage::update_index(index, &gone.into_iter().map(|(path, _)| (path.clone(), None)).collect::<Vec<_>>());
        stage::update_index(index, &present);
        Ok(again)
    }

    fn status(&self, index: &gix::index::File) -> Result<gix::status::index_worktree::Iter> {
        // Set outright, since `status.showUntrackedFiles=no` would otherwise hide new files.
        let walk = self.repo.dirwalk_options().doing(ACTION)?.emit_untracked(EmissionMode::Matching);
        let submodules =
            gix::status::Submodule::Given { ignore: gix::submodule::config::Ignore::Dirty, check_dirty: false };
        let status = self.repo.status(gix::progress::Discard).doing(ACTION)?;
        let status =
            status.index(IndexPersistedOrInMemory::InMemory(index.clone())).index_worktree_submodules(submodules);
        status
            .index_worktree_options_mut(|options| options.dirwalk_options = Some(walk))
            .into_index_worktree_iter([])
            .doing(ACTION)
    }

    /// Whether an untracked path is to be staged. If not, it is dealt with here.
    fn admit(&mut self, path: &BStr) -> Result<bool> {
        if self.before.index.entry_by_path(path).is_some() {
            return Ok(true);
        }
        match (self.newcomer(path), self.new_files) {
            (Newcomer::Other, NewFiles::Take) => return Ok(true),
            (Newcomer::Local, _) => {}
            (Newcomer::Cache(root), _) => drop(self.left_out.insert(LeftOut::Cache(root))),
            (Newcomer::Placeholder, _) => self.delete(path)?,
            (Newcomer::Other, new_files) => {
                self.left_out.insert(LeftOut::Litter(path.to_string()));
                if new_files == NewFiles::Delete {
                    self.delete(path)?;
                }
            }
        }
        Ok(false)
    }

    fn newcomer(&mut self, path: &BStr) -> Newcomer {
        let name = path.to_str_lossy();
        if self.local.contains(&*name) {
            return Newcomer::Local;
        }
        let root = &self.link.root;
        let has_file =
            |marker: &str| *self.markers.entry(marker.to_owned()).or_insert_with(|| root.join(marker).exists());
        // A project that commits such a folder means to.
        let cache =
            paths::cache_root(&name, has_file).filter(|cache| !self.before.index.path_is_directory((*cache).into()));
        let is_placeholder =
            |file: std::fs::Metadata| file.is_file() && file.len() == 0 && file.permissions().readonly();
        match cache {
            Some(cache) => Newcomer::Cache(cache.to_owned()),
            None if paths::is_sandbox_placeholder(&name)
                && self.on_disk(path).symlink_metadata().is_ok_and(is_placeholder) =>
            {
                Newcomer::Placeholder
            }
            None => Newcomer::Other,
        }
    }

    /// Read from the file, because the agent may have added the submodule just now.
    fn is_submodule(&self, path: &BStr) -> bool {
        let modules = gix::config::File::from_path_no_includes(
            self.link.root.join(".gitmodules").into(),
            gix::config::Source::Local,
        );
        modules.is_ok_and(|modules| {
            let mut sections = modules.sections_by_name("submodule").into_iter().flatten();
            sections.any(|section| section.value("path").is_some_and(|declared| declared.as_bstr() == path))
        })
    }

    fn delete(&self, path: &BStr) -> Result<()> {
        let path = self.on_disk(path);
        link::remove(&path)?;
        let mut folders = path.ancestors().skip(1).take_while(|folder| *folder != self.link.root);
        // Stops at the first folder that is not empty.
        folders.try_for_each(std::fs::remove_dir).ok();
        Ok(())
    }

    fn on_disk(&self, path: &BStr) -> PathBuf {
        self.link.root.as_std_path().join(path.to_path_lossy())
    }
}
