//! How many tests a gate ran, read from its output as that arrives.

mod junit;
mod lines;

pub use crate::data::state::counts::TestCounts;
use crate::data::text;

/// No runner's summary is longer than this, so the rest of a line is never stored.
const LINE_BYTES: usize = 1024;

/// Counts tests in a stream of output, in constant memory.
#[derive(Debug, Default)]
pub struct Tally {
    line: Vec<u8>,
    reader: lines::Reader,
    reports: Option<TestCounts>,
}

impl Tally {
    /// Takes the next piece of output, cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(&piece[..piece.len().min(LINE_BYTES - self.line.len())]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Takes a JUnit XML report. Reports replace whatever the output says.
    pub fn feed_junit(&mut self, xml: impl std::io::BufRead) {
        *self.reports.get_or_insert_default() += junit::read(xml);
    }

    /// The sum. `None` if nothing in the output was a count.
    pub fn finish(mut self) -> Option<TestCounts> {
        self.end_line();
        self.reports.or(self.reader.finish())
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        // A progress bar redraws its line; only the last drawing counts.
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        if line.contains('\x1b') {
            self.reader.read(text::plain(line).trim_end())
        } else {
            self.reader.read(line)
        }
        self.line.clear();
    }
}
