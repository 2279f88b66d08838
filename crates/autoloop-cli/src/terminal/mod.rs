//! Results go to standard output and all else to standard error. A closed one harms nothing.

mod progress;

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use autoloop_core::state::Item;
use autoloop_core::{HaltHandle, text};
pub(crate) use progress::{Progress, json_lines};

/// Prints a result, which must already be safe for a terminal.
pub(crate) fn print(result: &str) {
    let mut out = io::stdout().lock();
    writeln!(out, "{}", result.trim_end_matches('\n')).and_then(|()| out.flush()).ok();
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

/// An item's status, or for one that is done its evidence too.
pub(crate) fn standing(item: &Item) -> String {
    item.evidence.map_or_else(|| item.status.to_string(), |evidence| format!("{} ({evidence})", item.status))
}

pub(crate) fn item_row(item: &Item) -> String {
    let needs: Vec<_> = item.depends_on.iter().map(|id| id.as_str()).collect();
    let after = if needs.is_empty() { String::new() } else { format!(" (after {})", text::some_of(&needs, 5)) };
    format!("  {:<15} {}: {}{after}", standing(item), item.id, text::one_line(&item.title, 80))
}
