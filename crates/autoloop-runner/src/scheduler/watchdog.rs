//! The process that a driver keeps alive, and that keeps an engine alive in turn.

use std::io;
use std::process::{Child, Command};
use std::time::{Duration, Instant, SystemTime};

use autoloop_core::ports::RUN_MARKER;

use crate::process;

const LOOK_EVERY: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);
/// With pauses that double up to the longest, about six hours of failing.
const MOST_FAILURES: u32 = 80;
/// An engine that lived this long did not fail for the reason that the last one did.
const HEALTHY_LIFE: Duration = Duration::from_mins(1);

/// The exit codes by which an engine tells its watchdog what to do. Any other means that it failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Parting {
    /// The run is over, or cannot be carried on.
    Over = 0,
    /// Start another: this one was told to stop, or found the run locked.
    Again = 75,
}

/// Restarts an engine that dies, and replaces one whose heartbeat has stopped.
#[derive(Clone, Debug)]
pub struct Watchdog {
    marker: String,
    stale_after: Duration,
}

impl Watchdog {
    /// A watchdog for the job of this name. `stale_after` counts only time awake.
    pub fn new(job: &str, stale_after: Duration) -> Self {
        Self { marker: format!("job:{job}"), stale_after }
    }

    /// Returns true when an engine parts with [`Parting::Over`], and false after hours of failures.
    pub fn keep(
        &self,
        mut engine: impl FnMut() -> io::Result<Command>,
        heartbeat: impl Fn() -> Option<SystemTime>,
        mut log: impl FnMut(&str),
    ) -> bool {
        let mut silence = Silence { last_heartbeat: heartbeat(), length: Duration::ZERO };
        let mut failures = 0;
        while failures < MOST_FAILURES {
            let started = Instant::now();
            let spawned = engine().and_then(|mut command| command.env(RUN_MARKER, &self.marker).spawn());
            let code = spawned.and_then(|child| self.watch(child, &mut silence, &heartbeat, &mut log));
            failures = match code {
                Ok(Some(code)) if code == Parting::Over as i32 => return true,
                Ok(Some(code)) if code == Parting::Again as i32 => 0,
                // Each death spends an iteration or a verification, so these cannot go on for ever.
                Ok(None) => {
                    log("The engine was killed; starting another.");
                    0
                }
                failed => {
                    log(&format!(
                        "The engine failed ({}); trying again.",
                        failed
                            .map_or_else(|error| error.to_string(), |code| format!("exit code {}", code.unwrap_or(1)))
                    ));
                    if started.elapsed() > HEALTHY_LIFE { 1 } else { failures + 1 }
                }
            };
            let pause = (Duration::from_millis(500) * (1 << failures.min(12))).min(LONGEST_PAUSE);
            std::thread::sleep(pause);
        }
        false
    }

    fn watch(
        &self,
        mut child: Child,
        silence: &mut Silence,
        heartbeat: &impl Fn() -> Option<SystemTime>,
        log: &mut impl FnMut(&str),
    ) -> io::Result<Option<i32>> {
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status.code());
            }
            std::thread::sleep(LOOK_EVERY);
            // Counted in looks and not by a clock, so that a machine's sleep is not silence.
            let latest = heartbeat();
            silence.length = if std::mem::replace(&mut silence.last_heartbeat, latest) == latest {
                silence.length + LOOK_EVERY
            } else {
                Duration::ZERO
            };
            if silence.length > self.stale_after {
                log("The engine's heartbeat has stopped; replacing it.");
                // By its marker, which also finds the engine of a watchdog that died.
                process::end_marked(&self.marker);
                silence.length = Duration::ZERO;
            }
        }
    }
}

struct Silence {
    last_heartbeat: Option<SystemTime>,
    length: Duration,
}
