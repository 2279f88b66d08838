//! Counts of tests, read from what real runners printed. `record.sh` makes the recordings.
#![allow(clippy::disallowed_methods, reason = "the recordings are files")]

use autoloop_core::counts::{Tally, TestCounts};
use proptest::prelude::*;

const RUNNERS: &str =
    "cargo nextest pytest pytest-quiet unittest go go-json jest vitest mocha node-tap node-spec tap maven";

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
    for runner in RUNNERS.split(' ') {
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
