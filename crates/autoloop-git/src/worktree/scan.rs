//! Staging the worktree as `git add -A` would, less what must never be committed.

use std::collections::{BTreeMap, BTreeSet};

use autoloop_core::paths::{self, RECORD_DIR};
use autoloop_core::ports::LeftOut;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Mode;

use super::index::{Index, Updates};
use super::layout::{Layout, is_within};
use super::tracked::{self, Suspect};
use super::walk::{self, Listings, Newcomer, Refusals, Walk};
use super::{blobs, link, submodule};
use crate::error::Result;
use crate::system::remove::remove;
use crate::system::wait::Wait;

/// What to do with files that were not there before.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewFiles {
    Take,
    Delete,
    Leave,
}

/// Where a path that was not there before comes from.
#[derive(PartialEq)]
enum Origin {
    Local,
    Cache(String),
    Placeholder,
    Work,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) left_out: BTreeSet<LeftOut>,
    pub(super) refused: Refusals,
    /// New files that should have been deleted, and could not be.
    pub(super) undeletable: Vec<String>,
    pub(super) found_ignored: bool,
}

pub(super) struct Scan<'a> {
    pub(super) repo: &'a gix::Repository,
    pub(super) layout: &'a Layout,
    pub(super) index: &'a mut Index,
    pub(super) listings: &'a mut Listings,
    pub(super) local: &'a BTreeSet<String>,
    pub(super) wait: &'a Wait,
    pub(super) findings: Findings,
    /// Whether each file that would mark a cache exists.
    pub(super) cache_markers: BTreeMap<String, bool>,
}

impl Scan<'_> {
    /// Brings the index and its tree up to the files.
    pub(super) fn stage(&mut self, new_files: NewFiles) -> Result<()> {
        let began = std::time::SystemTime::now();
        if new_files == NewFiles::Take {
            self.adopt_agents_index();
        }
        let (folders, new) = self.sort_new_files(new_files)?;
        let (mut touched, mut gone) = (Vec::new(), Updates::new());
        for suspect in tracked::suspects(self.layout, self.index, &folders) {
            match suspect {
                Suspect::Touched(path) => touched.push(path),
                Suspect::OutOfReach(path) => drop(gone.insert(path, None)),
            }
        }
        self.index.set(gone);
        // The tracked ones first, since a new repository may have taken a file's place.
        for paths in [touched, new] {
            let (updates, refused) = blobs::store(self.repo, self.layout, self.index, paths, self.wait)?;
            self.index.set(updates);
            self.findings.refused.extend(refused);
        }
        self.refuse_unpublished_commits()?;
        self.undo_edits_in_submodules(new_files)?;
        self.index.revert(self.findings.refused.keys());
        self.index.seen_at = began;
        self.index.write_tree(self.repo)
    }

    pub(super) fn walk(&mut self) -> Result<Walk> {
        let mut walk = walk::walk(self.repo, self.layout, self.index, self.listings, self.wait)?;
        self.findings.refused.append(&mut walk.refused);
        self.findings.found_ignored |= walk.found_ignored;
        Ok(walk)
    }

    /// Deals with every untracked path. Returns the folders that were entered, and the paths to be staged.
    pub(super) fn sort_new_files(&mut self, new_files: NewFiles) -> Result<(BTreeSet<BString>, Vec<BString>)> {
        loop {
            let (walk, mut wanted, mut opened_up) = (self.walk()?, Vec::new(), false);
            for (path, newcomer) in walk.new {
                self.wait.check()?;
                if !self.admit(path.as_ref(), &newcomer, new_files) {
                    continue;
                }
                match newcomer {
                    Newcomer::Unfit(why) => drop(self.findings.refused.insert(path, why)),
                    Newcomer::Repository if !submodule::is_declared(self.layout, path.as_ref()) => {
                        match link::set_aside(self.layout, self.layout.on_disk(&path).join(".git")) {
                            Ok(()) => {
                                opened_up |= self.findings.left_out.insert(LeftOut::NestedRepository(path.to_string()))
                            }
                            Err(error) => drop(self.findings.refused.insert(path, error.to_string())),
                        }
                    }
                    Newcomer::File | Newcomer::Repository => wanted.push(path),
                }
            }
            // Each nested repository that is opened up shows new files, and perhaps another.
            if !opened_up {
                return Ok((walk.folders, wanted));
            }
        }
    }

    /// `git add -f` and `git rm --cached` are part of the agent's work; but not for what may not be committed.
    fn adopt_agents_index(&mut self) {
        let mut restaged = self.index.restaged();
        restaged.retain(|path, now| {
            let (path, Some(now)) = (path.as_bstr(), now) else { return true };
            self.index.get(path).is_some()
                || (self.origin(path, false) == Origin::Work
                    && walk::flaw(self.layout, path, now.mode == Mode::SYMLINK).is_none()
                    && (now.mode != Mode::COMMIT || submodule::is_declared(self.layout, path)))
        });
        if !restaged.is_empty() {
            self.listings.clear();
            self.index.set(restaged);
        }
    }

    /// A link to a commit that only this worktree has would be broken in every clone.
    fn refuse_unpublished_commits(&mut self) -> Result<()> {
        for (path, now) in self.index.changes() {
            let Some(link) = now.filter(|now| now.mode == Mode::COMMIT) else { continue };
            let known = self.index.original(path).filter(|was| was.mode == Mode::COMMIT).map(|was| was.id);
            if let Some(place) =
                submodule::keep_if_unpublished(self.repo, self.layout, path, link.id, known, self.wait)?
            {
                let why = format!("it is a submodule, and its remote lacks the new commit, which is kept at {place}");
                self.findings.refused.insert(path.to_owned(), why);
            }
        }
        Ok(())
    }

    /// No commit here can hold such an edit, so it must not help a gate to pass. What the set-up edits stays.
    fn undo_edits_in_submodules(&mut self, new_files: NewFiles) -> Result<()> {
        let file = &self.index.file;
        let links = file.entries().iter().filter(|entry| entry.mode == Mode::COMMIT).map(|entry| entry.path(file));
        for path in links.filter(|path| !self.local.contains(&path.to_string())) {
            let Some(patch) = submodule::edits(self.layout, path, self.wait)? else { continue };
            if new_files == NewFiles::Take {
                let place = submodule::keep_edits(self.layout, &patch)?;
                let why =
                    format!("it is a submodule, whose files no commit here can change; the edits are kept at {place}");
                self.findings.refused.entry(path.to_owned()).or_insert(why);
            } else {
                self.findings.left_out.insert(LeftOut::Litter(path.to_string()));
            }
            if new_files != NewFiles::Leave {
                submodule::undo_edits(self.layout, path, self.wait)?;
            }
        }
        Ok(())
    }

    /// Whether an untracked path is to be staged. If not, it is dealt with here.
    fn admit(&mut self, path: &BStr, newcomer: &Newcomer, new_files: NewFiles) -> bool {
        if new_files == NewFiles::Take && self.index.original(path).is_some() {
            return true;
        }
        match (self.origin(path, !matches!(newcomer, Newcomer::File)), new_files) {
            (Origin::Work, NewFiles::Take) => return true,
            (Origin::Local, _) => {}
            (Origin::Cache(root), _) => drop(self.findings.left_out.insert(LeftOut::Cache(root))),
            (Origin::Placeholder, _) => self.delete(path),
            (Origin::Work, _) => {
                self.findings.left_out.insert(LeftOut::Litter(path.to_string()));
                if new_files == NewFiles::Delete {
                    self.delete(path);
                }
            }
        }
        false
    }

    fn origin(&mut self, path: &BStr, may_be_folder: bool) -> Origin {
        let name = path.to_str_lossy();
        if self.local.contains(&*name) {
            return Origin::Local;
        }
        let (root, markers) = (&self.layout.root, &mut self.cache_markers);
        let has_file = |marker: &str| *markers.entry(marker.to_owned()).or_insert_with(|| root.join(marker).exists());
        let inside = if may_be_folder { format!("{name}/") } else { name.to_string() };
        // A project that commits such a folder means to.
        let cache =
            paths::cache_root(&inside, has_file).filter(|cache| !self.index.file.path_is_directory((*cache).into()));
        let is_placeholder =
            |file: std::fs::Metadata| file.is_file() && file.len() == 0 && file.permissions().readonly();
        match cache {
            Some(cache) => Origin::Cache(cache.to_owned()),
            None if paths::is_sandbox_placeholder(&name)
                && self.layout.on_disk(path).symlink_metadata().is_ok_and(is_placeholder) =>
            {
                Origin::Placeholder
            }
            None => Origin::Work,
        }
    }

    fn delete(&mut self, path: &BStr) {
        if delete(self.layout, path).is_err() {
            self.findings.undeletable.push(path.to_string());
        }
    }
}

/// Removes `path`, and the folders that this leaves empty.
pub(super) fn delete(layout: &Layout, path: &BStr) -> Result<()> {
    let place = layout.on_disk(path);
    remove(&place)?;
    let mut folders =
        place.ancestors().skip(1).take_while(|folder| folder.starts_with(&layout.root) && *folder != layout.root);
    folders.try_for_each(std::fs::remove_dir).ok();
    Ok(())
}

/// Whether a change at `path` is one to the run's records, which only the engine writes.
pub(super) fn touches_records(path: &[u8]) -> bool {
    !path.is_empty() && (is_within(path, RECORD_DIR.as_bytes()) || is_within(RECORD_DIR.as_bytes(), path))
}
