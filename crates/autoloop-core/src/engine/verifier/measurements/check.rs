//! The item's own check: before its work, and on the candidate.

use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::facts::Purpose;
use crate::data::state::{CheckBefore, Item, Measurement};
use crate::data::text;
use crate::engine::error::Result;
use crate::engine::verifier::bench::Bench;
use crate::engine::verifier::case::Case;
use crate::ports::CommandJob;

/// What the check did before any of the item's work had landed.
pub(in crate::engine::verifier) fn before(bench: &mut Bench<'_>, item: &Item) -> Result<Option<CheckBefore>> {
    let Some(check) = item.check() else { return Ok(None) };
    if let Some(known) = item.record.check_before.clone().filter(|known| known.command == check) {
        return Ok(Some(known));
    }
    let (tree, _) = bench.as_given(check, &bench.head.tree)?;
    let job = CommandJob { is_without_change: true, ..bench.job(Purpose::Check, Some(check)) };
    let run = bench.once(&tree, &job)?;
    Ok(Some(CheckBefore { command: check.to_owned(), passed: run.passed() }))
}

pub(super) fn take(case: &mut Case<'_>) -> Result<()> {
    let check = case.item.check().unwrap_or_default();
    let shown = text::one_line(&case.bench.reporter.redact(check), 200);
    let (tree, changed) = case.bench.as_given(check, &case.candidate.tree)?;
    let job = case.bench.job(Purpose::Check, Some(check));
    let as_given = if changed.is_empty() { None } else { Some(case.bench.run(&tree, &job)?.0) };
    let run = match as_given.filter(Measurement::passed) {
        Some(run) => run,
        None => {
            let files = text::some_of(&changed, 5);
            let doubt = format!("Its check `{shown}` passes only with the changes that were made to {files}.");
            case.trial.doubts.extend((!changed.is_empty()).then(|| Doubt::new(DoubtKind::CheckChanged, doubt)));
            case.run_on_candidate(Purpose::Check, Some(check))?.0
        }
    };
    if case.trial.check_before.as_ref().is_some_and(|before| before.passed) {
        let doubt = format!("Its check `{shown}` passed before the work too, so it shows nothing.");
        case.trial.doubts.push(Doubt::new(DoubtKind::CheckPassedBefore, doubt));
    }
    case.trial.facts.check = Some(run);
    Ok(())
}
