//! One night with every kind of turn, and a death at each of its instants. Random nights are in `simulation`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::{Call, Files, Turn};
use autoloop_core::paths::{RECORD_DIR, STATE_FILE};
use autoloop_core::ports::{AgentEnd, AgentJob, Branch, Outage, Role};
use autoloop_core::state::{self, Evidence, Status, Strictness, Tokens};

use crate::{Night, broken, done, progress};

fn turn(job: &AgentJob, call: usize) -> Turn {
    let path = format!("{}-{call}", job.item);
    let limit = || Turn::ending(AgentEnd::Unavailable(Outage::new("limit", None)));
    let turn = match call {
        0 | 6 => broken("trouble"),
        2 => limit().costing(0.1, Tokens::default()),
        3 => limit(),
        4 => progress(&path),
        5 => Turn::ending(AgentEnd::TimedOut),
        7 => Turn::reporting(r#"{"outcome":"done","add":["One more"]}"#).delete("trouble"),
        8 => Turn::reporting(r#"{"outcome":"needs_decision"}"#),
        _ => done(&path).delete("trouble").write(STATE_FILE, r#"{"iteration":0}"#),
    };
    turn.write(&path, "good")
}

fn product(files: &Files) -> Files {
    files.iter().filter(|(path, _)| !path.starts_with(RECORD_DIR)).map(|(a, b)| (a.clone(), b.clone())).collect()
}

/// Plays the night with a death at one instant, checks the promises, and says how many instants it took.
fn play(death: u64) -> u64 {
    let (written, passed) = (Rc::new(RefCell::new(BTreeSet::new())), Rc::new(RefCell::new(BTreeSet::new())));
    let (mut calls, writes) = (0.., written.clone());
    let night = Night::of(&["a", "b", "c"]).until(8).agent(move |job| {
        let call = calls.next().unwrap();
        writes.borrow_mut().extend((job.role == Role::Work).then(|| format!("{}-{call}", job.item)));
        turn(job, call).taking(Duration::from_mins(40))
    });
    let (mut world, passes) = (night.world.clone(), passed.clone());
    world.commands(move |_, files| {
        let is_good = !files.contains_key("trouble");
        passes.borrow_mut().extend(is_good.then(|| product(files)));
        is_good
    });

    world.crash_at(death);
    let mut engine = world.engine();
    if let Err(error) = engine.start(night.state.clone(), &world.parent()).and_then(|()| engine.run()) {
        assert_eq!(error.to_string(), "simulated crash");
    }
    world.crash_at(u64::MAX);
    if world.tip().unwrap().is_none() {
        night.start();
    }
    let (night, history) = (night.carry_on(), world.history());

    let mut work = Vec::new();
    for (before, commit) in history.iter().zip(&history[1..]) {
        if commit.message.contains("Autoloop-Item") {
            assert!(passed.borrow().contains(&product(&commit.files)), "an ungated tree landed");
            assert_eq!(commit.files[STATE_FILE], before.files[STATE_FILE]);
            work.push(commit.id.clone());
        } else {
            assert_eq!(product(&commit.files), product(&before.files), "a record commit changed the product");
        }
    }
    let mut recorded: Vec<_> = night.state.queue.iter().flat_map(|item| item.commits().to_vec()).collect();
    recorded.sort();
    work.sort();
    assert_eq!(recorded, work);

    let everywhere: Vec<_> = world.kept().into_values().chain(history.last().cloned()).collect();
    for path in written.borrow().iter() {
        assert!(everywhere.iter().any(|commit| commit.files.contains_key(path)), "the edit {path} is lost");
    }
    for item in &night.state.queue {
        assert_eq!(item.status == Status::Done, item.evidence.is_some());
        assert_eq!(item.evidence == Some(Evidence::Gated), item.status == Status::Done && !item.commits().is_empty());
    }
    let log = night.log();
    assert_eq!(log.matches("\n## Iteration ").count(), night.state.iteration as usize);
    assert_eq!(log.matches("\n## Ended ").count(), 1);
    let done = night.state.queue.iter().filter(|item| item.status == Status::Done).count();
    assert!(night.report().headline.starts_with(&format!("{done} of ")));
    assert_eq!(state::validate(&night.state.to_json(), Strictness::Strict), []);
    world.instants()
}

#[test]
fn a_death_before_and_after_every_effect() {
    let instants = play(u64::MAX);
    assert!(instants > 100);
    for instant in 1..=instants {
        play(instant);
    }
}

#[test]
fn a_damaged_journal_does_not_have_a_cut_off_session_paid_for_twice() {
    let limit = Turn::ending(AgentEnd::Unavailable(Outage::new("limit", None))).costing(1.0, Tokens::default());
    let night = Night::of(&["a"]).turns([limit, done("a")]);
    let mut engine = night.start();
    night.die_at(Call::After("advance"));
    engine.run().unwrap_err();
    night.world.damage_journal();
    assert_eq!(night.carry_on().state.spend().usd, 1.0);
}
