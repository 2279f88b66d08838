//! A process's output, streamed and never held whole.

use std::io::{self, PipeReader, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use autoloop_core::ports::Monitor;

use super::transcript::Transcript;

const CHUNK_BYTES: usize = 64 * 1024;
const CHUNKS_IN_FLIGHT: usize = 8;
const TAIL_BYTES: usize = 16 * 1024;
/// A pipe that is still open this long after the tree has ended is held by some other process.
const LAST_WAIT: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Stream {
    Out,
    Err,
}

/// What the output so far says of the process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Progress {
    Working,
    /// It has nothing more to say, and should exit.
    Finished,
}

/// Makes sense of output as it arrives.
pub(crate) trait Reader {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress;

    /// Asks the process to stop in its own protocol, before any signal. False means that there is no way to.
    fn ask_to_stop(&mut self) -> bool {
        false
    }
}

impl Reader for () {
    fn read(&mut self, _: Stream, _: &[u8], _: &mut dyn Monitor) -> Progress {
        Progress::Working
    }
}

pub(super) struct Output<'a> {
    chunks: Receiver<(Stream, Vec<u8>)>,
    closed_at: Option<Instant>,
    finished_at: Option<Instant>,
    tails: [Vec<u8>; 2],
    transcript: Transcript,
    reader: &'a mut dyn Reader,
}

impl<'a> Output<'a> {
    pub(super) fn start(
        pipes: Vec<(Stream, PipeReader)>,
        transcript: Transcript,
        reader: &'a mut dyn Reader,
    ) -> io::Result<Self> {
        let (sender, chunks) = sync_channel(CHUNKS_IN_FLIGHT);
        for (stream, mut pipe) in pipes {
            let sender = sender.clone();
            std::thread::Builder::new().spawn(move || {
                let mut buffer = vec![0; CHUNK_BYTES];
                loop {
                    match pipe.read(&mut buffer) {
                        Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                        Ok(length @ 1..) if sender.send((stream, buffer[..length].to_vec())).is_ok() => {}
                        _ => return,
                    }
                }
            })?;
        }
        Ok(Self { chunks, closed_at: None, finished_at: None, tails: Default::default(), transcript, reader })
    }

    /// Takes one chunk, waiting at most `patience` for it. Returns whether there was one.
    pub(super) fn pump(&mut self, patience: Duration, monitor: &mut dyn Monitor) -> bool {
        let (stream, bytes) = match self.chunks.recv_timeout(patience) {
            Ok(chunk) => chunk,
            Err(RecvTimeoutError::Timeout) => return false,
            Err(RecvTimeoutError::Disconnected) => {
                // The exit usually follows within microseconds, so the pauses start short.
                let closed_for = self.closed_at.get_or_insert_with(Instant::now).elapsed();
                std::thread::sleep((closed_for / 2).max(Duration::from_micros(50)).min(patience));
                return false;
            }
        };
        self.transcript.write(&bytes);
        let tail = &mut self.tails[stream as usize];
        tail.extend_from_slice(&bytes);
        if tail.len() > 2 * TAIL_BYTES {
            tail.drain(..tail.len() - TAIL_BYTES);
        }
        self.finished_at = match self.reader.read(stream, &bytes, monitor) {
            Progress::Working => None,
            Progress::Finished => self.finished_at.or(Some(Instant::now())),
        };
        true
    }

    pub(super) fn ask_to_stop(&mut self) -> bool {
        self.reader.ask_to_stop()
    }

    pub(super) fn finished_since(&self) -> Option<Instant> {
        self.finished_at
    }

    /// Reads what is left, and gives the end of each stream.
    pub(super) fn finish(mut self, monitor: &mut dyn Monitor) -> (String, String) {
        let mut chunks_left = 4 * CHUNKS_IN_FLIGHT + 4096;
        while chunks_left > 0 && self.closed_at.is_none() && self.pump(LAST_WAIT, monitor) {
            chunks_left -= 1;
        }
        // A last line may lack its line break.
        self.reader.read(Stream::Out, b"\n", monitor);
        self.transcript.close(&self.tails);
        self.tails.map(|tail| String::from_utf8_lossy(&tail).into_owned()).into()
    }
}
