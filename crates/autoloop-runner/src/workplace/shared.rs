//! Noticing what a process outside the fence changes of the user's: settings, hooks, programs and packages.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::path::PathBuf;
use std::time::SystemTime;

use autoloop_core::ports::Site;
use autoloop_core::project::STACKS;
use autoloop_core::{fence, text};

use crate::host::paths::locate;

/// How those places looked before the process.
pub(super) struct Watch<'a> {
    site: &'a Site,
    before: BTreeMap<PathBuf, (Option<SystemTime>, u64)>,
}

impl<'a> Watch<'a> {
    pub(super) fn start(site: &'a Site) -> Self {
        Self { site, before: look(site) }
    }

    /// What has changed since, to follow "While it ran, ".
    pub(super) fn finish(self) -> Option<String> {
        let (before, after) = (self.before, look(self.site));
        let all: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let changed = all.into_iter().filter(|path| before.get(*path) != after.get(*path));
        let names: Vec<_> = changed.map(|path| path.display().to_string()).collect();
        let names = (!names.is_empty()).then(|| text::some_of(&names, 5))?;
        Some(format!("{names} changed. If that was not you, it was the run; nothing was put back."))
    }
}

/// A folder's time moves when an entry comes or goes, which is what installing does.
fn look(site: &Site) -> BTreeMap<PathBuf, (Option<SystemTime>, u64)> {
    let listed = fence::WATCHED.split_whitespace().chain(STACKS.iter().flat_map(|it| it.installs.split_whitespace()));
    let of_git = site
        .git_dir
        .iter()
        .flat_map(|dir| ["config", "hooks/*", "info/exclude", "info/attributes"].map(|it| dir.join(it)));
    let is_users = |folder: &PathBuf| env::home_dir().is_some_and(|home| folder.starts_with(home));
    let programs: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).filter(is_users).collect();
    let expand = |path: PathBuf| match path.to_str().filter(|path| path.contains('*')) {
        Some(path) => {
            let pattern = path.split('*').map(glob::Pattern::escape).collect::<Vec<_>>().join("*");
            glob::glob(&pattern).into_iter().flatten().flatten().collect()
        }
        None => vec![path],
    };
    let places = listed.filter_map(locate).chain(of_git).chain(programs).flat_map(expand);
    places.filter_map(|path| path.metadata().ok().map(|found| (path, (found.modified().ok(), found.len())))).collect()
}
