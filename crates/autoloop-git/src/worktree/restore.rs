//! Making paths on the disk what the index says. gix cannot, so git writes the files.

use std::collections::BTreeSet;
use std::fs;
use std::time::{Duration, SystemTime};

use gix::bstr::{BStr, BString};
use gix::index::entry::Mode;

use super::index::{Index, Staged};
use super::layout::{Layout, parent};
use super::{filter, scan, stat, submodule};
use crate::error::{Context, GitError, Result};
use crate::store::objects;
use crate::system::durable;
use crate::system::remove::{give_owner_access, remove};
use crate::system::wait::Wait;

pub(super) struct Restore<'a> {
    pub(super) repo: &'a gix::Repository,
    pub(super) layout: &'a Layout,
    pub(super) index: &'a mut Index,
    pub(super) wait: &'a Wait,
}

impl Restore<'_> {
    /// Whether these are only the run's records, as after a landing. They need no conversion, and so no process.
    pub(super) fn are_records(&self, paths: &BTreeSet<BString>) -> bool {
        paths.iter().all(|path| {
            let is_file = self.index.get(path.as_ref()).is_some_and(|entry| entry.mode == Mode::FILE);
            is_file && scan::touches_records(path) && self.is_reachable(path.as_ref())
        })
    }

    pub(super) fn write_records(&mut self, paths: &BTreeSet<BString>) -> Result<()> {
        for (path, entry) in paths.iter().filter_map(|path| Some((path, self.index.get(path.as_ref())?))) {
            let place = self.layout.on_disk(path);
            remove(&place)?;
            fs::write(&place, objects::blob(self.repo, entry.id)?).on("write", &place)?;
        }
        self.note_times(paths);
        Ok(())
    }

    /// Writes each of `paths` anew, or removes it. Returns why the files had to be written unfiltered, if so.
    pub(super) fn put_right(&mut self, paths: &BTreeSet<BString>, patience: Duration) -> Result<Option<GitError>> {
        let wanted = self.make_room(paths)?;
        if wanted.is_empty() {
            return Ok(None);
        }
        self.index.save()?;
        let failure = match self.check_out(&wanted, &[], patience) {
            Err(failure @ GitError::Failed { .. }) => {
                // A filter that a tree's own attributes name would otherwise end every run on that tree.
                let off = filter::all_off(self.layout, self.wait)?;
                if off.is_empty() {
                    return Err(failure);
                }
                self.check_out(&self.make_room(&wanted)?, &off, patience)?;
                Some(failure)
            }
            result => result.map(|()| None)?,
        };
        // A file that a loss of power left empty would pass for the agent's edit.
        let places = wanted.iter().map(|path| self.layout.on_disk(path));
        let files: Vec<_> = places.filter(|place| place.symlink_metadata().is_ok_and(|it| it.is_file())).collect();
        durable::sync_files(&self.layout.root, &files)?;
        self.note_times(&wanted);
        // After this any change shows in the times, and the next scan need not read these files.
        std::thread::sleep(stat::TICK * 3 / 2);
        self.index.seen_at = SystemTime::now();
        Ok(failure)
    }

    /// Removes what is at `paths`, and returns those that are to be written.
    fn make_room(&self, paths: &BTreeSet<BString>) -> Result<BTreeSet<BString>> {
        let mut wanted = BTreeSet::new();
        for path in paths {
            self.wait.check()?;
            let (place, entry) = (self.layout.on_disk(path), self.index.get(path.as_ref()));
            let found = place.symlink_metadata().ok().filter(|_| self.is_reachable(path.as_ref()));
            match (entry, found) {
                (Some(link), Some(found)) if link.mode == Mode::COMMIT && found.is_dir() => {
                    submodule::move_to(self.repo, self.layout, path.as_ref(), link.id, self.wait)?;
                    continue;
                }
                (Some(_), Some(_)) => remove(&place)?,
                (None, Some(_)) => scan::delete(self.layout, path.as_ref())?,
                (Some(_), None) if self.is_reachable(path.as_ref()) => _ = place.parent().map(give_owner_access),
                (_, None) => {}
            }
            wanted.extend(self.index.paths_within(path.as_ref()));
        }
        Ok(wanted)
    }

    /// Whether each folder on the way is one, and not a link that leads out of the worktree.
    fn is_reachable(&self, path: &BStr) -> bool {
        let mut folders = std::iter::successors(Some(parent(path)), |folder| Some(parent(folder)));
        let is_folder = |folder: &[u8]| self.layout.on_disk(folder).symlink_metadata().is_ok_and(|it| it.is_dir());
        folders.find(|folder| folder.is_empty() || !is_folder(folder)).is_some_and(<[u8]>::is_empty)
    }

    fn check_out(&self, paths: &BTreeSet<BString>, settings: &[String], patience: Duration) -> Result<()> {
        let input: Vec<u8> = paths.iter().flat_map(|path| path.iter().copied().chain([0])).collect();
        let git = self.layout.git("fill the worktree", self.wait).settings(settings).timeout(patience);
        git.args(["checkout-index", "--force", "-z", "--stdin"]).input(input).run().map(drop)
    }

    fn note_times(&mut self, paths: &BTreeSet<BString>) {
        let timed = |path: &BString| {
            let entry = self.index.get(path.as_ref());
            (path.clone(), entry.map(|entry| Staged { stat: stat::of(&self.layout.on_disk(path)), ..entry }))
        };
        let updates = paths.iter().map(timed).collect();
        self.index.set(updates);
    }
}
