//! Counts of tests, read from what real runners printed. `record.sh` makes the recordings.
#![allow(clippy::disallowed_methods, reason = "the recordings are files")]

use autoloop_core::counts::{Tally, TestCounts};
use autoloop_core::state::Measurement;
use proptest::prelude::*;

const RUNNERS: &str = "cargo nextest pytest pytest-quiet unittest go go-json jest vitest mocha node-tap node-spec tap maven bun bun-colour rspec minitest pytest-named unittest-named jest-named vitest-named test-unit deno";
/// When their tests do not build, it is the compiler or the interpreter that speaks.
const NEVER_BROKEN: [&str; 2] = ["ctest", "phpunit"];

fn recording(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/runners/recorded/{name}.txt", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn count(output: &[u8], chunk: usize) -> Option<TestCounts> {
    let mut tally = Tally::default();
    output.chunks(chunk).for_each(|piece| tally.feed(piece));
    tally.finish()
}

#[test]
fn every_runner_is_read_however_its_output_is_cut_up() {
    for runner in RUNNERS.split(' ').chain(NEVER_BROKEN) {
        let output = recording(&format!("{runner}-mixed"));
        let with_crlf = String::from_utf8_lossy(&output).replace('\n', "\r\n").into_bytes();
        for (output, chunk) in [(&output, 1), (&output, 1 << 16), (&with_crlf, 7)] {
            assert_eq!(count(output, chunk), Some(TestCounts::new(2, 1, 1)), "{runner}");
        }
    }
}

#[test]
fn a_build_error_is_not_a_failed_test() {
    let printed = RUNNERS.split(' ').map(|runner| (runner, count(&recording(&format!("{runner}-broken")), 4096)));
    let mut junit = Tally::default();
    junit.feed_junit(recording("junit-broken").as_slice());
    for (runner, counts) in printed.chain([("junit", junit.finish())]) {
        assert_eq!(counts.map(|counts| (counts.failed, counts.broken)), Some((0, true)), "{runner}");
    }
}

#[test]
fn several_suites_are_summed() {
    let output = ["cargo", "pytest", "jest", "go"].map(|runner| recording(&format!("{runner}-mixed"))).concat();
    assert_eq!(count(&output, 4096), Some(TestCounts::new(8, 4, 4)));
}

#[test]
fn junit_reports_replace_the_output() {
    let mut tally = Tally::default();
    tally.feed(b"ok 1\n1..1\n");
    tally.feed_junit(recording("junit-mixed").as_slice());
    assert_eq!(tally.finish(), Some(TestCounts::new(2, 1, 1)));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(4), failure_persistence: None, ..Default::default() })]

    #[test]
    fn noise_does_not_change_a_count(noise in "[a-zé \\x1b\\[\n]{0,300}", chunk in 1..200usize) {
        let output = [noise.as_bytes(), b"\n", &recording("cargo-mixed")].concat();
        prop_assert_eq!(count(&output, chunk), Some(TestCounts::new(2, 1, 1)));
    }
}

#[test]
fn every_runner_that_names_its_tests_is_read_by_name() {
    for (runner, failing) in [
        ("cargo", "c"),
        ("nextest", "app::more::c"),
        ("pytest-named", "test_app.py::T::test_c"),
        ("unittest-named", "test_app.T.test_c"),
        ("go", "TestC"),
        ("go-json", "TestC"),
        ("jest-named", "c"),
        ("vitest-named", "app.test.js > c"),
        ("mocha", "c"),
        ("node-tap", "c"),
        ("node-spec", "c"),
        ("bun", "c"),
        ("bun-colour", "c"),
        ("minitest", "T#test_c"),
        ("tap", "3"),
        ("deno", "c"),
        ("ctest", "c"),
    ] {
        let mut tally = Tally::default();
        tally.feed(&recording(&format!("{runner}-mixed")));
        assert_eq!(failed(tally), serde_json::json!([failing]), "{runner}");
    }
    let mut tally = Tally::default();
    tally.feed_junit(recording("junit-mixed").as_slice());
    assert_eq!(failed(tally), serde_json::json!(["test_app.T::test_c"]));
}

fn failed(tally: Tally) -> serde_json::Value {
    serde_json::json!(tally.describe(Measurement::new("gate", Some(1), Default::default(), "")))["failed_tests"].take()
}

/// Written from the documentation, and not recorded.
#[test]
fn both_summaries_of_dotnet_are_read() {
    let short =
        "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - App.dll (net8.0)";
    let long = "  Failed App.T.C [4 ms]\nTotal tests: 4\n     Passed: 2\n     Failed: 1\n    Skipped: 1\n Total time: 1 Seconds";
    for output in [short, long] {
        assert_eq!(count(output.as_bytes(), 64), Some(TestCounts::new(2, 1, 1)), "{output}");
    }
}

#[test]
fn a_todo_of_node_is_a_skip() {
    assert_eq!(count(b"# pass 1\n# fail 0\n# skipped 0\n# todo 2\n", 64), Some(TestCounts::new(1, 0, 2)));
}
