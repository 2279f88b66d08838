//! What a path in a repository is. Paths are relative to its root and use `/`.

use std::collections::BTreeSet;

use serde::Serialize;

/// The folder of the two record files.
pub const RECORD_DIR: &str = ".claude/autonomous";
/// Where STATE.json is, on a run branch or prepared in a checkout.
pub const STATE_FILE: &str = ".claude/autonomous/STATE.json";

/// Where the log of the run on `branch` is.
pub fn log_file(branch: &str) -> String {
    format!("{RECORD_DIR}/{}-log.md", branch.rsplit('/').next().unwrap_or(branch))
}

/// The well-known cache that `path` is or lies in, as a prefix of `path`.
///
/// `has_file` says whether a path exists; tools mark their own caches with a file.
pub fn cache_root(path: &str, mut has_file: impl FnMut(&str) -> bool) -> Option<&str> {
    const FOLDERS: [&str; 14] = [
        "__pycache__",
        "node_modules",
        ".pytest_cache",
        ".mypy_cache",
        ".ruff_cache",
        ".hypothesis",
        ".tox",
        ".nox",
        ".venv",
        ".gradle",
        ".next",
        ".turbo",
        ".parcel-cache",
        ".cc-writes",
    ];
    const MARKERS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", ".rustc_info.json"];
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    let in_folder = folders.into_iter().find(|folder| {
        let name = file_name(folder);
        FOLDERS.contains(&name)
            || name.ends_with(".egg-info")
            || name.starts_with(".aider.tags.cache")
            || MARKERS.iter().any(|marker| has_file(&format!("{folder}/{marker}")))
    });
    let name = file_name(path);
    let is_cache = name.ends_with(".pyc")
        || [".DS_Store", ".coverage", ".eslintcache", "node_modules", ".aider.chat.history.md", ".aider.input.history"]
            .contains(&name);
    in_folder.or(is_cache.then_some(path))
}

/// Whether an empty, read-only, new file at `path` was left by a killed Claude Code sandbox.
pub fn is_sandbox_placeholder(path: &str) -> bool {
    const NAMES: [&str; 11] = [
        ".bash_profile",
        ".bashrc",
        ".gitconfig",
        ".gitmodules",
        ".idea",
        ".mcp.json",
        ".profile",
        ".ripgreprc",
        ".vscode",
        ".zprofile",
        ".zshrc",
    ];
    NAMES.contains(&file_name(path)) || path.split('/').any(|part| part == ".claude")
}

pub(crate) fn is_lockfile(path: &str) -> bool {
    [".lock", ".lockb", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|end| path.ends_with(end))
}

/// Whether it is a file to which every change adds a line.
pub fn is_changelog(path: &str) -> bool {
    let name = file_name(path).to_lowercase();
    let (stem, extension) = name.split_once('.').unwrap_or((&name, ""));
    ["changelog", "changes", "history", "news"].contains(&stem) && ["", "md", "rst", "txt", "adoc"].contains(&extension)
}

pub(crate) fn is_migration(path: &str) -> bool {
    let names = ["migrations", "migration", "migrate", "alembic", "schema.prisma", "schema.sql", "schema.rb"];
    part(path) == Part::Product && path.to_lowercase().split('/').any(|name| names.contains(&name))
}

/// `.env` and `.env.production`, but not `.env.example`.
pub(crate) fn is_env_file(path: &str) -> bool {
    let is_template = |kind: &str| ["example", "sample", "template", "dist", "defaults", "schema"].contains(&kind);
    let name = file_name(path);
    (name == ".env" || name.starts_with(".env.")) && !name.split('.').any(is_template)
}

pub(crate) fn is_fixture(path: &str) -> bool {
    part(path) == Part::Test
}

/// The part that a file plays in a project, judged by its path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub(crate) enum Part {
    Product,
    Test,
    Docs,
    Record,
}

pub(crate) fn part(path: &str) -> Part {
    let original = file_name(path);
    let lower = path.to_lowercase();
    let name = file_name(&lower);
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let in_folder = |names: &[&str]| lower.split('/').rev().skip(1).any(|folder| names.contains(&folder));
    let class = original.split('.').next().unwrap_or_default();
    let is_test = in_folder(&[
        "test",
        "tests",
        "__tests__",
        "spec",
        "testdata",
        "e2e",
        "__snapshots__",
        "fixtures",
        "__fixtures__",
        "__mocks__",
    ]) || ["test", "tests", "conftest"].contains(&stem)
        || ["test_", "test-"].iter().any(|prefix| stem.starts_with(prefix))
        || ["_test", "_tests", "-test", ".test", ".spec", "_spec"].iter().any(|suffix| stem.ends_with(suffix))
        || ["Test", "Tests"].iter().any(|suffix| class.ends_with(suffix));
    if path.strip_prefix(RECORD_DIR).is_some_and(|rest| rest.starts_with('/')) {
        Part::Record
    } else if is_test && !path.starts_with('.') {
        Part::Test
    } else if ["md", "mdx", "rst", "adoc"].contains(&extension)
        || lower.starts_with("docs/")
        || lower.starts_with("doc/")
        || (["readme", "changelog", "license"].contains(&stem) && ["", "txt"].contains(&extension))
    {
        Part::Docs
    } else {
        Part::Product
    }
}

/// Whether `path` is one of `others`, lies in one, or is the folder of one. A file can conflict with a folder.
pub(crate) fn overlaps(path: &str, others: &BTreeSet<String>) -> bool {
    let as_folder = format!("{path}/");
    let holds_one = others.range(as_folder.clone()..).next().is_some_and(|other| other.starts_with(&as_folder));
    holds_one || as_folder.match_indices('/').any(|(end, _)| others.contains(&as_folder[..end]))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn caches_are_known_by_name_or_marker() {
        let root = |path| cache_root(path, |file| file == "target/CACHEDIR.TAG");
        assert_eq!(root("web/node_modules/a/node_modules/b.js"), Some("web/node_modules"));
        assert_eq!(root("target/debug/app"), Some("target"));
        assert_eq!(root("src/old.pyc"), Some("src/old.pyc"));
        assert_eq!(root("src/target/x86.rs"), None);
        assert_eq!(root("docs/node_modules.md"), None);
    }

    #[test]
    fn a_path_overlaps_with_its_folders_and_its_files() {
        let others = BTreeSet::from(["a", "b-c", "b/c/d"].map(String::from));
        let overlapping = ["a", "a/x", "ab", "b", "b/c", "b/x", "b/c/d/e", "c"].map(|path| overlaps(path, &others));
        assert_eq!(overlapping, [true, true, false, true, true, false, true, false]);
    }

    #[test]
    fn product_is_told_from_tests_and_docs() {
        for (paths, expected) in [
            ("src/latest.rs src/contest.py src/license.rs requirements.txt .github/workflows/test.yml", Part::Product),
            ("tests/a.rs a_test.go src/a.test.ts test_a.py src/FooTest.java tests/README.md", Part::Test),
            ("README.md docs/logo.png CHANGELOG", Part::Docs),
            (STATE_FILE, Part::Record),
        ] {
            for path in paths.split(' ') {
                assert_eq!(part(path), expected, "{path}");
            }
        }
    }
}
