//! What a process finds at each path. The rule for the longest path wins, and a path under no rule is hidden.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

/// The system gives up at about as many.
const MOST_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Access {
    Read,
    Write,
    Hidden,
    /// This folder or file of ours stands in its place, and may be written.
    Own(PathBuf),
    /// A file with this text stands in its place.
    Text(String),
}

impl Access {
    /// Whether the process sees what is really there.
    pub(super) fn is_shown(&self) -> bool {
        matches!(self, Self::Read | Self::Write)
    }
}

/// No path with a rule holds a link.
#[derive(Clone, Default)]
pub(super) struct Rules {
    paths: BTreeMap<PathBuf, Access>,
    /// The links on the way to those paths, each with its text.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Rules {
    /// The rules that change anything. Each folder comes before what is inside it.
    pub(super) fn iter(&self) -> impl Iterator<Item = (&Path, &Access)> {
        let all = self.paths.iter().map(|(path, access)| (path.as_path(), access));
        all.filter(|(path, access)| match access {
            Access::Hidden => self.around(path).is_shown(),
            Access::Read | Access::Write => self.around(path) != *access,
            Access::Own(_) | Access::Text(_) => true,
        })
    }

    /// The links that have to be made again, since the folder that holds them is not shown.
    pub(super) fn lost_links(&self) -> impl Iterator<Item = (&Path, &Path)> {
        let all = self.links.iter().map(|(link, text)| (link.as_path(), text.as_path()));
        all.filter(|(link, _)| !self.access(link).is_shown())
    }

    pub(super) fn access(&self, path: &Path) -> &Access {
        path.ancestors().find_map(|folder| self.paths.get(folder)).unwrap_or(&Access::Hidden)
    }

    fn around(&self, path: &Path) -> &Access {
        path.parent().map_or(&Access::Hidden, |folder| self.access(folder))
    }

    /// The folder of ours that stands in for one above `path`, and the way from there to `path`.
    pub(super) fn in_own_folder<'a>(&'a self, path: &'a Path) -> Option<(&'a Path, &'a Path)> {
        let (folder, access) = path.ancestors().skip(1).find_map(|folder| self.paths.get_key_value(folder))?;
        let Access::Own(own) = access else { return None };
        Some((own, path.strip_prefix(folder).ok()?))
    }

    /// Where `path` really leads for the process, if that is into something of ours.
    pub(super) fn stand_in(&self, path: &Path) -> Option<PathBuf> {
        let (top, access) = path.ancestors().find_map(|folder| self.paths.get_key_value(folder))?;
        let Access::Own(own) = access else { return None };
        Some(own.components().chain(path.strip_prefix(top).ok()?.components()).collect())
    }

    /// Adds a rule for where `path` leads, whether or not anything is there.
    pub(super) fn set(&mut self, path: &Path, access: Access) {
        let real = self.follow(path);
        self.paths.insert(real, access);
    }

    /// Puts a file with this text at `path`. A link there is replaced too, unless its folder is shown as it is.
    pub(super) fn replace_file(&mut self, path: &Path, text: String) {
        let place = self.follow(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default());
        if self.around(&place).is_shown() {
            return self.set(path, Access::Text(text));
        }
        self.links.remove(&place);
        self.paths.insert(place, Access::Text(text));
    }

    /// Lets what is at `path` be read, and takes no right to write away.
    pub(super) fn show(&mut self, path: &Path) {
        if path.exists() {
            let real = self.follow(path);
            // It gets a rule even inside what can be read, since that may yet be hidden.
            if self.access(&real) != &Access::Write {
                self.paths.entry(real).or_insert(Access::Read);
            }
        }
    }

    /// Lets what is at `path` be written.
    pub(super) fn open(&mut self, path: &Path) {
        if path.exists() {
            self.set(path, Access::Write);
        }
    }

    /// Hides `path`, if a rule for a folder above it would show it.
    pub(super) fn hide(&mut self, path: &Path) {
        if let Ok(real) = path.canonicalize()
            && self.access(&real).is_shown()
        {
            self.paths.insert(real, Access::Hidden);
        }
    }

    /// Leaves only `folder` to be written.
    pub(super) fn forbid_writes_outside(&mut self, folder: &Path) {
        for (path, access) in &mut self.paths {
            if *access == Access::Write && !path.starts_with(folder) {
                *access = Access::Read;
            }
        }
    }

    /// Gives `access` to all that is in `path`, except where `stays` holds for the rule that is there.
    pub(super) fn widen(&mut self, path: &Path, access: &Access, stays: impl Fn(&Path, &Access) -> bool) {
        let real = self.follow(path);
        if !self.paths.contains_key(&real) {
            self.paths.insert(real.clone(), access.clone());
        }
        for (inner, rule) in self.paths.iter_mut().filter(|(inner, _)| inner.starts_with(&real)) {
            if !stays(inner, rule) {
                *rule = access.clone();
            }
        }
    }

    /// Where an absolute path leads. The links on the way are noted, since a process will take the same way.
    pub(super) fn follow(&mut self, path: &Path) -> PathBuf {
        let (mut real, mut rest, mut followed) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut parts = rest.components();
            let Some(part) = parts.next() else { return real };
            let mut after = parts.as_path().to_owned();
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                part => real.push(part),
            }
            if followed < MOST_LINKS
                && let Ok(text) = fs::read_link(&real)
            {
                followed += 1;
                after = text.join(after);
                self.links.insert(real.clone(), text);
                real.pop();
            }
            rest = after;
        }
    }
}
