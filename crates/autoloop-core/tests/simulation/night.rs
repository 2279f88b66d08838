//! One night: engines come and go until the run has ended and the person has nothing more to say.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::memory::World;
use autoloop_core::ports::{Clock, Event, Request};
use autoloop_core::{Engine, EngineError, Step};
use fastrand::Rng;

use crate::mishaps::{self, Injected};
use crate::settings::{one_in, random_run};
use crate::witness::Witness;
use crate::{cast, promises, shop};

const MOST_STEPS: u32 = 2000;

struct Night {
    world: World,
    witness: Rc<RefCell<Witness>>,
    is_shown: bool,
    steps: u32,
}

/// Panics at a broken promise. Gives the signs of trouble that the night's log has.
pub(crate) fn play(seed: u64, is_shown: bool) -> Vec<&'static str> {
    let (world, mut rng) = (World::new(), Rng::with_seed(seed));
    // Two nights in three have one lane, and the others take turns at 2 to 16.
    let lanes = if seed % 3 == 2 { (seed / 3 % 15) as u8 + 2 } else { 1 };
    let asked = random_run(&mut rng, &world, lanes);
    let (mishaps_left, has_remote, is_always_limited) = (rng.u32(0..8), rng.bool(), one_in(&mut rng, 50));
    let mut second_thoughts = rng.u32(0..3);
    if has_remote {
        world.connect_remote(true);
    }
    let (has_tests, gates_collide) = (one_in(&mut rng, 4), one_in(&mut rng, 4));
    if has_tests {
        shop::open(&world);
    }
    let witness = Witness {
        rng,
        asked,
        mishaps_left,
        has_remote,
        is_always_limited,
        has_tests,
        gates_collide,
        ..Witness::default()
    };
    let mut night = Night { world, witness: Rc::new(RefCell::new(witness)), is_shown, steps: 0 };
    cast::hire(&night.world, &night.witness);
    mishaps::arrange(&night.world, &night.witness);

    loop {
        if !night.drive() {
            night.between_engines();
        } else if second_thoughts > 0 {
            second_thoughts -= 1;
            mishaps::steer(&mut night.witness.borrow_mut(), &night.world);
            night.witness.borrow_mut().request(&night.world, Request::Resume(Box::default()));
        } else {
            break;
        }
    }
    // One more engine, in peace, takes whatever the person did as the last was leaving.
    night.witness.borrow_mut().mishaps_left = 0;
    night.world.check_out_branch(false);
    while !night.drive() {}
    night.world.clear_scripts();
    promises::in_the_morning(&night.witness.borrow(), &night.world, is_shown)
}

impl Night {
    fn engine(&self, only_steers: bool) -> Engine {
        let mut witness = self.witness.borrow_mut();
        (witness.is_dead, witness.only_steers) = (false, only_steers);
        // The gates of the last engine have ended with it.
        witness.gate_ends_at = jiff::Timestamp::MIN;
        let is_shown = self.is_shown;
        self.world.engine().with_observer(move |event: &Event| {
            if is_shown {
                println!("{}", serde_json::json!(event));
            }
        })
    }

    /// One engine's life. True if it saw the run end.
    fn drive(&mut self) -> bool {
        let mut engine = self.engine(false);
        if self.world.history().is_empty() {
            let asked = self.witness.borrow().asked.clone();
            match engine.start(asked, &self.world.parent()) {
                Ok(()) => {}
                Err(EngineError::Halted) => return false,
                Err(error) => {
                    self.survives(&error);
                    return false;
                }
            }
        }
        loop {
            self.count_step();
            let ticks = self.roll(4);
            match if ticks { engine.tick() } else { engine.step() } {
                Ok(Step::Ended(_)) => return true,
                Ok(Step::Suspended) => return false,
                Ok(Step::Waiting { until, .. }) => self.wait(until),
                Ok(_) => {}
                Err(error) if self.survives(&error) => {}
                Err(_) => return false,
            }
        }
    }

    /// Only what was injected may stop an engine. After a mere failure, the same one may be asked again.
    fn survives(&self, error: &EngineError) -> bool {
        if self.is_shown {
            println!("error: {error}");
        }
        let mut witness = self.witness.borrow_mut();
        witness.gate_ends_at = jiff::Timestamp::MIN;
        witness.has_lost_cost |= witness.unsaved_cost.take().is_some();
        match error {
            EngineError::Port(error) if error.downcast_ref::<Injected>().is_some() => {
                !witness.is_dead && witness.rng.bool()
            }
            EngineError::CannotStart(why) if why.contains("the remote cannot be reached") => {
                self.world.connect_remote(true);
                false
            }
            _ => panic!("the engine failed by itself: {error}"),
        }
    }

    /// The engine may wait for a person only because that person has paused it, or stands on its branch.
    fn wait(&self, until: Option<jiff::Timestamp>) {
        let left =
            until.map(|until| until.duration_since(self.world.timestamp()).max(Default::default()).unsigned_abs());
        self.world.pass(left.unwrap_or(Duration::from_hours(1)));
        if until.is_none() {
            self.witness.borrow_mut().request(&self.world, Request::Resume(Box::default()));
        }
        if self.roll(2) {
            self.world.check_out_branch(false);
        }
    }

    /// With no engine alive, the journal may come to harm, and the person may give a command.
    fn between_engines(&mut self) {
        self.count_step();
        self.world.check_out_branch(false);
        if self.world.history().is_empty() {
            return;
        }
        if self.roll(8) {
            self.witness.borrow_mut().has_lost_journal = true;
            // While the verifier tries another tree, only the journal knows of the change.
            for path in self.world.paths_only_in_journal() {
                self.witness.borrow_mut().written.remove(&path);
            }
            if self.roll(2) { self.world.lose_journal() } else { self.world.damage_journal() }
        }
        if self.roll(2) {
            mishaps::steer(&mut self.witness.borrow_mut(), &self.world);
            let mut engine = self.engine(true);
            let result = if self.roll(2) { engine.take_requests() } else { engine.attend().map(drop) };
            if let Err(error) = result {
                self.survives(&error);
            }
        }
    }

    fn count_step(&mut self) {
        self.steps += 1;
        assert!(self.steps < MOST_STEPS, "the run does not end: {:?} {}", self.world.inbox(), self.world.journal());
    }

    fn roll(&self, times: u32) -> bool {
        one_in(&mut self.witness.borrow_mut().rng, times)
    }
}
