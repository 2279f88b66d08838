//! Ctrl-C, SIGTERM and a closed terminal.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use autoloop_core::{Halt, HaltHandle};

use super::{say, warn};

/// Turns signals into halts of one engine.
#[derive(Clone)]
pub(crate) struct Signals {
    halt: HaltHandle,
    /// Until the run has begun there is no iteration to finish, so one Ctrl-C is enough.
    begun: Arc<AtomicBool>,
}

impl Signals {
    pub(crate) fn install(halt: HaltHandle) -> Self {
        let signals = Self { halt, begun: Arc::default() };
        if let Err(error) = signals.clone().listen() {
            warn(&format!("signals cannot be caught ({error}), so Ctrl-C will kill the engine"));
        }
        signals
    }

    pub(crate) fn run_has_begun(&self) {
        self.begun.store(true, Ordering::SeqCst);
    }

    fn interrupt(&self) {
        if self.begun.load(Ordering::SeqCst) && self.halt.get().is_none() {
            self.halt.halt(Halt::Cancel);
            say("Finishing this iteration. Press Ctrl-C again to stop at once; the edits are kept.");
        } else {
            self.halt.halt(Halt::CancelNow);
        }
    }

    #[cfg(unix)]
    fn listen(self) -> std::io::Result<()> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

        let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM].into_iter().chain(hang_up))?;
        let handle = move || {
            signals
                .forever()
                .for_each(|signal| if signal == SIGINT { self.interrupt() } else { self.halt.halt(Halt::Suspend) })
        };
        std::thread::Builder::new().spawn(handle).map(drop)
    }

    #[cfg(windows)]
    fn listen(self) -> std::io::Result<()> {
        ctrlc::set_handler(move || self.interrupt()).map_err(std::io::Error::other)
    }
}

/// `nohup` asks that a closed terminal be ignored.
#[cfg(unix)]
#[allow(unsafe_code)]
fn is_ignored(signal: libc::c_int) -> bool {
    // SAFETY: with no new action, the call only writes the present one into `action`.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
