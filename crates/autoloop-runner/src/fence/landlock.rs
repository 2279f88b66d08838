//! The fence on a Linux that forbids namespaces. Landlock only allows, so to hide a path it allows
//! all that lies beside it.

#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, Access as _, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
};

use super::bounds::Bounds;
use super::rules::Access;

/// The first version that also governs truncation.
const VERSION: ABI = ABI::V3;

pub(super) fn probe() -> io::Result<Command> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", ":"]);
    restrict(command, &Bounds::default())
}

pub(super) fn restrict(mut command: Command, bounds: &Bounds) -> io::Result<Command> {
    let with = |is_meant: fn(&Access) -> bool| -> Vec<&Path> {
        bounds.rules.iter().filter(|(_, access)| is_meant(access)).map(|(path, _)| path).collect()
    };
    let unreadable = with(|access| matches!(access, Access::Hidden | Access::Filtered(_)));
    let open = with(|access| matches!(access, Access::Read | Access::Write));
    let readable: Vec<_> =
        open.into_iter().chain([Path::new("/")]).flat_map(|path| beside(path, &unreadable)).collect();
    // Closing an agent's settings would keep it from making files beside them.
    let unwritable = with(|access| !matches!(access, Access::Write | Access::Settings));
    let devices = ["null", "zero", "full", "tty", "ptmx", "pts", "shm"].map(|name| Path::new("/dev").join(name));
    let writable = with(|access| *access == Access::Write);
    let writable = writable.into_iter().flat_map(|path| beside(path, &unwritable)).chain(devices);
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
fn beside(path: &Path, closed: &[&Path]) -> Vec<PathBuf> {
    if closed.contains(&path) {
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
