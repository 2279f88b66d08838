//! Which tests a gate ran and how they did, read from its output as that arrives.

mod coverage;
mod highlights;
mod junit;
mod lines;
pub(crate) mod lost;
mod names;
mod rspec;

use crate::data::state::Measurement;
pub use crate::data::state::counts::TestCounts;
pub use crate::data::state::reach::Coverage;
use crate::data::text;

/// No runner's summary is longer than this, so the rest of a line is never stored.
const LINE_BYTES: usize = 1024;

/// Reads tests from a stream of output. Its memory grows with their number, and not with the output.
#[derive(Debug, Default)]
pub struct Tally {
    line: Vec<u8>,
    bytes: u64,
    reader: lines::Reader,
    names: names::Reader,
    highlights: highlights::Reader,
    reports: Option<(TestCounts, names::Names)>,
}

impl Tally {
    /// Takes the next piece of output, cut anywhere.
    pub fn feed(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len() as u64;
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(&piece[..piece.len().min(LINE_BYTES - self.line.len())]);
            if piece.ends_with(b"\n") {
                self.end_line();
            }
        }
    }

    /// Takes a JUnit XML report. Reports replace whatever the output says.
    pub fn feed_junit(&mut self, xml: impl std::io::BufRead) {
        let (counts, names) = self.reports.get_or_insert_default();
        *counts += junit::read(xml, names, &mut self.highlights);
    }

    /// Takes the names in RSpec's JSON report.
    pub fn feed_rspec(&mut self, json: impl std::io::BufRead) {
        rspec::read(json, &mut self.names.found);
    }

    /// The sum. `None` if nothing in the output was a count.
    pub fn finish(self) -> Option<TestCounts> {
        self.describe(Measurement::new("", None, std::time::Duration::ZERO, "")).tests
    }

    /// The lines of the output that say what went wrong: those of each failed test, or a build's first error.
    pub fn failures(self) -> String {
        self.describe(Measurement::new("", None, std::time::Duration::ZERO, "")).highlights
    }

    /// Gives `run` the counts of its tests, their names, and what the output says of the failures.
    #[must_use]
    pub fn describe(mut self, mut run: Measurement) -> Measurement {
        self.end_line();
        let printed = || Some((self.reader.finish()?, self.names.found));
        if let Some((counts, names)) = self.reports.or_else(printed) {
            run.tests = Some(counts);
            (run.passed_tests, run.failed_tests) = names.matching(counts);
        }
        run.printed = self.bytes;
        run.highlights = self.highlights.finish(run.failures() > 0);
        run
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&self.line);
        // A progress bar redraws its line; only the last drawing counts.
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        let plain = line.contains('\x1b').then(|| text::plain(line)).or_else(|| go_event(line));
        let line = plain.as_deref().unwrap_or(line).trim_end();
        let is_count = self.reader.read(line);
        let result = self.names.read(line);
        self.highlights.read(line, result, is_count);
        self.line.clear();
    }
}

/// The line that `go test -json` wraps in an event.
fn go_event(line: &str) -> Option<String> {
    let event: serde_json::Value = serde_json::from_str(Some(line).filter(|line| line.starts_with('{'))?).ok()?;
    Some(event.get("Action").and(event["Output"].as_str().or(Some("")))?.to_owned())
}
