//! Memory and processor time, as the kernel counts them.
#![allow(unsafe_code)]

use std::process::{Command, Stdio};
use std::time::Duration;

use autoloop_tests::process::signal;

use crate::measure::{AGENT, engine, repository};

const WAIT: Duration = Duration::from_secs(20);

pub(crate) fn memory(noise: &str) -> String {
    let project = repository(100);
    let pid = spawn(&mut engine(&project, &format!("{noise}; {AGENT}"), 3, &["Task"]));
    let unit = if cfg!(target_os = "macos") { 1e6 } else { 1e6 / 1024.0 };
    format!("{:.1} MB", usage(pid).ru_maxrss as f64 / unit)
}

/// A long wait less a short one, which takes start-up out.
pub(crate) fn waiting() -> String {
    let [short, long] = [Duration::ZERO, WAIT].map(|wait| {
        let project = repository(100);
        let agent = "echo 'usage limit reached, try again in 2 hours'; exit 1";
        let pid = spawn(&mut engine(&project, agent, 3, &["Task"]));
        project.wait_for_phase("waiting");
        std::thread::sleep(wait);
        signal(pid, libc::SIGTERM);
        let libc::rusage { ru_utime, ru_stime, .. } = usage(pid);
        [ru_utime, ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum::<f64>()
    });
    format!("{:.2}% of one core", 100.0 * (long - short).max(0.0) / WAIT.as_secs_f64())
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
