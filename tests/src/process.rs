//! Processes that a test started.
#![allow(unsafe_code)]

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use tempfile::NamedTempFile;

/// Long enough for a loaded machine, and for cron's next minute.
const PATIENCE: Duration = Duration::from_secs(150);

#[track_caller]
pub fn wait_for(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn signal(pid: u32, signal: libc::c_int) {
    // SAFETY: the call takes plain numbers.
    unsafe { libc::kill(pid.cast_signed(), signal) };
}

/// An ignored signal is inherited, as under `nohup` or in a shell's background, and the engine keeps it ignored.
pub(crate) fn restore_default_signals(command: &mut Command) {
    let restore = || {
        for number in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM] {
            // SAFETY: the call takes plain numbers and installs no handler.
            unsafe { libc::signal(number, libc::SIG_DFL) };
        }
        Ok(())
    };
    // SAFETY: the closure makes only async-signal-safe calls.
    unsafe { command.pre_exec(restore) };
}

/// A zombie counts as dead: a container may have nobody to reap it.
pub fn is_alive(pid: u32) -> bool {
    let is_zombie = fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| stat.contains(") Z "));
    // SAFETY: signal 0 only asks whether the process exists.
    !is_zombie && unsafe { libc::kill(pid.cast_signed(), 0) } == 0
}

pub fn is_root() -> bool {
    // SAFETY: the call takes nothing and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

/// A process whose output goes to files. It is killed if the test fails first.
pub struct Running {
    child: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let append = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        let child = command.stdout(append(&stdout)).stderr(append(&stderr)).spawn().unwrap();
        Self { child, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, number: libc::c_int) {
        signal(self.id(), number);
    }

    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[track_caller]
    pub fn wait_until_it_says(&mut self, text: &str) {
        wait_for(text, || self.has_exited() || self.stderr().contains(text));
        assert!(self.stderr().contains(text), "it ended without saying {text:?}:\n{}", self.stderr());
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn finish(mut self) -> Outcome {
        let started = Instant::now();
        while !self.has_exited() {
            assert!(started.elapsed() < PATIENCE, "a process does not end:\n{}", self.stderr());
            std::thread::sleep(Duration::from_millis(2));
        }
        let stdout = String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned();
        Outcome { code: self.child.wait().unwrap().code(), stdout, stderr: self.stderr() }
    }

    pub fn kill(self) -> Outcome {
        self.signal(libc::SIGKILL);
        self.finish()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        Running::start(command).finish()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let all = format!("{}\n{}", self.stderr, self.stdout);
        assert!(all.contains(text), "{text:?} is not in:\n{all}");
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let all = format!("{}\n{}", self.stderr, self.stdout);
        assert!(!all.contains(text), "{text:?} is in:\n{all}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON:\n{}\n{}", self.stderr, self.stdout))
    }
}
