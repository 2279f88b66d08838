//! A change that only the user can allow is verified, held, and asked about once.

use autoloop_core::Step;
use autoloop_core::memory::Turn;
use autoloop_core::ports::{Addressee, Request};
use autoloop_core::state::StopReason;

use crate::minutes;
use crate::shop::{discount, shop};

const WORKFLOW: &str = ".github/workflows/ci.yml";

#[test]
fn a_yes_lands_the_held_change_with_no_session_whatever_limit_has_been_reached() {
    let asks = Turn::reporting(r#"{"outcome":"needs_decision","decisions":["May it go?"]}"#);
    let cases = [
        (discount().write(WORKFLOW, "on: push"), 2, "adds .github/workflows/ci.yml (`+ on: push`)", "a=proven"),
        (discount().write("tests/shop", ""), 2, "1 test no longer runs: total", "a=proven"),
        (asks.write("tests/shop", ""), 1, "The agent asks: May it go?", "a=gated"),
    ];
    for (turn, sessions, shown, statuses) in cases {
        let mut night = shop(&["a"]).agent(move |_| turn.clone());
        night.state.settings.max = Some(sessions);
        let night = night.run();
        assert_eq!((night.statuses().as_str(), night.files().as_str()), ("a=blocked", "src/shop.py tests/shop"));
        assert!(
            matches!(&night.report().decisions[..], [one] if one.contains(shown)),
            "{:?}",
            night.report().decisions
        );

        night.world.commit_file("theirs", "new");
        let runs = night.watch();
        let night = night.answer("a", "yes");
        assert_eq!((night.statuses().as_str(), night.jobs.borrow().len()), (statuses, sessions as usize));
        assert!(runs.borrow()[0].1.contains_key("theirs") && night.report().decisions.is_empty());
    }
}

#[test]
fn a_paused_run_ends_at_its_deadline_although_a_change_has_its_yes() {
    let mut night = shop(&["a"]).until(2).agent(|_| discount().write(WORKFLOW, "on: push"));
    night.state.settings.attempts = Some(1);
    let mut engine = night.start();
    assert_eq!(engine.step().unwrap(), Step::Iterated);
    night.world.request(Request::Pause);
    night.world.request(Request::Answer { to: Addressee::Item("a".into()), text: "yes".into() });
    assert!(matches!(engine.step().unwrap(), Step::Waiting { .. }));
    night.world.pass(minutes(120));
    assert_eq!(engine.step().unwrap(), Step::Ended(StopReason::Deadline));
}

#[test]
fn a_change_with_a_secret_or_a_red_gate_is_not_held() {
    let key = ["ghp_", "k3Jd8sLq0Zx7VbN2mWc5Rt9YhG4fPa6EuI1o"].concat();
    for (path, text) in [("src/key", key.as_str()), ("src/shop.py", "")] {
        let turn = discount().write(WORKFLOW, "on: push").write(path, text);
        let night = shop(&["a"]).agent(move |_| turn.clone()).run();
        assert_eq!((night.statuses().as_str(), night.report().decisions.len()), ("a=blocked", 0));
    }
}

#[test]
fn after_a_no_the_change_does_not_land_and_the_user_is_not_asked_again() {
    let night = shop(&["a"]).agent(|_| discount().write(WORKFLOW, "on: push")).run().answer("a", "no, leave CI alone");
    assert_eq!((night.statuses().as_str(), night.report().decisions.len()), ("a=blocked", 0));
    assert!(night.report().to_text().contains("after your no"));
    assert!(night.prompt(2).contains("leave CI alone") && !night.files().contains(WORKFLOW));
}

#[test]
fn a_yes_does_not_cover_what_a_later_session_writes() {
    let mut sessions = 0;
    let night = shop(&["a"]).agent(move |_| {
        sessions += 1;
        discount().write(WORKFLOW, if sessions > 2 { "on: other" } else { "on: push" })
    });
    let night = night.run();
    night.world.commit_file("src/discount.py", "theirs");
    let night = night.answer("a", "yes");
    assert!(!night.files().contains(WORKFLOW) && night.report().decisions[0].contains("on: other"));
}

#[test]
fn only_a_plain_yes_to_its_own_question_lands_a_held_change() {
    let step = Turn::reporting(r#"{"outcome":"progress","decisions":["Tabs?"]}"#).write("step", "");
    let held = || shop(&["a"]).turns([step.clone(), discount().write(WORKFLOW, "on: push"), discount()]).run();
    for (to, answer, lands) in [
        ("d1", "yes", false),
        ("d2", "yes, but run it nightly", false),
        ("d2", "yes, as long as you leave the workflow alone", false),
        ("a", "yes without the workflow", false),
        ("d2", "yes", true),
        ("a", "Yes, please.", true),
    ] {
        assert_eq!(held().answer(to, answer).files().contains(WORKFLOW), lands, "{to} {answer}");
    }
}

#[test]
fn a_change_that_loses_more_tests_than_the_user_saw_is_held_again() {
    let night = shop(&["a"]).agent(|_| Turn::done("Filter").write("filter", ""));
    night.world.shell(|job, files| {
        let mut files = files.clone();
        let is_filtered = files.contains_key("filter");
        files.retain(|path, _| !(is_filtered && path.starts_with("tests/s")));
        crate::shop::run(job, &files)
    });
    night.world.commit_file("tests/other", "other: return 750");
    let night = night.run();
    night.world.commit_file("tests/second", "second: return 750");
    assert!(night.answer("a", "yes").report().decisions[0].contains("2 tests no longer run"));
}
