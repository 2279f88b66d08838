//! A process that has left its terminal.

use std::process::Command;

/// Starts a process that outlives this one and its terminal.
pub fn spawn_detached(mut command: Command) -> std::io::Result<()> {
    detach(&mut command);
    let mut child = command.spawn()?;
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn detach(command: &mut Command) {
    let new_session = || {
        // SAFETY: the call takes nothing and is async-signal-safe.
        unsafe { libc::setsid() };
        Ok(())
    };
    // SAFETY: the closure makes one async-signal-safe call.
    unsafe { std::os::unix::process::CommandExt::pre_exec(command, new_session) };
}

#[cfg(windows)]
#[allow(unsafe_code)]
fn detach(command: &mut Command) {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};

    const NO_WINDOW: u32 = 0x0800_0000;
    const NEW_PROCESS_GROUP: u32 = 0x0000_0200;
    // The child would get these beside its own, and whoever reads our output would wait for it to exit.
    for stream in [stdin().as_raw_handle(), stdout().as_raw_handle(), stderr().as_raw_handle()] {
        // SAFETY: the call changes one flag of a handle, and fails for one that is not valid.
        unsafe { SetHandleInformation(stream, HANDLE_FLAG_INHERIT, 0) };
    }
    std::os::windows::process::CommandExt::creation_flags(command, NO_WINDOW | NEW_PROCESS_GROUP);
}
