//! Patterns for paths.

use globset::{GlobBuilder, GlobSet};

/// Patterns as `.gitignore` reads them: a bare name matches at any depth, and a folder takes in its files.
#[derive(Debug, Default)]
pub(crate) struct Globs(GlobSet);

impl Globs {
    pub(crate) fn new(patterns: Option<&[String]>) -> Result<Self, globset::Error> {
        let mut set = GlobSet::builder();
        for pattern in patterns.unwrap_or_default() {
            let pattern = pattern.trim_end_matches('/');
            let depth = if pattern.contains('/') { "" } else { "**/" };
            let rooted = pattern.trim_start_matches("./").trim_start_matches('/');
            set.add(GlobBuilder::new(&format!("{depth}{rooted}")).literal_separator(true).build()?);
        }
        set.build().map(Self)
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        !self.0.is_empty() && with_folders(path).any(|path| self.0.is_match(path))
    }
}

/// A path, and each folder that it lies in.
pub(crate) fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}
