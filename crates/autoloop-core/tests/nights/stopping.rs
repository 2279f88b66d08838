//! Why a run stops, and how it is carried on.

use std::time::Duration;

use autoloop_core::memory::Turn;
use autoloop_core::ports::{AgentEnd, Request};
use autoloop_core::state::{Amendment, StopReason, Tokens};
use autoloop_core::{Halt, Step};

use crate::{Night, diligent, done};

const FIVE: [&str; 5] = ["a", "b", "c", "d", "e"];

#[test]
fn the_iteration_in_flight_finishes_after_the_deadline() {
    let night = Night::of(&FIVE).until(3).agent(|job| diligent(job).taking(Duration::from_hours(2))).run();
    assert_eq!((night.files(), night.reason()), ("a b".into(), StopReason::Deadline));
    assert!(night.report().headline.contains("4h 00m of a planned 3h 00m"));
}

#[test]
fn budgets_hold_across_engines_and_the_rest_is_passed_down() {
    let costly = || Night::of(&FIVE).agent(|job| diligent(job).costing(0.4, Tokens::new(1, 2, 90, 7)));
    let mut night = costly();
    night.state.settings.budget_usd = Some(1.0);
    night.start().tick().unwrap();
    let night = night.carry_on();
    assert_eq!((night.files(), night.reason()), ("a b c".into(), StopReason::Budget));
    assert_eq!(night.jobs.borrow()[1].budget_usd, Some(0.6));

    let mut night = costly();
    night.state.settings.budget_tokens = Some(200);
    assert_eq!(night.run().files(), "a b");
}

#[test]
fn an_agent_that_does_nothing_does_not_burn_the_queue() {
    let night = Night::of(&FIVE).run();
    assert_eq!(night.statuses(), "a=blocked b=blocked c=blocked d=open e=open");
    assert_eq!(night.reason(), StopReason::Stalled);
    night.world.request(Request::Resume(Box::default()));
    assert_eq!(night.agent(diligent).carry_on().files(), "a b c d e");
}

#[test]
fn a_lost_login_stops_at_once_and_leads_the_report() {
    let refused = Turn::ending(AgentEnd::NeedsAttention("the login has expired".into())).write("half", "good");
    let night = Night::of(&["a", "b"]).turns([done("a"), refused, done("b")]).run();
    assert!(night.report().headline.starts_with("Stopped early because the login has expired; 1 of 2"));
    night.world.request(Request::Resume(Box::default()));
    let night = night.carry_on();
    assert_eq!((night.files(), night.state.iteration), ("a b half".into(), 2));
}

#[test]
fn cancel_finishes_the_iteration_and_cancel_now_keeps_its_edits() {
    for (request, files, kept) in [(Request::Cancel, "a", 0), (Request::CancelNow, "", 1)] {
        let night = Night::of(&FIVE);
        let world = night.world.clone();
        let night = night.agent(move |job| {
            world.request(request.clone());
            diligent(job)
        });
        let night = night.run();
        assert_eq!((night.files(), night.world.kept().len()), (files.into(), kept));
        assert_eq!(night.reason(), StopReason::Cancelled);
    }
}

#[test]
fn a_paused_run_starts_nothing_until_it_is_resumed_with_more_room() {
    let mut night = Night::of(&FIVE).agent(diligent);
    night.state.settings.max = Some(2);
    let mut engine = night.start();
    night.world.request(Request::Pause);
    assert!(matches!(engine.step().unwrap(), Step::Waiting { .. }));
    assert!(matches!(night.world.engine().step().unwrap(), Step::Waiting { .. }));
    let mut amendment = Amendment::default();
    amendment.settings.max = Some(4);
    night.world.request(Request::Resume(Box::new(amendment)));
    assert_eq!(night.carry_on().files(), "a b c d");
}

#[test]
fn a_crash_loop_ends_at_the_cap() {
    let night = Night::of(&["a"]);
    let world = night.world.clone();
    let night = night.agent(move |_| {
        world.crash_at(0);
        Turn::default()
    });
    night.start();
    let deaths = (0..100).take_while(|_| night.world.engine().run().is_err()).count();
    let night = night.carry_on();
    assert_eq!((deaths, night.statuses(), night.reason()), (20, "a=in_progress".into(), StopReason::MaxIterations));
}

#[test]
fn a_branch_that_is_checked_out_waits_and_keeps_its_candidate() {
    let night = Night::of(&["a"]);
    let world = night.world.clone();
    let night = night.agent(move |job| {
        world.check_out_branch(true);
        diligent(job)
    });
    let mut engine = night.start();
    assert!(matches!(engine.tick().unwrap(), Step::Waiting { .. }));
    engine.halt_handle().halt(Halt::Cancel);
    assert_eq!((engine.run().unwrap(), night.files()), (Step::Suspended, String::new()));
    night.world.check_out_branch(false);
    let night = night.carry_on();
    assert_eq!((night.statuses(), night.order()), ("a=gated".into(), "a".into()));
}

#[test]
fn the_reviewer_gets_only_what_the_work_left_of_the_budget() {
    for (cost, budgets) in [(0.75, vec![1.0, 0.25]), (1.0, vec![1.0])] {
        let mut night = Night::of(&["a"]).turns([done("a").costing(cost, Default::default()), Turn::done("Sound")]);
        (night.state.settings.review, night.state.settings.budget_usd) = (Some(true), Some(1.0));
        let night = night.run();
        assert_eq!(night.jobs.borrow().iter().filter_map(|job| job.budget_usd).collect::<Vec<_>>(), budgets);
        assert_eq!(night.report().to_text().contains("would have gone over the budget"), cost == 1.0);
    }
}
