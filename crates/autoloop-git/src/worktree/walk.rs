//! Finding the paths that are neither tracked nor ignored.
//!
//! This is not gix's status, which reads files and runs filters with no limit, and fails as a whole for one path.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, FileType};
use std::io;
use std::time::SystemTime;

use autoloop_core::guard::LARGEST_FILE;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::{Mode, Stat};
use gix::validate::path::component;
use gix::worktree::stack::state::ignore::Source;

use super::index::Index;
use super::layout::{Layout, parent};
use super::stat;
use crate::error::{Context, Result, if_present};
use crate::store::objects;
use crate::system::remove::{give_owner_access, remove, with_access};
use crate::system::wait::Wait;

/// With the worktree's own path. It leaves room for one more name, so that whatever is refused can be removed.
const LONGEST_PATH: usize = if cfg!(target_os = "macos") { 1024 } else { 4096 } - 300;
/// Git and gix read these whole, and would wait for ever on a pipe.
const RULE_FILES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];

/// What an untracked path is.
pub(super) enum Newcomer {
    File,
    Repository,
    /// A file or folder that cannot be tracked, for this reason.
    Unfit(String),
}

/// Why each of some paths cannot be committed.
pub(super) type Refusals = BTreeMap<BString, String>;

#[derive(Default)]
pub(super) struct Walk {
    /// Those that were entered.
    pub(super) folders: BTreeSet<BString>,
    pub(super) new: Vec<(BString, Newcomer)>,
    /// Tracked folders that cannot be entered, and files of rules that could not be read.
    pub(super) refused: Refusals,
    pub(super) found_ignored: bool,
}

/// Each folder's untracked names, so that it is read again only if its times move. Void once a file is unstaged.
pub(super) type Listings = BTreeMap<BString, Listing>;

pub(super) struct Listing {
    seen: Stat,
    seen_at: SystemTime,
    paths: Vec<(BString, FileType)>,
}

pub(super) fn walk(
    repo: &gix::Repository,
    layout: &Layout,
    index: &Index,
    listings: &mut Listings,
    wait: &Wait,
) -> Result<Walk> {
    let tracked = tracked_folders(index);
    let mut walker =
        Walker { repo, layout, index, tracked: &tracked, excludes: None, folded: None, walk: Walk::default() };
    let mut pending: BTreeSet<BString> = tracked.iter().map(|folder| (*folder).to_owned()).collect();
    // A folder sorts before all that is in it.
    while let Some(folder) = pending.pop_first() {
        wait.check()?;
        if !folder.is_empty() && !walker.walk.folders.contains(parent(&folder).as_bstr()) {
            continue;
        }
        match walker.enter(folder.as_ref(), listings.remove(&folder)) {
            Ok(None) => {}
            Ok(Some(listing)) => {
                for (path, kind) in &listing.paths {
                    pending.extend(walker.sort(path.as_ref(), *kind)?);
                }
                walker.walk.folders.insert(folder.clone());
                listings.insert(folder, listing);
            }
            Err(error) => {
                let why = format!("the folder cannot be read ({error})");
                if tracked.contains(folder.as_bstr()) {
                    walker.walk.refused.insert(folder, why);
                } else {
                    walker.walk.new.push((folder, Newcomer::Unfit(why)));
                }
            }
        }
    }
    listings.retain(|folder, _| walker.walk.folders.contains(folder));
    Ok(walker.walk)
}

fn tracked_folders(index: &Index) -> BTreeSet<&BStr> {
    let (mut folders, mut last) = (BTreeSet::from([BStr::new("")]), &b""[..]);
    for entry in index.file.entries() {
        let mut folder = parent(entry.path(&index.file));
        if std::mem::replace(&mut last, folder) != folder {
            while folders.insert(folder.as_bstr()) {
                folder = parent(folder);
            }
        }
    }
    folders
}

/// Why no tree may hold `path`, or no worktree could be filled with it.
pub(super) fn flaw(layout: &Layout, path: &BStr, is_link: bool) -> Option<String> {
    if layout.root.as_str().len() + path.len() > LONGEST_PATH {
        return Some(format!("its full path is longer than {LONGEST_PATH} bytes"));
    }
    let options = component::Options { protect_windows: cfg!(windows), protect_hfs: true, protect_ntfs: true };
    let mut names = path.rsplit_str("/").enumerate();
    let error = names.find_map(|(depth, name)| {
        component(name.as_bstr(), (is_link && depth == 0).then_some(component::Mode::Symlink), options).err()
    });
    error.map(|error| format!("git does not allow its name ({error})"))
}

struct Walker<'a> {
    repo: &'a gix::Repository,
    layout: &'a Layout,
    index: &'a Index,
    tracked: &'a BTreeSet<&'a BStr>,
    /// These two are made for the first name that needs them.
    excludes: Option<gix::AttributeStack<'a>>,
    folded: Option<BTreeSet<Vec<u8>>>,
    walk: Walk,
}

impl Walker<'_> {
    /// `None` if there is no such folder.
    fn enter(&mut self, folder: &BStr, known: Option<Listing>) -> io::Result<Option<Listing>> {
        let (place, seen_at) = (self.layout.on_disk(folder), SystemTime::now());
        if !if_present(place.symlink_metadata())?.is_some_and(|found| found.is_dir()) {
            return Ok(None);
        }
        for name in &RULE_FILES[..if folder.is_empty() { 3 } else { 2 }] {
            let path = join(folder, name.as_bytes());
            self.disarm(&path)
                .or_else(|error| if give_owner_access(&place) { self.disarm(&path) } else { Err(error) })?;
        }
        let seen = stat::of(&place);
        if let Some(known) = known.filter(|known| stat::is_unchanged(&known.seen, known.seen_at, &seen)) {
            return Ok(Some(known));
        }
        let (mut paths, precomposes) = (Vec::new(), self.is_set("core.precomposeUnicode"));
        for found in with_access(&place, || place.read_dir())? {
            let found = found?;
            let (name, kind) = (found.file_name(), found.file_type()?);
            let name = if precomposes { gix::utils::str::precompose_os_string(name.into()) } else { name.into() };
            let path = join(folder, name.as_encoded_bytes());
            // Git passes over pipes, sockets and devices too.
            let counts =
                kind.is_dir() || ((kind.is_file() || kind.is_symlink()) && self.index.get(path.as_ref()).is_none());
            paths.extend((counts && *name != *".git").then_some((path, kind)));
        }
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Some(Listing { seen, seen_at, paths }))
    }

    /// Refuses a file of rules that cannot be read, and puts it back at once, since nothing works until then.
    fn disarm(&mut self, path: &BString) -> io::Result<()> {
        let place = self.layout.on_disk(path);
        let why = match if_present(place.symlink_metadata())? {
            Some(found) if found.is_file() && found.len() > LARGEST_FILE => {
                format!("it is larger than {} MB", LARGEST_FILE >> 20)
            }
            Some(found) if found.is_file() => match with_access(&place, || File::open(&place)) {
                Ok(_) => return Ok(()),
                Err(error) => format!("it cannot be read ({error})"),
            },
            Some(found) if !found.is_dir() && !found.is_symlink() => "it is not a regular file".to_owned(),
            _ => return Ok(()),
        };
        remove(&place).map_err(io::Error::other)?;
        if let Some(original) = self.index.original(path.as_ref()) {
            fs::write(&place, objects::blob(self.repo, original.id).map_err(io::Error::other)?)?;
        }
        self.walk.refused.insert(path.clone(), why);
        Ok(())
    }

    /// Returns `path` if it is a new folder to enter.
    fn sort(&mut self, path: &BStr, kind: FileType) -> Result<Option<BString>> {
        let is_tracked = match self.index.get(path) {
            Some(entry) => !kind.is_dir() || entry.mode == Mode::COMMIT,
            None => (kind.is_dir() && self.tracked.contains(path)) || self.is_other_spelling(path),
        };
        if is_tracked {
            return Ok(None);
        }
        let excludes = match &mut self.excludes {
            Some(excludes) => excludes,
            none => {
                let excludes = self.repo.excludes(&self.index.file, None, Source::WorktreeThenIdMappingIfNotSkipped);
                none.insert(excludes.context("read the ignore rules")?)
            }
        };
        let mode = if kind.is_dir() { Mode::DIR } else { Mode::FILE };
        let flaw = match excludes.at_entry(path, Some(mode)).map(|rules| rules.is_excluded()) {
            Ok(true) => {
                self.walk.found_ignored = true;
                return Ok(None);
            }
            Ok(false) => flaw(self.layout, path, kind.is_symlink()),
            Err(error) => Some(format!("the ignore rules cannot be applied to it ({error})")),
        };
        let newcomer = match flaw {
            Some(why) => Newcomer::Unfit(why),
            None if !kind.is_dir() => Newcomer::File,
            None if self.layout.on_disk(path).join(".git").symlink_metadata().is_ok() => Newcomer::Repository,
            None => return Ok(Some(path.to_owned())),
        };
        self.walk.new.push((path.to_owned(), newcomer));
        Ok(None)
    }

    /// Where names ignore case, a tracked path may be spelled otherwise on the disk.
    fn is_other_spelling(&mut self, path: &BStr) -> bool {
        if !self.is_set("core.ignoreCase") || self.tracked.contains(path) {
            return false;
        }
        let files = self.index.file.entries().iter().map(|entry| entry.path(&self.index.file));
        let all = || files.chain(self.tracked.iter().copied()).map(|path| path.to_ascii_lowercase()).collect();
        self.folded.get_or_insert_with(all).contains(&path.to_ascii_lowercase())
    }

    fn is_set(&self, key: &str) -> bool {
        self.repo.config_snapshot().boolean(key) == Some(true)
    }
}

fn join(folder: &BStr, name: &[u8]) -> BString {
    if folder.is_empty() { name.into() } else { [folder.as_bytes(), name].join(&b'/').into() }
}
