//! What goes wrong at any call of a port: deaths, failures, signals, the remote, the clock, the gate and a person.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use autoloop_core::Halt;
use autoloop_core::memory::{Call, World};
use autoloop_core::ports::{Addressee, Clock, PortError, PortResult, Request};
use autoloop_core::state::Item;

use crate::cast::CONTESTED;
use crate::settings::one_in;
use crate::witness::Witness;

/// A night makes a few thousand. This catches a loop inside one step of the engine.
const MOST_CALLS: u32 = 500_000;

#[derive(Debug, PartialEq, thiserror::Error)]
pub(crate) enum Injected {
    #[error("the engine was killed")]
    Death,
    #[error("the call failed")]
    Failure,
}

pub(crate) fn arrange(world: &World, witness: &Rc<RefCell<Witness>>) {
    let (machine, seen) = (world.clone(), witness.clone());
    world.interfere(move |call| {
        let witness = &mut *seen.borrow_mut();
        witness.calls += 1;
        assert!(witness.calls < MOST_CALLS, "the run does not end");
        if witness.is_dead {
            return Err(PortError::new(Injected::Death));
        }
        if call == Call::After("acknowledge") {
            witness.follow_inbox(&machine.inbox());
        }
        if call == Call::After("write_journal") && witness.unsaved_cost.is_some() {
            let journal = machine.journal();
            if !journal.contains(r#""working""#) && !journal.contains("is_being_reviewed") {
                let saved = witness.unsaved_cost.take().unwrap_or_default();
                witness.cost.usd += saved.usd;
                witness.cost.tokens += saved.tokens;
            }
        }
        // Most of a night's time goes by inside a process or a push.
        let odds =
            if matches!(call, Call::Before("agent" | "command" | "push") | Call::After("agent" | "command" | "push")) {
                6
            } else {
                80
            };
        if call != Call::Before("stop_services") && witness.mishaps_left > 0 && one_in(&mut witness.rng, odds) {
            witness.mishaps_left -= 1;
            befall(witness, &machine, call)?;
        }
        if call == Call::Before("stop_services") {
            witness.services_run = false;
        }
        Ok(())
    });
}

fn befall(witness: &mut Witness, world: &World, call: Call) -> PortResult<()> {
    match witness.rng.u32(..22) {
        0..5 => {
            witness.is_dead = true;
            return Err(PortError::new(Injected::Death));
        }
        5 | 6 => return Err(PortError::new(Injected::Failure)),
        7 | 8 => {
            // While the agent works, even a polite stop ends its session.
            witness.stops += usize::from(call != Call::Before("command") || witness.lanes() > 1);
            world.signal(Halt::Suspend);
        }
        9 => {
            witness.stops += 1;
            world.signal(if witness.rng.bool() { Halt::Cancel } else { Halt::CancelNow });
        }
        10 => {
            // A gate that has ended does not run again.
            if witness.gate_ends_at <= world.timestamp() {
                witness.gate_ends_at = jiff::Timestamp::MIN;
            }
            world.set_clock_back(Duration::from_mins(witness.rng.u64(1..120)));
        }
        11 if witness.has_remote => world.connect_remote(witness.rng.bool()),
        12 if witness.has_remote => {
            let path = format!("elsewhere-{}", witness.mishaps_left);
            if world.commit_on_remote(&path, "theirs") {
                witness.has_remote_commits = true;
                witness.written.insert(path);
            }
        }
        _ if world.history().is_empty() => {}
        11..15 => world.commit_file(CONTESTED, &format!("theirs {}", witness.mishaps_left)),
        15 => {
            let path = format!("person-{}", witness.mishaps_left);
            world.commit_file(&path, "theirs");
            witness.written.insert(path);
        }
        16 => world.check_out_branch(true),
        17 | 18 => witness.gate_is_down_until = world.timestamp() + Duration::from_mins(witness.rng.u64(1..500)),
        _ => steer(witness, world),
    }
    Ok(())
}

/// A person gives one command.
pub(crate) fn steer(witness: &mut Witness, world: &World) {
    let answer = |to, text: &str| Request::Answer { to, text: text.to_owned() };
    let request = match witness.rng.u32(..12) {
        0..3 => {
            witness.added.push(format!("Extra {}", witness.added.len()));
            Request::Add { item: Box::new(Item::new("", witness.added.last().unwrap())) }
        }
        3 | 4 => {
            witness.has_approved = true;
            answer(Addressee::Decision(1), "yes")
        }
        5..7 => answer(Addressee::Decision(1), witness.rng.choice(["nah", "too risky", "no", "hm"]).unwrap()),
        7 => answer(Addressee::Item("a".into()), "Use the other one"),
        8 => Request::Retry { item: "a".into() },
        9 => {
            // A change that awaits its reviewer is stopped if the run ends in the pause.
            witness.stops += 1;
            Request::Pause
        }
        10 => Request::Resume(Box::default()),
        _ => {
            witness.stops += 1;
            if witness.rng.bool() { Request::Cancel } else { Request::CancelNow }
        }
    };
    witness.request(world, request);
}
