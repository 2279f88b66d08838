//! Seeded nights with random settings, in which everything goes wrong, checked against the promises.
//!
//! `SEED=N cargo test --test simulation one_night -- --ignored --nocapture` plays one and prints its log.
#![allow(clippy::disallowed_macros, reason = "a night is printed for whoever looks into it")]

mod cast;
mod mishaps;
mod night;
mod promises;
mod same_in_lanes;
mod settings;
mod shop;
mod witness;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Mutex;

const FAILURES_SHOWN: usize = 50;
const PROGRESS_EVERY: u64 = 50_000;

/// Plays the nights on every core, and says in how many each kind of thing was seen.
fn play(seeds: Range<u64>) -> BTreeMap<&'static str, u64> {
    let (seeds, seen, failed) = (Mutex::new(seeds), Mutex::new(BTreeMap::new()), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some(seed) = next() {
                    if seed > 0 && seed % PROGRESS_EVERY == 0 {
                        println!("At seed {seed}.");
                    }
                    let Ok(kinds) = std::panic::catch_unwind(|| night::play(seed, false)) else {
                        let mut failed = failed.lock().unwrap();
                        println!("SEED={seed} broke a promise");
                        failed.push(seed);
                        if failed.len() >= FAILURES_SHOWN {
                            *seeds.lock().unwrap() = 0..0;
                        }
                        continue;
                    };
                    kinds.into_iter().for_each(|kind| *seen.lock().unwrap().entry(kind).or_insert(0) += 1);
                }
            });
        }
    });
    assert_eq!(failed.into_inner().unwrap(), [0; 0], "the nights with these seeds broke a promise");
    seen.into_inner().unwrap()
}

#[test]
fn two_thousand_nights_keep_the_promises() {
    let seen = play(0..2000);
    // A simulation that never gets into trouble shows nothing.
    for kind in promises::SIGNS {
        assert!(seen.get(kind).is_some_and(|nights| *nights >= 5), "too few nights had {kind:?}: {seen:#?}");
    }
}

#[test]
fn a_night_ends_the_same_with_one_lane_and_with_sixteen() {
    let seen: BTreeSet<_> = (0..60).flat_map(same_in_lanes::compare).collect();
    for word in ["proven", "checked", "gated", "blocked", "open", "untested", "check_passed_before", "judge_changed"] {
        assert!(seen.contains(word), "no item was {word}: {seen:?}");
    }
}

#[test]
#[ignore = "takes over an hour of one core; use --release"]
fn a_million_nights_keep_the_promises() {
    let seen = play(seed()..seed() + 1_000_000);
    println!("{seen:#?}");
    assert_eq!(seen.len(), promises::SIGNS.len());
}

#[test]
#[ignore = "for looking into a failure"]
fn one_night() {
    night::play(seed(), true);
}

#[allow(clippy::disallowed_methods, reason = "whoever looks into a night names it")]
fn seed() -> u64 {
    std::env::var("SEED").map_or(0, |seed| seed.parse().unwrap())
}
