//! Finding the system and the user's toolchains, which every fenced process may read.

use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{env, fs};

use autoloop_core::fence;

use super::rules::Rules;
use crate::host::paths::{locate, locate_all};

/// A program's installation may lead to another, as a virtualenv does to its Python.
const DEEPEST_CHAIN: usize = 3;

/// Looking takes some milliseconds, so what was found is kept.
static FOUND: Mutex<Option<Rules>> = Mutex::new(None);

/// The rules for the system and for the toolchains.
pub(super) fn of_this_machine() -> Rules {
    FOUND.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(find).clone()
}

/// Has the toolchains looked for again, after a process that may have installed one.
pub(crate) fn forget_toolchains() {
    *FOUND.lock().unwrap_or_else(PoisonError::into_inner) = None;
}

fn find() -> Rules {
    let mut rules = Rules::default();
    locate_all(fence::SYSTEM).for_each(|path| rules.show(&path));
    if cfg!(target_os = "macos") {
        locate_all(fence::APPLE_SYSTEM).for_each(|path| rules.show(&path));
    }
    locate_all(fence::SYSTEM_SETTINGS).for_each(|path| rules.hide(&path));
    hide_what_is_not_public(&mut rules, Path::new("/etc"));
    for path in locate_all(fence::TOOLS).flat_map(with_entries).chain(folders_in("LD_LIBRARY_PATH")) {
        show_tool(&mut rules, &path);
        show_program(&mut rules, &path.join("bin/python"));
    }
    for folder in folders_in("PATH") {
        show_programs(&mut rules, &folder, 0);
    }
    rules
}

/// Shows a program with the installation that it belongs to.
pub(super) fn show_program(rules: &mut Rules, program: &Path) {
    // A virtualenv's Python is a link that leads out of it.
    if let Some(top) = toolchain_of(program) {
        show_tool(rules, top);
    }
    show_linked_program(rules, program, 0);
}

/// Shows a file that a command starts. What lies beside it stays hidden, unless that is a toolchain or a package.
pub(super) fn show_script(rules: &mut Rules, script: &Path) {
    let real = rules.follow(script);
    let is_in_package = real.ancestors().any(|folder| folder.ends_with("node_modules"));
    if is_in_package || toolchain_of(script).is_some() {
        show_program(rules, script);
    } else if toolchain_of(&real).is_some() {
        show_program(rules, &real);
    } else {
        rules.show(script);
    }
}

/// The paths that one stands for, which may end in a `*` for each level of entries. Dotfiles are a tool's own notes.
fn with_entries(path: PathBuf) -> Vec<PathBuf> {
    let Some(folder) = path.parent().filter(|_| path.ends_with("*")) else { return vec![path] };
    let entries = with_entries(folder.to_owned()).into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.')).map(|entry| entry.path()).collect()
}

fn toolchain_of(program: &Path) -> Option<&Path> {
    program.ancestors().nth(2).filter(|top| is_toolchain(top))
}

fn folders_in(variable: &str) -> Vec<PathBuf> {
    env::split_paths(&env::var_os(variable).unwrap_or_default()).filter(|folder| folder.is_absolute()).collect()
}

/// Shows a folder of programs, what they need beside it, and the programs that its links lead to.
fn show_programs(rules: &mut Rules, folder: &Path, depth: usize) {
    let Ok(real) = folder.canonicalize() else { return };
    if holds_the_users_files(&real) {
        return;
    }
    rules.show(folder);
    show_installation(rules, &real);
    for entry in real.read_dir().into_iter().flatten().flatten() {
        // Most links lead to a neighbour, which is shown already.
        let leads_away = || fs::read_link(entry.path()).is_ok_and(|text| text.components().count() > 1);
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) && leads_away() {
            show_linked_program(rules, &entry.path(), depth);
        }
    }
}

fn show_linked_program(rules: &mut Rules, link: &Path, depth: usize) {
    if !link.is_file() {
        return;
    }
    let program = rules.follow(link);
    let Some(folder) = program.parent().filter(|_| !rules.access(&program).is_shown()) else { return };
    let packages = program.ancestors().filter(|folder| folder.ends_with("node_modules")).last();
    if let Some(packages) = packages {
        rules.show(packages);
    } else if folder.ends_with("bin") && depth < DEEPEST_CHAIN {
        show_programs(rules, folder, depth + 1);
    } else {
        rules.show(&program);
    }
}

/// Shows what the programs in `programs` expect around them.
fn show_installation(rules: &mut Rules, programs: &Path) {
    let Some(top) = programs.parent() else { return };
    if top.ends_with("node_modules") {
        return rules.show(top);
    }
    // What lies beside `~/bin` and `~/.local/bin` belongs to all the user's programs.
    if !programs.ends_with("bin") || holds_the_users_files(top) {
        return;
    }
    if is_toolchain(top) {
        return rules.show(top);
    }
    for name in fence::BESIDE_PROGRAMS.split_whitespace() {
        show_tool(rules, &top.join(name));
    }
}

fn is_toolchain(folder: &Path) -> bool {
    fence::TOOLCHAIN_SIGNS.split_whitespace().any(|sign| folder.join(sign).exists())
}

fn show_tool(rules: &mut Rules, path: &Path) {
    if path.canonicalize().is_ok_and(|real| !holds_the_users_files(&real)) {
        rules.show(path);
    }
}

/// Whether showing this folder would show the home directory, the temporary folder or all programs' own files.
pub(crate) fn holds_the_users_files(folder: &Path) -> bool {
    static PLACES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
        let places = locate_all(fence::OWN_FOLDERS).chain(locate("/tmp")).chain([env::temp_dir()]);
        places.map(|place| place.canonicalize().unwrap_or(place)).collect()
    });
    PLACES.iter().any(|place| place.starts_with(folder))
}

/// Root and the members of a group can read more of the system's settings than any work needs.
#[cfg(unix)]
fn hide_what_is_not_public(rules: &mut Rules, folder: &Path) {
    use std::os::unix::fs::PermissionsExt;
    const READ_BY_ALL: u32 = 0o004;
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            continue;
        }
        let (path, Ok(found)) = (entry.path(), entry.metadata()) else { continue };
        if found.permissions().mode() & READ_BY_ALL != 0 {
            if found.is_dir() {
                hide_what_is_not_public(rules, &path);
            }
        } else if (found.is_dir() || (found.is_file() && found.len() > 0)) && fs::File::open(&path).is_ok() {
            rules.hide(&path);
        }
    }
}

#[cfg(not(unix))]
fn hide_what_is_not_public(_: &mut Rules, _: &Path) {}
