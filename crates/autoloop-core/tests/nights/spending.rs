//! `--reserve` and `--plan-model`.

use autoloop_core::memory::Turn;
use autoloop_core::ports::{Clock, Request, Session, UsageWindow};
use autoloop_core::state::{Amendment, Runner, StopReason};
use autoloop_core::{AgentReport, Outcome, Step};

use crate::{Night, broken, diligent};

/// Each session of the first runner uses a further 25% of a window that resets at this time. 40% is reserved.
fn metered(resets_at: &'static str) -> Night {
    let (mut night, mut used) = (Night::of(&["a", "b", "c"]), 0.0);
    night.state.settings.reserve = Some("40%".parse().unwrap());
    night.agent(move |job| {
        if job.runner != Runner::Command {
            return diligent(job);
        }
        used += 25.0;
        let mut session = Session::reporting(&AgentReport::new(Outcome::Done));
        session.windows =
            vec![UsageWindow { name: "weekly".into(), percent_used: used, resets_at: resets_at.parse().unwrap() }];
        Turn::from(session).write(job.item.as_str(), "good")
    })
}

#[test]
fn the_run_ends_before_the_session_that_would_use_the_reserve() {
    let night = metered("2030-01-05T00:00Z").until(9).run();
    assert_eq!((night.files(), night.reason()), ("a b".into(), StopReason::Unavailable));
    assert!(night.report().headline.contains("50% of the weekly limit is used, and --reserve keeps 40% for you"));
}

#[test]
fn a_window_that_resets_by_the_deadline_may_be_used_up() {
    let night = metered("2030-01-02T03:00Z").until(9).run();
    assert_eq!((night.files(), night.world.now().hour()), ("a b c".into(), 22));
}

#[test]
fn with_no_deadline_the_run_waits_for_the_reset_or_takes_the_fallback() {
    let night = metered("2030-01-02T03:00Z").run();
    assert_eq!((night.files(), night.world.now().hour()), ("a b c".into(), 3));
    let mut night = metered("2030-01-02T03:00Z");
    night.state.settings.fallback = Some(Runner::Gemini);
    let night = night.run();
    assert_eq!((night.jobs.borrow()[2].runner, night.world.now().hour()), (Runner::Gemini, 22));
}

#[test]
fn the_strong_model_takes_only_the_last_of_several_attempts() {
    for (attempts, expected) in [(1, "small"), (3, "small small large")] {
        let mut night = Night::of(&["a"]).agent(|job| broken(&format!("try{}", job.iteration)));
        let settings = &mut night.state.settings;
        (settings.model, settings.plan_model, settings.attempts) =
            (Some("small".into()), Some("large".into()), Some(attempts));
        let models: Vec<_> = night.run().jobs.borrow().iter().map(|job| job.model.clone().unwrap()).collect();
        assert_eq!(models.join(" "), expected);
    }
}

#[test]
fn a_smaller_reserve_ends_the_wait_for_the_larger() {
    let night = metered("2030-01-05T00:00Z");
    let mut engine = night.start();
    assert!((0..20).any(|_| matches!(engine.step().unwrap(), Step::Waiting { .. })));
    drop(engine);
    let mut amendment = Amendment::default();
    amendment.settings.reserve = Some("0".parse().unwrap());
    night.world.request(Request::Resume(Box::new(amendment)));
    let night = night.carry_on();
    assert_eq!((night.files(), night.world.now().day()), ("a b c".into(), 1));
}
