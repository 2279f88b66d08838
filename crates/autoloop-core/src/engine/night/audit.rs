//! At the end of a run: the evidence of every finished item, tried again on the tip.

use std::collections::BTreeSet;

use crate::data::state::Measurement;
use crate::data::state::evidence::Catch;
use crate::engine::error::Result;
use crate::engine::ledger::Run;
use crate::engine::measure::audit;
use crate::engine::parts::Parts;
use crate::policy::judge::mutation::MutantFate;
use crate::policy::judge::together::{self, Seen};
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
        let control = if catches.is_empty() { None } else { parts.finish(state, tip, audit::control)? };
        let confirmed = match &control {
            Some(control) => confirm_together(parts, run, lanes, &catches, gate, control)?,
            None => BTreeSet::new(),
        };
        let fates = parts.finish_each(state, tip, lanes, &vec![None; catches.len()], |runs, nth| {
            let (at, catch) = catches[nth];
            if confirmed.contains(&at) {
                return Ok(MutantFate::Caught(catch.test.clone()));
            }
            audit::catch(runs, &state.queue[at], catch, gate, control.as_ref())
        })?;
        catches.iter().zip(fates).for_each(|((at, _), fate)| evidence::tried_again(&mut queue[*at], &fate));
    }
    (run.state.queue, run.state.record.audited) = (queue, Some(run.state.iteration));
    Ok(())
}

/// The places in the queue of those `catches` that still hold, as far as runs of several mutants at once can show that.
fn confirm_together(
    parts: &mut Parts,
    run: &Run,
    lanes: usize,
    catches: &[(usize, &Catch)],
    gate: &Measurement,
    control: &Measurement,
) -> Result<BTreeSet<usize>> {
    let named = catches.iter().filter_map(|(at, catch)| Some((*at, catch.test.as_ref()?, catch.mutant.as_ref()?)));
    let named = Vec::from_iter(named.filter(|_| control.passed_tests.is_some()));
    let (mut seen, mut hopeful) = (Vec::new(), BTreeSet::new());
    for groups in together::square(named.len()).into_iter().flatten() {
        // Where the tests notice much besides their own mutant, the columns would cost more than they save.
        if !seen.is_empty() && hopeful.len() <= groups.len() {
            return Ok(BTreeSet::new());
        }
        seen.extend(parts.finish_each(&run.state, &run.tip, lanes, &vec![None; groups.len()], |runs, nth| {
            let mutants = Vec::from_iter(groups[nth].iter().map(|member| named[*member].2));
            Ok(Seen::new(&run.state, &groups[nth], control, audit::with_mutants(runs, &mutants, gate)?))
        })?);
        let following = named.iter().enumerate().filter(|(nth, (_, test, _))| together::follows(test, *nth, &seen));
        hopeful = following.map(|(_, (at, ..))| *at).collect();
    }
    Ok(hopeful)
}
