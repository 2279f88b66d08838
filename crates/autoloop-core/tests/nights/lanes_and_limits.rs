//! Limits, outages and steering hold across lanes.

use autoloop_core::memory::{Call, Turn};
use autoloop_core::ports::{AgentEnd, AgentJob, Clock, Outage, Request};
use autoloop_core::state::{Amendment, Item, StopReason, Tokens};
use autoloop_core::{Halt, Step};

use crate::{Night, diligent, minutes};

const TEN: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];

fn slow(job: &AgentJob) -> Turn {
    diligent(job).taking(minutes(10))
}

/// Makes the request when that many sessions have begun.
fn after_sessions(night: &Night, sessions: usize, requests: Vec<Request>) {
    let (world, jobs, mut requests) = (night.world.clone(), night.jobs.clone(), Some(requests));
    night.world.interfere(move |call| {
        let is_due = call == Call::After("agent") && jobs.borrow().len() == sessions;
        requests.take_if(|_| is_due).into_iter().flatten().for_each(|request| world.request(request));
        Ok(())
    });
}

#[test]
fn no_more_start_than_max_allows() {
    let mut night = Night::of(&TEN).lanes(8).agent(slow);
    night.state.settings.max = Some(3);
    let night = night.run();
    assert_eq!((night.order().as_str(), night.reason()), ("a b c", StopReason::MaxIterations));
}

#[test]
fn the_lanes_share_a_budget_of_dollars() {
    let (mut night, starts) = Night::of(&TEN).lanes(8).timed(|job| slow(job).costing(1.0, Tokens::default()));
    night.state.settings.budget_usd = Some(7.0);
    let night = night.run();
    assert_eq!((night.state.spend().usd, night.reason()), (7.0, StopReason::Budget));
    assert!(starts().starts_with("a@0 b@10 c@10 d@10 e@20"), "{}", starts());
    assert_eq!(
        Vec::from_iter(night.jobs.borrow()[..4].iter().map(|job| job.budget_usd.unwrap())),
        [7.0, 2.0, 2.0, 2.0]
    );
}

#[test]
fn a_session_that_uses_up_its_share_does_not_end_the_run() {
    let mut night = Night::of(&TEN[..3]).lanes(4).agent(|job| match (job.item.as_str(), job.budget_usd.unwrap()) {
        ("b", share) if share < 6.0 => {
            Turn::ending(AgentEnd::OverBudget).costing(share, Tokens::default()).taking(minutes(20))
        }
        _ => slow(job).costing(1.0, Tokens::default()),
    });
    night.state.settings.budget_usd = Some(17.0);
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=gated c=gated");
    assert!(night.log().contains("has used its share of the budget"));
}

#[test]
fn the_lanes_share_a_budget_of_tokens() {
    let mut night = Night::of(&TEN).lanes(8).agent(|job| slow(job).costing(0.0, Tokens::new(100, 0, 0, 0)));
    night.state.settings.budget_tokens = Some(400);
    assert_eq!(night.run().state.spend().tokens.total(), 400);
}

#[test]
fn one_usage_limit_pauses_every_lane_and_they_come_back_one_at_a_time() {
    let night = Night::of(&TEN[..5]).lanes(3);
    let (world, reset) = (night.world.clone(), night.world.timestamp() + minutes(60));
    let (night, starts) = night.timed(move |job| match job.item.as_str() {
        "a" | "b" if world.timestamp() < reset => {
            Turn::ending(AgentEnd::Unavailable(Outage::new("limit", Some(reset))))
        }
        _ => diligent(job).taking(minutes(25)),
    });
    let night = night.run();
    // That `c` finishes during the limit does not lift it.
    assert_eq!(starts(), "a@0 b@0 c@0 a@60 b@70 d@80 e@85");
    assert_eq!(night.state.iteration, 5);
}

#[test]
fn a_gate_that_goes_down_costs_no_lane_an_attempt_or_a_session() {
    let night = Night::of(&TEN[..4]).lanes(4).agent(slow);
    let (world, evening) = (night.world.clone(), night.world.timestamp());
    night.world.commands(move |_, _| !(5..40).contains(&world.timestamp().duration_since(evening).as_mins()));
    let night = night.run();
    assert_eq!((night.order().as_str(), night.files().as_str()), ("a b c d", "a b c d"));
    assert!(!night.log().contains("Attempt 1"));
}

#[test]
fn a_lost_login_lets_the_other_lanes_finish_and_starts_no_more() {
    let night = Night::of(&TEN).lanes(3).agent(|job| match job.item.as_str() {
        "b" => Turn::ending(AgentEnd::NeedsAttention("log in".into())),
        _ => slow(job),
    });
    let night = night.run();
    assert_eq!((night.files().as_str(), night.reason()), ("a c", StopReason::NeedsAttention));
}

#[test]
fn cancel_finishes_what_is_in_flight_and_cancel_now_keeps_it() {
    for (request, landed, kept) in [(Request::Cancel, "a b c", 0), (Request::CancelNow, "", 3)] {
        let night = Night::of(&TEN).lanes(3).agent(slow);
        after_sessions(&night, 3, vec![request]);
        let night = night.run();
        assert_eq!(
            (night.files().as_str(), night.world.kept().len(), night.reason()),
            (landed, kept, StopReason::Cancelled)
        );
    }
}

#[test]
fn skip_and_add_reach_a_run_whose_lanes_are_busy() {
    let night = Night::of(&TEN[..4]).lanes(2).agent(slow);
    let requests = vec![Request::Skip { item: "c".into() }, Request::AddFirst { item: Box::new(Item::new("z", "Z")) }];
    after_sessions(&night, 2, requests);
    assert_eq!(night.run().order(), "a b z d");
}

#[test]
fn a_pause_lets_the_lanes_finish_and_the_run_goes_on_with_another_number() {
    let (night, starts) = Night::of(&TEN[..6]).lanes(2).timed(slow);
    after_sessions(&night, 2, vec![Request::Pause]);
    let mut engine = night.start();
    while !matches!(engine.step().unwrap(), Step::Waiting { .. }) {}
    assert_eq!(night.files(), "a b");
    let mut amendment = Amendment::default();
    amendment.settings.parallel = Some(4);
    night.world.request(Request::Resume(Box::new(amendment)));
    engine.run().unwrap();
    assert_eq!(starts(), "a@0 b@0 c@10 d@10 e@10 f@10");
}

#[test]
fn a_shutdown_keeps_every_lanes_edits_for_one_lane_to_finish() {
    let night = Night::of(&TEN[..3]).lanes(3).agent(|job| slow(job).write(&format!("by-{}", job.iteration), "good"));
    let mut engine = night.start();
    assert_eq!(engine.poll(std::time::Duration::ZERO).unwrap(), None);
    engine.halt_handle().halt(Halt::Suspend);
    assert_eq!(engine.step().unwrap(), Step::Suspended);
    let mut amendment = Amendment::default();
    amendment.settings.parallel = Some(1);
    night.world.request(Request::Resume(Box::new(amendment)));
    let night = night.carry_on();
    assert_eq!(night.files(), "a b by-1 by-2 by-3 by-4 by-5 by-6 c");
    assert!(!night.prompt(3).contains("AUTOLOOP_LANE"));
}

#[test]
fn a_tick_spends_one_iteration_whatever_the_lanes() {
    let night = Night::of(&TEN).lanes(4).agent(slow);
    night.start().tick().unwrap();
    assert_eq!(night.order(), "a");
}
