//! Memory and the processor's time, as the kernel counts them.
#![allow(unsafe_code)]

use std::process::{Command, Stdio};

use crate::measure::{AGENT, engine, repository};

/// The peak of a run whose agent first runs `noise`.
pub(crate) fn memory(noise: &str, iterations: usize) -> String {
    let project = repository(100);
    let used = usage_of(&mut engine(&project, &format!("{noise}; {AGENT}"), iterations, &["Task"]));
    format!("{:.1} MB", megabytes(&used))
}

pub(crate) fn megabytes(used: &libc::rusage) -> f64 {
    used.ru_maxrss as f64 / if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 }
}

/// The processor's time for a command, with all that it starts.
pub(crate) fn seconds_of(command: &mut Command) -> f64 {
    let used = usage_of(command);
    [used.ru_utime, used.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

pub(crate) fn usage_of(command: &mut Command) -> libc::rusage {
    usage(spawn(command))
}

#[allow(clippy::zombie_processes, reason = "`usage` reaps it")]
fn spawn(command: &mut Command) -> u32 {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap().id()
}

/// Waits for a process. The counts include all that it waited for.
fn usage(pid: u32) -> libc::rusage {
    // SAFETY: all zeros are a valid `rusage`, and both pointers outlive the call.
    unsafe {
        let (mut status, mut usage) = (0, std::mem::zeroed());
        libc::wait4(pid.cast_signed(), &mut status, 0, &mut usage);
        usage
    }
}
