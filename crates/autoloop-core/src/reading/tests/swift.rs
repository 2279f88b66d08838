//! The line for each test of XCTest and of Swift Testing. Their summaries count assertions, and repeat for each suite.

use std::sync::LazyLock;

use regex::Regex;

use crate::data::state::counts::TestCounts;
use crate::data::text;

static RESULT: LazyLock<Regex> = LazyLock::new(|| {
    text::pattern(concat!(
        r"^Test [Cc]ase '(.+?)' (passed|failed|skipped) (?:on '.*' )?\([\d.]+ seconds\)",
        r#"|^\S +Test (".*?"|\S+\))(?: \(aka '.*?'\))?(?: with \d+ test cases?)? (passed|failed|skipped)(?: after |[.:])"#,
    ))
});

/// The test's name, and how it did.
pub(super) fn result(line: &str) -> Option<(&str, TestCounts)> {
    let (_, [name, how]) = RESULT.captures(line)?.extract();
    let counts = TestCounts::new((how == "passed").into(), (how == "failed").into(), (how == "skipped").into());
    // On a Mac, XCTest writes `-[App.Tests testSum]`.
    Some((name.strip_prefix("-[").and_then(|name| name.strip_suffix(']')).unwrap_or(name).trim_matches('"'), counts))
}
