//! Usage limits and outages.

use std::time::Duration;

use autoloop_core::limit::{self, Trouble};
use autoloop_core::memory::Turn;
use autoloop_core::ports::{AgentEnd, Clock, Outage, Session};
use autoloop_core::state::{Runner, StopReason};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::{Night, diligent, done};

fn limited(until: Option<&str>) -> Turn {
    Turn::ending(AgentEnd::Unavailable(Outage::new("limit", until.map(|time| time.parse().unwrap()))))
}

fn clock(night: &Night) -> String {
    night.world.now().strftime("%H:%M").to_string()
}

#[test]
fn a_wait_spends_no_strike_iteration_or_commit() {
    let turns = [limited(Some("2030-01-02T01:00Z")).write("half", "good"), limited(None), limited(None), done("a")];
    let night = Night::of(&["a"]).until(9).turns(turns).run();
    assert_eq!((night.files(), night.state.iteration, clock(&night)), ("a half".into(), 1, "01:00".into()));
    assert_eq!(night.world.history().len(), Night::of(&["a"]).agent(diligent).run().world.history().len());
}

#[test]
fn a_reset_after_the_deadline_ends_the_run_now() {
    let night = Night::of(&["a"]).until(9).turns([limited(Some("2030-01-04T01:00Z"))]).run();
    assert_eq!((night.reason(), clock(&night)), (StopReason::Unavailable, "22:00".into()));
    assert!(night.state.is_unfinished() && night.report().headline.contains("resets at 2030-01-04T01:00:00"));
}

#[test]
fn an_outage_with_no_end_backs_off_and_stops_after_six_hours() {
    let night = Night::of(&["a"]).agent(|_| limited(None)).run();
    assert_eq!((night.reason(), night.state.iteration), (StopReason::Unavailable, 0));
    assert!(clock(&night).starts_with("04:0") && (20..50).contains(&night.jobs.borrow().len()));
}

#[test]
fn a_series_of_stated_resets_with_no_work_between_them_ends() {
    let night = Night::of(&["a"]);
    let world = night.world.clone();
    let night = night.agent(move |_| {
        assert!(world.now().year() == 2030 && world.now().month() == 1, "the run waits for ever");
        limited(Some(&(world.timestamp() + Duration::from_hours(2)).to_string()))
    });
    let night = night.run();
    assert_eq!((night.reason(), clock(&night)), (StopReason::Unavailable, "06:00".into()));
}

#[test]
fn a_back_off_keeps_its_length_when_the_clock_is_set_back_and_a_reset_keeps_its_time() {
    for (reset, done_at) in [(None, "19:00"), (Some("2030-01-01T23:00Z"), "23:00")] {
        let night = Night::of(&["a"]).turns([limited(reset), done("a")]);
        night.start().step().unwrap();
        night.world.set_clock_back(Duration::from_hours(3));
        assert_eq!(clock(&night.carry_on()), done_at);
    }
}

#[test]
fn the_fallback_works_until_the_reset() {
    let mut night = Night::of(&["a", "b", "c"]).agent(|job| match (job.runner, job.iteration) {
        (Runner::Claude, 1) => limited(Some("2030-01-01T23:30Z")),
        _ => diligent(job).taking(Duration::from_hours(1)),
    });
    (night.state.runner, night.state.settings.fallback) = (Some(Runner::Claude), Some(Runner::Codex));
    (night.state.settings.model, night.state.settings.review) = (Some("opus".into()), Some(false));
    let night = night.run();
    let used: Vec<_> = night.jobs.borrow().iter().map(|job| (job.runner, job.model.is_some())).collect();
    assert_eq!(used, [(Runner::Claude, true), (Runner::Codex, false), (Runner::Codex, false), (Runner::Claude, true)]);
}

#[test]
fn overage_keeps_the_iteration_and_then_waits() {
    let mut session = Session::default();
    session.report = Some(r#"{"outcome":"done"}"#.into());
    session.rest = Some(Outage::new("overage", Some("2030-01-02T02:00Z".parse().unwrap())));
    let night = Night::of(&["a", "b"]).turns([Turn::from(session).write("a", "good"), done("b")]).run();
    assert_eq!((night.files(), clock(&night)), ("a b".into(), "02:00".into()));
}

#[test]
fn quick_failures_are_spaced_out() {
    let night = Night::of(&["a"]).agent(|_| Turn::ending(AgentEnd::Failed("exited with code 1".into())));
    let mut engine = night.start();
    engine.step().unwrap();
    assert!(matches!(engine.step().unwrap(), autoloop_core::Step::Waiting { .. }));
}

fn classify(now: &str, message: &str) -> String {
    let find_zone = |name: &str| match name {
        "Asia/Tokyo" => TimeZone::posix("JST-9").ok(),
        "Europe/Zurich" => TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").ok(),
        _ => None,
    };
    let now = now.parse::<Timestamp>().unwrap().to_zoned_datetime(TimeZone::UTC);
    match limit::classify(message, &["^the well is dry".to_owned()], &now, find_zone) {
        Some(Trouble::UsageLimit(outage)) => outage.resets_at.map_or("limit".into(), |reset| reset.to_string()),
        Some(Trouble::Transient(_)) => "transient".into(),
        Some(_) => "login".into(),
        None => "none".into(),
    }
}

#[test]
fn the_last_words_of_a_failed_agent() {
    let saturday = "2030-03-30T09:43Z";
    for (now, message, expected) in [
        (saturday, "You've hit your limit · resets 9pm (Asia/Tokyo)", "2030-03-30T12:00:00Z"),
        (saturday, "Session limit reached, resets 12:10am", "2030-03-31T00:10:00Z"),
        (saturday, "You've hit your limit · resets 4am (Europe/Zurich)", "2030-03-31T02:00:00Z"),
        ("2030-03-30T09:03Z", "You've hit your limit · resets 10am (Europe/Zurich)", "2030-03-30T09:00:00Z"),
        (saturday, "Weekly limit reached · resets Tue 8am", "2030-04-02T08:00:00Z"),
        ("2030-12-30T09:00Z", "Weekly limit reached · resets Jan 2, 6am", "2031-01-02T06:00:00Z"),
        (saturday, "You’ve hit your usage limit. Try again at Apr 3rd, 2030 1:05 PM.", "2030-04-03T13:05:00Z"),
        (saturday, "You've hit your usage limit.\nTry again in 1 day 2 hours.", "2030-03-31T11:43:00Z"),
        (saturday, "\x1b[31musage limit reached|1901100000\x1b[0m", "2030-03-30T11:20:00Z"),
        (saturday, "You've hit your limit · resets 9pm (Mars/Olympus)", "limit"),
        (saturday, "the well is dry", "limit"),
        (saturday, "API Error: 529 Overloaded", "transient"),
        (saturday, "Not logged in", "login"),
        (saturday, "You've used 91% of your weekly limit", "none"),
        (saturday, "Context limit reached", "none"),
        (saturday, "Added a rate limit and a quota to the API", "none"),
        (saturday, "usage limit reached\n1\n2\n3\n4\n5\nerror: tests failed", "none"),
    ] {
        assert_eq!(classify(now, message), expected, "{message}");
    }
}

#[test]
fn a_failure_that_may_never_pass_is_waited_out_for_half_an_hour() {
    let doubtful = || Turn::ending(AgentEnd::Unavailable(Outage::doubtful("gremlins")));
    let night = Night::of(&["a"]).until(9).agent(move |_| doubtful()).run();
    assert_eq!((night.reason(), night.state.iteration), (StopReason::NeedsAttention, 0));
    assert!(("22:30".."22:55").contains(&&*clock(&night)) && night.report().headline.contains("gremlins"));
    let late = doubtful().taking(Duration::from_mins(40));
    assert_eq!(Night::of(&["a"]).turns([limited(None), late, doubtful(), done("a")]).run().files(), "a");
}

#[test]
fn items_are_opened_again_only_if_they_all_failed_at_once_in_the_same_words() {
    let failing = |words: &str| Turn::ending(AgentEnd::Failed("exited with code 1".into())).saying(words);
    let alike = Night::of(&["a", "b"]).agent(move |job| failing(&format!("No route (try {})", job.iteration))).run();
    assert_eq!((alike.statuses(), alike.reason()), ("a=open b=open".into(), StopReason::Stalled));
    let turns = [Turn::ending(AgentEnd::Finished), Turn::ending(AgentEnd::Finished)].into_iter();
    let after_idle = Night::of(&["a", "b", "c"]).turns(turns.chain([(); 4].map(|()| failing("No route")))).run();
    assert_eq!(after_idle.statuses(), "a=blocked b=open c=open");
    let unlike = Night::of(&["a", "b"]).agent(move |job| failing(&format!("I cannot do {}", job.item))).run();
    let slow = Night::of(&["a", "b"]).agent(move |_| failing("Out of ideas").taking(Duration::from_mins(5))).run();
    assert_eq!([unlike.statuses(), slow.statuses()], ["a=blocked b=blocked"; 2]);
}

#[test]
fn the_report_says_that_an_outage_lasted_until_the_deadline_or_that_the_fallback_worked() {
    let night = Night::of(&["a"]).until(1).agent(|_| limited(None)).run();
    assert!(night.report().headline.ends_with("at the deadline (--until), with the agent unavailable: limit."));
    let mut night = Night::of(&["a"]).turns([limited(None), done("a")]);
    night.state.settings.fallback = Some(Runner::Aider);
    assert!(night.run().report().to_text().contains("While command was unavailable, aider worked in its place."));
}
