//! Keeping the machine from idle sleep. A closed lid still wins.

/// Holds off idle sleep until it is dropped or the process dies. Where the system refuses, it does
/// nothing.
pub struct StayAwake {
    #[cfg(unix)]
    holder: Option<std::process::Child>,
    #[cfg(windows)]
    _request: Option<keepawake::KeepAwake>,
}

#[cfg(unix)]
impl StayAwake {
    /// Starts holding off sleep.
    pub fn start() -> Self {
        use std::os::unix::process::CommandExt;
        use std::process::{Command, Stdio};

        // The system's own tools, because the crates for this bring D-Bus and an async runtime.
        // `cat` ends when its input closes, so the hold cannot outlive this process.
        let (program, args): (_, &[&str]) = match cfg!(target_os = "macos") {
            true => ("caffeinate", &["-i", "cat"]),
            false => ("systemd-inhibit", &["--what=idle:sleep", "--who=autoloop", "--why=An unattended run", "cat"]),
        };
        let mut command = Command::new(program);
        command.args(args).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0);
        Self { holder: command.spawn().ok() }
    }
}

#[cfg(unix)]
impl Drop for StayAwake {
    fn drop(&mut self) {
        if let Some(mut holder) = self.holder.take() {
            holder.kill().and_then(|()| holder.wait()).ok();
        }
    }
}

#[cfg(windows)]
impl StayAwake {
    /// Starts holding off sleep.
    pub fn start() -> Self {
        Self { _request: keepawake::Builder::default().idle(true).create().ok() }
    }
}

impl std::fmt::Debug for StayAwake {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("StayAwake").finish_non_exhaustive()
    }
}
