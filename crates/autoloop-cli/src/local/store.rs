//! The command line's own small files, and its own program.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8Path;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

const LARGEST_LOG: u64 = 8 * 1024 * 1024;

/// `None` if the file is missing or is not ours.
pub(crate) fn read<T: DeserializeOwned>(path: &Utf8Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

pub(crate) fn write(path: &Utf8Path, content: &str) -> Result<()> {
    autoloop_runner::write_atomically(path.as_ref(), content)
        .map_err(|error| Error::file(path, format!("cannot be written ({error})")))
}

/// The lock, unless another process has it.
pub(crate) fn lock(path: &Utf8Path) -> Result<Option<File>> {
    let file = File::create(path).map_err(|error| Error::file(path, error))?;
    Ok(file.try_lock().is_ok().then_some(file))
}

/// Opens a log to append to. A large one starts again.
pub(crate) fn log(path: &std::path::Path) -> std::io::Result<File> {
    let keep = path.metadata().is_ok_and(|log| log.len() < LARGEST_LOG);
    File::options().create(true).write(true).append(keep).truncate(!keep).open(path)
}

/// The command line that runs this program with `args`.
pub(crate) fn own_command(args: &[&str]) -> Result<Vec<String>> {
    let program = std::env::current_exe().ok().and_then(|path| path.into_os_string().into_string().ok());
    let program =
        program.ok_or_else(|| Error::Refused("the path of autoloop itself is unknown or not UTF-8".into()))?;
    Ok([program].into_iter().chain(args.iter().map(|arg| (*arg).to_owned())).collect())
}

/// This program again, with no input, and with its output in `log` if there is one.
pub(crate) fn own_process(args: &[&str], log: Option<&std::path::Path>) -> Result<Command> {
    // After an upgrade the running file is gone, and the name that started it is the new one.
    let running = std::env::current_exe().ok().filter(|path| path.exists());
    let mut command = Command::new(running.map_or_else(|| std::env::args_os().next().unwrap_or_default(), Into::into));
    command.args(args).stdin(Stdio::null());
    if let Some(path) = log {
        let open = || self::log(path).and_then(|log| Ok((log.try_clone()?, log)));
        let (out, err) = open().map_err(|error| Error::file(path.display(), error))?;
        command.stdout(out).stderr(err);
    }
    Ok(command)
}

pub(crate) fn wait_until(patience: Duration, mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > patience {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}
