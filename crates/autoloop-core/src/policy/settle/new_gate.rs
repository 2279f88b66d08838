//! A run that began without a gate, and finds one.

use crate::data::state::{GateHealth, State};
use crate::policy::judge::trial::{NewGate, Trial};

/// The run as it is once it has this gate.
pub(crate) fn with_gate(state: &State, gate: &NewGate) -> State {
    let mut state = state.clone();
    adopt(&mut state, gate);
    state
}

fn adopt(state: &mut State, gate: &NewGate) {
    (state.settings.verify, state.settings.setup) = (Some(gate.verify.clone()), gate.setup.clone());
    state.record.gate_since = Some(gate.item.clone());
    // There are no old tests to hold the first change to.
    (state.record.baseline.health, state.record.why_no_gate) = (GateHealth::Empty, None);
}

pub(super) fn land(state: &mut State, trial: &Trial) {
    match &trial.new_gate {
        Some(Ok(gate)) => adopt(state, gate),
        Some(Err(why)) => state.record.why_no_gate = Some(why.clone()),
        None => {}
    }
}
