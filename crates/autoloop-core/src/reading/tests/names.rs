//! The lines in which test runners name their tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::swift;
use crate::data::state::counts::TestCounts;
use crate::data::text;

/// With more tests than this, only their counts are known.
const MOST_PASSED: usize = 200_000;
const MOST_FAILED: usize = 1000;
const NAME_CHARS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outcome {
    Passed,
    Failed,
}

/// For each runner, a line that gives one test's result. The name is all the groups, joined.
const LINES: [(Outcome, &str); 29] = [
    // cargo test, whose documentation tests are named without their line
    (Outcome::Passed, r"^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. ok$"),
    (Outcome::Failed, r"^test (.+?)(?: \(line \d+\))?(?: - (?:should panic|compile(?: fail)?))? \.\.\. FAILED$"),
    (Outcome::Failed, r"^---- (.+?)(?: \(line \d+\))? stdout ----$"),
    // nextest
    (Outcome::Passed, r"^ +(?:TRY \d+ )?(?:PASS|LEAK) \[ *[\d.]+s\](?: \(.*?\))? +(\S+) (\S+)$"),
    (Outcome::Failed, r"^ +(?:FAIL|TIMEOUT|SIG[A-Z]+) \[ *[\d.]+s\](?: \(.*?\))? +(\S+) (\S+)$"),
    // pytest
    (Outcome::Passed, r"^PASSED (\S+::.+)$"),
    (Outcome::Passed, r"^XPASS (\S+::[^\s\[]+(?:\[.*?\])?)(?: .*)?$"),
    (Outcome::Failed, r"^(?:FAILED|ERROR) (\S+::[^\s\[]+(?:\[.*?\])?)(?: - .*)?$"),
    // go test
    (Outcome::Passed, r"^ *--- PASS: (\S+)"),
    (Outcome::Failed, r"^ *--- FAIL: (\S+)"),
    // jest, vitest, mocha, AVA, bun and node's own runner
    (Outcome::Passed, r"^\s*(?:✓|✔|√|\(pass\)) (.+?)(?: [(\[]?[\d.]+ ?m?s[)\]]?)?$"),
    (Outcome::Failed, r"^\s*(?:✕|✖|✗|×|\(fail\)) (.+?)(?: [(\[]?[\d.]+ ?m?s[)\]]?)?$"),
    (Outcome::Failed, r"^  ✘ \[fail\]: (.+?)(?: (?:Error thrown in|Rejected promise returned by) test)?$"),
    (Outcome::Failed, r"^  ● (?:.* › )?(.+)$"),
    (Outcome::Failed, r"^ FAIL  (\S+ > .+)$"),
    // TAP
    (Outcome::Passed, r"^\s*ok (?:\d+ (?:- )?(.+)|(\d+))$"),
    (Outcome::Failed, r"^\s*not ok (?:\d+ (?:- )?(.+)|(\d+))$"),
    // minitest
    (Outcome::Passed, r"^(.+#.+) = [\d.]+ s = \.$"),
    (Outcome::Failed, r"^(.+#.+) = [\d.]+ s = [FE]$"),
    (Outcome::Failed, r"^([\w:]+#test_\S+)(?: \[.*\])?:$"),
    // dotnet test
    (Outcome::Passed, r"^  Passed (.+) \[[^\]]*s\]$"),
    (Outcome::Failed, r"^  Failed (.+) \[[^\]]*s\]$"),
    (Outcome::Passed, r"^passed (.+) \((?:\d+(?:[dhms]|ms) ?)+\)$"),
    (Outcome::Failed, r"^failed (?:\(canceled\) )?(.+) \((?:\d+(?:[dhms]|ms) ?)+\)$"),
    // Deno
    (Outcome::Passed, r"^(\S.*) \.\.\. ok \(\S+s\)$"),
    (Outcome::Failed, r"^(\S.*) \.\.\. FAILED(?: \(due to .*\))? \(\S+s\)$"),
    // CTest
    (Outcome::Passed, r"^ *\d+/\d+ Test +#\d+: (.+?) \.+ +Passed "),
    (Outcome::Failed, r"^ *\d+/\d+ Test +#\d+: (.+?) \.+\*\*\*(?:Failed|Timeout|Exception|Not Run +\d)"),
    // Maven, when it writes no reports
    (Outcome::Failed, r"^\[ERROR\] (\S+) +(?:-- )?Time elapsed: .*<<< (?:FAILURE|ERROR)!$"),
];

/// What has the look of a result and is none: a test that is skipped, a heading, or a file that did not load.
const NO_TEST: &str = concat!(
    r"(?i: # (?:skip|todo)\b)|^failing tests:$|^Test suite failed to run$|^Console$|\(\d+ tests?(?: \|.*)?\)$",
    r"|\._FailedTest\b",
    // The summaries of Swift Testing, and Playwright's list, whose names change with their lines.
    r"|^(?:Test run with|Suite) .* passed after |:\d+:\d+ › ",
);

struct Patterns {
    any: regex::RegexSet,
    each: Vec<Regex>,
    no_test: Regex,
    file: Regex,
    unittest: Regex,
    mocha_failure: Regex,
    mocha_summary: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    any: regex::RegexSet::new(LINES.map(|(_, line)| line)).expect("built-in patterns are covered by tests"),
    each: LINES.map(|(_, line)| text::pattern(line)).into(),
    no_test: text::pattern(NO_TEST),
    file: text::pattern(r"^(?:/.*|\S+)\.[cm]?[jt]sx?$"),
    unittest: text::pattern(r"^(FAIL: |ERROR: )?(\w+) \(([\w.]+)\)(?: |$)"),
    mocha_failure: text::pattern(r"^ +\d+\) (.*[^:])$"),
    mocha_summary: text::pattern(r"^  \d+ passing|^Finished in .*async"),
});

#[derive(Debug, Default, PartialEq)]
pub(super) struct Names {
    /// Each with the first character of its line, by which one program's lines differ from another's.
    passed: Vec<(Option<char>, String)>,
    /// How many of them came before the last count.
    counted: usize,
    failed: Vec<String>,
    known_to_fail: BTreeSet<String>,
    /// Node reports its suites as it does its tests, and counts them apart.
    suites: usize,
    /// It also counts a file that ran no test as a test that passed.
    files: usize,
}

impl Names {
    pub(super) fn add(&mut self, outcome: Outcome, name: &str) {
        self.add_marked(outcome, None, name);
    }

    pub(super) fn note_count(&mut self) {
        self.counted = self.passed.len();
    }

    fn add_marked(&mut self, outcome: Outcome, mark: Option<char>, name: &str) {
        let name = text::one_line(name, NAME_CHARS);
        match outcome {
            Outcome::Passed if self.passed.len() < MOST_PASSED => self.passed.push((mark, name)),
            // Most runners name a failure again in their summary.
            Outcome::Failed if self.failed.len() < MOST_FAILED && self.known_to_fail.insert(name.clone()) => {
                self.failed.push(name);
            }
            _ => {}
        }
    }

    /// The tests that passed, if those are all named, and the tests that failed.
    ///
    /// The counts are the authority. Other tools print ticks too: after the summary, in another form, or before the tests.
    pub(super) fn matching(mut self, counts: TestCounts) -> (Option<Vec<String>>, Vec<String>) {
        let passed = (counts.passed as usize).saturating_sub(self.files);
        let wanted = passed.saturating_add(self.suites);
        if self.counted >= wanted {
            self.passed.truncate(self.counted);
        }
        let mut forms = BTreeMap::<_, usize>::new();
        for (mark, _) in &self.passed {
            *forms.entry(*mark).or_default() += 1;
        }
        if let Some((runners, _)) =
            forms.into_iter().filter(|(_, count)| *count >= wanted).max_by_key(|(_, count)| *count)
        {
            self.passed.retain(|(mark, _)| *mark == runners);
        }
        self.passed.drain(..self.passed.len().saturating_sub(wanted));
        let names = Vec::from_iter(self.passed.into_iter().map(|(_, name)| name));
        self.failed.retain(|_| counts.failed > 0);
        ((names.len() >= passed).then_some(names), self.failed)
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct Reader {
    pub(super) found: Names,
    /// unittest names a test when it begins, and what the test prints comes before its `ok`.
    running: Option<String>,
    /// Numbered lines are the failures of mocha or ExUnit if its summary follows them.
    numbered: Vec<String>,
    /// minitest lists a skipped test as it does a failed one, under another heading.
    follows_skip: bool,
}

impl Reader {
    /// Returns the result that the line gives, if it gives one.
    pub(super) fn read(&mut self, line: &str) -> Option<Outcome> {
        if line.is_empty() || std::mem::replace(&mut self.follows_skip, line.ends_with("Skipped:")) {
            return None;
        }
        let (outcome, name) = self.unittest(line).or_else(|| self.mocha(line)).or_else(|| result(line))?;
        if PATTERNS.file.is_match(&name) && name.contains(['/', '\\']) {
            self.found.files += usize::from(outcome == Outcome::Passed);
        } else if !PATTERNS.no_test.is_match(&name) {
            self.found.add_marked(outcome, line.trim_start().chars().next(), &name);
        }
        Some(outcome).filter(|_| !name.contains(" # "))
    }

    fn unittest(&mut self, line: &str) -> Option<(Outcome, String)> {
        if let Some(parts) = PATTERNS.unittest.captures(line) {
            let (test, place) = (&parts[2], &parts[3]);
            let name = if place.ends_with(&format!(".{test}")) { place.to_owned() } else { format!("{place}.{test}") };
            if parts.get(1).is_some() {
                return Some((Outcome::Failed, name));
            }
            self.running = Some(name);
        }
        Some((Outcome::Passed, self.running.take_if(|_| line == "ok" || line.ends_with(" ... ok"))?))
    }

    fn mocha(&mut self, line: &str) -> Option<(Outcome, String)> {
        if let Some(count) = line.strip_prefix("# suites ").or(line.strip_prefix("ℹ suites ")) {
            self.found.suites = self.found.suites.saturating_add(count.parse().unwrap_or(0));
        }
        if PATTERNS.mocha_summary.is_match(line) {
            std::mem::take(&mut self.numbered).iter().for_each(|name| self.found.add(Outcome::Failed, name));
        }
        let name = PATTERNS.mocha_failure.captures(line).filter(|_| self.numbered.len() < MOST_FAILED)?;
        self.numbered.push(name[1].to_owned());
        None
    }
}

fn result(line: &str) -> Option<(Outcome, String)> {
    if let Some((name, counts)) = swift::result(line) {
        let outcome = if counts.failed > 0 { Outcome::Failed } else { Outcome::Passed };
        return (counts.skipped == 0).then(|| (outcome, name.to_owned()));
    }
    let nth = PATTERNS.any.matches(line).into_iter().next()?;
    let groups = PATTERNS.each[nth].captures(line)?;
    let parts: Vec<_> = groups.iter().skip(1).flatten().map(|part| part.as_str()).collect();
    Some((LINES[nth].0, parts.join("::")))
}
