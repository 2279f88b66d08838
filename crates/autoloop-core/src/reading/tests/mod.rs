//! Which tests a gate ran and how they did, read from its output as that arrives.

mod coverage;
mod highlights;
mod junit;
mod lines;
pub(crate) mod lost;
mod names;
mod rspec;
mod stream;
mod summaries;
mod swift;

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
    output: stream::Stream,
    highlights: highlights::Reader,
    reports: Option<(TestCounts, names::Names)>,
    own_reports: Option<(TestCounts, names::Names)>,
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

    /// Takes a JUnit XML report of Maven, Gradle or Playwright. The tests that other runners print count beside it.
    pub fn feed_runners_report(&mut self, xml: impl std::io::BufRead) {
        let (counts, names) = self.own_reports.get_or_insert_default();
        *counts += junit::read(xml, names, &mut self.highlights);
    }

    /// Takes the names in RSpec's JSON report.
    pub fn feed_rspec(&mut self, json: impl std::io::BufRead) {
        rspec::read(json, &mut self.output.names.found);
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
        let mut suites = self.output.finish(self.own_reports.is_some(), run.exit_code == Some(0));
        suites.extend(self.own_reports);
        let suites = self.reports.map_or(suites, |reports| vec![reports]);
        if !suites.is_empty() {
            (run.tests, run.passed_tests, run.failed_tests) = (None, Some(Vec::new()), Vec::new());
        }
        for (counts, names) in suites {
            *run.tests.get_or_insert_default() += counts;
            let (passed, failed) = names.matching(counts);
            run.failed_tests.extend(failed);
            match (&mut run.passed_tests, passed) {
                (Some(all), Some(passed)) => all.extend(passed),
                _ => run.passed_tests = None,
            }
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
        let reading = self.output.read(line, 0);
        self.highlights.read(line, reading.result, reading.is_count);
        self.line.clear();
    }
}

/// The line that `go test -json` wraps in an event.
fn go_event(line: &str) -> Option<String> {
    let event: serde_json::Value = serde_json::from_str(Some(line).filter(|line| line.starts_with('{'))?).ok()?;
    Some(event.get("Action").and(event["Output"].as_str().or(Some("")))?.to_owned())
}

#[cfg(test)]
mod ticks {
    use super::*;

    #[test]
    fn those_of_other_programs_take_no_tests_place_wherever_they_stand() {
        let lines = [" ✓ sums 2ms", " ✓ refunds 1ms", "      Tests  2 passed (2)"];
        for (at, stray) in [(0, "✔ Built"), (0, "✓ Built"), (1, "ok 1 - a suite"), (2, "✔ Saved"), (3, "✓ No problems")]
        {
            let (mut tally, mut output) = (Tally::default(), lines.to_vec());
            output.insert(at, stray);
            tally.feed(output.join("\n").as_bytes());
            let run = tally.describe(Measurement::new("", Some(0), std::time::Duration::ZERO, ""));
            assert_eq!(run.passed_tests.unwrap(), ["sums", "refunds"], "{stray}");
        }
    }
}
