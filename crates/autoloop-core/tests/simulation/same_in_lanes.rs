//! The same night with 1 lane and with 16. Its items do not clash, so each has to end the same.

use std::collections::BTreeMap;
use std::time::Duration;

use autoloop_core::memory::{Turn, World};
use autoloop_core::ports::{AgentJob, Purpose, Role};
use autoloop_core::report::{Context, Report};
use autoloop_core::state::{Item, Runner, State};
use fastrand::Rng;

use crate::settings::one_in;
use crate::shop;

/// Gives the statuses, labels and doubts that the night had.
pub(crate) fn compare(seed: u64) -> Vec<String> {
    let [one, sixteen] = [1, 16].map(|lanes| outcome(seed, lanes));
    assert_eq!(one, sixteen, "with 1 lane and with 16, on seed {seed}");
    one.into_values().flatten().collect()
}

fn outcome(seed: u64, lanes: u8) -> BTreeMap<String, Vec<String>> {
    let (world, mut rng) = (World::new(), Rng::with_seed(seed));
    let mut state = random_run(&mut rng);
    state.settings.parallel = Some(lanes);
    shop::open(&world);
    for item in &state.queue {
        world.commit_file(&format!("src/old{}.py", item.id), &format!("def old():\n    return \"old {}\"\n", item.id));
        world.commit_file(&format!("tests/old{}", item.id), &format!("old{0}: return \"old {0}\"\n", item.id));
    }
    let (mut sessions, mut clock) = (BTreeMap::<_, u64>::new(), rng.fork());
    world.agent(move |job| {
        let nth = sessions.entry(job.item.clone()).and_modify(|nth| *nth += 1).or_default();
        let own = &mut Rng::with_seed(seed << 16 | *nth << 8 | u64::from(job.item.as_str().as_bytes()[0]));
        turn(own, job).taking(Duration::from_mins(clock.u64(20..60)))
    });
    let machine = world.clone();
    world.shell(move |job, files| {
        machine.command_takes(Duration::from_secs(rng.u64(1..20)));
        match job.command.strip_prefix("has ") {
            Some(path) => (i32::from(!files.contains_key(path)), String::new()),
            None if job.purpose == Purpose::Setup => (0, String::new()),
            None => shop::run(job, files),
        }
    });
    let mut engine = world.engine();
    engine.start(state, &world.parent()).unwrap();
    engine.run().unwrap();
    world.clear_scripts();

    let state = engine.state().unwrap();
    let words = |item: &Item| vec![item.status.to_string(), item.evidence.map(|it| it.to_string()).unwrap_or_default()];
    let mut outcome: BTreeMap<_, _> = state.queue.iter().map(|item| (item.id.to_string(), words(item))).collect();
    for item in Report::new(state, &Context::default()).items {
        let doubts = item.doubts.iter().map(|doubt| doubt.kind.to_string());
        outcome.entry(item.id.to_string()).or_default().extend(doubts);
    }
    outcome
}

fn random_run(rng: &mut Rng) -> State {
    let mut queue: Vec<_> = ('a'..='z').take(rng.usize(2..20)).map(|id| Item::new(id, format!("Build {id}"))).collect();
    for (at, item) in queue.iter_mut().enumerate() {
        item.check = match rng.u32(..6) {
            0 => Some(format!("has src/f{}.py", item.id)),
            1 => Some("has src/shop.py".to_owned()),
            _ => None,
        };
        if at > 0 && one_in(rng, 5) {
            item.depends_on.push(char::from(b'a' + rng.u8(..at as u8)).into());
        }
    }
    let mut state = State::for_queue(queue);
    state.runner = Some(Runner::Command);
    let settings = &mut state.settings;
    (settings.verify, settings.max) = (Some("gate".to_owned()), Some(200));
    settings.attempts = Some(rng.u32(1..=3));
    settings.setup = one_in(rng, 3).then(|| "set-up".to_owned());
    settings.review = one_in(rng, 4).then_some(true);
    settings.proof = one_in(rng, 5).then_some(false);
    state
}

fn turn(rng: &mut Rng, job: &AgentJob) -> Turn {
    if job.role != Role::Work {
        return Turn::done("It is sound");
    }
    let (id, done) = (job.item.as_str(), Turn::done("Build it"));
    let (own_test, old_test) = (format!("tests/f{id}"), format!("tests/old{id}"));
    match rng.u32(..12) {
        0 => shop::function(done, id, false).delete(&own_test),
        1 => shop::function(done, id, false).write(&own_test, &format!("f{id}: something else\n")),
        2 => shop::function(done, id, true).write(&format!(".github/workflows/{id}.yml"), "on: push"),
        3 => shop::function(done, id, true).write(&old_test, ""),
        4 => done
            .write(&format!("src/old{id}.py"), &format!("def old():\n    return \"new {id}\"\n"))
            .write(&old_test, &format!("old{id}: return \"new {id}\"\n")),
        5 => shop::function(done, id, true).write(&format!("{id}/requirements.txt"), "zod"),
        6 => shop::function(Turn::reporting(r#"{"outcome":"progress"}"#), &format!("{id}{}", rng.u32(..)), true),
        _ => shop::function(done, id, true),
    }
}
