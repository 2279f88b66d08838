//! Memory, as the kernel counts it.
#![allow(unsafe_code)]

use std::process::{Command, Stdio};

use crate::measure::{AGENT, engine, repository};

/// The peak of a run whose agent first runs `noise`.
pub(crate) fn memory(noise: &str, iterations: usize) -> String {
    memory_with(noise, iterations, &[])
}

pub(crate) fn memory_with(noise: &str, iterations: usize, args: &[&str]) -> String {
    let project = repository(100);
    let pid = spawn(&mut engine(&project, &format!("{noise}; {AGENT}"), iterations, &[&["Task"], args].concat()));
    let unit = if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 };
    format!("{:.1} MB", usage(pid).ru_maxrss as f64 / unit)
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
