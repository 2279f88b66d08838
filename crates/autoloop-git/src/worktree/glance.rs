//! Finding what changed since the last scan, without reading the folders that did not.
//!
//! After an agent, every tracked file is still looked at. A folder is read only if its own times
//! have moved, as in git's untracked cache. Whatever is out of the ordinary is left to the full scan.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use gix::bstr::{BStr, BString, ByteSlice, ByteVec};
use gix::index::entry::{Mode, Stat};
use gix::index::fs::Metadata;
use gix::index::{Entry, State};
use gix::worktree::stack::state::ignore::Source;

use super::NewFiles;
use super::open_folder::OpenFolder;
use super::sentry::Sentry;
use super::stage::stat;

/// Fewer files than this are not worth a thread.
const FILES_PER_THREAD: usize = 2000;

/// What the last scan saw, beyond the index.
pub(super) struct Sight {
    began: SystemTime,
    /// The folders that git would look into. Empty until they have been walked.
    folders: BTreeMap<BString, Stat>,
    /// The files of ignore rules, whose change can uncover a file anywhere.
    rules: BTreeMap<PathBuf, Stat>,
    /// Watches each of `folders`, in a large worktree.
    sentry: Option<Sentry>,
}

/// The only paths at which the files can differ from the index.
pub(super) struct Suspects {
    pub(super) tracked: Vec<BString>,
    pub(super) new: BTreeSet<BString>,
}

impl Sight {
    /// After a full scan that began at this instant.
    pub(super) fn new(began: SystemTime) -> Self {
        Self { began, folders: BTreeMap::new(), rules: BTreeMap::new(), sentry: None }
    }

    /// `None` asks for a full scan, after which this value is of no use.
    pub(super) fn glance(&mut self, repo: &gix::Repository, index: &State, new_files: NewFiles) -> Option<Suspects> {
        let (began, root) = (SystemTime::now(), repo.workdir()?);
        let stirred = self.sentry.as_mut().and_then(Sentry::take_stirred).filter(|_| new_files == NewFiles::Delete);
        let tracked = self.changed_entries(root, index, stirred.as_ref())?;
        if self.rules.iter().any(|(path, seen)| !self.is_unchanged(seen, &stat(path))) {
            self.folders.clear();
        }
        let new = self.new_files(repo, index)?;
        self.began = began;
        Some(Suspects { tracked, new })
    }

    /// A file that changed within a tick of the last look may have changed again under the same time.
    fn is_unchanged(&self, seen: &Stat, now: &Stat) -> bool {
        let tick = Duration::from_millis(if now.mtime.nsecs == 0 && now.ctime.nsecs == 0 { 2000 } else { 20 });
        let same = (seen.mtime, seen.ctime, seen.size, seen.ino) == (now.mtime, now.ctime, now.size, now.ino);
        same && SystemTime::from(now.mtime.max(now.ctime)) + tick < self.began
    }

    /// With `stirred`, only the files in those folders are looked at.
    fn changed_entries(&self, root: &Path, index: &State, stirred: Option<&BTreeSet<BString>>) -> Option<Vec<BString>> {
        let look = |entries: &[Entry]| {
            let (mut changed, mut folder) = (Vec::new(), OpenFolder::default());
            for entry in entries {
                let path = entry.path(index);
                let parent = || path.rsplit_once_str("/").unwrap_or_default().0.as_bstr();
                if entry.mode != Mode::COMMIT && stirred.is_some_and(|stirred| !stirred.contains(parent())) {
                    continue;
                }
                let is_same = folder.stat_file(root, path).is_some_and(|now| self.is_unchanged(&entry.stat, &now));
                if !is_same && self.has_changed(entry, &root.join(path.to_path().ok()?))? {
                    changed.push(path.to_owned());
                }
            }
            Some(changed)
        };
        let entries = index.entries();
        if entries.len() < 2 * FILES_PER_THREAD {
            return look(entries);
        }
        let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(8));
        std::thread::scope(|scope| {
            let shares = entries.chunks(entries.len().div_ceil(threads).max(FILES_PER_THREAD));
            let workers: Vec<_> = shares.map(|share| scope.spawn(|| look(share))).collect();
            Some(workers.into_iter().map(|worker| worker.join().ok()?).collect::<Option<Vec<_>>>()?.concat())
        })
    }

    fn has_changed(&self, entry: &Entry, path: &Path) -> Option<bool> {
        match Metadata::from_path_no_follow(path) {
            Ok(found) if entry.mode == Mode::COMMIT => {
                let is_at_its_commit =
                    || gix::open(path).is_ok_and(|module| module.head_id().is_ok_and(|id| id == entry.id));
                (found.is_dir() && (!path.join(".git").exists() || is_at_its_commit())).then_some(false)
            }
            Ok(found) if found.is_file() || found.is_symlink() => {
                Some(!self.is_unchanged(&entry.stat, &Stat::from_fs(&found).ok()?))
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Some(true),
            _ => None,
        }
    }

    fn new_files(&mut self, repo: &gix::Repository, index: &State) -> Option<BTreeSet<BString>> {
        let (root, is_first) = (repo.workdir()?, self.folders.is_empty());
        let mut pending = if is_first { self.start_over(repo) } else { self.changed_folders(root)? };
        if is_first && self.sentry.is_none() && index.entries().len() >= 2 * FILES_PER_THREAD {
            self.sentry = Sentry::new();
        }
        let (mut new, mut excludes) = (BTreeSet::new(), None);
        while let Some(folder) = pending.pop_first() {
            let place = root.join(folder.to_path().ok()?);
            self.sentry = self.sentry.take().and_then(|sentry| sentry.watch(folder.as_ref(), &place));
            self.folders.insert(folder.clone(), stat(&place));
            for found in place.read_dir().ok()? {
                let found = found.ok()?;
                let (name, kind) = (Vec::from_os_string(found.file_name()).ok()?, found.file_type().ok()?);
                if name == b".gitignore" && self.rules.insert(found.path(), stat(&found.path())).is_none() && !is_first
                {
                    self.folders.clear();
                    return self.new_files(repo, index);
                }
                let path =
                    BString::from(if folder.is_empty() { name.clone() } else { [&folder[..], &name].join(&b'/') });
                if path == ".git" || index.entry_by_path(path.as_ref()).is_some() || self.folders.contains_key(&path) {
                    continue;
                }
                let holds_tracked = index.path_is_directory(path.as_ref());
                // A nested repository, or a link where a folder was.
                if name == b".git" || (holds_tracked && !kind.is_dir()) {
                    return None;
                }
                if holds_tracked || !is_ignored(repo, index, &mut excludes, path.as_ref(), kind.is_dir())? {
                    // Where names fold, a new one may be another spelling of a tracked one.
                    (holds_tracked || !names_fold(repo)).then_some(())?;
                    if kind.is_dir() {
                        pending.insert(path);
                    } else if kind.is_file() || kind.is_symlink() {
                        new.insert(path);
                    }
                }
            }
        }
        Some(new)
    }

    fn start_over(&mut self, repo: &gix::Repository) -> BTreeSet<BString> {
        let named = repo.config_snapshot().trusted_path("core.excludesFile").ok().flatten();
        let users = named.or_else(|| gix::path::env::xdg_config("ignore", &mut |name| std::env::var_os(name)));
        let files = users.into_iter().chain([repo.common_dir().join("info/exclude")]);
        let files = files.flat_map(|path| path.canonicalize().into_iter().chain([path]));
        self.rules = files.map(|path| (stat(&path), path)).map(|(seen, path)| (path, seen)).collect();
        [BString::default()].into()
    }

    fn changed_folders(&mut self, root: &Path) -> Option<BTreeSet<BString>> {
        let (mut changed, mut gone) = (BTreeSet::new(), Vec::new());
        for (folder, seen) in &self.folders {
            match Metadata::from_path_no_follow(&root.join(folder.to_path().ok()?)) {
                Ok(found) if found.is_dir() => {
                    changed.extend((!self.is_unchanged(seen, &Stat::from_fs(&found).ok()?)).then(|| folder.clone()));
                }
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => gone.push(folder.clone()),
                _ => return None,
            }
        }
        gone.iter().for_each(|folder| _ = self.folders.remove(folder));
        Some(changed)
    }

    /// The next glance reads every folder, and so finds again what this scan left lying there.
    pub(super) fn forget_folders(&mut self) {
        self.folders.clear();
    }
}

/// The rules are loaded for the first name that needs them.
fn is_ignored<'repo>(
    repo: &'repo gix::Repository,
    index: &State,
    excludes: &mut Option<gix::AttributeStack<'repo>>,
    path: &BStr,
    is_folder: bool,
) -> Option<bool> {
    if excludes.is_none() {
        *excludes = repo.excludes(index, None, Source::WorktreeThenIdMappingIfNotSkipped).ok();
    }
    let mode = if is_folder { Mode::DIR } else { Mode::FILE };
    Some(excludes.as_mut()?.at_entry(path, Some(mode)).ok()?.is_excluded())
}

fn names_fold(repo: &gix::Repository) -> bool {
    let config = repo.config_snapshot();
    ["core.ignoreCase", "core.precomposeUnicode"].into_iter().any(|key| config.boolean(key) == Some(true))
}
