//! The reviewer's commands: on the change, on the project before it, and again on each change that is to mend them.

use super::case::Case;
use super::runs::{ALONE, Runs};
use crate::data::history::TreeId;
use crate::data::state::Measurement;
use crate::data::state::facts::Purpose;
use crate::data::state::review::{Finding, FindingKind, FindingStatus, Reproduction};
use crate::data::text;
use crate::engine::error::Later;
use crate::engine::jobs::Job;
use crate::policy::judge::findings::{self, Flaw};
use crate::policy::judge::health;
use crate::ports::CommandJob;

type Tried<T> = Later<Result<T, Flaw>>;

/// Tries what this change's reviewer has reported.
pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let Some(review) = &case.trial.facts.review else { return Ok(()) };
    let (mut found, mut dropped) = (case.trial.findings.clone(), review.dropped.clone());
    for reported in &review.untried {
        let is_same = |it: &Finding| (&it.reproduction.run, &it.reproduction.files) == (&reported.run, &reported.files);
        if found.iter().any(is_same) {
            continue;
        }
        match reproduce(case, runs, reported)? {
            Ok(finding) => found.push(finding),
            Err(flaw) => dropped.push(flaw.sentence(&reported.claim)),
        }
    }
    (case.trial.findings, case.trial.dropped_findings) = (found, dropped);
    Ok(())
}

/// Runs the reviewer's own copy of each finding that is not yet known to be mended.
pub(super) fn recheck(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    let mut all = case.item.record.findings.clone();
    let disputed = case.proposal.report.as_ref().and_then(|report| report.disputed.as_ref());
    // As the prompt has numbered them.
    let mut numbers = 1..;
    for finding in all.iter_mut().filter(|finding| finding.status != FindingStatus::Mended) {
        let number = finding.failure.as_ref().and_then(|_| numbers.next());
        let (gate, reproduction) = (case.trial.facts.gate.as_ref(), &finding.reproduction);
        let mut last = run(runs, reproduction, &case.tree, gate)?;
        if last.as_ref().is_ok_and(Measurement::passed) {
            last = run(runs, reproduction, &case.tree, gate)?;
        }
        finding.failure = match last {
            Ok(run) if run.passed() => None,
            Ok(run) => Some(findings::shown(&run)),
            Err(flaw) => Some(format!("It did not pass, because {flaw}.")),
        };
        let disputed = disputed.filter(|dispute| number.is_some_and(|number| findings::is_about(dispute, number)));
        finding.disputed = disputed.cloned().or(finding.disputed.take()).filter(|_| finding.failure.is_some());
    }
    case.trial.findings = all;
    Ok(())
}

fn reproduce(case: &Case, runs: &mut Runs<'_>, reported: &Reproduction) -> Tried<Finding> {
    let gate = case.trial.facts.gate.as_ref();
    match run(runs, reported, &case.tree, gate)? {
        Ok(first) if first.passed() => return Ok(Err(Flaw::Passes)),
        Ok(_) => {}
        Err(flaw) => return Ok(Err(flaw)),
    }
    let failed = match run(runs, reported, &case.tree, gate)? {
        Ok(second) if second.passed() => return Ok(Err(Flaw::DoesNotRepeat)),
        Ok(second) => second,
        Err(flaw) => return Ok(Err(flaw)),
    };
    let kind = if run(runs, reported, &case.base.tree, gate)?.is_ok_and(|old| old.passed()) {
        FindingKind::Regression
    } else if findings::cannot_run(&failed, &case.trial.inspection.product) {
        return Ok(Err(Flaw::CannotRun));
    } else {
        FindingKind::Unmet
    };
    let (status, failure) = (FindingStatus::Open, Some(findings::shown(&failed)));
    Ok(Ok(Finding { reproduction: reported.clone(), kind, status, failure, disputed: None }))
}

/// The finding's command, with its files laid over `tree`. `gate` is a run of the gate, if there is one.
pub(in crate::engine) fn run(
    runs: &mut Runs<'_>,
    finding: &Reproduction,
    tree: &TreeId,
    gate: Option<&Measurement>,
) -> Tried<Measurement> {
    let mut laid = tree.clone();
    for (path, text) in &finding.files {
        match runs.trees.with_file(&laid, path, text)? {
            Some(tree) => laid = tree,
            None => return Ok(Err(Flaw::NoPlace)),
        }
    }
    let command = runs.command(Purpose::Finding, Some(&finding.run));
    let timeout = findings::patience(runs.state, gate).min(command.timeout);
    let command = CommandJob { timeout, junit: Vec::new(), ..command };
    // It may use what the gate builds.
    let build = gate.map(|_| CommandJob { is_without_change: true, ..runs.gate(Purpose::Gate) });
    let job = Job { build, ..runs.job_beside(tree, &laid, command).without_change() };
    let action = format!("trying a finding: {}", text::one_line(&finding.claim, 200));
    let mut ran = runs.announce(&action, |runs| runs.run(job.clone()))?;
    // To run alone it has to wait for every reviewer, so that takes a sign.
    if !ran.was_alone && !ran.run.passed() && health::lacks_a_port(&ran.run) {
        ran = runs.run(Job { place: ALONE, ..job })?;
    }
    let rewritten = runs.trees.changed_paths(&laid, &ran.left.tree)?;
    Ok(findings::misconduct(&ran.run, &rewritten, finding).map_or(Ok(ran.run), Err))
}
