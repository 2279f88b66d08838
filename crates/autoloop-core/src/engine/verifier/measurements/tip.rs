//! The gate on the tip: which tests the candidate has to keep, and whether the gate can pass at all.

use crate::data::state::Measurement;
use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::ports::Event;

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let tip = &case.flight.base.tree;
    if case.is_set_up_for_another(tip) {
        case.note_set_up_for(tip)?;
        case.bench.run(tip, &case.bench.job(Purpose::Setup, case.state.settings.set_up()))?;
        // What is left to measure needs the candidate's dependencies back.
        case.trial.setup.take_if(|_| case.trial.facts.gate.as_ref().is_some_and(Measurement::passed));
    }
    case.bench.reporter.emit(&Event::Action { text: "trying the gate without the change".to_owned(), lane: None });
    let (run, _) = case.bench.run(tip, &case.bench.gate(Purpose::Gate))?;
    case.trial.tip_ran(run);
    Ok(())
}
