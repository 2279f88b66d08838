//! The lines in which test runners state their counts.

use super::summaries::{Ava, Dotnet, ExUnit, Playwright, number};
use super::swift;
use crate::data::state::counts::TestCounts;

/// What runners print when tests cannot be built or loaded.
const BROKEN: [&str; 14] = [
    "== Compilation error in file",
    "error: Type checking failed.",
    "(LoadError)",
    "Compilation failed; see the compiler",
    ": error CS",
    "error: could not compile",
    "[build failed]",
    "[setup failed]",
    "Test suite failed to run",
    "Failed Suites",
    "COMPILATION ERROR",
    "Bail out!",
    "Exception during run:",
    "ERROR collecting",
];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Reader {
    sum: Option<TestCounts>,
    /// Those of Maven and Playwright, whose reports say the same and more.
    reported: Option<TestCounts>,
    /// Single TAP results, which a summary that follows them replaces.
    tap: Option<TestCounts>,
    has_tap_plan: bool,
    /// unittest gives its total on one line and the rest on a later one.
    unittest_ran: Option<u32>,
    /// Files that did not load, which the coming summary will count as failed tests.
    unloaded: u32,
    /// node's spec reporter lists its failures a second time after the summary.
    in_recap: bool,
    /// It has a summary that anything might print.
    is_bun: bool,
    ava: Ava,
    dotnet: Dotnet,
    playwright: Playwright,
    ex_unit: ExUnit,
}

impl Reader {
    /// Returns whether the line was a count.
    pub(super) fn read(&mut self, line: &str) -> bool {
        let trimmed = line.trim_start();
        if let Some(result) = tap_result(trimmed) {
            *self.tap.get_or_insert_default() += result;
            return false;
        }
        self.has_tap_plan |= line.strip_prefix("1..").is_some_and(|rest| number(rest).is_some());
        self.note_unloaded(trimmed);
        if let Some(counts) = maven(line).or_else(|| self.playwright.read(line)) {
            *self.reported.get_or_insert_default() += counts;
            return true;
        }
        let counts = go(trimmed)
            .or_else(|| cargo(line))
            .or_else(|| self.node(line))
            .or_else(|| self.unittest(line))
            .or_else(|| self.pytest(line))
            .or_else(|| self.ava.read(line))
            .or_else(|| javascript(trimmed))
            .or_else(|| self.bun(line))
            .or_else(|| ruby(line))
            .or_else(|| self.ex_unit.read(line))
            .or_else(|| deno(line))
            .or_else(|| phpunit(line))
            .or_else(|| ctest(trimmed))
            .or_else(|| self.dotnet.read(trimmed))
            .or_else(|| swift::result(line).map(|(_, counts)| counts))
            .or_else(|| BROKEN.iter().any(|sign| line.contains(sign)).then_some(TestCounts::BROKEN));
        if let Some(counts) = counts {
            *self.sum.get_or_insert_default() += counts;
        }
        counts.is_some_and(|counts| counts != TestCounts::BROKEN)
    }

    pub(super) fn finish(mut self, has_reports: bool) -> Option<TestCounts> {
        if let Some(reported) = self.reported.filter(|_| !has_reports) {
            *self.sum.get_or_insert_default() += reported;
        }
        // Without a plan, a line that starts with "ok" may be anything.
        if let Some(tap) = self.tap.or(Some(TestCounts::default())).filter(|_| self.has_tap_plan) {
            *self.sum.get_or_insert_default() += tap;
        }
        self.sum
    }

    fn note_unloaded(&mut self, line: &str) {
        self.in_recap = (self.in_recap || line == "✖ failing tests:") && !line.starts_with('>');
        let name = line.strip_prefix("✖ ").and_then(|rest| rest.rsplit_once(" (")).map(|(name, _)| name);
        let is_file = name.is_some_and(|name| [".js", ".mjs", ".cjs", ".ts"].iter().any(|end| name.ends_with(end)));
        let of_node = (is_file && !self.in_recap) || (self.tap.is_some() && line.starts_with("exitCode: "));
        let of_python =
            line.contains("ERROR collecting") || (line.starts_with("ERROR: ") && line.contains("._FailedTest"));
        self.unloaded += u32::from(of_node || of_python || line == "# Unhandled error between tests");
    }

    fn without_unloaded(&mut self, counts: TestCounts) -> TestCounts {
        let unloaded = std::mem::take(&mut self.unloaded);
        TestCounts { failed: counts.failed.saturating_sub(unloaded), broken: unloaded > 0, ..counts }
    }

    /// `# pass 2` or `ℹ pass 2`, a line for each kind.
    fn node(&mut self, line: &str) -> Option<TestCounts> {
        let (kind, count) = line.strip_prefix("# ").or(line.strip_prefix("ℹ "))?.split_once(' ')?;
        let count = count.trim().parse().ok()?;
        let counts = match kind {
            "pass" => TestCounts::new(count, 0, 0),
            "fail" => self.without_unloaded(TestCounts::new(0, count, 0)),
            "cancelled" => TestCounts::new(0, count, 0),
            "skipped" | "skip" | "todo" => TestCounts::new(0, 0, count),
            _ => return None,
        };
        (self.tap, self.has_tap_plan) = (None, false);
        Some(counts)
    }

    /// `Ran 4 tests in 0.1s`, and later `FAILED (failures=1, skipped=1)`.
    fn unittest(&mut self, line: &str) -> Option<TestCounts> {
        if let Some(rest) = line.strip_prefix("Ran ").filter(|rest| rest.contains(" test") && rest.contains(" in ")) {
            self.unittest_ran = number(rest);
            return None;
        }
        let ran =
            self.unittest_ran.take_if(|_| ["OK", "FAILED", "NO TESTS RAN"].iter().any(|end| line.starts_with(end)))?;
        let fields = || line.split(['(', ',', ')']).filter_map(|field| field.trim().split_once('='));
        let sum = |names: &[&str]| {
            let wanted = fields().filter(|(name, _)| names.contains(name));
            wanted.filter_map(|(_, count)| number(count)).fold(0, u32::saturating_add)
        };
        let (failed, skipped) =
            (sum(&["failures", "errors", "unexpected successes"]), sum(&["skipped", "expected failures"]));
        Some(self.without_unloaded(TestCounts::new(
            ran.saturating_sub(failed).saturating_sub(skipped),
            failed,
            skipped,
        )))
    }

    /// ` 2 pass`, a line for each kind.
    fn bun(&mut self, line: &str) -> Option<TestCounts> {
        self.is_bun |= line.starts_with("bun test v");
        let (count, kind) = line.strip_prefix(' ').filter(|_| self.is_bun)?.split_once(' ')?;
        match (count.parse().ok()?, kind) {
            (count, "pass") => Some(TestCounts::new(count, 0, 0)),
            (count, "fail") => Some(self.without_unloaded(TestCounts::new(0, count, 0))),
            (count, "skip" | "todo") => Some(TestCounts::new(0, 0, count)),
            _ => None,
        }
    }

    /// `== 1 failed, 2 passed in 0.12s ==`, with or without the rules.
    fn pytest(&mut self, line: &str) -> Option<TestCounts> {
        let (list, time) = line.trim_matches(['=', ' ']).rsplit_once(" in ")?;
        time.split(' ').next()?.strip_suffix('s')?.parse::<f32>().ok()?;
        if list == "no tests ran" {
            return Some(TestCounts::default());
        }
        let is_entry = |entry: &str| number(entry).is_some() && entry.split(' ').count() <= 3;
        let counts = listed(list).filter(|_| list.split(", ").all(is_entry))?;
        Some(self.without_unloaded(counts))
    }
}

/// Sums pairs such as `2 passed` in a list.
fn listed(list: &str) -> Option<TestCounts> {
    let entries = list.split([',', ';', '|']).filter_map(|entry| {
        let mut words = entry.split_whitespace();
        let count = words.next()?.parse().ok()?;
        match words.next()? {
            "passed" | "passing" | "xpassed" => Some(TestCounts::new(count, 0, 0)),
            "failed" | "failing" | "error" | "errors" | "timed" | "exec" => Some(TestCounts::new(0, count, 0)),
            "skipped" | "ignored" | "pending" | "xfailed" | "expected" => Some(TestCounts::new(0, 0, count)),
            "deselected" | "total" | "todo" => Some(TestCounts::default()),
            _ => None,
        }
    });
    entries.reduce(|mut sum, more| {
        sum += more;
        sum
    })
}

/// nextest indents the output of a failed test, whose own `test result` must not count twice.
fn cargo(line: &str) -> Option<TestCounts> {
    match line.strip_prefix("test result: ") {
        Some(rest) => listed(rest.split_once(". ")?.1),
        None => listed(line.trim_start().strip_prefix("Summary [")?.split_once(" run: ")?.1),
    }
}

/// jest, vitest and mocha.
fn javascript(line: &str) -> Option<TestCounts> {
    if let Some((_, rest)) = line.split_once("Tests").filter(|_| line.ends_with(')') || line.ends_with(" total")) {
        return listed(rest.trim_start_matches(':'));
    }
    let words = line.split(" (").next()?;
    let is_mocha = [" passing", " failing", " pending"].iter().any(|end| words.ends_with(end));
    listed(words).filter(|_| is_mocha && words.split(' ').count() == 2)
}

/// The total of a module. The line of each class also has its time.
fn maven(line: &str) -> Option<TestCounts> {
    let (_, rest) = line.split_once("Tests run: ").filter(|_| !line.contains("Time elapsed"))?;
    let field = |name: &str| number(rest.split_once(name)?.1);
    let (failed, skipped) = (field("Failures: ")?.saturating_add(field("Errors: ")?), field("Skipped: ")?);
    Some(TestCounts::new(number(rest)?.saturating_sub(failed).saturating_sub(skipped), failed, skipped))
}

/// RSpec's `4 examples, 1 failure, 1 pending`, and `4 runs, 3 assertions, 1 failures` of minitest and test-unit.
fn ruby(line: &str) -> Option<TestCounts> {
    number(line)?;
    let field = |word: &str| {
        let mut entries = line.split(", ").filter_map(|entry| entry.split_once(' '));
        number(entries.find(|(_, name)| name.trim_end_matches('s') == word)?.0)
    };
    let total = field("example").or(field("assertion").and(field("run").or(field("test"))))?;
    let failed = field("failure")?.saturating_add(field("error").unwrap_or(0));
    let skipped = ["pending", "skip", "omission"].into_iter().filter_map(field).fold(0, u32::saturating_add);
    let counts = TestCounts::new(total.saturating_sub(failed).saturating_sub(skipped), failed, skipped);
    Some(TestCounts { broken: line.contains("outside of examples"), ..counts })
}

/// `ok | 2 passed | 0 failed (4ms)`.
fn deno(line: &str) -> Option<TestCounts> {
    listed(line.strip_prefix("ok | ").or(line.strip_prefix("FAILED | "))?)
}

/// `OK (4 tests, 3 assertions)`, or `Tests: 4, Assertions: 3, Failures: 1, Skipped: 1.`
fn phpunit(line: &str) -> Option<TestCounts> {
    if let Some(rest) = line.strip_prefix("OK (").filter(|rest| rest.contains(" assertion")) {
        return Some(TestCounts::new(number(rest)?, 0, 0));
    }
    let rest = line.strip_prefix("Tests: ").filter(|rest| rest.contains(", Assertions: "))?;
    let sum = |names: [&str; 2]| {
        names.into_iter().filter_map(|name| number(rest.split_once(name)?.1)).fold(0, u32::saturating_add)
    };
    let (failed, skipped) = (sum([", Failures: ", ", Errors: "]), sum([", Skipped: ", ", Incomplete: "]));
    Some(TestCounts::new(number(rest)?.saturating_sub(failed).saturating_sub(skipped), failed, skipped))
}

/// One test of CTest: `1/4 Test #1: name ....   Passed    0.01 sec`.
fn ctest(line: &str) -> Option<TestCounts> {
    let (_, rest) = line.split_once(" Test ").filter(|_| number(line).is_some() && line.ends_with(" sec"))?;
    match rest.trim_start().strip_prefix('#')?.split_once("***") {
        None => Some(TestCounts::new(1, 0, 0)),
        Some((_, how)) if how.starts_with("Skipped") || how.contains("(Disabled)") => Some(TestCounts::new(0, 0, 1)),
        Some(_) => Some(TestCounts::new(0, 1, 0)),
    }
}

/// One test of `go test -v`.
fn go(line: &str) -> Option<TestCounts> {
    match line.strip_prefix("--- ")?.split_once(": ")?.0 {
        "PASS" => Some(TestCounts::new(1, 0, 0)),
        "FAIL" => Some(TestCounts::new(0, 1, 0)),
        "SKIP" => Some(TestCounts::new(0, 0, 1)),
        _ => None,
    }
}

fn tap_result(line: &str) -> Option<TestCounts> {
    let (passed, rest) = line.strip_prefix("not ").map_or((true, line), |rest| (false, rest));
    // Go's line for a package is "ok", two spaces and a tab.
    let rest =
        rest.strip_prefix("ok").filter(|rest| rest.is_empty() || (rest.starts_with(' ') && !rest.starts_with("  ")))?;
    let directive = rest.rsplit_once(" # ").map(|(_, directive)| directive.to_ascii_lowercase()).unwrap_or_default();
    Some(if directive.starts_with("skip") || directive.starts_with("todo") {
        TestCounts::new(0, 0, 1)
    } else {
        TestCounts::new(passed.into(), (!passed).into(), 0)
    })
}
