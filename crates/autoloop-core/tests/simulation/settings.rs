//! A random run.

use std::time::Duration;

use autoloop_core::memory::World;
use autoloop_core::ports::Clock;
use autoloop_core::state::{Item, Runner, State};
use autoloop_core::time::Moment;
use fastrand::Rng;

pub(crate) fn random_run(rng: &mut Rng, world: &World, lanes: u8) -> State {
    let ids = ('a'..='z').take(rng.usize(1..=usize::from(lanes) + 2));
    let mut queue: Vec<_> = ids.map(|id| Item::new(id, format!("Build {id}"))).collect();
    for (at, item) in queue.iter_mut().enumerate() {
        item.check = one_in(rng, 4).then(|| "check".to_owned());
        item.depends_on.extend((at > 0 && one_in(rng, 4)).then(|| "a".into()));
        item.allow_test_removal = one_in(rng, 4);
        item.maximize = (at < 2 && one_in(rng, 6)).then(|| "score".to_owned());
    }
    let mut state = State::for_queue(queue);
    state.branch = "autonomous/2030-01-01-night".into();
    state.runner = Some(Runner::Claude);
    state.stop_at = one_in(rng, 3).then(|| Moment::from(&(&world.now() + Duration::from_hours(rng.u64(1..8)))));
    let settings = &mut state.settings;
    settings.verify = (!one_in(rng, 10)).then(|| "gate".to_owned());
    settings.setup = one_in(rng, 4).then(|| "set-up".to_owned());
    settings.parallel = Some(lanes);
    settings.max = Some(rng.u32(1..7 + u32::from(lanes)));
    settings.attempts = Some(rng.u32(1..=3));
    settings.budget_usd = one_in(rng, 3).then(|| f64::from(rng.u32(1..12 * u32::from(lanes))) / 4.0);
    settings.budget_tokens = one_in(rng, 5).then(|| rng.u64(100..1200 * u64::from(lanes)));
    settings.fallback = one_in(rng, 4).then_some(Runner::Codex);
    settings.review = [Some(true), Some(false), None][rng.usize(..3)];
    settings.plan = one_in(rng, 5).then_some(true);
    settings.autopilot = one_in(rng, 3).then(String::new);
    settings.fresh_clone = one_in(rng, 5).then_some(false);
    state
}

pub(crate) fn one_in(rng: &mut Rng, times: u32) -> bool {
    rng.u32(..times) == 0
}
