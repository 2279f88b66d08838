//! Dependencies that lie beside the repository, and not in it.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::parts::parts;
use super::stacks::is_dependency_list;
use crate::data::paths::is_lockfile;
use crate::data::text::pattern;
use crate::reading::files::{Files, Folder};
use crate::reading::shell::join;

const MOST_FOLDERS: usize = 200;
static UPWARDS: LazyLock<Regex> = LazyLock::new(|| pattern(r#"["'\s:>](\.\./[^"'\s<,;]*)"#));

/// The paths that the manifests name outside the repository, from its top.
pub fn neighbours(files: &dyn Files) -> BTreeSet<String> {
    let mut folders: Vec<_> = parts(files, "").into_iter().map(|part| part.folder).collect();
    // The members of a workspace lie one or two folders down.
    let mut next = 0;
    while let Some(folder) = folders.get(next).filter(|_| folders.len() < MOST_FOLDERS).cloned() {
        let is_shallow = !folder.path.contains('/');
        folders.extend(folder.folders().filter(|_| is_shallow).take(MOST_FOLDERS).map(|name| folder.child(name)));
        next += 1;
    }
    folders.iter().flat_map(named_in).filter(|path| path.starts_with("../") && !path.ends_with("..")).collect()
}

fn named_in(folder: &Folder<'_>) -> Vec<String> {
    let lists =
        folder.find("*").filter(|name| is_dependency_list(name) && !is_lockfile(name) && *name != ".gitmodules");
    let paths =
        |text: String| UPWARDS.captures_iter(&text).map(|path| join(&folder.path, &path[1])).collect::<Vec<_>>();
    lists.filter_map(|name| folder.read(name)).flat_map(paths).collect()
}
