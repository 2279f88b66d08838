//! The gate on the tip: which tests the candidate has to keep, and whether the gate can pass at all.

use crate::data::state::Measurement;
use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::ports::{CommandJob, Event};

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let tip = &case.flight.base.tree;
    if case.is_set_up_for_another(tip) {
        case.note_set_up_for(tip)?;
        let set_up = case.bench.job(Purpose::Setup, case.state.settings.set_up());
        case.bench.run(tip, &CommandJob { is_without_change: true, ..set_up })?;
        // What is left to measure needs the candidate's dependencies back.
        case.trial.setup.take_if(|_| case.trial.facts.gate.as_ref().is_some_and(Measurement::passed));
    }
    case.bench.reporter.emit(&Event::Action { text: "trying the gate without the change".to_owned(), lane: None });
    let job = CommandJob { is_without_change: true, ..case.bench.gate(Purpose::Gate) };
    let (run, _) = case.bench.run(tip, &job)?;
    case.trial.tip_ran(run);
    Ok(())
}
