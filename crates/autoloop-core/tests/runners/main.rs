//! Counts of tests, read from what real runners printed. `record.sh` makes the recordings.
#![allow(clippy::disallowed_methods, reason = "the recordings are files")]

use autoloop_core::counts::{Tally, TestCounts};
use autoloop_core::state::Measurement;
use proptest::prelude::*;

const RUNNERS: &str = "cargo nextest pytest pytest-quiet unittest go go-json jest vitest mocha ava node-tap node-spec tap maven bun bun-colour rspec minitest pytest-named unittest-named jest-named vitest-named test-unit deno";
/// When their tests do not build, it is the compiler or the interpreter that speaks.
const NEVER_BROKEN: [&str; 4] = ["ctest", "phpunit", "playwright", "mix"];
/// Each runs two packages at once, and puts a label before every line.
const TASK_RUNNERS: [&str; 5] = ["turbo", "lerna", "pnpm", "berry", "bun-filter"];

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
    for runner in RUNNERS.split(' ').chain(NEVER_BROKEN).chain(TASK_RUNNERS) {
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
        ("ava", "c"),
        ("node-tap", "c"),
        ("node-spec", "c"),
        ("bun", "c"),
        ("bun-colour", "c"),
        ("minitest", "T#test_c"),
        ("tap", "3"),
        ("deno", "c"),
        ("ctest", "c"),
        ("mix", "test c (AppTest)"),
        ("turbo", "c"),
        ("pnpm", "c"),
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
fn the_summaries_of_dotnet_swift_and_newer_elixirs_are_read() {
    let short =
        "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - App.dll (net8.0)";
    let long = "  Failed App.T.C [4 ms]\nTotal tests: 4\n     Passed: 2\n     Failed: 1\n    Skipped: 1\n Total time: 1 Seconds";
    let platform = "passed A (1ms)\nfailed C (1s 4ms)\n\nTest run summary: Failed!\n  App.dll (net10.0|x64) failed (1s)\n\n  \
        total: 4\n  failed: 1\n  succeeded: 2\n  skipped: 1\n  duration: 1s 321ms\nfailed: 7";
    let swift = "Test Case '-[App.T testA]' passed (0.001 seconds).\nTest Case 'T.testD' skipped (0.0 seconds)\n\
        \t Executed 2 tests, with 1 test skipped and 0 failures (0 unexpected) in 0.1 (0.1) seconds\n\
        ◇ Test b() started.\n✔ Test b() passed after 0.001 seconds.\n✘ Test \"Is c\" failed after 0.1 seconds with 2 issues.\n\
        ✔ Suite T passed after 0.1 seconds.\n✘ Test run with 2 tests failed after 0.1 seconds with 2 issues.";
    let elixirs =
        ["3 tests, 1 failure (1 excluded)", "Result: 2/3 passed (1/1 doctest, 1/2 tests), 1 skipped\nFailed: 1 test"]
            .map(|summary| format!("Finished in 0.1 seconds (0.1s async, 0.00s sync)\n\n{summary}"));
    for output in [short, long, platform, swift, &elixirs[0], &elixirs[1]] {
        assert_eq!(count(output.as_bytes(), 64), Some(TestCounts::new(2, 1, 1)), "{output}");
    }
}

#[test]
fn a_todo_of_node_is_a_skip() {
    assert_eq!(count(b"# pass 1\n# fail 0\n# skipped 0\n# todo 2\n", 64), Some(TestCounts::new(1, 0, 2)));
}

#[test]
fn every_runner_is_read_under_one_label_or_two() {
    for runner in RUNNERS.split(' ').filter(|runner| *runner != "go-json").chain(NEVER_BROKEN) {
        let output = String::from_utf8_lossy(&recording(&format!("{runner}-mixed"))).into_owned();
        for label in ["@app/web:test: ", "[0] ", "web-1  | ", "all:test: apps/web test: "] {
            let labelled: String = output.lines().map(|line| format!("{label}{line}\n")).collect();
            assert_eq!(count(labelled.as_bytes(), 4096), Some(TestCounts::new(2, 1, 1)), "{label}{runner}");
        }
    }
}

#[test]
fn a_failure_that_a_passing_test_prints_under_a_label_does_not_fail_the_gate() {
    let mut tally = Tally::default();
    tally.feed(b"child: 1 failed in 0.1s\n2 passed in 0.3s\n");
    let run = tally.describe(Measurement::new("gate", Some(0), Default::default(), ""));
    assert_eq!(run.tests, Some(TestCounts::new(2, 0, 0)));
}

#[test]
fn the_reports_of_maven_replace_its_own_counts_and_no_others() {
    let mut tally = Tally::default();
    tally.feed(&[recording("maven-mixed"), recording("jest-mixed")].concat());
    tally.feed_runners_report(recording("junit-mixed").as_slice());
    assert_eq!(tally.finish(), Some(TestCounts::new(4, 2, 2)));
}
