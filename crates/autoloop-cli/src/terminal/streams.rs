//! Results go to standard output and all else to standard error. A closed one harms nothing.

use ratatui::crossterm::style::Stylize;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use autoloop_core::{HaltHandle, text};

use super::live_line;

/// The first failure to print. The work goes on, and the exit code tells.
static LOST_OUTPUT: OnceLock<io::Error> = OnceLock::new();

/// Prints a result, which must already be safe for a terminal.
pub(crate) fn print(result: &str) {
    live_line::clear();
    let mut out = io::stdout().lock();
    let printed = writeln!(out, "{}", result.trim_end_matches('\n')).and_then(|()| out.flush());
    if let Err(error) = printed {
        LOST_OUTPUT.get_or_init(|| error);
    }
}

/// Prints a diff, in colour on a terminal.
pub(crate) fn print_diff(diff: &str) {
    let has_colour = io::stdout().is_terminal() && wants_colour();
    let coloured = |line: &str| match line.as_bytes() {
        _ if !has_colour => line.to_owned(),
        _ if ["commit ", "diff ", "+++ ", "--- "].iter().any(|start| line.starts_with(start)) => {
            line.bold().to_string()
        }
        [b'+', ..] => line.dark_green().to_string(),
        [b'-', ..] => line.dark_red().to_string(),
        [b'@', ..] => line.dark_cyan().to_string(),
        _ => line.to_owned(),
    };
    print(&diff.lines().map(|line| coloured(&text::plain(line)) + "\n").collect::<String>());
}

pub(crate) fn wants_colour() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|set| set.is_empty())
}

pub(crate) fn has_no_reader() -> bool {
    LOST_OUTPUT.get().is_some()
}

pub(crate) fn lost_output() -> Option<&'static io::Error> {
    // A reader such as `head` has simply seen enough.
    LOST_OUTPUT.get().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
}

pub(crate) fn print_json(value: &impl serde::Serialize) {
    print(&serde_json::to_string_pretty(value).expect("results have only string keys"));
}

pub(crate) fn say(message: &str) {
    live_line::clear();
    io::stderr().write_all((text::plain(message) + "\n").as_bytes()).ok();
}

pub(crate) fn warn(message: &str) {
    say(&format!("warning: {message}"));
}

pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// One typed line. `None` once the input has ended.
pub(crate) fn ask(question: &str) -> Option<String> {
    live_line::clear();
    write!(io::stderr(), "{} ", text::plain(question)).ok();
    Some(io::stdin().lines().next()?.ok()?.trim().to_owned())
}

/// Asks a question whose default is no. `None` without a terminal.
pub(crate) fn confirm(question: &str, halt: Option<&HaltHandle>) -> Option<bool> {
    if !is_interactive() {
        return None;
    }
    live_line::clear();
    write!(io::stderr(), "{} [y/N] ", text::plain(question)).ok();
    // On a thread, because Ctrl-C does not end a read once signals are caught.
    let (sender, answers) = channel();
    std::thread::spawn(move || sender.send(io::stdin().lines().next().and_then(Result::ok).unwrap_or_default()));
    loop {
        match answers.recv_timeout(Duration::from_millis(100)) {
            Ok(answer) => {
                #[cfg(unix)]
                if halt.is_none() {
                    super::caught::obey();
                }
                return Some(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()));
            }
            Err(RecvTimeoutError::Timeout) if halt.is_none_or(|halt| halt.get().is_none()) => {}
            Err(_) => return Some(false),
        }
    }
}
