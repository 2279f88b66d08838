//! The fence on a Linux that forbids namespaces. Landlock only allows, so to hide a path inside one that is shown it
//! allows all that lies beside it.

use std::io;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access as _, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use seccompiler::{BackendError, BpfProgram, SeccompAction, SeccompFilter};

use super::rules::{Access, Rules};
use crate::process::LastStep;

/// The first version that also governs sockets. An older kernel enforces what it can.
const VERSION: ABI = ABI::V9;
const DEVICES: [&str; 9] = ["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts", "shm"];

/// What confines the process that takes this step, and all that it starts.
pub(super) fn restriction(rules: &Rules, is_sealed: bool) -> io::Result<LastStep> {
    let with = |is_meant: fn(&Access) -> bool| -> Vec<&Path> {
        rules.iter().filter(|(_, access)| is_meant(access)).map(|(path, _)| path).collect()
    };
    let (shown, unreadable) = (with(Access::is_shown), with(|access| !access.is_shown()));
    let readable: Vec<_> = shown.iter().flat_map(|path| beside(path, &unreadable)).chain(["/proc".into()]).collect();
    let unwritable = with(|access| *access != Access::Write);
    let writable = with(|access| *access == Access::Write).into_iter().flat_map(|path| beside(path, &unwritable));
    // What is put in /dev/shm stays there for the next process.
    let devices = DEVICES.into_iter().filter(|name| !is_sealed || *name != "shm");
    let writable = writable.chain(devices.map(|name| Path::new("/dev").join(name)));
    let filter = if is_sealed { Some(no_way_out().map_err(io::Error::other)?) } else { None };
    let build = || {
        Ruleset::default()
            .handle_access(AccessFs::from_all(VERSION))?
            .scope(Scope::from_all(VERSION))?
            .create()?
            .add_rules(path_beneath_rules(shown.iter().filter(|path| path.is_dir()), AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(readable, AccessFs::from_read(VERSION) | AccessFs::ResolveUnix))?
            .add_rules(path_beneath_rules(writable, AccessFs::from_all(VERSION)))
    };
    let mut ruleset = Some(build().map_err(io::Error::other)?);
    Ok(Box::new(move || {
        // Root could otherwise read the variables of every process.
        let none = CapabilitySet::empty();
        set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
        if filter.as_ref().is_some_and(|filter| seccompiler::apply_filter(filter).is_err()) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        match ruleset.take().map(|ruleset| ruleset.restrict_self()) {
            Some(Ok(status)) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }))
}

/// Refuses the ways to send or keep data that Landlock does not govern.
fn no_way_out() -> Result<BpfProgram, BackendError> {
    const SETXATTRAT: libc::c_long = 463;
    let sockets = [libc::SYS_socket, libc::SYS_io_uring_setup];
    let attributes = [libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT];
    let in_kernel = [libc::SYS_shmget, libc::SYS_msgget, libc::SYS_semget, libc::SYS_mq_open, libc::SYS_add_key];
    let calls = [&sockets[..], &attributes, &in_kernel].concat().into_iter().map(|call| (call as _, Vec::new()));
    let (refuse, machine) = (SeccompAction::Errno(libc::EACCES.unsigned_abs()), std::env::consts::ARCH.try_into()?);
    SeccompFilter::new(calls.collect(), SeccompAction::Allow, refuse, machine)?.try_into()
}

/// Whether this kernel keeps a process from other programs' sockets, and from signalling them.
pub(super) fn governs_sockets() -> bool {
    use landlock::{CompatLevel, Compatible};
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(AccessFs::ResolveUnix).is_ok()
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
