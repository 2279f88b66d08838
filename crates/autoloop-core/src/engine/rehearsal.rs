//! Running a night's commands before there is a night, or on a commit that is about to be accepted.

use std::collections::BTreeSet;
use std::time::Duration;

use super::error::{EngineError, Result};
use super::measure::findings;
use super::parts::Parts;
use super::start;
use crate::data::history::{Commit, CommitId};
use crate::data::state::facts::Purpose;
use crate::data::state::review::FindingStatus;
use crate::data::state::{Item, Measurement, State};
use crate::prose::checkup::{self, Finding, Level};

/// Only a halt is an error.
pub(super) fn checkup(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    match examine(parts, state, parent, &mut findings) {
        Ok(()) => {}
        Err(EngineError::Halted) => return Err(EngineError::Halted),
        Err(ref error @ EngineError::SetUp(ref run)) => {
            let remedy = run.obstacle.as_ref().map(|obstacle| format!("\nIt is the sandbox; {}.", obstacle.remedy()));
            findings.push(Finding::new("set-up", Level::Problem, format!("{error}{}", remedy.unwrap_or_default())));
        }
        Err(error @ EngineError::Number(..)) => findings.push(Finding::new("number", Level::Problem, error)),
        Err(error) => findings.push(Finding::new("gate", Level::Problem, error)),
    }
    Ok(findings)
}

fn examine(parts: &mut Parts, state: &State, parent: &CommitId, findings: &mut Vec<Finding>) -> Result<()> {
    state.check()?;
    let (base, started) = (start::ready_base(parts, state, parent)?, parts.clock.timestamp());
    start::prepare(parts, state, &base)?;
    findings.extend(checkup::set_up(state, parts.clock.timestamp().duration_since(started).unsigned_abs()));
    let baseline = start::baseline(parts, state, parent)?;
    findings.extend(checkup::baseline(state, &baseline, parts.jobs.sandbox.failure_log(0, Purpose::Gate)));
    findings.extend(checkup::numbers(state, &baseline));
    let others = [(Purpose::Fix, state.settings.formatter()), (Purpose::FinalGate, state.settings.final_gate())];
    for (purpose, command) in others.into_iter().filter_map(|(purpose, command)| Some((purpose, command?))) {
        findings.push(checkup::other(purpose, &run(parts, state, &base, purpose, command)?.0));
    }
    let mut tried = BTreeSet::new();
    for item in state.queue.iter().filter(|item| item.is_workable()) {
        let Some(check) = item.check().filter(|check| tried.insert(*check)) else { continue };
        let ran = parts.finish_each(state, &base, 1, &[Some((&item.id, 0))], |runs, _| {
            runs.run(runs.job(&base.tree, runs.command(Purpose::Check, Some(check))))
        })?;
        findings.extend(checkup::check(item, &ran[0].run));
    }
    Ok(())
}

/// The final gate, if there is one, in a worktree that is set up if it has yet to be.
pub(super) fn final_gate(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Option<Measurement>> {
    let Some(command) = state.settings.final_gate() else { return Ok(None) };
    let base = start::ready_base(parts, state, parent)?;
    start::prepare(parts, state, &base)?;
    Ok(Some(run(parts, state, &base, Purpose::FinalGate, command)?.0))
}

/// The commands of the item's findings that stand, each after its claim, in a worktree that is set up if it has yet to be.
pub(super) fn findings(
    parts: &mut Parts,
    state: &State,
    parent: &CommitId,
    item: &Item,
) -> Result<Vec<(String, Measurement)>> {
    let base = start::ready_base(parts, state, parent)?;
    start::prepare(parts, state, &base)?;
    let (gate, mut all) = (item.record.facts.gate.as_ref(), Vec::new());
    for finding in item.record.findings.iter().filter(|finding| finding.status == FindingStatus::Stands) {
        let it = &finding.reproduction;
        let tried = parts.finish(state, &base, |runs| findings::run(runs, it, &base.tree, gate))?;
        let unfinished =
            |flaw| Measurement::new(&it.run, None, Duration::ZERO, format!("It did not pass, because {flaw}."));
        all.push((it.claim.clone(), tried.unwrap_or_else(unfinished)));
    }
    Ok(all)
}

/// What the command did, and whether it changed tracked files.
pub(super) fn run(
    parts: &mut Parts,
    state: &State,
    base: &Commit,
    purpose: Purpose,
    command: &str,
) -> Result<(Measurement, bool)> {
    let ran = parts.finish(state, base, |runs| runs.run(runs.job(&base.tree, runs.command(purpose, Some(command)))))?;
    Ok((ran.run, ran.left.tree != base.tree))
}
