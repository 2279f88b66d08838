//! Each row of the verdict table, and the order of the queue.

use autoloop_core::memory::Turn;
use autoloop_core::ports::{AgentEnd, Purpose, Role};
use autoloop_core::state::StopReason;

use crate::{Night, broken, diligent, done, progress};

#[test]
fn evidence_is_the_strongest_thing_measured() {
    let mut night = Night::of(&["a", "b", "c"]).turns([done("a"), done("b"), Turn::done("It was there")]);
    night.state.queue[1].check = Some("has b".into());
    let night = night.run();
    assert_eq!(night.statuses(), "a=gated b=checked c=claimed");
    assert!(night.report().headline.starts_with("3 of 3 items done: 1 checked, 1 gated, 1 claimed,"));
}

#[test]
fn without_a_gate_everything_is_claimed() {
    let mut night = Night::of(&["a"]).agent(diligent);
    night.state.settings.verify = None;
    assert_eq!(night.run().statuses(), "a=claimed");
}

#[test]
fn progress_lands_and_resets_the_strikes() {
    let silent_change = Turn::default().write("three", "good");
    let turns = [broken("one"), progress("one"), broken("two"), progress("two"), silent_change, done("four")];
    let night = Night::of(&["a"]).turns(turns).run();
    assert_eq!((night.statuses(), night.state.queue[0].commits().len()), ("a=gated".into(), 4));
}

#[test]
fn the_attempt_after_a_strike_has_the_edits_and_the_failure() {
    let night = Night::of(&["a"]).turns([broken("a").write("helper", "good"), done("a")]).run();
    assert_eq!(night.files(), "a helper");
    assert!(night.prompt(1).contains("a is bad"));
}

#[test]
fn done_with_a_failing_check_is_a_strike_and_the_second_blocks() {
    let mut night = Night::of(&["a", "b"]).turns([done("wrong"), done("also-wrong"), done("b")]);
    night.state.queue[0].check = Some("has a".into());
    let night = night.run();
    assert_eq!((night.statuses(), night.files()), ("a=blocked b=gated".into(), "b".into()));
    let kept = &night.world.kept()[night.report().open[0].kept.as_ref().unwrap()];
    assert!(kept.files.contains_key("wrong") && kept.files.contains_key("also-wrong"));
}

#[test]
fn an_agent_that_fails_before_it_reports_lands_nothing_and_loses_nothing() {
    for end in [AgentEnd::Failed("exited with code 1".into()), AgentEnd::TimedOut, AgentEnd::WentSilent] {
        let night = Night::of(&["a"]).turns([Turn::ending(end).write("half", "good"), done("a")]).run();
        assert_eq!((night.files(), night.state.queue[0].commits().len()), ("a half".into(), 1));
        assert!(night.log().contains("Attempt 1 of 2 failed"));
    }
}

#[test]
fn blocked_and_needs_decision_block_at_once() {
    let asks = Turn::reporting(r#"{"outcome":"needs_decision","decisions":["Drop v1?"]}"#).write("b", "good");
    let night = Night::of(&["a", "b"]).turns([Turn::reporting(r#"{"outcome":"blocked"}"#), asks]).run();
    assert_eq!((night.statuses(), night.files()), ("a=blocked b=blocked".into(), String::new()));
    assert_eq!((night.state.iteration, night.report().decisions), (2, vec!["Drop v1?".to_owned()]));
}

#[test]
fn a_formatting_gate_is_verified_again_and_a_restless_one_is_a_strike() {
    for (restless, expected) in [(false, "a=gated"), (true, "a=blocked")] {
        let night = Night::of(&["a"]).agent(diligent);
        night.world.shell(move |job, files| {
            assert_eq!(job.purpose, Purpose::Gate);
            if let Some(text) = files.get_mut("a").filter(|text| restless || !text.ends_with(';')) {
                text.push(';');
            }
            files.insert("coverage.xml".into(), String::new());
            (0, String::new())
        });
        let night = night.run();
        assert_eq!(night.statuses(), expected);
        let tip = night.world.history().pop().unwrap().files;
        assert_eq!(tip.get("a").map(String::as_str), (!restless).then_some("good;"));
        assert!(!tip.contains_key("coverage.xml"));
    }
}

#[test]
fn current_comes_first_and_dependencies_wait() {
    let mut night = Night::of(&["a", "b", "c", "d"]).agent(diligent);
    night.state.current = Some("c".into());
    night.state.queue[0].depends_on = vec!["d".into()];
    assert_eq!(night.run().order(), "c b d a");
}

#[test]
fn an_item_that_never_finishes_yields_to_the_others() {
    let endless = |job: &autoloop_core::ports::AgentJob| match job.item.as_str() {
        "a" => progress(&job.iteration.to_string()),
        _ => diligent(job),
    };
    let night = Night::of(&["a", "b", "c"]).agent(endless).run();
    assert_eq!((night.statuses(), night.reason()), ("a=in_progress b=gated c=gated".into(), StopReason::MaxIterations));
}

#[test]
fn added_items_follow_their_parent_up_to_a_cap() {
    let mut night = Night::of(&["a", "z"]).agent(|job| {
        let add: Vec<_> = (0..12).map(|nth| format!("Part {nth} of {}", job.item)).collect();
        Turn::reporting(&serde_json::json!({"outcome": "done", "add": add}).to_string())
    });
    night.state.settings.max = Some(1000);
    let night = night.run();
    assert!(night.order().starts_with("a a.1 a.1.1 "));
    assert_eq!((night.state.queue.len(), night.reason()), (52, StopReason::QueueEmpty));
}

#[test]
fn a_red_gate_is_repaired_first_or_stops_the_run() {
    let red = |ids: &[&str]| {
        let night = Night::of(ids);
        night.world.commit_file("old", "bad");
        night
    };
    let night = red(&["a", "b"]).turns([done("old"), done("a"), done("b")]).run();
    assert_eq!(night.statuses(), "repair-gate=gated a=gated b=gated");
    assert!(night.prompt(0).contains("old is bad"));
    assert_eq!(red(&["a"]).turns([done("old")]).run().statuses(), "a=gated");

    let night = red(&["a", "b"]).agent(|_| Turn::done("It passes for me")).run();
    assert_eq!((night.statuses(), night.reason()), ("repair-gate=blocked a=open b=open".into(), StopReason::GateRed));
}

#[test]
fn a_struck_out_item_is_planned_anew_once() {
    let night = Night::of(&["a"]).until(8).agent(|job| match (job.role, job.item.as_str()) {
        (Role::Plan, _) => Turn::reporting(r#"{"outcome":"done","add":["Easy","Hard"]}"#).write("stray", "good"),
        (_, "a.1") => diligent(job),
        _ => broken("x"),
    });
    let night = night.run();
    assert_eq!((night.order(), night.files()), ("a a a a.1 a.2 a.2".into(), "a.1".into()));
    assert_eq!(Night::of(&["a"]).agent(|_| broken("x")).run().order(), "a a", "no deadline, no planning");
}

#[test]
fn a_commit_made_during_an_iteration_is_part_of_what_is_gated() {
    let night = Night::of(&["a"]);
    let world = night.world.clone();
    let night = night.agent(move |job| {
        world.commit_file("theirs", if job.iteration == 1 { "bad" } else { "good" });
        diligent(job)
    });
    let night = night.run();
    assert_eq!((night.state.iteration, night.files()), (2, "a theirs".into()));
    assert!(night.log().contains("Adopted 1 commit"));
}

#[test]
fn the_next_attempt_is_told_that_a_report_was_ignored() {
    let night = Night::of(&["a"]).turns([Turn::reporting(r#"{"outcome":"Done!"#).write("a", "good"), done("b")]).run();
    assert!(night.prompt(1).contains("Its report was ignored, because it is not JSON"), "{}", night.prompt(1));
    assert!(night.log().contains("- The agent's report was ignored: it is not JSON"), "{}", night.log());
}
