//! Every call of the `git` executable. None can hang, and only one that a person waits for runs a hook or can prompt.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use autoloop_core::ports::RUN_MARKER;
use camino::Utf8Path;
use process_wrap::std::{ChildWrapper, CommandWrap};

use super::wait::Wait;
use crate::error::{Context, GitError, Result};

pub(crate) const LOCAL_TIMEOUT: Duration = Duration::from_mins(30);

/// A caller's own repository must not leak into ours, as it would under a git hook.
const FOREIGN_VARIABLES: [&str; 6] =
    ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE"];

pub(crate) struct Git<'a> {
    command: Command,
    action: &'static str,
    input: Option<Vec<u8>>,
    timeout: Duration,
    wait: Option<&'a Wait>,
    runs_filters: bool,
    #[cfg_attr(not(unix), allow(dead_code))]
    is_attended: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum End {
    Succeeded,
    Failed,
    TimedOut,
}

pub(crate) struct Output {
    pub(crate) end: End,
    pub(crate) stdout: String,
    /// The same before it was taken for text.
    pub(crate) raw_stdout: Vec<u8>,
    pub(crate) stderr: String,
}

impl Output {
    pub(crate) fn succeeded(&self) -> bool {
        self.end == End::Succeeded
    }
}

impl<'a> Git<'a> {
    /// `action` completes "could not …".
    pub(crate) fn new(directory: &Utf8Path, action: &'static str) -> Self {
        let mut git = Self { is_attended: false, ..Self::attended(directory, action) };
        git.command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_ASKPASS", ""), ("SSH_ASKPASS_REQUIRE", "never")]);
        git.command.envs([("GCM_INTERACTIVE", "never"), ("GIT_OPTIONAL_LOCKS", "0"), ("LC_ALL", "C")]);
        git.settings(["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"])
    }

    /// Git as the user would run it: with their hooks, their terminal and their Ctrl-C.
    pub(crate) fn attended(directory: &Utf8Path, action: &'static str) -> Self {
        let mut command = Command::new("git");
        command.current_dir(directory).stdin(Stdio::null());
        for name in FOREIGN_VARIABLES {
            command.env_remove(name);
        }
        let git = Self {
            command,
            action,
            input: None,
            timeout: LOCAL_TIMEOUT,
            wait: None,
            runs_filters: false,
            is_attended: true,
        };
        // Git for Windows otherwise refuses a path of over 260 characters, and a worktree's own is long already.
        git.settings(cfg!(windows).then_some("core.longpaths=true"))
    }

    /// Each as `key=value`. They have to come before the arguments.
    pub(crate) fn settings(mut self, settings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        settings.into_iter().for_each(|setting| _ = self.command.args(["-c", setting.as_ref()]));
        self
    }

    pub(crate) fn args<'s>(mut self, args: impl IntoIterator<Item = &'s str>) -> Self {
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

    /// Ends whatever it started along with it. Other calls may leave a helper that holds a login.
    pub(crate) fn running_filters(self) -> Self {
        Self { runs_filters: true, ..self }
    }

    pub(crate) fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(input.into()), ..self }
    }

    /// How long it may go without writing to its standard output.
    pub(crate) fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) fn during(self, wait: &'a Wait) -> Self {
        Self { wait: Some(wait), ..self }
    }

    /// Standard output, or an error with git's own words.
    pub(crate) fn run(self) -> Result<String> {
        let action = self.action;
        let output = self.output()?;
        if output.succeeded() { Ok(output.stdout) } else { Err(GitError::failed(action, output.stderr)) }
    }

    pub(crate) fn output(mut self) -> Result<Output> {
        let action = self.action;
        // Files and not pipes, which a lingering ssh or credential helper could hold open.
        let [mut stdout, mut stderr] = [tempfile::tempfile().context(action)?, tempfile::tempfile().context(action)?];
        self.command.stdout(stdout.try_clone().context(action)?).stderr(stderr.try_clone().context(action)?);
        if let Some(input) = &self.input {
            let mut stdin = tempfile::tempfile().context(action)?;
            stdin.write_all(input).and_then(|()| stdin.rewind()).context(action)?;
            self.command.stdin(stdin);
        }
        let mut command = CommandWrap::from(std::mem::replace(&mut self.command, Command::new("git")));
        // A session of its own has no terminal to prompt on, and does not get the user's Ctrl-C.
        #[cfg(unix)]
        if !self.is_attended {
            command.wrap(process_wrap::std::ProcessSession);
        }
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut child = command
            .spawn()
            .map_err(|error| GitError::failed(action, format!("git cannot be run ({error}); install it")))?;

        let end = self.wait_for(&mut *child, &stdout);
        if self.runs_filters || !matches!(end, Ok(End::Succeeded | End::Failed)) {
            // This fails where nothing is left to end.
            child.kill().ok();
        }
        let read = |file: &mut File| {
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes)).context(action)?;
            Ok::<_, GitError>(bytes)
        };
        let end = end?;
        let stderr = match end {
            End::TimedOut => format!("git timed out after {}s", self.timeout.as_secs()),
            End::Succeeded | End::Failed => String::from_utf8_lossy(&read(&mut stderr)?).into_owned(),
        };
        let raw_stdout = read(&mut stdout)?;
        Ok(Output { end, stdout: String::from_utf8_lossy(&raw_stdout).into_owned(), raw_stdout, stderr })
    }

    fn wait_for(&self, child: &mut dyn ChildWrapper, stdout: &File) -> Result<End> {
        let started = Instant::now();
        let (mut written, mut silent_since) = (0, started);
        loop {
            if let Some(status) = child.try_wait().context(self.action)? {
                return Ok(if status.success() { End::Succeeded } else { End::Failed });
            }
            self.wait.map_or(Ok(()), Wait::check)?;
            let length = stdout.metadata().context(self.action)?.len();
            if length > written {
                (written, silent_since) = (length, Instant::now());
            } else if silent_since.elapsed() > self.timeout {
                return Ok(End::TimedOut);
            }
            std::thread::sleep((started.elapsed() / 8).clamp(Duration::from_micros(200), Duration::from_millis(50)));
        }
    }
}
