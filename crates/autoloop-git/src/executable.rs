//! Every call of the `git` executable. None runs a hook, and none can prompt or hang.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use autoloop_core::ports::RUN_MARKER;
use camino::Utf8Path;
use process_wrap::std::CommandWrap;

use crate::error::{Doing, GitError, Result};

const LOCAL_TIMEOUT: Duration = Duration::from_mins(30);

/// A caller's own repository must not leak into ours, as it would under a git hook.
const FOREIGN_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"];

pub(crate) struct Git {
    command: Command,
    action: &'static str,
    timeout: Duration,
}

pub(crate) struct Output {
    pub(crate) succeeded: bool,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Git {
    /// `action` completes "could not …".
    pub(crate) fn new(directory: &Utf8Path, action: &'static str) -> Self {
        let mut command = Command::new("git");
        command.current_dir(directory).stdin(Stdio::null());
        for setting in ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"] {
            command.args(["-c", setting]);
        }
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
        command.envs([("GCM_INTERACTIVE", "never"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        Self { command, action, timeout: LOCAL_TIMEOUT }
    }

    pub(crate) fn args<'a>(mut self, args: impl IntoIterator<Item = &'a str>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.command.env(name, value);
        self
    }

    /// Lets the next engine end this process if the present one dies first.
    pub(crate) fn of_run(self, marker: &str) -> Self {
        self.env(RUN_MARKER, marker)
    }

    pub(crate) fn stdin(mut self, file: File) -> Self {
        self.command.stdin(file);
        self
    }

    pub(crate) fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Standard output, or an error with git's own words.
    pub(crate) fn run(self) -> Result<String> {
        let action = self.action;
        let output = self.output()?;
        if output.succeeded { Ok(output.stdout) } else { Err(GitError::failed(action, output.stderr)) }
    }

    pub(crate) fn output(mut self) -> Result<Output> {
        let action = self.action;
        // Files and not pipes, which a lingering ssh or credential helper could hold open.
        let [mut stdout, mut stderr] = [tempfile::tempfile().doing(action)?, tempfile::tempfile().doing(action)?];
        self.command.stdout(stdout.try_clone().doing(action)?).stderr(stderr.try_clone().doing(action)?);
        let mut command = CommandWrap::from(self.command);
        // A session of its own has no terminal to prompt on, and does not get the user's Ctrl-C.
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessSession);
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command
            .spawn()
            .map_err(|error| GitError::failed(action, format!("git cannot be run ({error}); install it")))?;

        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait().doing(action)? {
                break status;
            }
            if started.elapsed() > self.timeout {
                child.kill().doing(action)?;
                let stderr = format!("git timed out after {}s", self.timeout.as_secs());
                return Ok(Output { succeeded: false, stdout: String::new(), stderr });
            }
            std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
        };
        let read = |file: &mut File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).doing(action)?;
            Ok::<_, GitError>(String::from_utf8_lossy(&bytes).into_owned())
        };
        Ok(Output { succeeded: status.success(), stdout: read(&mut stdout)?, stderr: read(&mut stderr)? })
    }
}
