//! The item's own check: before its work, and on the change.

use super::case::Case;
use super::runs::Runs;
use crate::data::history::TreeId;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::facts::Purpose;
use crate::data::state::{CheckBefore, Item};
use crate::data::text;
use crate::engine::error::{Later, Result};
use crate::engine::jobs::Job;
use crate::engine::journal::Entry;

/// What the check did before any of the item's work, if that is known.
pub(in crate::engine) fn known_before(item: &Item, entry: &Entry) -> Option<CheckBefore> {
    let mut known = item.record.check_before.iter().chain(entry.checks_before.get(&item.id));
    known.find(|known| Some(known.command.as_str()) == item.check()).cloned()
}

/// The job that finds that out on `base`.
pub(in crate::engine) fn job_before(runs: &Runs<'_>, check: &str, base: &TreeId) -> Result<Job> {
    let (tree, _) = runs.as_given(check, base)?;
    Ok(runs.job_beside(base, &tree, runs.command(Purpose::Check, Some(check))).without_change())
}

/// It has run before the item's first session, unless this change had none here.
pub(super) fn before(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    case.trial.check_before = known_before(&case.item, &runs.journal.entry());
    if let Some(check) = case.item.check().filter(|_| case.trial.check_before.is_none()) {
        let passed = runs.run(job_before(runs, check, &case.base.tree)?)?.run.passed();
        case.trial.check_before = Some(CheckBefore { command: check.to_owned(), passed });
    }
    Ok(())
}

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let check = case.item.check().unwrap_or_default().to_owned();
    let (as_given, changed) = runs.as_given(&check, &case.tree)?;
    let build = case.trial.facts.gate.is_some().then(|| runs.gate(Purpose::Gate));
    let job = Job { build, ..runs.job(&case.tree, runs.command(Purpose::Check, Some(&check))) };
    let as_given =
        if changed.is_empty() { None } else { Some(runs.judge(Job { tree: as_given, ..job.clone() })?.ran.run) };
    let needs_changes = as_given.as_ref().is_some_and(|run| !run.passed());
    let run = match as_given {
        Some(run) if run.passed() => run,
        _ => case.must_pass(runs, job)?.ran.run,
    };
    let shown = text::one_line(&runs.reporter.redact(&check), 200);
    if needs_changes {
        let files = text::some_of(&changed, 5);
        let doubt = format!("Its check `{shown}` passes only with the changes that were made to {files}.");
        case.trial.doubts.push(Doubt::new(DoubtKind::CheckChanged, doubt));
    }
    if case.trial.check_before.as_ref().is_some_and(|before| before.passed) {
        let doubt = format!("Its check `{shown}` passed before the work too, so it shows nothing.");
        case.trial.doubts.push(Doubt::new(DoubtKind::CheckPassedBefore, doubt));
    }
    case.trial.facts.check = Some(run);
    Ok(())
}
