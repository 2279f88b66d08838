//! Catching a gate that tests the user's checkout instead of the worktree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use autoloop_core::ports::Site;
use autoloop_core::shell;

/// Something in the user's checkout that the gate went to, or imported.
pub(super) fn find(site: &Site, command: &str, bytecode: &Path) -> Option<String> {
    let checkout = site.checkout.as_ref().filter(|checkout| !site.worktree.starts_with(checkout))?;
    let name = checkout.to_string_lossy();
    let goes_there = shell::parse(command).iter().any(|statement| {
        let words: Vec<_> = statement.words.iter().flat_map(|word| word.text.splitn(2, '=')).collect();
        let leads = ["cd", "-C", "--manifest-path", "--prefix", "PYTHONPATH"];
        words
            .windows(2)
            .any(|pair| leads.contains(&pair[0]) && std::env::split_paths(pair[1]).any(|it| it.starts_with(checkout)))
    });
    let mirror = bytecode.join(
        checkout.components().filter(|part| matches!(part, std::path::Component::Normal(_))).collect::<PathBuf>(),
    );
    let compiled =
        glob::glob(&format!("{}/**/*.pyc", glob::Pattern::escape(&mirror.to_string_lossy()))).ok()?.flatten();
    let source = |path: PathBuf| {
        let module = path.file_name()?.to_str()?.split('.').next()?;
        Some(path.strip_prefix(&mirror).ok()?.with_file_name(format!("{module}.py")))
    };
    // What the worktree has too is the project's own, and not an environment's.
    let imported = compiled.filter_map(source).find(|path| site.worktree.join(path).exists());
    let reached = imported.or_else(|| linked_source(&site.worktree, checkout));
    reached.map(|path| path.display().to_string()).or(goes_there.then(|| name.into_owned()))
}

/// A link in the worktree, at any depth and through any others, that leads to the checkout's copy of the project.
fn linked_source(worktree: &Path, checkout: &Path) -> Option<PathBuf> {
    let (worktree, checkout) = (worktree.canonicalize().ok()?, checkout.canonicalize().ok()?);
    let (mut folders, mut entered) = (vec![worktree.clone()], BTreeSet::new());
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            let Ok(kind) = entry.file_type() else { continue };
            folders.extend(kind.is_dir().then(|| entry.path()));
            let Some(target) = kind.is_symlink().then(|| entry.path().canonicalize().ok()).flatten() else { continue };
            let Ok(path) = target.strip_prefix(&checkout) else { continue };
            // What the worktree has only through a link is an environment's, such as node_modules.
            if worktree.join(path).canonicalize().is_ok_and(|own| own.starts_with(&worktree))
                && !path.starts_with(".git")
            {
                return Some(Path::new(".").join(path));
            }
            folders.extend(entered.insert(target.clone()).then_some(target));
        }
    }
    None
}
