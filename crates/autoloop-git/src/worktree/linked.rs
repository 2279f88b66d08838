//! A worktree's life: it is built, reset, read, mended and removed.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use autoloop_core::ports::{Dependencies, LeftOut};
use autoloop_core::state::Slot;
use autoloop_core::text;
use camino::{Utf8Path, Utf8PathBuf};
use gix::ObjectId;
use gix::bstr::BString;

use super::index::{self, Index, Staged, Updates};
use super::layout::Layout;
use super::manifest::{Left, Manifest};
use super::restore::Restore;
use super::scan::{self, Findings, NewFiles, Scan};
use super::tracked::{self, Suspect};
use super::walk::Listings;
use super::{copy, filter, furnish, link, stand_in};
use crate::error::{Context, GitError, Result};
use crate::store::database::Database;
use crate::store::{diff, objects, partial, record, reftable};
use crate::system::durable;
use crate::system::git::LOCAL_TIMEOUT;
use crate::system::remove::{clear_away, remove, with_access};
use crate::system::wait::Wait;

/// What a reset may take for each file, on top of a filter's patience. A first checkout may download, and gets longer.
const PATIENCE_PER_FILE: Duration = Duration::from_millis(100);

const FILES_KEPT_IN_MIND: usize = 2000;

pub(crate) struct LinkedWorktree {
    layout: Layout,
    manifest: Manifest,
    /// Where HEAD goes if it is lost.
    head: Option<ObjectId>,
    /// The tree of the last reset.
    filled_with: Option<ObjectId>,
    /// The tree that the files were after the last reset or scan.
    last_seen: Option<ObjectId>,
    /// Absent until the files have been looked at, and after any failure.
    known: Option<Known>,
    /// Whether any scan has met an ignored file or a cache.
    has_ignored_files: bool,
    notices: Vec<String>,
}

/// What the files were when last looked at, which saves reading them all again.
struct Known {
    repo: gix::Repository,
    index: Index,
    listings: Listings,
    /// Where they differ from the index all the same.
    refused: BTreeSet<BString>,
}

impl LinkedWorktree {
    /// Where the worktree was built, by each of the two files that say so.
    pub(crate) fn recorded_roots(manifest: &Utf8Path, git_dir: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
        Manifest::read(manifest).map(|manifest| manifest.root).into_iter().chain(link::root_of(git_dir))
    }

    /// Changes nothing. Files that no manifest speaks for may be someone's work, and count as a worktree.
    pub(crate) fn new(layout: Layout) -> Self {
        let (recorded, mut notices) = (Manifest::read(&layout.manifest), Vec::new());
        let manifest = recorded.filter(|manifest| manifest.root == layout.root).unwrap_or_else(|| {
            let mut manifest =
                Manifest { root: layout.root.clone(), discarded: is_empty(&layout.root), ..Manifest::default() };
            if !manifest.discarded {
                manifest.local = copy::all_matches(&layout.original, &layout.copy);
                notices.push(format!(
                    "{} was lost or damaged. The worktree's edits are kept and the set-up runs again; files that it \
                     made earlier and that .gitignore does not name may have been taken for the agent's.",
                    layout.manifest
                ));
            }
            manifest
        });
        Self {
            layout,
            manifest,
            head: None,
            filled_with: None,
            last_seen: None,
            known: None,
            has_ignored_files: false,
            notices,
        }
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.layout.root
    }

    pub(crate) fn git_dir(&self) -> &Utf8Path {
        &self.layout.git_dir
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn annex(&self) -> Utf8PathBuf {
        self.layout.annex()
    }

    pub(crate) fn layout_of(&self, slot: Slot) -> Layout {
        self.layout.of_slot(slot)
    }

    /// The slots beside it of which anything exists.
    pub(crate) fn built_slots(&self) -> Vec<Slot> {
        let exists = |Layout { root, git_dir, .. }| root.exists() || git_dir.exists();
        Slot::others().filter(|slot| exists(self.layout_of(*slot))).collect()
    }

    /// Gives memory back if it takes much, at the cost of a slower next look. Sixteen lanes would each hold a list of all files.
    pub(crate) fn rest(&mut self) {
        if self.known.as_ref().is_some_and(|known| known.index.file.entries().len() > FILES_KEPT_IN_MIND) {
            self.known = None;
        }
    }

    /// Whether it holds anything that was built or installed.
    pub(crate) fn has_built_files(&self) -> bool {
        self.has_ignored_files || !self.manifest.local.is_empty()
    }

    pub(crate) fn commits_made(&self) -> BTreeSet<ObjectId> {
        link::commits_made(self.git_dir().as_ref())
    }

    pub(crate) fn head_id(&self) -> Option<ObjectId> {
        link::head_id(&self.layout)
    }

    /// How an engine left it, unless another has touched it since.
    pub(crate) fn left(&self) -> Option<&Left> {
        self.manifest.left.as_ref()
    }

    /// Notes how this engine leaves it, if it has touched it.
    pub(crate) fn leave(&mut self, repo: &gix::Repository) -> Result<()> {
        let Some(tree) = self.last_seen.filter(|_| !self.is_lost()) else { return Ok(()) };
        let commits = self.commits_made().into_iter().chain(self.head_id()).map(|id| id.to_string()).collect();
        self.manifest.left = Some(Left { files: record::fingerprint(repo, tree)?, commits });
        self.manifest.save(&self.layout.manifest)
    }

    /// From here on, what changes in it is the run's doing.
    pub(crate) fn take_over(&mut self) -> Result<()> {
        if self.manifest.left.take().is_some() { self.manifest.save(&self.layout.manifest) } else { Ok(()) }
    }

    pub(crate) fn is_set_up(&self) -> bool {
        self.manifest.set_up
    }

    pub(crate) fn dependencies(&self) -> &Dependencies {
        &self.manifest.dependencies
    }

    pub(crate) fn note_dependencies(&mut self, dependencies: &Dependencies) -> Result<()> {
        self.manifest.dependencies = dependencies.clone();
        self.manifest.save(&self.layout.manifest)
    }

    pub(crate) fn has_ignored_files(&self) -> bool {
        self.has_ignored_files
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.manifest.discarded || is_empty(self.root())
    }

    pub(crate) fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Rebuilds those of git's files that are damaged, since they break git in the whole repository.
    pub(crate) fn mend(&mut self, repo: &gix::Repository, head: Option<ObjectId>) -> Result<()> {
        self.head = head;
        if self.is_lost() {
            return clear_away(self.git_dir()).map(drop);
        }
        if Manifest::read(&self.layout.manifest).is_none() {
            self.manifest.save(&self.layout.manifest)?;
        }
        let mut was_damaged = link::repair(&self.layout, head, |commit| repo.has_object(commit))?;
        if let Some(head) =
            head.filter(|_| self.layout.has_reftable && reftable::head_id(self.git_dir().as_ref()).is_none())
        {
            reftable::detach(self.git_dir().as_ref(), head)?;
        }
        let path = self.git_dir().join("index");
        if path.symlink_metadata().is_ok() && index::read(path.as_ref(), repo.object_hash()).is_none() {
            was_damaged = true;
            self.drop_index()?;
        }
        if was_damaged {
            self.notices.push("Git's own files for the worktree were damaged, and have been rebuilt.".to_owned());
        }
        Ok(())
    }

    /// The next scan reads every file.
    pub(crate) fn drop_index(&mut self) -> Result<()> {
        self.known = None;
        remove(self.git_dir().join("index"))
    }

    /// The next scan stores every changed file again.
    pub(crate) fn forget_scan(&mut self) {
        self.known = None;
    }

    /// The next reset builds the worktree anew.
    pub(crate) fn discard(&mut self) -> Result<()> {
        (self.known, self.has_ignored_files) = (None, false);
        self.manifest = Manifest { root: self.root().to_owned(), discarded: true, ..Manifest::default() };
        self.manifest.save(&self.layout.manifest)
    }

    pub(crate) fn reset(&mut self, db: &Database, head: ObjectId, tree: ObjectId, wait: &Wait) -> Result<()> {
        // Only what is not known yet can be missing from a partial clone.
        if self.known.is_none() {
            partial::complete(&db.repo, &[tree])?;
        }
        self.head = Some(head);
        if !self.is_lost() {
            match link::detach_at(&self.layout, head).and_then(|()| self.fill(tree, None, wait)) {
                Err(error @ GitError::Failed { .. }) => {
                    self.notices.push(format!("The worktree was built anew: {error}."))
                }
                result => return result.and_then(|()| self.copy_more()),
            }
        }
        self.discard()?;
        // Git's entry goes first. A `git gc` that saw it without its files would delete the new one.
        self.clear_away([self.git_dir().to_owned(), self.root().to_owned(), self.annex()])?;
        fs::create_dir_all(self.root()).on("create", self.root())?;
        link::detach_at(&self.layout, head)?;
        self.fill(tree, Some(LOCAL_TIMEOUT), wait)?;
        self.notices.extend(furnish::furnish(db, &self.layout, wait)?);
        self.copy_more()?;
        self.manifest.discarded = false;
        self.manifest.save(&self.layout.manifest)
    }

    /// Until the next reset or scan, git in the worktree changes nothing of the repository's.
    pub(crate) fn lend_to_set_up(&self, db: &Database, settings: &str) -> Result<()> {
        self.head.map_or(Ok(()), |head| stand_in::lend(db, &self.layout, head, settings))
    }

    /// A run that is carried on may have been given more to copy.
    fn copy_more(&mut self) -> Result<()> {
        let globs: Vec<_> =
            self.layout.copy.iter().filter(|glob| !self.manifest.copied.contains(glob)).cloned().collect();
        if globs.is_empty() {
            return Ok(());
        }
        self.manifest.local.extend(copy::copy(&self.layout.original, self.root(), &globs)?);
        self.manifest.copied.extend(globs);
        self.manifest.save(&self.layout.manifest)
    }

    fn fill(&mut self, tree: ObjectId, patience: Option<Duration>, wait: &Wait) -> Result<()> {
        // The last scan's tree may have been pruned since.
        let compared =
            self.known.take().and_then(|known| Some((diff::deltas(&known.repo, known.index.tree, tree).ok()?, known)));
        let (mut known, wrong, mut may_have_litter) = match compared {
            Some((deltas, mut known)) => {
                let leaf = |entry: Option<objects::Entry>| entry.filter(|(mode, _)| !mode.is_tree());
                let mut files: Vec<_> = deltas.into_iter().filter(|delta| !delta.is_folder()).collect();
                // Where a file and a folder trade places, the path is named twice.
                files.sort_by_key(|delta| leaf(delta.new).is_some());
                let update = |delta: diff::Delta| {
                    (delta.path, leaf(delta.new).map(|(mode, id)| Staged::unread(id, mode.into())))
                };
                let updates: Updates = files.into_iter().map(update).collect();
                let refused = std::mem::take(&mut known.refused);
                let mut wrong: BTreeSet<_> = updates.keys().cloned().collect();
                known.index.set(updates);
                wrong.extend(refused.iter().flat_map(|path| known.index.paths_within(path.as_ref())));
                (known, wrong, !refused.is_empty())
            }
            None => {
                let mut known = self.open(tree)?;
                let folders = self.scanner(&mut known, wait).walk()?.folders;
                let suspects = tracked::suspects(&self.layout, &known.index, &folders);
                (known, suspects.into_iter().map(Suspect::into_path).collect(), true)
            }
        };
        let mut restore = Restore { repo: &known.repo, layout: &self.layout, index: &mut known.index, wait };
        if restore.are_records(&wrong) {
            restore.write_records(&wrong)?;
        } else {
            let for_files = PATIENCE_PER_FILE.saturating_mul(wrong.len().try_into().unwrap_or(u32::MAX));
            if let Some(failure) = restore.put_right(&wrong, patience.unwrap_or(filter::PATIENCE + for_files))? {
                self.notices.push(format!("Some files are in the worktree without their filter: {failure}."));
            }
            // What the old tree ignored and the new one does not must not pass for the agent's work.
            may_have_litter = true;
        }
        known.index.stands_for(tree);
        if may_have_litter {
            let mut scan = self.scanner(&mut known, wait);
            scan.sort_new_files(NewFiles::Delete)?;
            let undeletable = scan.findings.undeletable;
            self.leave_alone(undeletable)?;
        }
        known.index.save()?;
        (self.known, self.filled_with, self.last_seen) = (Some(known), Some(tree), Some(tree));
        Ok(())
    }

    /// The files as a tree, with the run's records as they are in `base`.
    pub(crate) fn snapshot(
        &mut self,
        base: ObjectId,
        new_files: NewFiles,
        wait: &Wait,
    ) -> Result<(ObjectId, BTreeSet<LeftOut>)> {
        let (known, Findings { mut left_out, refused, .. }) = self.scan(base, new_files, wait)?;
        left_out.extend(refused.into_iter().map(|(path, why)| match path.to_string() {
            path if path.starts_with(autoloop_core::paths::RECORD_DIR) && scan::touches_records(path.as_bytes()) => {
                LeftOut::Record(path)
            }
            path => LeftOut::Refused { path: if path.is_empty() { ".".to_owned() } else { path }, why },
        }));
        let mut records = diff::deltas(&known.repo, base, known.index.tree)?;
        records.retain(|delta| !delta.is_folder() && scan::touches_records(&delta.path));
        left_out.extend(records.iter().map(|delta| LeftOut::Record(delta.path.to_string())));
        let undo = records.iter().map(|delta| (delta.path.as_ref(), delta.old));
        Ok((objects::edit_tree(&known.repo, known.index.tree, undo.collect())?, left_out))
    }

    /// Notes that the new files which are neither ignored nor caches came from the set-up.
    pub(crate) fn finish_set_up(&mut self, wait: &Wait) -> Result<()> {
        let tree = self
            .filled_with
            .ok_or_else(|| GitError::failed("finish the set-up", "the worktree has not been filled"))?;
        let (_, findings) = self.scan(tree, NewFiles::Leave, wait)?;
        // What it installed must not be half there after a loss of power.
        if findings.found_ignored || !findings.left_out.is_empty() {
            durable::sync_disk(self.root())?;
        }
        let litter = |entry| if let LeftOut::Litter(path) = entry { Some(path) } else { None };
        let made: Vec<_> = findings.left_out.into_iter().filter_map(litter).collect();
        if !made.is_empty() {
            let names = text::some_of(&made, 5);
            self.notices.push(format!(
                "The set-up made files that .gitignore does not name, and they are never committed: {names}."
            ));
        }
        self.manifest.local.extend(made);
        self.manifest.set_up = true;
        self.manifest.save(&self.layout.manifest)
    }

    fn scan(&mut self, base: ObjectId, new_files: NewFiles, wait: &Wait) -> Result<(&Known, Findings)> {
        link::repair(&self.layout, self.head, |_| true)?;
        let known = self.known.take().filter(|known| known.index.tree == base);
        let mut known = known.map_or_else(|| self.open(base), Ok)?;
        let mut scan = self.scanner(&mut known, wait);
        scan.stage(new_files)?;
        let mut findings = scan.findings;
        known.index.save()?;
        self.has_ignored_files |=
            findings.found_ignored || findings.left_out.iter().any(|it| matches!(it, LeftOut::Cache(_)));
        self.last_seen = Some(known.index.tree);
        known.refused = findings.refused.keys().cloned().collect();
        if !known.refused.is_empty() {
            known.listings.clear();
        }
        self.leave_alone(std::mem::take(&mut findings.undeletable))?;
        Ok((self.known.insert(known), findings))
    }

    fn open(&self, tree: ObjectId) -> Result<Known> {
        let mut repo = gix::open(self.root()).on("open the worktree at", self.root())?;
        repo.object_cache_size(objects::CACHE_BYTES);
        Ok(Known { index: Index::of_tree(&repo, tree)?, repo, listings: Listings::new(), refused: BTreeSet::new() })
    }

    fn scanner<'a>(&'a self, known: &'a mut Known, wait: &'a Wait) -> Scan<'a> {
        let (Known { repo, index, listings, .. }, (findings, cache_markers)) = (known, Default::default());
        Scan { repo, layout: &self.layout, index, listings, local: &self.manifest.local, wait, findings, cache_markers }
    }

    /// Files that cannot be deleted must not pass for the next agent's work.
    fn leave_alone(&mut self, paths: Vec<String>) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let names = text::some_of(&paths, 5);
        self.notices.push(format!("These could not be removed from the worktree, and are never committed: {names}."));
        self.manifest.local.extend(paths);
        self.manifest.save(&self.layout.manifest)
    }

    fn clear_away(&mut self, folders: impl IntoIterator<Item = Utf8PathBuf>) -> Result<()> {
        for folder in folders {
            if let Some(place) = clear_away(folder)? {
                let place = place.display();
                self.notices.push(format!("Another user's files could not be removed; delete {place} as root."));
            }
        }
        Ok(())
    }

    /// Removes it, with the other slots.
    pub(crate) fn remove(&mut self) -> Result<()> {
        for slot in self.built_slots() {
            Self::new(self.layout_of(slot)).remove_own()?;
        }
        self.remove_own()
    }

    pub(crate) fn remove_own(&mut self) -> Result<()> {
        // This may well be done to free a full disk.
        self.discard().ok();
        let folders: Vec<_> =
            self.root().parent().into_iter().chain([self.git_dir()]).map(Utf8Path::to_owned).collect();
        self.clear_away(folders.clone())?;
        folders.iter().filter_map(|folder| folder.parent()).for_each(|parent| _ = fs::remove_dir(parent));
        Ok(())
    }
}

fn is_empty(folder: &Utf8Path) -> bool {
    let entries = with_access(folder.as_ref(), || folder.read_dir());
    !entries.is_ok_and(|mut entries| entries.next().is_some())
}
