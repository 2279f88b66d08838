//! Running one process tree to its end, in bounded time and memory.

use std::any::Any;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::time::{Duration, Instant};

use autoloop_core::ports::{Flow, Monitor, Usage};

use super::last_step::{self, LastStep};
use super::output::{Output, Progress, Reader, Stream};
use super::root::RootProcess;
use super::transcript::Transcript;
use super::tree::{ProcessTree, StopSignal};
use crate::host::memory_in_files;

const TICK: Duration = Duration::from_millis(100);
/// A longer gap between two ticks means that the machine slept or the engine was suspended.
const LONGEST_TICK: Duration = Duration::from_secs(2);
/// How long a CLI may stay alive after its last word.
const LINGER: Duration = Duration::from_secs(3);
/// The exit code after SIGKILL.
const KILLED: i32 = 137;

/// A command, and the limits to run it under.
pub(crate) struct Launch {
    pub(crate) command: Command,
    /// With input, the two output streams are kept apart; without, they are one, in order.
    pub(crate) input: Option<Input>,
    pub(crate) timeout: Duration,
    pub(crate) idle_timeout: Duration,
    pub(crate) stop_signal: StopSignal,
    pub(crate) marker: Option<String>,
    pub(crate) transcript: Option<PathBuf>,
    pub(crate) last_step: Option<LastStep>,
    /// The most memory that its processes may hold together, in bytes.
    pub(crate) most_memory: Option<u64>,
    /// What has to last as long as the process.
    pub(crate) held: Option<Box<dyn Any>>,
}

/// What a process reads. Its standard input closes when the sender goes.
pub(crate) struct Input(Receiver<String>);

impl Input {
    /// For a dialogue. What is sent to a process that has stopped reading is dropped, once much is waiting.
    pub(crate) fn channel() -> (SyncSender<String>, Self) {
        let (sender, receiver) = sync_channel(1024);
        (sender, Self(receiver))
    }
}

impl From<String> for Input {
    fn from(text: String) -> Self {
        let (sender, input) = Self::channel();
        sender.send(text).ok();
        input
    }
}

impl Launch {
    pub(crate) fn new(command: Command) -> Self {
        let (timeout, idle_timeout, stop_signal) = (Duration::MAX, Duration::MAX, StopSignal::Terminate);
        Self {
            command,
            input: None,
            timeout,
            idle_timeout,
            stop_signal,
            marker: None,
            transcript: None,
            last_step: None,
            most_memory: None,
            held: None,
        }
    }

    /// Bounds the memory of its processes together, and the size of each file that they write.
    pub(crate) fn bounded(self, bytes: u64) -> Self {
        Self { most_memory: Some(bytes), last_step: last_step::limit_files(bytes), ..self }
    }

    /// The command alone, for a process that is not supervised.
    pub(crate) fn into_command(mut self) -> Command {
        last_step::add(&mut self.command, self.last_step);
        self.command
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
    /// What its processes took of the machine, where that can be told.
    pub(crate) usage: Option<Usage>,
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
    let Launch {
        mut command,
        input,
        timeout,
        idle_timeout,
        stop_signal,
        marker,
        transcript,
        last_step,
        most_memory,
        held: _held,
    } = launch;
    let (stdout, to_stdout) = io::pipe()?;
    let mut pipes = vec![(Stream::Out, stdout)];
    match input {
        None => command.stdin(Stdio::null()).stderr(to_stdout.try_clone()?),
        Some(input) => {
            let ((stdin, mut to_stdin), (stderr, to_stderr)) = (io::pipe()?, io::pipe()?);
            // A process that does not read its input is free not to.
            std::thread::Builder::new()
                .spawn(move || input.0.iter().try_for_each(|text| to_stdin.write_all(text.as_bytes())))?;
            pipes.push((Stream::Err, stderr));
            command.stdin(stdin).stderr(to_stderr)
        }
    };
    command.stdout(to_stdout);
    let mut root = RootProcess::spawn(command, last_step)?;
    let mut output = Output::start(pipes, Transcript::open(transcript), reader)?;
    let mut tree = ProcessTree::new(Some(root.id()), marker.as_deref());

    let (mut took, mut last_output, mut last_tick, mut last_pulse) =
        (Duration::ZERO, Duration::ZERO, Instant::now(), None);
    let files_at_start = most_memory.map_or(0, |_| memory_in_files());
    let mut held_too_much = false;
    let end = loop {
        let had_output = output.pump(TICK, monitor);
        took += std::mem::replace(&mut last_tick, Instant::now()).elapsed().min(LONGEST_TICK);
        if had_output {
            last_output = took;
        }
        if let Some(code) = root.exit_code()? {
            break End::Exited(code);
        }
        if last_pulse.is_none_or(|last| took - last >= TICK) {
            last_pulse = Some(took);
            if monitor.pulse() == Flow::Stop {
                break End::Stopped;
            }
            if !RootProcess::KEEPS_ORPHANS {
                tree.observe();
            }
            if let Some(most) = most_memory {
                // What it writes to an overlay is in memory too, and belongs to no process.
                let in_files = memory_in_files().saturating_sub(files_at_start);
                held_too_much = tree.kill_if_it_holds(most.saturating_sub(in_files));
                if held_too_much {
                    break End::Exited(KILLED);
                }
            }
        }
        match output.finished_since() {
            Some(since) if since.elapsed() >= LINGER => break End::Lingered,
            _ if took >= timeout => break End::TimedOut,
            _ if took - last_output >= idle_timeout => break End::WentSilent,
            _ => {}
        }
    };
    if matches!(end, End::TimedOut | End::WentSilent | End::Stopped) && output.ask_to_stop() {
        let asked = Instant::now();
        while output.finished_since().is_none() && asked.elapsed() < LINGER && root.exit_code()?.is_none() {
            output.pump(TICK, monitor);
        }
    }
    if !root.left_nothing() {
        let first = if matches!(end, End::Exited(_)) { StopSignal::Terminate } else { stop_signal };
        // Output keeps draining, so that a full pipe cannot block a clean exit.
        tree.end(first, root.keeper(), &mut |pause| _ = output.pump(pause, monitor));
    }
    let usage = root.finish();
    let (mut stdout, stderr) = output.finish(monitor);
    if held_too_much {
        stdout.push_str("\nError: it was stopped for holding too much memory.");
    }
    Ok(Finished { end, took, usage, stdout, stderr })
}

/// Runs a short helper to its end and gives its exit code and output.
pub(crate) fn capture(command: Command, timeout: Duration) -> io::Result<Finished> {
    unwatched(Launch { timeout, ..Launch::new(command) })
}

/// Runs a process that nobody follows or stops.
pub(crate) fn unwatched(launch: Launch) -> io::Result<Finished> {
    supervise(launch, &mut Unwatched, &mut ())
}

/// The same, with all of its standard output, or at least the last 16 MB of it.
pub(crate) fn with_whole_output(launch: Launch) -> io::Result<Finished> {
    const KEPT: usize = 16 * 1024 * 1024;
    struct Whole(Vec<u8>);
    impl Reader for Whole {
        fn read(&mut self, stream: Stream, bytes: &[u8], _: &mut dyn Monitor) -> Progress {
            self.0.extend(bytes.iter().filter(|_| stream == Stream::Out));
            self.0.drain(..if self.0.len() > 2 * KEPT { KEPT } else { 0 });
            Progress::Working
        }
    }
    let mut whole = Whole(Vec::new());
    let finished = supervise(launch, &mut Unwatched, &mut whole)?;
    Ok(Finished { stdout: String::from_utf8_lossy(&whole.0).into_owned(), ..finished })
}

/// For a process that nobody follows or stops.
pub(crate) struct Unwatched;

impl Monitor for Unwatched {
    fn pulse(&mut self) -> Flow {
        Flow::Continue
    }
}
