//! Ctrl-C, SIGTERM and a closed terminal. They halt the engines that exist, and with none they end the program.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once, PoisonError};

use autoloop_core::{Halt, HaltHandle, WeakHaltHandle};

use super::{say, warn};

/// A handler cannot be taken out again, so one serves all engines.
static ENGINES: Mutex<Vec<Signals>> = Mutex::new(Vec::new());

/// Turns signals into halts of one engine, for as long as that exists.
#[derive(Clone)]
pub(crate) struct Signals {
    halt: WeakHaltHandle,
    /// Until the run has begun there is no iteration to finish, so one Ctrl-C is enough.
    begun: Arc<AtomicBool>,
}

impl Signals {
    pub(crate) fn install(halt: HaltHandle) -> Self {
        static LISTENING: Once = Once::new();
        let signals = Self { halt: halt.downgrade(), begun: Arc::default() };
        ENGINES.lock().unwrap_or_else(PoisonError::into_inner).push(signals.clone());
        LISTENING.call_once(|| {
            if let Err(error) = listen() {
                warn(&format!("signals cannot be caught ({error}), so Ctrl-C will kill the engine"));
            }
        });
        signals
    }

    pub(crate) fn run_has_begun(&self) {
        self.begun.store(true, Ordering::SeqCst);
    }

    fn interrupt(&self, halt: &HaltHandle) {
        if self.begun.load(Ordering::SeqCst) && halt.get().is_none() {
            halt.halt(Halt::Cancel);
            say("Finishing this iteration. Press Ctrl-C again to stop at once; the edits are kept.");
        } else {
            halt.halt(Halt::CancelNow);
        }
    }
}

fn living_engines() -> Vec<(Signals, HaltHandle)> {
    let engines = ENGINES.lock().unwrap_or_else(PoisonError::into_inner);
    engines.iter().filter_map(|signals| Some((signals.clone(), signals.halt.upgrade()?))).collect()
}

#[cfg(unix)]
fn listen() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let hang_up = (!is_ignored(SIGHUP)).then_some(SIGHUP);
    let all: Vec<_> = [SIGINT, SIGTERM].into_iter().chain(hang_up).collect();
    let mut caught = signal_hook::iterator::Signals::new(&all)?;
    all.into_iter().try_for_each(super::caught::note)?;
    let handle = move || {
        for signal in caught.forever() {
            let engines = living_engines();
            if engines.is_empty() {
                signal_hook::low_level::emulate_default_handler(signal).ok();
            }
            for (signals, halt) in engines {
                if signal == SIGINT { signals.interrupt(&halt) } else { halt.halt(Halt::Suspend) }
            }
        }
    };
    std::thread::Builder::new().spawn(handle).map(drop)
}

#[cfg(windows)]
fn listen() -> std::io::Result<()> {
    /// What Windows itself ends a program with at Ctrl-C.
    const STATUS_CONTROL_C_EXIT: u32 = 0xC000_013A;

    let handle = || {
        let engines = living_engines();
        if engines.is_empty() {
            std::process::exit(STATUS_CONTROL_C_EXIT.cast_signed());
        }
        engines.iter().for_each(|(signals, halt)| signals.interrupt(halt));
    };
    ctrlc::set_handler(handle).map_err(std::io::Error::other)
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
