//! `add`, `answer` and `retry`, and the plan that `--plan` makes.

use std::cell::Cell;
use std::rc::Rc;

use autoloop_core::memory::{Call, Turn};
use autoloop_core::ports::{Addressee, Branch, Request, Role};
use autoloop_core::state::{Item, StopReason};
use autoloop_core::{SteerError, Step};

use crate::{Night, broken, diligent, done};

fn add(title: &str) -> Request {
    Request::Add { item: Box::new(Item::new("", title)) }
}

/// Item `a` asks a question, `b` fails twice, and both succeed after that.
fn stuck() -> Night {
    let mut failures = 0..2;
    let night = Night::of(&["a", "b"]).agent(move |job| match job.item.as_str() {
        "a" if !job.prompt.contains("Postgres") => {
            Turn::reporting(r#"{"outcome":"needs_decision","decisions":["Which database?"]}"#)
        }
        "b" if failures.next().is_some() => broken("b"),
        _ => diligent(job),
    });
    let night = night.run();
    assert_eq!(night.statuses(), "a=blocked b=blocked");
    night
}

/// Sends one command of each kind to an ended run, whose next engine dies after `life` instants.
fn steer_through_a_death(life: u64) -> u64 {
    let night = stuck();
    let answer = Request::Answer { to: Addressee::Decision(1), text: "Postgres".into() };
    for request in [add("Extra"), answer, Request::Retry { item: "b".into() }, Request::Resume(Box::default())] {
        night.world.request(request);
    }
    let before = night.world.instants();
    night.world.crash_at(before.saturating_add(life));
    night.world.engine().run().ok();
    let lived = night.world.instants() - before;
    night.world.crash_at(u64::MAX);

    let night = night.carry_on();
    assert_eq!(night.files(), "a added-1 b", "death at {life}: {}", night.statuses());
    assert_eq!(night.state.queue.len(), 3);
    let jobs = night.jobs.borrow();
    let prompt = &jobs.iter().rfind(|job| job.item.as_str() == "a").unwrap().prompt;
    assert_eq!(prompt.matches("Answer: Postgres").count(), 1, "{prompt}");
    assert!(night.report().decisions.is_empty());
    lived
}

#[test]
fn a_command_is_applied_once_whenever_the_engine_dies() {
    let instants = steer_through_a_death(u64::MAX);
    assert!(instants > 50);
    for life in 1..=instants {
        steer_through_a_death(life);
    }
}

#[test]
fn a_paused_run_takes_commands_and_stays_paused() {
    let night = Night::of(&["a"]).agent(diligent);
    let mut engine = night.start();
    night.world.request(Request::Pause);
    night.world.request(add("Extra"));
    assert!(matches!(engine.tick().unwrap(), Step::Waiting { .. }));
    assert_eq!((engine.state().unwrap().queue.len(), night.order().as_str()), (2, ""));
}

#[test]
fn a_command_that_cannot_apply_says_why() {
    let mut state = stuck().state;
    assert_eq!(state.addressee("d1").unwrap(), Addressee::Decision(1));
    assert!(matches!(state.addressee("2"), Err(SteerError::NoAddressee(_))));
    assert!(matches!(state.steer(&add(" ")), Err(SteerError::Empty)));
    assert!(matches!(state.steer(&Request::Add { item: Box::new(Item::new("a", "A")) }), Err(SteerError::Taken(_))));
    let retry = Request::Retry { item: "b".into() };
    state.steer(&retry).unwrap();
    assert!(autoloop_core::report::headline(&state, None).contains("(1 blocked, 1 reopened)"));
    assert!(matches!(state.steer(&retry), Err(SteerError::NotBlocked(..))));
}

#[test]
fn a_planned_run_breaks_its_task_down_first() {
    let plan = r#"{"outcome":"done","add":[{"title":"Parse","check":"has one"},{"title":"Print"}]}"#;
    let mut night =
        Night::of(&["task"]).turns([Turn::reporting(plan).write("stray", "good"), done("one"), done("two")]);
    night.state.settings.plan = Some(true);
    let night = night.run();
    assert_eq!(night.roles(), [Role::Plan, Role::Work, Role::Work]);
    assert_eq!(night.files(), "one two");
    assert!(night.state.is_complete() && night.statuses().contains("=checked"), "{}", night.statuses());
}

#[test]
fn the_steps_of_a_plan_may_remove_tests_if_their_item_may() {
    let mut night = Night::of(&["a", "b"]).agent(|job| match job.role {
        Role::Plan => {
            Turn::reporting(&format!(r#"{{"outcome":"done","add":["First of {0}","Second of {0}"]}}"#, job.item))
        }
        _ => diligent(job),
    });
    (night.state.settings.plan, night.state.queue[0].allow_test_removal) = (Some(true), true);
    let queue = night.run().state.queue;
    let allowed: Vec<_> = queue.iter().filter(|item| item.allow_test_removal).map(|item| item.title.as_str()).collect();
    assert_eq!((allowed, queue.len()), (vec!["Build a", "First of a", "Second of a"], 6));
}

/// A run whose engine has died with a change that still needs its reviewer.
fn awaiting_review() -> Night {
    let mut night = Night::of(&["a"]).until(9).agent(diligent);
    night.state.settings.review = Some(true);
    let mut engine = night.start();
    night.die_at(Call::Before("command"));
    engine.run().unwrap_err();
    night
}

fn answer_a() -> Request {
    Request::Answer { to: Addressee::Item("a".into()), text: "Use Postgres".into() }
}

#[test]
fn a_command_that_only_steers_starts_no_reviewer() {
    for request in [add("Extra"), answer_a(), Request::Pause, Request::Cancel] {
        let night = awaiting_review();
        night.world.request(request);
        night.world.engine().take_requests().unwrap();
        night.world.engine().attend().unwrap();
        assert_eq!(night.roles(), [Role::Work]);
    }
}

#[test]
fn no_reviewer_starts_after_a_pause_or_a_cancel_even_behind_an_answer() {
    for (request, reason) in [(Request::Pause, StopReason::Deadline), (Request::Cancel, StopReason::Cancelled)] {
        let night = awaiting_review();
        night.world.request(answer_a());
        night.world.request(request);
        let night = night.carry_on();
        assert_eq!((night.roles(), night.reason(), night.world.inbox()), (vec![Role::Work], reason, vec![]));
        assert!(night.world.kept().values().any(|kept| kept.files.contains_key("a")));
    }
}

#[test]
fn an_item_that_is_added_during_the_last_push_is_in_the_record() {
    let night = Night::of(&["a"]).agent(diligent);
    let (world, mut late) = (night.world.clone(), Some(add("Late")));
    night.world.connect_remote(true);
    night.world.interfere(move |call| {
        let is_last = call == Call::Before("push") && world.history().pop().unwrap().message.contains("end the run");
        late.take_if(|_| is_last).into_iter().for_each(|request| world.request(request));
        Ok(())
    });
    assert_eq!(night.run().statuses(), "a=gated added-1=open");
}

#[test]
fn an_item_that_is_skipped_in_flight_does_not_land_and_keeps_its_edits() {
    for (lanes, during) in [(1, "agent"), (1, "gate"), (2, "agent"), (2, "gate")] {
        let night = Night::of(&["a", "b", "c"]).lanes(lanes);
        let (world, skip) = (night.world.clone(), Rc::new(Cell::new(Some(Request::Skip { item: "a".into() }))));
        let post = move |now: &str| {
            if now == during {
                skip.take().into_iter().for_each(|skip| world.request(skip));
            }
        };
        let in_gate = post.clone();
        night.world.commands(move |_, files| {
            if files.contains_key("a") {
                in_gate("gate");
            }
            true
        });
        let mut night = night.agent(move |job| {
            post("agent");
            diligent(job)
        });
        night.state.queue[1].depends_on = vec!["a".into()];
        let night = night.run();
        assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=skipped b=open c=gated", "c"), "{during}");
        assert!(night.world.kept().values().any(|kept| kept.files.contains_key("a")));
    }
}

#[test]
fn a_skip_holds_wherever_the_engine_had_died() {
    let mut skips = 0;
    for life in 1.. {
        let night = Night::of(&["a"]).agent(diligent);
        let mut engine = night.start();
        night.world.crash_at(night.world.instants() + life);
        engine.run().ok();
        drop(engine);
        night.world.crash_at(u64::MAX);
        if night.files() == "a" {
            break;
        }
        night.world.request(Request::Skip { item: "a".into() });
        let night = night.carry_on();
        assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=skipped", ""), "death at {life}");
        skips += 1;
    }
    assert!(skips > 20);
}

#[test]
fn a_commit_that_a_person_makes_while_the_run_catches_up_with_the_remote_is_not_lost() {
    for moment in 0..20 {
        let night = Night::of(&["a"]).agent(diligent);
        night.world.connect_remote(true);
        night.start();
        Branch::push(&mut night.world.clone()).unwrap();
        assert!(night.world.commit_on_remote("theirs", "good"));
        let (world, mut calls) = (night.world.clone(), 0);
        night.world.interfere(move |_| {
            if calls == moment {
                world.commit_file("mine", "good");
            }
            calls += 1;
            Ok(())
        });
        assert!(night.carry_on().files().contains("mine"), "at call {moment}");
    }
}

#[test]
fn the_order_of_the_queue_decides_after_a_move() {
    let night = Night::of(&["a", "b", "c", "d"]).agent(|job| crate::done(job.item.as_str()));
    drop(night.start());
    night.world.request(Request::Move { item: "a".into(), before: None });
    night.world.request(Request::Move { item: "d".into(), before: Some("b".into()) });
    night.world.request(Request::Move { item: "b".into(), before: Some("b".into()) });
    night.world.request(Request::Move { item: "c".into(), before: Some("gone".into()) });
    assert_eq!(night.carry_on().order(), "d b c a");
}

#[test]
fn items_that_are_opened_again_go_in_the_order_of_the_queue() {
    let answer = Request::Answer { to: Addressee::Decision(1), text: "Postgres".into() };
    let night = stuck();
    let before = night.order();
    for request in [Request::Retry { item: "b".into() }, answer, Request::Resume(Box::default())] {
        night.world.request(request);
    }
    assert_eq!(night.carry_on().order(), format!("{before} a b"));
}

#[test]
fn an_item_that_is_opened_again_waits_for_the_one_in_progress() {
    let mut turns = 0..;
    let night = Night::of(&["a", "b"]).agent(move |job| match turns.next() {
        Some(0) => Turn::reporting(r#"{"outcome":"needs_decision","decisions":["Which database?"]}"#),
        Some(1) => broken("b"),
        _ => diligent(job),
    });
    night.spend(2);
    night.world.request(Request::Answer { to: Addressee::Decision(1), text: "Postgres".into() });
    assert_eq!(night.carry_on().order(), "a b b a");
}
