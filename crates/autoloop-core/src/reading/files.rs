//! A project's files, wherever they are kept.

use super::shell::join;

const MOST_FOLDERS: usize = 5000;

/// Files by their path from the top of the repository.
pub trait Files {
    /// The text of a file.
    fn read(&self, path: &str) -> Option<String>;
    /// What is directly in a folder. The top is the empty path, and a folder's name ends in `/`.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// One folder, with the names in it.
#[derive(Clone)]
pub(crate) struct Folder<'a> {
    files: &'a dyn Files,
    pub(crate) path: String,
    names: Vec<String>,
}

impl<'a> Folder<'a> {
    pub(crate) fn open(files: &'a dyn Files, path: &str) -> Self {
        let mut names = files.list(path);
        names.sort();
        Self { files, path: path.to_owned(), names }
    }

    pub(crate) fn child(&self, name: &str) -> Self {
        Self::open(self.files, &self.path_of(name))
    }

    pub(crate) fn folders(&self) -> impl Iterator<Item = &str> {
        self.names.iter().filter_map(|name| name.strip_suffix('/'))
    }

    /// The paths of the files that are directly in it.
    pub(crate) fn files(&self) -> impl Iterator<Item = String> {
        self.names.iter().filter(|name| !name.ends_with('/')).map(|name| self.path_of(name))
    }

    /// It and the folders in it, the nearest first, but for those with these names.
    pub(crate) fn descendants(self, passed_over: &str) -> Vec<Self> {
        let (mut found, mut next) = (vec![self], 0);
        while let Some(folder) = found.get(next).filter(|_| found.len() < MOST_FOLDERS) {
            let children = folder.folders().filter(|name| !fits(passed_over, name)).map(|name| folder.child(name));
            let children: Vec<_> = children.take(MOST_FOLDERS).collect();
            found.extend(children);
            next += 1;
        }
        found
    }

    /// The names that fit any of these [patterns](fits), in the order of the patterns.
    pub(crate) fn find<'s>(&'s self, patterns: &'s str) -> impl Iterator<Item = &'s str> {
        let names = self.names.iter().map(String::as_str);
        patterns.split_whitespace().flat_map(move |pattern| names.clone().filter(move |name| fits(pattern, name)))
    }

    pub(crate) fn has(&self, patterns: &str) -> bool {
        self.find(patterns).next().is_some()
    }

    pub(crate) fn read(&self, name: &str) -> Option<String> {
        self.files.read(&self.path_of(name))
    }

    pub(crate) fn path_of(&self, name: &str) -> String {
        join(&self.path, name)
    }
}

/// Whether a name fits any of some patterns, which are parted by spaces and may each hold one `*`.
pub(crate) fn fits(patterns: &str, name: &str) -> bool {
    patterns.split_whitespace().any(|pattern| match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    })
}

impl Files for std::collections::BTreeMap<String, String> {
    fn read(&self, path: &str) -> Option<String> {
        self.get(path).cloned()
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let names = self.keys().filter_map(|path| path.strip_prefix(&prefix)?.split_inclusive('/').next());
        let mut names: Vec<_> = names.map(str::to_owned).collect();
        names.dedup();
        names
    }
}
