//! The tools and files through which a job is installed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use autoloop_core::text;

use crate::process::{self, End};

const TOOL_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) struct Failure {
    pub(super) action: String,
    pub(super) cause: String,
}

pub(super) type Result<T> = std::result::Result<T, Failure>;

pub(super) fn failed(action: impl Into<String>, cause: impl ToString) -> Failure {
    Failure { action: action.into(), cause: text::one_line(&cause.to_string(), 400) }
}

/// Runs a scheduler's own tool, and gives its output.
pub(super) fn tool(program: &str, args: &[&str]) -> Result<String> {
    let action = || format!("run `{program} {}`", args.join(" "));
    let mut command = Command::new(program);
    command.args(args);
    let finished = process::capture(command, TOOL_TIMEOUT).map_err(|error| failed(action(), error))?;
    if finished.end == End::Exited(0) { Ok(finished.stdout) } else { Err(failed(action(), finished.stdout)) }
}

pub(super) fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| failed("find your home directory", "HOME is not set"))
}

pub(super) fn write_file(path: &Path, content: &[u8]) -> Result<()> {
    let write = || std::fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| std::fs::write(path, content));
    write().map_err(|error| failed(format!("write {}", path.display()), error))
}

pub(super) fn remove_file(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != std::io::ErrorKind::NotFound => {
            Err(failed(format!("remove {}", path.display()), error))
        }
        _ => Ok(()),
    }
}
