//! Summaries that anything might print, and that count only after a line which is the runner's own.

use crate::data::state::counts::TestCounts;

pub(super) fn number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// `dotnet test`, on VSTest or on Microsoft.Testing.Platform.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Dotnet {
    in_summary: bool,
}

impl Dotnet {
    /// `Passed!  - Failed: 0, Passed: 2, Skipped: 1, Total: 3`, or such fields on lines of their own.
    pub(super) fn read(&mut self, line: &str) -> Option<TestCounts> {
        if line.starts_with("Total tests: ") || line.starts_with("Test run summary: ") {
            self.in_summary = true;
            return None;
        }
        if let Some(("Passed" | "Failed" | "Skipped", rest)) = line.split_once("! ") {
            let field = |name: &str| number(rest.split_once(name)?.1.trim_start());
            return Some(TestCounts::new(field("Passed: ")?, field("Failed: ")?, field("Skipped: ")?));
        }
        let (name, value) = line.split_once(": ").filter(|_| self.in_summary)?;
        self.in_summary = !matches!(name, "Total time" | "duration");
        match (name, value.trim().parse().ok()?) {
            ("Passed" | "succeeded", count) => Some(TestCounts::new(count, 0, 0)),
            ("Failed" | "failed", count) => Some(TestCounts::new(0, count, 0)),
            ("Skipped" | "skipped", count) => Some(TestCounts::new(0, 0, count)),
            _ => None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Playwright {
    is_running: bool,
}

impl Playwright {
    /// `  2 passed (1.2s)`, a line for each kind.
    pub(super) fn read(&mut self, line: &str) -> Option<TestCounts> {
        self.is_running |= line.starts_with("Running ") && line.contains(" using ") && line.contains(" worker");
        let (count, kind) = line.strip_prefix("  ").filter(|_| self.is_running)?.split_once(' ')?;
        match (count.parse().ok()?, kind.split(" (").next()?) {
            (count, "passed" | "flaky") => Some(TestCounts::new(count, 0, 0)),
            (count, "failed" | "interrupted") => Some(TestCounts::new(0, count, 0)),
            (count, "skipped" | "did not run") => Some(TestCounts::new(0, 0, count)),
            _ => None,
        }
    }
}

/// AVA, whose summary leaves out the tests that passed once any has failed.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Ava {
    passed: u32,
}

impl Ava {
    /// `  2 tests passed`, a line for each kind.
    pub(super) fn read(&mut self, line: &str) -> Option<TestCounts> {
        if line.starts_with("  ✔ ") {
            self.passed = self.passed.saturating_add(1);
        }
        let (count, kind) = line.strip_prefix("  ")?.split_once(' ')?;
        let (count, passed) = (count.parse().ok()?, self.passed);
        // The second is mocha's, whose ticks are the same.
        if kind.starts_with("test") || kind.starts_with("passing") {
            self.passed = 0;
        }
        match kind {
            "test passed" | "tests passed" => Some(TestCounts::new(count, 0, 0)),
            "test failed" | "tests failed" => Some(TestCounts::new(passed, count, 0)),
            "test skipped" | "tests skipped" | "test todo" | "tests todo" => Some(TestCounts::new(0, 0, count)),
            "uncaught exception" | "uncaught exceptions" => Some(TestCounts::BROKEN),
            _ => None,
        }
    }
}

/// `mix test`.
#[derive(Debug, Default, PartialEq)]
pub(super) struct ExUnit {
    has_finished: bool,
}

impl ExUnit {
    /// `1 doctest, 4 tests, 1 failure, 1 skipped (1 excluded)`, or since Elixir 1.20 `Result: 3/4 passed, 1 skipped`.
    pub(super) fn read(&mut self, line: &str) -> Option<TestCounts> {
        if line.starts_with("Finished in ") {
            self.has_finished = line.contains("async") || line.ends_with(" seconds") || line.ends_with(" on tests)");
            return None;
        }
        if !self.has_finished || number(line.trim_start_matches("Result: ")).is_none() {
            return None;
        }
        self.has_finished = false;
        let sum = |text: &str, is_wanted: &dyn Fn(&str) -> bool| {
            let entries = text.split([',', '(', ')']).filter_map(|entry| entry.trim().split_once(' '));
            let wanted = entries.filter(|(_, kind)| is_wanted(kind));
            wanted.filter_map(|(count, _)| number(count)).fold(0, u32::saturating_add)
        };
        let is_skip = |kind: &str| kind == "skipped" || kind == "excluded";
        let is_failure = |kind: &str| kind.starts_with("failure") || kind == "invalid";
        let (failed, skipped) = (sum(line, &is_failure), sum(line, &is_skip));
        if let Some(result) = line.strip_prefix("Result: ") {
            let passed = number(result)?;
            let ran = result.split(' ').next()?.split_once('/').map_or(Some(passed), |(_, ran)| number(ran))?;
            return Some(TestCounts::new(passed, ran.saturating_sub(passed).saturating_add(failed), skipped));
        }
        // What stands in brackets is not among the tests before it.
        let listed =
            line.split('(').next().filter(|listed| listed.contains(" failure") && !line.contains("example"))?;
        let total = sum(listed, &|kind| !is_skip(kind) && !is_failure(kind));
        Some(TestCounts::new(total.saturating_sub(failed).saturating_sub(sum(listed, &is_skip)), failed, skipped))
    }
}
