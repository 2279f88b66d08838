//! A polite stop, a conflict, a crash of the agent and a damaged journal: each is told from the others.

use autoloop_core::memory::{Call, Turn};
use autoloop_core::ports::{AgentEnd, Request, Role};
use autoloop_core::{Halt, Step};

use crate::{Night, diligent, done};

#[test]
fn a_polite_stop_during_the_gate_pays_no_agent_again() {
    let night = Night::of(&["a"]).agent(diligent);
    let (mut engine, world, mut is_first) = (night.start(), night.world.clone(), true);
    night.world.commands(move |_, _| {
        std::mem::take(&mut is_first).then(|| world.signal(Halt::Suspend));
        true
    });
    assert_eq!(engine.run().unwrap(), Step::Suspended);
    let night = night.carry_on();
    assert_eq!((night.order(), night.statuses(), night.state.iteration), ("a".into(), "a=gated".into(), 1));
    assert!(!night.log().contains("interrupted"), "{}", night.log());
}

#[test]
fn a_conflict_with_a_person_is_no_stop_and_no_strike() {
    let night = Night::of(&["a"]);
    let world = night.world.clone();
    let night = night.agent(move |job| {
        (job.iteration == 1).then(|| world.commit_file("a", "theirs"));
        done("a")
    });
    let (night, said) = (night.run(), ["edits conflict with", "stopped on request", "Strike"]);
    assert_eq!(said.map(|words| night.log().contains(words)), [true, false, false], "{}", night.log());
    assert_eq!(night.statuses(), "a=gated");
}

#[test]
fn a_planner_that_crashed_plans_again() {
    let crash = Turn::ending(AgentEnd::Failed("exited with code 1".into()));
    let plan = Turn::reporting(r#"{"outcome":"done","add":["One","Two"]}"#);
    let mut night = Night::of(&["task"]).turns([crash, plan, done("one"), done("two")]);
    night.state.settings.plan = Some(true);
    let night = night.run();
    assert_eq!(night.roles(), [Role::Plan, Role::Plan, Role::Work, Role::Work]);
    assert!(night.state.is_complete() && night.log().contains("exited with code 1"), "{}", night.log());
}

#[test]
fn a_damaged_journal_is_said_and_its_earlier_entries_still_count() {
    let night = Night::of(&["a"]).agent(diligent);
    let mut engine = night.start();
    night.world.request(Request::Pause);
    assert!(matches!(engine.step().unwrap(), Step::Waiting { until: None, .. }));
    night.world.damage_journal();
    assert!(matches!(night.world.engine().step().unwrap(), Step::Waiting { until: None, .. }));

    night.world.request(Request::Resume(Box::default()));
    let text = night.carry_on().report().to_text();
    assert!(text.contains("journal of the run was damaged") && text.contains("is kept at"), "{text}");
}

#[test]
fn without_a_journal_the_edits_in_the_worktree_are_kept() {
    let night = Night::of(&["a"]).turns([done("half"), done("a")]);
    let mut engine = night.start();
    night.die_at(Call::After("agent"));
    engine.run().unwrap_err();
    night.world.lose_journal();

    let night = night.carry_on();
    let (name, kept) = night.world.kept().pop_first().unwrap();
    assert!(kept.files.contains_key("half") && night.report().to_text().contains(&name));
    assert_eq!(night.files(), "a");
}

#[test]
fn an_error_during_the_gate_is_no_death_however_often_it_comes() {
    let night = Night::of(&["a"]).agent(diligent);
    let mut engine = night.start();
    for _ in 0..3 {
        night.die_at(Call::Before("command"));
        engine.run().unwrap_err();
    }
    engine.run().unwrap();
    let night = night.carry_on();
    assert_eq!((night.order(), night.statuses()), ("a".into(), "a=gated".into()));
    assert!(!night.report().to_text().contains("died"));
}
