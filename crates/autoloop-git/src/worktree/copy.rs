//! Bringing files that git ignores, such as a `.env`, from the checkout to the worktree.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Component, Utf8Path};
use globset::GlobBuilder;
use walkdir::WalkDir;

use crate::error::{Context, GitError, Result};
use crate::system::durable;

/// The files under `root` that the globs name. A folder stands for all that is in it.
pub(crate) fn files_to_copy(root: &Utf8Path, globs: &[String]) -> Result<BTreeSet<String>> {
    let mut all = BTreeSet::new();
    for glob in globs {
        let found = matches(root, glob)?;
        if found.is_empty() {
            return Err(GitError::Copy {
                glob: glob.clone(),
                why: format!("matches no file under {root}; correct it or leave it out"),
            });
        }
        all.extend(found);
    }
    Ok(all)
}

fn matches(root: &Utf8Path, glob: &str) -> Result<Vec<String>> {
    let wrong = |why: String| GitError::Copy { glob: glob.to_owned(), why };
    let mut parts = Vec::new();
    for component in Utf8Path::new(glob).components() {
        match component {
            Utf8Component::Normal(part) => parts.push(part),
            Utf8Component::CurDir => {}
            _ => return Err(wrong("leaves the checkout; give a path from its top, such as .env".to_owned())),
        }
    }
    let pattern = GlobBuilder::new(&parts.join("/")).literal_separator(true).build();
    let matcher = pattern.map_err(|error| wrong(format!("is not a glob: {}", error.kind())))?.compile_matcher();
    let fixed: Vec<_> = parts.iter().copied().take_while(|part| !part.contains(['*', '?', '[', '{'])).collect();
    let depth = if glob.contains("**") { usize::MAX } else { parts.len() - fixed.len() };

    let walk = |from: &std::path::Path, depth| {
        WalkDir::new(from).max_depth(depth).into_iter().filter_entry(|entry| entry.file_name() != ".git")
    };
    let relative =
        |path: &std::path::Path| Some(path.strip_prefix(root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
    let named = walk(root.join(fixed.join("/")).as_std_path(), depth).flatten();
    let named = named.filter(|entry| relative(entry.path()).is_some_and(|path| matcher.is_match(path)));
    let files = named.flat_map(|entry| walk(entry.path(), usize::MAX).flatten()).filter(|entry| entry.path().is_file());
    Ok(files.filter_map(|entry| relative(entry.path())).collect())
}

/// The files that the globs name now. A wrong glob names none.
pub(super) fn all_matches(root: &Utf8Path, globs: &[String]) -> BTreeSet<String> {
    globs.iter().flat_map(|glob| matches(root, glob).unwrap_or_default()).collect()
}

/// Copies the files that the worktree lacks, and returns them. One that is gone by now is skipped.
pub(super) fn copy(from: &Utf8Path, to: &Utf8Path, globs: &[String]) -> Result<BTreeSet<String>> {
    let mut copied = BTreeSet::new();
    for glob in globs {
        for path in matches(from, glob)? {
            let target = to.join(&path);
            if target.symlink_metadata().is_err() {
                fs::create_dir_all(target.parent().unwrap_or(to))
                    .and_then(|()| fs::copy(from.join(&path), &target))
                    .on("copy", &path)?;
                copied.insert(path);
            }
        }
    }
    durable::sync_files(to, &copied.iter().map(|path| to.join(path)).collect::<Vec<_>>()).map(|()| copied)
}
