//! Running one process tree to its end, in bounded time and memory.

#[cfg_attr(target_os = "linux", path = "leader/linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "leader/portable.rs")]
mod leader;

mod family;
mod output;
mod transcript;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use autoloop_core::ports::{Flow, Monitor};
pub(crate) use family::is_running;
use family::{Family, Politely};
use leader::Leader;
use output::Output;
pub(crate) use output::{Lines, Reader, Sign, Stream};
use transcript::Transcript;

const TICK: Duration = Duration::from_millis(100);
/// A longer gap between two ticks means that the machine slept or the engine was suspended.
const LONGEST_TICK: Duration = Duration::from_secs(2);
/// How long a CLI may stay alive after its last word.
const LINGER: Duration = Duration::from_secs(3);

/// This much can be written to any pipe before it has a reader.
const SMALLEST_PIPE: usize = 4000;

pub(crate) struct Launch {
    pub(crate) command: Command,
    /// With input, the two output streams are kept apart; without, they are one, in order.
    pub(crate) input: Option<String>,
    pub(crate) timeout: Duration,
    pub(crate) idle_timeout: Duration,
    /// Ask it to stop with SIGINT first, on which Claude Code still reports its cost.
    pub(crate) interrupt_first: bool,
    pub(crate) marker: Option<String>,
    pub(crate) transcript: Option<PathBuf>,
}

impl Launch {
    pub(crate) fn new(command: Command) -> Self {
        let (timeout, idle_timeout) = (Duration::MAX, Duration::MAX);
        Self { command, input: None, timeout, idle_timeout, interrupt_first: false, marker: None, transcript: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    /// By itself; after a signal, the code is 128 and its number.
    Exited(i32),
    TimedOut,
    WentSilent,
    /// It had said its last word and stayed alive.
    Lingered,
    Stopped,
}

pub(crate) struct Finished {
    pub(crate) end: End,
    pub(crate) took: Duration,
    /// The end of each stream.
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

/// `sh -c`, or `cmd /C`.
pub(crate) fn shell(script: &str) -> Command {
    let mut command = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, format!("/D /S /C \"{script}\""));
    #[cfg(not(windows))]
    command.args(["-c", "--", script]);
    command
}

/// Runs the process and returns once it and all its descendants are gone.
pub(crate) fn supervise(launch: Launch, monitor: &mut dyn Monitor, reader: &mut dyn Reader) -> io::Result<Finished> {
    let Launch { mut command, input, timeout, idle_timeout, interrupt_first, marker, transcript } = launch;
    let (stdout, to_stdout) = io::pipe()?;
    let mut pipes = vec![(Stream::Out, stdout)];
    match input {
        None => command.stdin(Stdio::null()).stderr(to_stdout.try_clone()?),
        Some(input) => {
            let ((stdin, mut to_stdin), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
            if input.len() <= SMALLEST_PIPE {
                to_stdin.write_all(input.as_bytes())?;
            } else {
                // A process that does not read its input is free not to.
                std::thread::Builder::new().spawn(move || to_stdin.write_all(input.as_bytes()).ok())?;
            }
            pipes.push((Stream::Err, stderr));
            command.stdin(stdin).stderr(to_stderr)
        }
    };
    command.stdout(to_stdout);
    let mut leader = Leader::spawn(command)?;
    let mut output = Output::start(pipes, Transcript::open(transcript), reader)?;
    let mut family = Family::new(Some(leader.id()), marker);

    let (mut took, mut last_word, mut last_tick, mut last_pulse) =
        (Duration::ZERO, Duration::ZERO, Instant::now(), None);
    let end = loop {
        let heard = output.pump(TICK, monitor);
        took += std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(LONGEST_TICK);
        if heard {
            last_word = took;
        }
        if let Some(code) = leader.exit_code()? {
            break End::Exited(code);
        }
        if last_pulse.is_none_or(|last| took - last >= TICK) {
            last_pulse = Some(took);
            if monitor.pulse() == Flow::Stop {
                break End::Stopped;
            }
            if !Leader::KEEPS_ORPHANS {
                family.observe();
            }
        }
        match output.finished_since() {
            Some(since) if since.elapsed() >= LINGER => break End::Lingered,
            _ if took >= timeout => break End::TimedOut,
            _ if took - last_word >= idle_timeout => break End::WentSilent,
            _ => {}
        }
    };
    if !leader.left_nothing() {
        let exited = matches!(end, End::Exited(_));
        let first = if interrupt_first && !exited { Politely::Interrupt } else { Politely::Terminate };
        // Output keeps draining, so that a full pipe cannot block a clean exit.
        family.end(first, leader.keeper(), &mut |pause| _ = output.pump(pause, monitor));
    }
    drop(leader);
    let (stdout, stderr) = output.finish(monitor);
    Ok(Finished { end, took, stdout, stderr })
}

/// Runs a short helper to its end and gives its exit code and output.
pub(crate) fn ask(command: Command, input: Option<String>, timeout: Duration) -> io::Result<Finished> {
    struct Nobody;
    impl Monitor for Nobody {
        fn pulse(&mut self) -> Flow {
            Flow::Continue
        }
    }
    supervise(Launch { timeout, input, ..Launch::new(command) }, &mut Nobody, &mut ())
}

/// Ends every process that carries the run's marker, with its descendants, and counts them.
pub(crate) fn end_marked(marker: &str) -> usize {
    Family::new(None, Some(marker.to_owned())).end(Politely::Terminate, None, &mut std::thread::sleep)
}

/// Whether any process carries this marker.
pub(crate) fn has_marked(marker: &str) -> bool {
    !Family::new(None, Some(marker.to_owned())).members().is_empty()
}
