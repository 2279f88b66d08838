//! The gate on the change as its agent left it, which tells a clash with other work from a fault of its own.

use crate::data::state::facts::Purpose;
use crate::engine::error::Result;
use crate::engine::verifier::case::Case;
use crate::ports::{CommandJob, Event};

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let Some(mut tree) = case.candidate.unmerged.clone() else { return Ok(()) };
    let text = "trying the gate without what has landed meanwhile".to_owned();
    case.bench.reporter.emit(&Event::Action { text, lane: None });
    if let Some(formatter) = case.state.settings.formatter() {
        let job = CommandJob { is_without_change: true, ..case.bench.job(Purpose::Fix, Some(formatter)) };
        tree = case.bench.run(&tree, &job)?.1.tree;
    }
    // The next attempt is shown the output of the merged change, so this run must not take its place.
    let job = CommandJob { is_without_change: true, ..case.bench.gate(Purpose::Gate) };
    case.trial.passes_unmerged = case.bench.once(&tree, &job)?.passed();
    Ok(())
}
