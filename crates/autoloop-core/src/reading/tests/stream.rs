//! The output of one program. A task runner mixes those of several, and puts a label before each line.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;

use super::lines;
use super::names::{self, Names, Outcome};
use crate::data::state::counts::TestCounts;
use crate::data::text;

/// One task runner may start another.
const MOST_NESTED: usize = 2;
const MOST_LABELS: usize = 5000;

/// `[web]:` of Yarn, `[0]` of concurrently, `web:test:` of Turborepo, `web:` of Nx and Lerna, `apps/web test:` of pnpm
/// and Bun, and `web-1  |` of Docker Compose.
static LABEL: LazyLock<Regex> = LazyLock::new(|| text::pattern(r"^(\[[^\]]+\]:?|\S+:|\S+ \S+:|\S+ +\|)(?: |$)"));

/// Maven marks its own lines, and they are all of one program.
const LOG_LEVELS: [&str; 3] = ["[INFO]", "[WARNING]", "[ERROR]"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Stream {
    counts: lines::Reader,
    pub(super) names: names::Reader,
    labelled: BTreeMap<String, Stream>,
}

/// What one line says.
pub(super) struct Reading {
    pub(super) result: Option<Outcome>,
    pub(super) is_count: bool,
}

impl Stream {
    pub(super) fn read(&mut self, line: &str, depth: usize) -> Reading {
        let inner = self.read_labelled(line, depth);
        // What looks like a label may as well be the start of a test's name, so this stream reads the line too.
        let is_count = inner.as_ref().is_some_and(|inner| inner.is_count) || self.counts.read(line);
        let result = self.names.read(line).or(inner.and_then(|inner| inner.result));
        if is_count {
            self.names.found.note_count();
        }
        Reading { result, is_count }
    }

    fn read_labelled(&mut self, line: &str, depth: usize) -> Option<Reading> {
        let found = LABEL.find(line).filter(|_| depth < MOST_NESTED)?;
        let (label, rest) = (found.as_str().trim_end(), &line[found.end()..]);
        if let Some(stream) = self.labelled.get_mut(label) {
            return Some(stream.read(rest, depth + 1));
        }
        if LOG_LEVELS.contains(&label) || self.labelled.len() >= MOST_LABELS {
            return None;
        }
        let mut stream = Self::default();
        let reading = stream.read(rest, depth + 1);
        // Most such lines have nothing to do with tests, and take no memory.
        if stream == Self::default() {
            return None;
        }
        self.labelled.insert(label.to_owned(), stream);
        Some(reading)
    }

    /// The tests of each program that counted any. `has_reports` leaves out the runners whose reports were read.
    pub(super) fn finish(self, has_reports: bool, has_succeeded: bool) -> Vec<(TestCounts, Names)> {
        let own = self.counts.finish(has_reports).map(|counts| (counts, self.names.found));
        let labelled = self.labelled.into_values().flat_map(|stream| stream.finish(has_reports, has_succeeded));
        // Beside a runner that has passed, a failure under a label is something that one of its tests printed.
        let is_quoted = has_succeeded && (own.is_some() || has_reports);
        labelled.filter(|(counts, _)| !is_quoted || counts.failed == 0).chain(own).collect()
    }
}
