//! How many tests a gate ran, read from its output as that arrives.

mod junit;
mod lines;

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::state::is_default;
use crate::text;

/// No runner's summary is longer than this, so the rest of a line is never stored.
const LINE_BYTES: usize = 1024;

/// The tests of one run of a command, summed over its suites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct TestCounts {
    /// Tests that passed.
    pub passed: u32,
    /// Tests that ran and failed.
    pub failed: u32,
    /// Tests that were skipped, ignored or expected to fail.
    pub skipped: u32,
    /// Some tests could not be built or loaded, and are in none of the counts.
    #[serde(skip_serializing_if = "is_default")]
    pub broken: bool,
}

impl TestCounts {
    pub(crate) const BROKEN: Self = Self { passed: 0, failed: 0, skipped: 0, broken: true };

    /// The counts of a suite that was built and ran.
    pub fn new(passed: u32, failed: u32, skipped: u32) -> Self {
        Self { passed, failed, skipped, broken: false }
    }

    pub(crate) fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, more: Self) {
        self.passed = self.passed.saturating_add(more.passed);
        self.failed = self.failed.saturating_add(more.failed);
        self.skipped = self.skipped.saturating_add(more.skipped);
        self.broken = self.broken || more.broken;
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)?;
        if self.broken { write!(f, ", and some did not build") } else { Ok(()) }
    }
}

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
