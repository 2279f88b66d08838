//! The agent's linked worktree.

mod access;
mod blobs;
mod copy;
mod glance;
mod link;
pub(crate) mod no_push;
mod open_folder;
mod scan;
#[cfg_attr(not(target_os = "linux"), path = "no_sentry.rs")]
mod sentry;
mod stage;

use std::collections::BTreeSet;
use std::fs::{self, File};

use autoloop_core::Grants;
use autoloop_core::paths::RECORD_DIR;
use autoloop_core::ports::LeftOut;
use camino::{Utf8Path, Utf8PathBuf};
pub(crate) use copy::files_to_copy;
use etcetera::BaseStrategy;
use gix::ObjectId;
use glance::Sight;
use link::Link;
pub(crate) use scan::NewFiles;
use scan::Scan;
use serde::{Deserialize, Serialize};
use stage::Staged;
pub(crate) use stage::edit_tree;

use crate::Checkout;
use crate::error::{Doing, GitError, Result};
use crate::executable::Git;
use crate::history::diff::{self, Delta};
use crate::history::durable::{self, Sync};
use crate::history::objects::{self, digest};
use crate::local::RunFiles;

const MANIFEST: &str = "worktree.json";

/// What is known of a worktree that has been built to the end.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Manifest {
    root: Utf8PathBuf,
    set_up: bool,
    /// Files that came from `copy` or the set-up. They are neither committed nor deleted.
    local: BTreeSet<String>,
}

pub(crate) struct LinkedWorktree {
    checkout: Checkout,
    files: RunFiles,
    link: Link,
    copy: Vec<String>,
    manifest: Option<Manifest>,
    opened: Option<gix::Repository>,
    /// What the files were when last looked at, which saves reading the whole tree again.
    staged: Option<Staged>,
    lock: File,
}

impl LinkedWorktree {
    pub(crate) fn new(checkout: &Checkout, files: &RunFiles, grants: &Grants, lock: File) -> Result<Self> {
        let manifest =
            fs::read(files.path(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice::<Manifest>(&bytes).ok());
        // A copied repository brings the manifest along, and must not share the original's worktree.
        let folder = files.unique_name();
        let manifest =
            manifest.filter(|manifest| manifest.root.parent().and_then(Utf8Path::file_name) == Some(&folder));
        let root = match &manifest {
            Some(manifest) => manifest.root.clone(),
            None => created_home(checkout)?
                .join("worktrees")
                .join(folder)
                .join(checkout.root().file_name().unwrap_or("tree")),
        };
        let git_dir = checkout.common_dir.join("worktrees").join(format!("autoloop-{}", digest(files.name())));
        let (checkout, files, copy) = (checkout.clone(), files.clone(), grants.copy.clone());
        Ok(Self { checkout, files, link: Link { root, git_dir }, copy, manifest, opened: None, staged: None, lock })
    }

    pub(crate) fn root(&self) -> &Utf8Path {
        &self.link.root
    }

    pub(crate) fn git_dir(&self) -> &Utf8Path {
        &self.link.git_dir
    }

    pub(crate) fn commits_made(&self) -> BTreeSet<ObjectId> {
        self.link.commits_made()
    }

    pub(crate) fn is_set_up(&self) -> bool {
        self.manifest.as_ref().is_some_and(|manifest| manifest.set_up)
    }

    fn is_lost(&self) -> bool {
        self.manifest.is_none() || !self.root().read_dir().is_ok_and(|mut entries| entries.next().is_some())
    }

    pub(crate) fn reset(&mut self, head: ObjectId, tree: ObjectId) -> Result<()> {
        if self.is_lost() {
            return self.build(head, tree);
        }
        self.link.detach_at(head)?;
        if self.staged.is_none() {
            self.scan(tree, NewFiles::Delete)?;
        }
        let Some(staged) = self.staged.take() else { return self.build(head, tree) };
        let repo = open(&mut self.opened, &self.link.root)?;
        let mut deltas = diff::deltas(repo, staged.tree, tree)?;
        deltas.retain(|delta| !delta.is_folder());
        // After a landing only the records differ, and that needs no second process.
        if deltas.iter().all(is_record_rewrite) {
            self.staged = Some(staged.rewrite(repo, tree, &deltas)?);
            return Ok(());
        }
        match self.read_tree(tree) {
            Err(error) if access::mends(&error, self.root().as_ref()) => self.read_tree(tree)?,
            result => result?,
        }
        // What the old tree ignored and the new one does not must not pass for the agent's work.
        self.scan(tree, NewFiles::Delete).map(drop)
    }

    /// The next reset builds the worktree anew.
    pub(crate) fn forget(&mut self) -> Result<()> {
        (self.manifest, self.opened, self.staged) = (None, None, None);
        self.files.remove(MANIFEST).map(drop)
    }

    fn build(&mut self, head: ObjectId, tree: ObjectId) -> Result<()> {
        self.forget()?;
        for folder in [self.root(), self.git_dir()] {
            link::remove(folder)?;
        }
        fs::create_dir_all(self.root()).on("create", self.root())?;
        self.link.detach_at(head)?;
        self.read_tree(tree)?;
        let local = copy::copy(self.checkout.root(), self.root(), &self.copy)?;
        self.save(Manifest { root: self.root().to_owned(), set_up: false, local })?;
        self.scan(tree, NewFiles::Delete).map(drop)
    }

    /// gix cannot reset a worktree. This one is always whole, even beside a sparse checkout.
    fn read_tree(&self, tree: ObjectId) -> Result<()> {
        let settings =
            ["core.sparseCheckout=false", "index.sparse=false", "core.splitIndex=false", "submodule.recurse=false"];
        let git =
            Git::new(self.root(), "fill the worktree").args(settings.into_iter().flat_map(|setting| ["-c", setting]));
        // With the run's lock as its input, this git keeps the next engine out until it has ended.
        let git = git.stdin(self.lock.try_clone().doing("share the run's lock")?);
        git.args(["read-tree", "--reset", "-u", &tree.to_string()]).run().map(drop)
    }

    /// The files as a tree, with the run's records as they are in `base`.
    pub(crate) fn snapshot(&mut self, base: ObjectId, new_files: NewFiles) -> Result<Option<(ObjectId, Vec<LeftOut>)>> {
        if self.is_lost() {
            return Ok(None);
        }
        let (files, mut left_out) = self.scan(base, new_files)?;
        let repo = open(&mut self.opened, &self.link.root)?;
        let deltas = diff::deltas(repo, base, files)?;
        let is_record = |delta: &&Delta| {
            let path = delta.path.to_string();
            !delta.is_folder()
                && (format!("{path}/").starts_with(&format!("{RECORD_DIR}/"))
                    || RECORD_DIR.starts_with(&format!("{path}/")))
        };
        let records: Vec<_> = deltas.iter().filter(is_record).collect();
        left_out.extend(records.iter().map(|delta| LeftOut::Record(delta.path.to_string())));
        let undo = records.iter().map(|delta| (delta.path.as_ref(), delta.old));
        Ok(Some((stage::edit_tree(repo, files, undo.collect())?, left_out)))
    }

    /// Returns the new files that are neither ignored nor caches.
    pub(crate) fn finish_set_up(&mut self) -> Result<Vec<String>> {
        let (Some(mut manifest), Some(staged)) = (self.manifest.clone(), &self.staged) else {
            return Err(GitError::failed("finish the set-up", "the worktree has not been filled"));
        };
        let (_, left_out) = self.scan(staged.tree, NewFiles::Leave)?;
        let made =
            left_out.into_iter().filter_map(|entry| if let LeftOut::Litter(path) = entry { Some(path) } else { None });
        let made: Vec<_> = made.collect();
        manifest.local.extend(made.iter().cloned());
        self.save(Manifest { set_up: true, ..manifest }).map(|()| made)
    }

    fn scan(&mut self, base: ObjectId, new_files: NewFiles) -> Result<(ObjectId, Vec<LeftOut>)> {
        match self.scan_once(base, new_files) {
            Err(error) if access::mends(&error, self.root().as_ref()) => self.scan_once(base, new_files),
            result => result,
        }
    }

    fn scan_once(&mut self, base: ObjectId, new_files: NewFiles) -> Result<(ObjectId, Vec<LeftOut>)> {
        self.link.repair(|| self.checkout.repo.head_id().map(gix::Id::detach).ok())?;
        let repo = open(&mut self.opened, &self.link.root)?;
        let mut before = match self.staged.take().filter(|staged| staged.tree == base) {
            Some(staged) => staged,
            None => Staged::of_tree(repo, base)?,
        };
        let nothing = BTreeSet::new();
        let local = self.manifest.as_ref().map_or(&nothing, |manifest| &manifest.local);
        let began = std::time::SystemTime::now();
        let sight = before.sight.take().filter(|_| new_files != NewFiles::Take || !before.is_restaged(repo));
        let glanced = sight.and_then(|mut sight| Some((sight.glance(repo, &before.index, new_files)?, sight)));
        let scan = Scan::new(repo, &self.link, &before, local, new_files);
        let (mut staged, left_out, mut sight) = match glanced {
            Some((suspects, sight)) => {
                let (updates, left_out) = scan.only(suspects)?;
                (before.update(repo, &updates)?, left_out, sight)
            }
            None => scan.run().map(|(staged, left_out)| (staged, left_out, Sight::new(began)))?,
        };
        if !left_out.is_empty() {
            sight.forget_folders();
        }
        staged.sight = Some(sight);
        Ok((self.staged.insert(staged).tree, left_out))
    }

    fn save(&mut self, manifest: Manifest) -> Result<()> {
        let bytes = serde_json::to_vec(&manifest).doing("describe the worktree")?;
        durable::replace(&self.files.path(MANIFEST), &bytes, Sync::Now)?;
        self.manifest = Some(manifest);
        Ok(())
    }

    pub(crate) fn remove(&self) -> Result<()> {
        for folder in self.root().parent().into_iter().chain([self.git_dir()]) {
            link::remove(folder)?;
            folder.parent().map(fs::remove_dir);
        }
        Ok(())
    }
}

fn open<'a>(slot: &'a mut Option<gix::Repository>, root: &Utf8Path) -> Result<&'a gix::Repository> {
    if let Some(repo) = slot {
        return Ok(repo);
    }
    // Nanoseconds tell an edit from the checkout that came in the same second.
    let options =
        gix::open::Options::default().config_overrides(["gitoxide.core.useNsec=true", "core.ignoreStat=false"]);
    let repo = slot.insert(gix::open_opts(root, options).on("open the worktree at", root)?);
    repo.object_cache_size(objects::CACHE_BYTES);
    Ok(repo)
}

fn is_record_rewrite(delta: &Delta) -> bool {
    let is_file =
        |entry: Option<objects::Entry>| entry.is_some_and(|(mode, _)| mode.is_blob() && !mode.is_executable());
    delta.path.starts_with(format!("{RECORD_DIR}/").as_bytes()) && is_file(delta.old) && is_file(delta.new)
}

/// Outside the checkout, where build tools would find the user's manifests and dependencies.
pub(crate) fn home(checkout: &Checkout) -> Result<std::path::PathBuf> {
    let named = || std::env::var_os("AUTOLOOP_HOME").filter(|home| !home.is_empty()).map(Into::into);
    Ok(match checkout.home.clone().or_else(named) {
        Some(home) => home,
        None => {
            let folders = etcetera::choose_base_strategy().doing("find your home directory (set AUTOLOOP_HOME)")?;
            folders.state_dir().unwrap_or_else(|| folders.cache_dir()).join("autoloop")
        }
    })
}

fn created_home(checkout: &Checkout) -> Result<Utf8PathBuf> {
    let home = home(checkout)?;
    fs::create_dir_all(&home).on("create (set AUTOLOOP_HOME to use another folder)", &home)?;
    crate::checkout::absolute(&home)
}
