//! The last signal that was caught. A thread acts on signals, and what is typed after one must not overtake it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

static LAST: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

pub(super) fn note(signal: libc::c_int) -> std::io::Result<()> {
    signal_hook::flag::register_usize(signal, LAST.clone(), signal as usize).map(drop)
}

/// Ends the program as that signal would have, if there has been one.
pub(super) fn obey() {
    let signal = LAST.load(Ordering::SeqCst);
    if signal != 0 {
        signal_hook::low_level::emulate_default_handler(signal as libc::c_int).ok();
    }
}
