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
    if state.seeks_gate() {
        (state.record.gate_since, state.record.ungated_commits) = (Some(gate.item.clone()), state.work_commits());
        // There are no old tests to hold the first change to.
        (state.record.baseline.health, state.record.why_no_gate) = (GateHealth::Empty, None);
    }
    (state.settings.verify, state.settings.setup) = (Some(gate.verify.clone()), gate.setup.clone());
}

/// Whether the run has these commands already.
pub(crate) fn has(state: &State, gate: &NewGate) -> bool {
    (state.settings.gate(), &state.settings.setup) == (Some(&gate.verify), &gate.setup)
}

pub(super) fn land(state: &mut State, trial: &Trial) {
    match &trial.new_gate {
        Some(Ok(gate)) => adopt(state, gate),
        Some(Err(why)) if state.seeks_gate() => state.record.why_no_gate = Some(why.clone()),
        _ => {}
    }
}
