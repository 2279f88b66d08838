//! While the gate is red on the tip, no agent starts, and the tip is tried now and then.

use super::{ending, waiting};
use crate::data::state::StopReason;
use crate::engine::error::{EngineError, Result};
use crate::engine::ledger::Run;
use crate::engine::parts::Parts;
use crate::engine::step::Step;
use crate::policy::schedule::gate_outage::{GateOutage, Move};

pub(super) fn attend(parts: &mut Parts, run: &Run, outage: &GateOutage) -> Result<Step> {
    let (reason, now) = (outage.reason.clone(), parts.clock.timestamp());
    match outage.next(&run.state, now) {
        Move::Wait(until) => waiting::wait(parts, &run.state, reason, Some(until)),
        Move::GiveUp => {
            // Whoever carries the run on has had a chance to mend it.
            parts.journal.change(|entry| entry.gate_outage = Some(GateOutage::new(reason.clone(), now)))?;
            ending::end(parts, StopReason::Unavailable, Some(reason))
        }
        Move::Try { rebuild } => try_tip(parts, run, rebuild).map(|()| Step::Continued),
    }
}

pub(super) fn try_tip(parts: &mut Parts, run: &Run, rebuild: bool) -> Result<()> {
    if rebuild {
        parts.workshop.stop_services();
        parts.workshop.discard()?;
    }
    let mut state = run.state.clone();
    state.settings.gate_retries = Some(0);
    let gate = match parts.workshop.run_gate(&state, &run.tip) {
        Ok(tried) => Some(tried.map(|tried| tried.gate)).filter(|gate| gate.as_ref().is_none_or(|gate| gate.passed())),
        Err(EngineError::SetUp(_)) => None,
        Err(EngineError::Halted) => return Ok(()),
        Err(error) => return Err(error),
    };
    let Some(gate) = gate else {
        let now = parts.clock.timestamp();
        return parts
            .journal
            .change(|entry| entry.gate_outage.iter_mut().for_each(|outage| outage.is_still_down(now, rebuild)));
    };
    parts.verifier.start_from(&mut parts.workshop, &run.state, &run.tip, gate.as_ref())?;
    parts.reporter.note("The gate passes on the run's branch again, so the work goes on.");
    parts.journal.change(|entry| entry.gate_outage = None)
}
