//! The promises, over arbitrary nights and a death at every instant.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::{Files, Turn};
use autoloop_core::paths::{RECORD_DIR, STATE_FILE};
use autoloop_core::ports::{AgentEnd, AgentJob, Branch, Outage};
use autoloop_core::state::{self, Evidence, Status, Strictness, Tokens};
use autoloop_core::{Step, import};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{Night, broken, done, progress};

const MOVES: u8 = 13;

fn turn(which: u8, job: &AgentJob, call: usize) -> Turn {
    let path = format!("{}-{call}", job.item);
    let failed = |end| Turn::ending(end).write(&path, "good");
    match which {
        0..=2 => done(&path).delete("trouble"),
        3 => progress(&path),
        4 => broken("trouble").write(&path, "good"),
        5 => Turn::default(),
        6 => Turn::done("Nothing to do"),
        7 => failed(AgentEnd::TimedOut),
        8 => failed(AgentEnd::Unavailable(Outage::new("limit", None))).costing(0.1, Tokens::default()),
        9 => Turn::reporting(r#"{"outcome":"needs_decision"}"#).write(&path, "good"),
        10 => Turn::reporting(&format!(r#"{{"outcome":"done","add":["After {path}"]}}"#)),
        11 => done(&path).write(STATE_FILE, r#"{"iteration":0}"#),
        _ => failed(AgentEnd::Unavailable(Outage::new("limit", None))),
    }
}

fn product(files: &Files) -> Files {
    files.iter().filter(|(path, _)| !path.starts_with(RECORD_DIR)).map(|(a, b)| (a.clone(), b.clone())).collect()
}

/// Plays a night, dying after each of `lives` instants, checks the promises, and says how many instants it took.
fn play(moves: &[u8], lives: &[u64], has_deadline: bool) -> u64 {
    let (written, passed) = (Rc::new(RefCell::new(BTreeSet::new())), Rc::new(RefCell::new(BTreeSet::new())));
    let owned = moves.to_vec();
    let (mut script, writes) = (owned.into_iter().chain(std::iter::repeat(0)).enumerate(), written.clone());
    let night = Night::of(&["a", "b", "c"]).agent(move |job| {
        let (call, which) = script.next().unwrap();
        if job.role == autoloop_core::ports::Role::Work && ![5, 6, 10].contains(&which) {
            writes.borrow_mut().insert(format!("{}-{call}", job.item));
        }
        turn(which, job, call).taking(Duration::from_mins(40))
    });
    let night = if has_deadline { night.until(8) } else { night };
    let (mut world, passes) = (night.world.clone(), passed.clone());
    world.commands(move |_, files| {
        let is_good = !files.contains_key("trouble");
        passes.borrow_mut().extend(is_good.then(|| product(files)));
        is_good
    });

    let mut lives = lives.iter();
    for restarts in 0.. {
        assert!(restarts < 100, "the run does not end");
        lives.next().inspect(|life| world.crash_at(world.instants() + **life));
        let mut engine = world.engine();
        let started = world.tip().unwrap().is_some() || engine.start(night.state.clone(), &world.parent()).is_ok();
        if started && matches!(engine.run(), Ok(Step::Ended(_))) {
            break;
        }
    }
    world.crash_at(u64::MAX);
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
    assert!(has_deadline || night.state.iteration <= 20);
    let done = night.state.queue.iter().filter(|item| item.status == Status::Done).count();
    assert!(night.report().headline.starts_with(&format!("{done} of ")));
    if lives.len() == 0 && moves.len().is_multiple_of(4) {
        assert_eq!(state::validate(&night.state.to_json(), Strictness::Strict), []);
    }
    world.instants()
}

#[test]
fn a_death_before_and_after_every_effect() {
    let moves = [4, 0, 8, 12, 3, 7, 4, 10, 9];
    let instants = play(&moves, &[], true);
    assert!(instants > 100);
    for instant in 1..=instants {
        play(&moves, &[instant], true);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_night_keeps_the_promises(
        moves in prop::collection::vec(0..MOVES, 0..24),
        lives in prop::collection::vec(1..60u64, 0..8),
        has_deadline: bool,
    ) {
        play(&moves, &lives, has_deadline);
    }

    #[test]
    fn any_task_gives_a_plain_branch_name_and_reaches_the_agent(task in "\\PC{1,80}(\n\\PC{0,40})?") {
        prop_assume!(!task.trim().is_empty());
        let name = autoloop_core::branch_name(jiff::civil::date(2030, 1, 1), &task, |_| false);
        let topic = name.strip_prefix("autonomous/2030-01-01-").unwrap();
        prop_assert!(!topic.is_empty() && topic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-'));
        let mut night = Night::of(&["task"]).agent(|_| done("a"));
        night.state.goal = Some(task.clone());
        prop_assert!(night.run().prompt(0).contains(task.trim_end_matches('\n')));
    }

    #[test]
    fn any_list_gives_unique_ids_or_an_error(text in r"([ \t]{0,3}([-*]|1\.|###)? ?(\[[ xX-]?\]|```|Task 1:)? ?(T1|1\.1|é)? ?\w{0,3}\r?\n){0,12}") {
        if let Ok(imported) = import::read(&text) {
            prop_assert!(!imported.state.queue.is_empty() && imported.state.check().is_ok());
        }
    }
}
