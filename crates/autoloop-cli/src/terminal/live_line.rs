//! The one line on a terminal that says what is going on. It redraws itself, so it has to go before anything is said.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

static LINE: Mutex<Option<ProgressBar>> = Mutex::new(None);

pub(super) fn show(message: String, started: Instant) {
    let mut line = LINE.lock().unwrap_or_else(PoisonError::into_inner);
    let line = line.get_or_insert_with(|| {
        let style =
            ProgressStyle::with_template("{spinner} {elapsed_precise}{wide_msg}").expect("the template is valid");
        let line = ProgressBar::new_spinner().with_style(style).with_elapsed(started.elapsed());
        line.enable_steady_tick(Duration::from_millis(250));
        line
    });
    line.set_message(message);
}

pub(super) fn clear() {
    if let Some(line) = LINE.lock().unwrap_or_else(PoisonError::into_inner).take() {
        line.finish_and_clear();
    }
}
