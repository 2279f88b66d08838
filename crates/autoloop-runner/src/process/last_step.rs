//! What a new process does just before its program starts.

use std::io;
use std::process::Command;

/// It runs between fork and exec, so it may make system calls and must not allocate.
pub(crate) type LastStep = Box<dyn FnMut() -> io::Result<()> + Send + Sync>;

#[cfg(unix)]
#[allow(unsafe_code)]
pub(super) fn add(command: &mut Command, step: Option<LastStep>) {
    if let Some(step) = step {
        // SAFETY: a `LastStep` makes only system calls.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, step) };
    }
}

#[cfg(not(unix))]
pub(super) fn add(_: &mut Command, _: Option<LastStep>) {}

/// Keeps each file that the process writes below this size.
#[cfg(target_os = "linux")]
pub(super) fn limit_files(bytes: u64) -> Option<LastStep> {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let bytes = Some(getrlimit(Resource::Fsize).current.map_or(bytes, |present| present.min(bytes)));
    Some(Box::new(move || Ok(setrlimit(Resource::Fsize, Rlimit { current: bytes, maximum: bytes })?)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn limit_files(_: u64) -> Option<LastStep> {
    None
}
