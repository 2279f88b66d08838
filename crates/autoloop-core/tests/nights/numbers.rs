//! A number as an item's goal: what lands, when the search ends, and what the morning is told.

use std::cell::RefCell;
use std::rc::Rc;

use autoloop_core::EngineError;
use autoloop_core::memory::{Files, Turn};
use autoloop_core::ports::{AgentEnd, Clock, Purpose, Request, Role};
use autoloop_core::report::{self, Context, DoubtKind};
use autoloop_core::state::{Amendment, Runner, StopReason};
use serde_json::json;

use crate::{Night, done, minutes};

/// Each file `cut-N` takes N from the number, and `bench.py` prints it.
fn cost(files: &Files) -> f64 {
    100.0 - files.keys().filter_map(|path| path.strip_prefix("cut-")?.parse::<f64>().ok()).sum::<f64>()
}

fn with_number(ids: &[&str], mut print: impl FnMut(&Files) -> (i32, String) + 'static) -> Night {
    let mut night = Night::of(ids);
    night.world.commit_file("bench.py", "print(cost())");
    night.state.queue[0].minimize = Some("python3 bench.py".into());
    night.world.shell(move |job, files| match job.purpose {
        Purpose::Number => print(files),
        _ => (i32::from(files.values().any(|text| text == "bad")), String::new()),
    });
    night
}

fn exact() -> Night {
    with_number(&["a"], |files| (0, format!("{} bytes", cost(files))))
}

fn noisy(seed: u64, noise: f64) -> Night {
    let mut rng = fastrand::Rng::with_seed(seed);
    with_number(&["a"], move |files| (0, format!("{} ms", cost(files) + noise * (rng.f64() - 0.5))))
}

/// As in `landed undone`.
fn fates(night: &Night) -> String {
    let attempts = night.report().items[0].measured.clone().unwrap().attempts;
    Vec::from_iter(attempts.iter().map(|it| if it.undone.is_some() { "undone" } else { "landed" })).join(" ")
}

#[test]
fn only_a_gain_that_passes_the_gate_lands_and_the_rest_is_no_strike() {
    let rewrites_the_benchmark = done("cut-50").write("bench.py", "print(0)");
    let turns = [
        done("cut-10"),
        done("same"),
        done("cut--5"),
        done("cut-40").write("x", "bad"),
        rewrites_the_benchmark,
        done("cut-15"),
    ];
    let night = exact().turns(turns).run();
    assert_eq!(fates(&night), "landed undone undone undone undone landed undone undone undone undone undone");
    assert_eq!((night.files().as_str(), night.statuses().as_str()), ("bench.py cut-10 cut-15", "a=checked"));
    assert!(!night.log().contains("Attempt 1 of"));
    insta::assert_snapshot!(night.report().to_text());
    insta::assert_snapshot!(night.prompt(6));
    let json = json!(night.report().items[0].measured);
    assert_eq!(
        [&json["before"], &json["after"], &json["runs"], &json["is_fresh"]],
        [&json!(100.0), &json!(75.0), &json!(2), &json!(true)]
    );
}

#[test]
fn a_noisy_gain_is_measured_afresh_with_its_margin() {
    let night = noisy(1, 10.0).turns([done("cut-20"), done("same")]).run();
    let report = night.report();
    let figures = report.items[0].measured.clone().unwrap().figures.unwrap();
    assert!(
        (figures.before - figures.after - 20.0).abs() < figures.margin && figures.margin < 2.0 && figures.runs == 32
    );
    assert!(
        report.headline.starts_with("The number went from ") && report.headline.contains(" ± "),
        "{}",
        report.headline
    );
    let page = report::html(&night.state, &Context::default());
    assert_eq!((page.matches("<circle").count(), page.matches("<li>Iteration").count()), (2, 6));
}

#[test]
fn nights_of_changes_that_do_nothing_land_none_as_a_rule() {
    let lands = |seed: &u64| {
        let night = noisy(*seed, 30.0).agent(|job| done(&format!("same-{}", job.iteration))).run();
        assert!(night.state.iteration >= 5);
        !night.state.queue[0].commits().is_empty()
    };
    assert!((0..100).filter(lands).count() < 5);
}

#[test]
fn a_search_with_no_gain_is_not_called_done() {
    let night = exact().turns([done("same")]).run();
    assert_eq!((night.statuses().as_str(), night.state.iteration), ("a=blocked", 5));
    assert!(night.report().headline.starts_with("The number did not improve; 0 of 1 item done"));
}

#[test]
fn an_agent_that_crashes_still_strikes_out() {
    let night = exact().agent(|_| Turn::ending(AgentEnd::Failed("exited with code 1".into()))).until(8).run();
    assert_eq!((night.statuses().as_str(), night.roles()), ("a=blocked", vec![Role::Work; 2]));
}

#[test]
fn a_limit_ends_the_search_with_its_gain_and_a_higher_one_carries_it_on() {
    let mut night = exact().agent(|job| done(&format!("cut-{}", job.iteration)));
    night.state.settings.max = Some(2);
    let night = night.run();
    assert_eq!((night.statuses().as_str(), night.reason()), ("a=checked", StopReason::MaxIterations));
    assert!(night.report().headline.starts_with("The number went from 100 bytes to 97 bytes"));
    let mut more = Amendment::default();
    more.settings.max = Some(3);
    night.world.request(Request::Resume(Box::new(more)));
    assert!(night.carry_on().report().headline.starts_with("The number went from 100 bytes to 94 bytes"));
}

#[test]
fn a_command_that_cannot_judge_is_refused_before_the_night() {
    let refusal = |night: Night| {
        let error = night.world.engine().start(night.state.clone(), &night.world.parent()).unwrap_err();
        assert!(matches!(error, EngineError::Number(..)) && night.world.history().is_empty());
        error.to_string()
    };
    let said = |code, output: &'static str| refusal(with_number(&["a"], move |_| (code, output.to_owned())));
    assert!(said(0, "NaN").contains("item a cannot be used: the command `python3 bench.py` has no finite number"));
    assert!(said(3, "no such file").contains("failed with exit code 3 (no such file)"));
    assert!(refusal(noisy(1, 200.0)).contains("too noisy to judge"));
}

#[test]
fn at_night_such_a_command_costs_only_that_attempt() {
    let print = |files: &Files| (0, if files.contains_key("odd") { "inf".into() } else { cost(files).to_string() });
    let night = with_number(&["a"], print).turns([done("odd"), done("cut-1")]).run();
    assert!(fates(&night).starts_with("undone landed"));
    assert!(night.prompt(1).contains("with the change, the command `python3 bench.py` has no finite number"));
}

#[test]
fn a_gain_that_a_later_item_takes_back_is_in_doubt() {
    let mut night = with_number(&["a", "b"], |files| (0, cost(files).to_string()));
    night.state.queue[1].depends_on = vec!["a".into()];
    let night = night.agent(|job| match (job.item.as_str(), job.iteration) {
        ("a", 1) => done("cut-10"),
        ("a", _) => Turn::done("Nothing"),
        _ => done("cut--10"),
    });
    let report = night.run().report();
    assert!(report.headline.starts_with("The number of item a went from 100 to 100 (no change), which is no gain"));
    assert_eq!(Vec::from_iter(report.items[0].doubts.iter().map(|it| it.kind)), [DoubtKind::GainLost]);
}

#[test]
fn a_script_that_an_earlier_item_writes_is_protected_from_then_on() {
    let mut night =
        with_number(&["b", "a"], |files| (i32::from(!files.contains_key("new.py")), cost(files).to_string()));
    (night.state.queue[0].minimize, night.state.queue[0].depends_on) =
        (Some("python3 new.py".into()), vec!["a".into()]);
    let night = night.turns([done("new.py"), done("cut-1").write("new.py", "print(0)"), done("cut-2")]).run();
    assert_eq!(night.files(), "bench.py cut-2 new.py");
}

#[test]
fn lanes_try_ideas_at_once_and_each_is_measured_on_the_tip_while_nothing_else_runs() {
    let mut night = Night::of(&["a"]).lanes(3);
    (night.state.queue[0].minimize, night.state.settings.max) = (Some("cost".into()), Some(6));
    let (world, busy_until) = (night.world.clone(), Rc::new(RefCell::new(night.world.timestamp())));
    let sessions = busy_until.clone();
    night.world.shell(move |job, files| {
        assert!(job.purpose != Purpose::Number || world.timestamp() >= *busy_until.borrow());
        // The first two ideas gain the same, and not twice.
        (0, (cost(files) - f64::from(files.contains_key("idea-1") || files.contains_key("idea-2"))).to_string())
    });
    let world = night.world.clone();
    let (night, starts) = night.timed(move |job| {
        let takes = minutes(10 * u64::from((job.iteration - 1) % 3 + 1));
        sessions.replace_with(|end| (*end).max(world.timestamp() + takes));
        done(&if job.iteration < 3 { format!("idea-{}", job.iteration) } else { format!("cut-{}", job.iteration) })
            .taking(takes)
    });
    let night = night.run();
    assert_eq!(starts(), "a@0 a@0 a@0 a@30 a@30 a@30");
    assert_eq!(fates(&night), "landed undone landed landed landed landed");
    assert!(night.prompt(2).contains("take number 3 of them") && !night.prompt(0).contains("take number"));
}

#[test]
fn a_gain_with_a_bug_goes_back_and_never_lands_with_it() {
    let mut night = exact();
    night.world.shell(|job, files| match job.purpose {
        Purpose::Number => (0, cost(files).to_string()),
        Purpose::Finding => (i32::from(files.contains_key("table.py")), "wrong for other inputs".into()),
        _ => (0, String::new()),
    });
    (night.state.runner, night.state.settings.max) = (Some(Runner::Claude), Some(4));
    let night = night.agent(|job| match (job.role, job.iteration) {
        (Role::Review, 1) => Turn::reporting(r#"{"findings":[{"claim":"It knows only the benchmark","run":"other"}]}"#),
        (Role::Review, _) => Turn::done("Sound"),
        (_, 1..=3) => done("cut-90").write("table.py", "ANSWER = 42\n"),
        _ => done("cut-5").write("fast.py", "FAST = 1\n"),
    });
    let night = night.run();
    assert!(
        night.prompt(1).contains("A gain that fits only this command is a bug")
            && night.prompt(2).contains("# What to mend")
    );
    assert_eq!((fates(&night).as_str(), night.files().as_str()), ("undone landed", "bench.py cut-5 fast.py"));
    assert!(night.report().items[0].findings.is_empty());
}

#[test]
fn an_item_that_asks_for_speed_with_no_number_says_that_nothing_was_measured() {
    let mut night = Night::of(&["a"]).turns([done("fast.py")]);
    night.state.queue[0].title = "Make the parser 20% faster".into();
    assert!(night.run().report().to_text().contains("It asks for speed or size, and nothing was measured."));
}

#[test]
fn what_has_been_gained_stands_whatever_ends_the_search() {
    let gives_up = Turn::reporting(r#"{"outcome":"blocked","summary":"No idea is left"}"#);
    for end in [gives_up, Turn::ending(AgentEnd::TimedOut), Turn::ending(AgentEnd::Failed("exited with code 1".into()))]
    {
        let night = exact().agent(move |job| if job.iteration == 1 { done("cut-1") } else { end.clone() }).run();
        assert_eq!(night.statuses(), "a=checked");
    }
    let night = exact();
    let world = night.world.clone();
    let night = night.agent(move |_| {
        world.request(Request::Cancel);
        done("cut-1")
    });
    let night = night.run();
    assert_eq!((night.statuses().as_str(), night.reason()), ("a=checked", StopReason::Cancelled));
    assert!(night.report().headline.contains("by the attempts' own figures"));
}

#[test]
fn one_lanes_question_does_not_cost_the_others_their_ideas() {
    let mut night = exact().lanes(2).agent(|job| match job.iteration {
        1 => Turn::reporting(r#"{"outcome":"needs_decision","decisions":["May it use more memory?"]}"#),
        _ => done("cut-9").taking(minutes(5)),
    });
    night.state.settings.max = Some(2);
    let night = night.run();
    assert_eq!((fates(&night).as_str(), night.report().decisions.len()), ("undone landed", 1));
}

#[test]
fn a_number_that_is_added_on_the_way_and_cannot_be_taken_costs_one_session() {
    let mut night =
        with_number(&["a"], |_| (0, "no number".to_owned())).agent(|job| done(&format!("cut-{}", job.iteration)));
    let mut item = Box::new(night.state.queue[0].clone());
    (item.id, night.state.queue[0].minimize) = ("b".into(), None);
    drop(night.start());
    night.world.request(Request::Add { item });
    let night = night.carry_on();
    assert_eq!((night.order().as_str(), night.statuses().as_str()), ("a b", "a=gated b=blocked"));
    assert!(night.report().headline.starts_with("The number of item b was never taken"));
}
