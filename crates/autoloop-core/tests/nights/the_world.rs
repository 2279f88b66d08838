//! Failures that are not the item's: a gate that is down, and tests that failed before the run.

use std::time::Duration;

use autoloop_core::memory::Turn;
use autoloop_core::ports::{Clock, Request};
use autoloop_core::state::{Amendment, StopReason};

use crate::Night;
use crate::shop::{self, CODE, discount, shop};

/// The gate's database goes away during the second item, for this long.
fn outage(length: Duration) -> Night {
    let night = shop(&["a", "b", "c"]).agent(|job| Turn::done("Add").write(job.item.as_str(), "new"));
    let (world, mut since) = (night.world.clone(), None);
    night.world.shell(move |job, files| {
        since = since.or(files.contains_key("b").then(|| world.timestamp()));
        let is_down = since.is_some_and(|since| world.timestamp() < since + length);
        if is_down { (1, "connection refused".into()) } else { shop::run(job, files) }
    });
    night
}

#[test]
fn the_run_waits_for_a_gate_that_is_red_on_the_tip_and_pays_no_agent_meanwhile() {
    let night = outage(Duration::from_hours(1)).run();
    assert_eq!((night.statuses().as_str(), night.order().as_str()), ("a=gated b=gated c=gated", "a b b c"));
    assert!(night.log().contains("has its attempts back"));
}

#[test]
fn a_gate_that_stays_down_ends_the_run_and_blames_no_item() {
    for night in [outage(Duration::from_hours(20)), outage(Duration::from_hours(20)).until(2)] {
        let night = night.run();
        assert_eq!(
            (night.statuses().as_str(), night.reason()),
            ("a=gated b=in_progress c=open", StopReason::Unavailable)
        );
        assert!(night.report().headline.contains("connection refused") && !night.state.fails_in_fresh_clone());
        night.world.pass(Duration::from_hours(20));
        let mut later = Amendment::default();
        later.stop_at = shop(&[]).until(60).state.stop_at;
        night.world.request(Request::Resume(later.into()));
        assert_eq!(night.carry_on().statuses(), "a=gated b=gated c=gated");
    }
}

#[test]
fn with_accepted_failures_only_new_ones_count() {
    let breaks = Turn::done("Break").write("src/shop.py", &CODE.replace("750", "0"));
    let (mends, undoes) = (Turn::done("Mend").write("src/old", "missing"), Turn::done("Undo").delete("src/old"));
    let mut night = shop(&["a", "b", "c", "d"]).turns([discount(), breaks, mends, undoes]);
    night.world.commit_file("tests/old", "old: missing\n");
    (night.state.settings.accept_failing, night.state.settings.attempts) = (Some(true), Some(1));
    let night = night.run();
    assert_eq!(night.statuses(), "a=proven b=blocked c=gated d=blocked");
    assert!(night.prompt(0).contains("may go on failing; no other may: old"));
    assert!(night.report().distrust.concat().contains("after its tests may not have run"));
}

#[test]
fn a_run_that_could_not_repair_its_gate_goes_on_once_the_failures_are_accepted() {
    let night = shop(&["a", "b"]).agent(|job| if job.item.as_str() == "a" { discount() } else { Turn::default() });
    night.world.commit_file("tests/old", "old: missing\n");
    let night = night.run();
    assert_eq!(night.reason(), StopReason::GateRed);
    let mut accepted = Amendment::default();
    accepted.settings.accept_failing = Some(true);
    night.world.request(Request::Resume(accepted.into()));
    assert_eq!(night.carry_on().statuses(), "repair-gate=skipped a=proven b=blocked");
}

#[test]
fn a_known_failure_that_is_gutted_is_not_mended() {
    let mut night = shop(&["a"]).turns([Turn::done("Mend").write("tests/old", "old: def total():\n")]);
    night.world.commit_file("tests/old", "old: missing\n");
    night.state.settings.accept_failing = Some(true);
    assert_eq!(night.run().doubts(), "a:judge_changed");
}
