//! Files become objects, as they would with `git add`. One that cannot is refused, and never taken for absent.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Seek};
use std::path::Path;

use autoloop_core::guard::LARGEST_FILE;
use gix::ObjectId;
use gix::attrs::StateRef;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::index::entry::Mode;
use gix::objs::{Kind, Write};
use gix::worktree::stack::state::attributes::Source;

use super::index::{Index, Staged, Updates};
use super::layout::Layout;
use super::walk::Refusals;
use super::{filter, stat, submodule};
use crate::error::{Context, GitError, Result, causes, if_present};
use crate::system::remove::with_access;
use crate::system::wait::Wait;

/// A larger file is refused unread.
const LARGEST_BLOB: u64 = 1 << 30;
/// So are the new files that would take one snapshot past this.
const MOST_NEW_BYTES: u64 = 4 << 30;

/// Why a file has no object.
enum Failure {
    /// For a reason that lies with the file.
    Refused(String),
    /// For one that would hit any file, such as a full disk.
    Fatal(GitError),
}

impl From<GitError> for Failure {
    fn from(error: GitError) -> Self {
        Self::Fatal(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Refused(format!("it cannot be read ({error})"))
    }
}

fn unconvertible(error: impl std::error::Error + 'static) -> Failure {
    Failure::Refused(format!("git cannot convert it ({})", causes(&error)))
}

enum Content {
    Stored(ObjectId),
    /// It is left to git, along with the other files of this filter.
    Deferred(Option<BString>),
}

/// Stores what is at `paths`, and says what each is.
pub(super) fn store(
    repo: &gix::Repository,
    layout: &Layout,
    index: &Index,
    paths: Vec<BString>,
    wait: &Wait,
) -> Result<(Updates, Refusals)> {
    let mut writer = Writer { repo, index, wait, conversion: None, new_bytes: 0 };
    let (mut updates, mut refused) = (Updates::new(), Refusals::new());
    let mut deferred: BTreeMap<_, (Vec<_>, Vec<_>, u64)> = BTreeMap::new();
    for path in paths {
        wait.check()?;
        let place = layout.on_disk(&path);
        let stat = stat::of(&place);
        match writer.look(path.as_ref(), &place) {
            Ok(None) => drop(updates.insert(path, None)),
            Ok(Some((Content::Stored(id), mode, _))) => drop(updates.insert(path, Some(Staged { id, mode, stat }))),
            Ok(Some((Content::Deferred(filter), mode, size))) => {
                let (paths, details, largest) = deferred.entry(filter).or_default();
                paths.push(path);
                details.push((mode, stat));
                *largest = size.max(*largest);
            }
            Err(Failure::Refused(why)) => drop(refused.insert(path, why)),
            Err(Failure::Fatal(error)) => return Err(error),
        }
    }
    for (paths, details, largest) in deferred.into_values() {
        let results = filter::store(layout, &paths, largest, wait)?;
        for ((path, (mode, stat)), result) in paths.into_iter().zip(details).zip(results) {
            match result {
                Ok(id) => drop(updates.insert(path, Some(Staged { id, mode, stat }))),
                Err(why) => drop(refused.insert(path, why)),
            }
        }
    }
    Ok((updates, refused))
}

struct Writer<'a> {
    repo: &'a gix::Repository,
    index: &'a Index,
    wait: &'a Wait,
    /// Made for the first file that needs them.
    conversion: Option<(gix::AttributeStack<'a>, gix::filter::Pipeline<'a>)>,
    new_bytes: u64,
}

impl Writer<'_> {
    /// With the mode and the size. `None` only where the system says that there is no such file.
    fn look(&mut self, path: &BStr, place: &Path) -> std::result::Result<Option<(Content, Mode, u64)>, Failure> {
        let Some(found) = if_present(place.symlink_metadata())? else { return Ok(None) };
        let old = self.index.get(path);
        let (content, mode) = if found.is_file() {
            (self.file(path, place, found.len(), old)?, self.mode(&found, old.map(|old| old.mode)))
        } else if found.is_symlink() {
            let target = fs::read_link(place)?;
            let id = self.repo.write_blob(target.as_os_str().as_encoded_bytes()).on("store", place)?;
            (Content::Stored(id.detach()), Mode::SYMLINK)
        } else if !found.is_dir() {
            return Err(Failure::Refused("it is not a regular file".to_owned()));
        } else if old.is_some_and(|old| old.mode != Mode::COMMIT) {
            return Ok(None);
        } else {
            let head = submodule::head(place).ok_or_else(|| Failure::Refused("it has no commit".to_owned()))?;
            (Content::Stored(head), Mode::COMMIT)
        };
        Ok(Some((content, mode, found.len())))
    }

    fn file(
        &mut self,
        path: &BStr,
        place: &Path,
        size: u64,
        old: Option<Staged>,
    ) -> std::result::Result<Content, Failure> {
        let mut file = with_access(place, || File::open(place))?;
        // What was committed as it stands is no change, even if it would not be accepted today.
        let is_as_long = |old: &Staged| self.repo.find_header(old.id).is_ok_and(|blob| blob.size() == size);
        if let Some(old) = old.filter(|old| size > 0 && is_as_long(old)) {
            let (hash, go_on) = (self.repo.object_hash(), false.into());
            let id = self.stream(&file, size, |reader| {
                gix::objs::compute_stream_hash(hash, Kind::Blob, reader, size, &mut gix::progress::Discard, &go_on)
                    .on("read", place)
            })?;
            if id == old.id {
                return Ok(Content::Stored(id));
            }
            file.rewind()?;
        }
        self.count(size, old)?;

        let (repo, index) = (self.repo, &self.index.file);
        let (attributes, pipeline) = match &mut self.conversion {
            Some(conversion) => conversion,
            none => {
                let stack =
                    repo.attributes_only(index, Source::WorktreeThenIdMapping).context("read .gitattributes")?;
                let pipeline =
                    gix::filter::Pipeline::new(repo, (*stack).clone()).context("read the filter settings")?;
                none.insert((stack, pipeline))
            }
        };
        let mut matches = attributes.selected_attribute_matches(["filter"]);
        attributes.at_entry(path, None).map_err(unconvertible)?.matching_attributes(&mut matches);
        if let Some(StateRef::Value(name)) = matches.iter_selected().next().map(|found| found.assignment.state) {
            return Ok(Content::Deferred(Some(name.as_bstr().to_owned())));
        }
        if size > LARGEST_FILE {
            // gix converts in memory, so here it is only asked whether it would.
            if !matches!(
                pipeline.convert_to_git(io::empty(), &path.to_path_lossy(), index),
                Ok(ToGitOutcome::Unchanged(_))
            ) {
                return Ok(Content::Deferred(None));
            }
            let write = |reader: &mut dyn Read| repo.objects.write_stream(Kind::Blob, size, reader).on("store", place);
            return self.stream(&file, size, write).map(Content::Stored);
        }
        let mut bytes = Vec::new();
        pipeline
            .convert_to_git(file.take(size), &path.to_path_lossy(), index)
            .map_err(unconvertible)?
            .read_to_end(&mut bytes)?;
        Ok(Content::Stored(repo.write_blob(bytes).on("store", place)?.detach()))
    }

    fn count(&mut self, size: u64, old: Option<Staged>) -> std::result::Result<(), Failure> {
        if size > LARGEST_BLOB {
            return Err(Failure::Refused(format!("it is larger than {} GB", LARGEST_BLOB >> 30)));
        }
        let total = self.new_bytes + if old.is_none() { size } else { 0 };
        if total > MOST_NEW_BYTES {
            return Err(Failure::Refused(format!("the new files come to more than {} GB", MOST_NEW_BYTES >> 30)));
        }
        self.new_bytes = total;
        Ok(())
    }

    /// Feeds a file to `consume`, and tells the file's failures from the consumer's.
    fn stream(
        &self,
        file: &File,
        size: u64,
        consume: impl FnOnce(&mut dyn Read) -> Result<ObjectId>,
    ) -> std::result::Result<ObjectId, Failure> {
        let mut reader = Reader { file: file.take(size), wait: self.wait, failure: None };
        let result = consume(&mut reader);
        reader.failure.map_or(result.map_err(Failure::Fatal), Err)
    }

    /// As git has it: `core.fileMode` and `core.symlinks` count, and only the owner's execute bit.
    fn mode(&self, file: &Metadata, old: Option<Mode>) -> Mode {
        let trusts = |key| self.repo.config_snapshot().boolean(key) != Some(false);
        if old == Some(Mode::SYMLINK) && !trusts("core.symlinks") {
            return Mode::SYMLINK;
        }
        let executable = owner_executes(file).filter(|_| trusts("core.fileMode"));
        if executable.unwrap_or(old == Some(Mode::FILE_EXECUTABLE)) { Mode::FILE_EXECUTABLE } else { Mode::FILE }
    }
}

struct Reader<'a> {
    file: io::Take<&'a File>,
    wait: &'a Wait,
    failure: Option<Failure>,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut read = || {
            self.wait.check()?;
            match self.file.read(buffer)? {
                0 if self.file.limit() > 0 && !buffer.is_empty() => {
                    Err(Failure::Refused("it shrank as it was read".into()))
                }
                length => Ok(length),
            }
        };
        read().map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other.into()
        })
    }
}

#[cfg(unix)]
fn owner_executes(metadata: &Metadata) -> Option<bool> {
    Some(std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0)
}

#[cfg(not(unix))]
fn owner_executes(_: &Metadata) -> Option<bool> {
    None
}
