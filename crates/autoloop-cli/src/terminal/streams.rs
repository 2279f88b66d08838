//! Results go to standard output and all else to standard error. A closed one harms nothing.

use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use autoloop_core::{HaltHandle, text};

/// The first failure to print. The work goes on, and the exit code tells.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// Prints a result, which must already be safe for a terminal.
pub(crate) fn print(result: &str) {
    let mut out = io::stdout().lock();
    let printed = writeln!(out, "{}", result.trim_end_matches('\n')).and_then(|()| out.flush());
    // A reader such as `head` has simply seen enough.
    if let Some(error) = printed.err().filter(|error| error.kind() != io::ErrorKind::BrokenPipe) {
        LOST_OUTPUT.get_or_init(|| error);
    }
}

pub(crate) fn lost_output() -> Option<&'static io::Error> {
    LOST_OUTPUT.get()
}

pub(crate) fn print_json(value: &impl serde::Serialize) {
    print(&serde_json::to_string_pretty(value).expect("results have only string keys"));
}

pub(crate) fn say(message: &str) {
    io::stderr().write_all((text::plain(message) + "\n").as_bytes()).ok();
}

pub(crate) fn warn(message: &str) {
    say(&format!("warning: {message}"));
}

pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a question whose default is no. `None` without a terminal.
pub(crate) fn confirm(question: &str, halt: Option<&HaltHandle>) -> Option<bool> {
    if !is_interactive() {
        return None;
    }
    write!(io::stderr(), "{} [y/N] ", text::plain(question)).ok();
    // On a thread, because Ctrl-C does not end a read once signals are caught.
    let (sender, answers) = channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok).unwrap_or_default()));
    loop {
        match answers.recv_timeout(Duration::from_millis(100)) {
            Ok(answer) => return Some(["y", "yes"].contains(&answer.trim().to_lowercase().as_str())),
            Err(RecvTimeoutError::Timeout) if halt.is_none_or(|halt| halt.get().is_none()) => {}
            Err(_) => return Some(false),
        }
    }
}
