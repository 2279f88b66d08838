//! The fence on a Linux that forbids namespaces. Landlock only allows, so to hide a path it allows
//! all that lies beside it.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules};

use super::bounds::Bounds;

/// The first version that also governs truncation.
const VERSION: ABI = ABI::V3;

pub(super) fn probe() -> io::Result<Command> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]);
    restrict(command, &Bounds::default())
}

pub(super) fn restrict(mut command: Command, bounds: &Bounds) -> io::Result<Command> {
    let hidden: Vec<_> = bounds.hidden.iter().chain(bounds.filtered.iter().map(|(path, _)| path)).collect();
    let mut readable = beside(Path::new("/"), &hidden);
    readable.extend(bounds.shown.iter().cloned());
    let closed: Vec<_> =
        hidden.iter().copied().chain(bounds.frozen.iter().filter(|path| path.ends_with(".git"))).collect();
    let devices = ["null", "zero", "full", "tty", "ptmx", "pts", "shm"].map(|name| Path::new("/dev").join(name));
    let writable = bounds.writable.iter().flat_map(|path| beside(path, &closed)).chain(devices);
    let build = || {
        Ruleset::default()
            .handle_access(AccessFs::from_all(VERSION))?
            .create()?
            .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(VERSION)))?
            .add_rules(path_beneath_rules(writable, AccessFs::from_all(VERSION)))
    };
    let mut rules = Some(build().map_err(io::Error::other)?);
    let enter = move || match rules.take().map(|rules| rules.restrict_self()) {
        Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
        _ => Err(io::ErrorKind::Unsupported.into()),
    };
    // SAFETY: the closure makes two system calls and allocates nothing.
    unsafe { command.pre_exec(enter) };
    Ok(command)
}

/// The fewest paths that cover all of `path` but `closed`.
fn beside(path: &Path, closed: &[&PathBuf]) -> Vec<PathBuf> {
    if closed.iter().any(|closed| *closed == path) {
        return Vec::new();
    }
    if !closed.iter().any(|closed| closed.starts_with(path)) {
        return vec![path.to_owned()];
    }
    // A rule on a link would open what it points to.
    let entries = path
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
    entries.flat_map(|entry| beside(&entry.path(), closed)).collect()
}
