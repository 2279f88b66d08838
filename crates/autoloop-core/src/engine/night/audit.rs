//! At the end of a run: the evidence of every finished item, tried again on the tip.

use crate::data::state::Measurement;
use crate::engine::error::Result;
use crate::engine::ledger::Run;
use crate::engine::measure::audit;
use crate::engine::parts::Parts;
use crate::policy::settle::evidence;

/// `gate` is the gate on the tip, if it has just run.
pub(super) fn audit(parts: &mut Parts, run: &mut Run, mut gate: Option<Measurement>, lanes: usize) -> Result<()> {
    let (state, tip, mut queue) = (&run.state, &run.tip, run.state.queue.clone());
    if gate.is_none() && state.settings.gate().is_some() {
        gate = Some(parts.finish(state, tip, audit::gate)?);
    }
    for (item, audited) in state.queue.iter().zip(&mut queue) {
        let Some(check) = evidence::check_to_audit(item) else { continue };
        // A check is told its item, so only the gate's result can stand for it.
        let checked = match gate.as_ref().filter(|_| state.settings.gate() == Some(check)) {
            Some(gate) => gate.clone(),
            None => {
                let at = [Some((&item.id, state.iteration))];
                parts.finish_each(state, tip, 1, &at, |runs, _| audit::check(runs, check))?.remove(0)
            }
        };
        evidence::checked_again(audited, &checked);
    }
    if let Some(gate) = &gate {
        let catches =
            state.queue.iter().enumerate().filter_map(|(at, item)| Some((at, evidence::catch_to_audit(item)?)));
        let catches = Vec::from_iter(catches);
        let has_mutants = catches.iter().any(|(_, catch)| catch.mutant.is_some());
        let control = if has_mutants { parts.finish(state, tip, audit::control)? } else { None };
        let fates = parts.finish_each(state, tip, lanes, &vec![None; catches.len()], |runs, nth| {
            audit::catch(runs, catches[nth].1, gate, control.as_ref())
        })?;
        catches.iter().zip(fates).for_each(|((at, _), fate)| evidence::tried_again(&mut queue[*at], &fate));
    }
    (run.state.queue, run.state.record.audited) = (queue, Some(run.state.iteration));
    Ok(())
}
