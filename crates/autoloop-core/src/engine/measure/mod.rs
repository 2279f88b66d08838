//! Measuring a change. Each measurement is one file: the jobs that it needs, what it concludes, and its words.
//!
//! A measurement asks for all of its jobs before it changes its case, since it is called again while one is pending.

mod added;
pub(super) mod audit;
pub(super) mod baseline;
mod case;
pub(super) mod check;
mod control;
mod diff;
pub(super) mod findings;
mod fix;
mod gate;
mod memo;
mod new_gate;
pub(super) mod number;
mod old_gate;
mod proof;
mod reach;
mod results;
pub(super) mod review;
mod runs;
mod set_up;
mod show;
mod tip;
mod unmerged;
mod work;

pub(super) use case::Case;
pub(super) use memo::Memo;
pub(super) use results::Results;
pub(super) use runs::{Additions, Runs};

use super::error::{Later, NotYet, Result, so_far};
use crate::data::session::Role;
use crate::data::state::facts::Purpose;
use crate::policy::judge::steps::Judgement;
use crate::policy::judge::table::judge;
use crate::policy::judge::trial::Probe;
use crate::policy::settle::new_gate::{has, with_gate};

/// Reads a new case, and looks up what is known of its base.
pub(super) fn open(case: &mut Case, runs: &mut Runs<'_>) -> Result<()> {
    case.trial.floor = runs.state.record.tests;
    case.trial.tip = runs.recall(&case.base.tree, &runs.gate(Purpose::Gate))?;
    case.inspect(runs)
}

/// Takes the measurements that the judge asks for, until it rules or one is pending. A review is left to the caller.
pub(super) fn verify(case: &mut Case, runs: &mut Runs<'_>, role: Role) -> Result<Judgement> {
    loop {
        // A change that brings a gate is judged by it.
        if let Some(gate) = case.trial.found_gate().filter(|gate| !has(runs.state, gate)) {
            return verify(case, &mut runs.with_state(&with_gate(runs.state, gate)), role);
        }
        let probe = match judge(runs.state, &case.item, role, &case.proposal, &case.trial) {
            Judgement::Probe(probe) if probe != Probe::Review => probe,
            judgement => return Ok(judgement),
        };
        let tree = case.tree.clone();
        if so_far(take(probe, case, runs))?.is_none() {
            return Ok(Judgement::Probe(probe));
        }
        if case.tree != tree {
            case.inspect(runs)?;
        }
    }
}

/// Takes the measurements that only label a change that has landed. They show nothing if it is failing by then.
pub(super) fn label(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    for probe in [Probe::OldGate, Probe::Proof] {
        if !case.trial.taken.contains(&probe) && !case.is_failing {
            take(probe, case, runs)?;
        }
    }
    Ok(())
}

fn take(probe: Probe, case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    runs.memo.rewind();
    match probe {
        Probe::CheckBefore => check::before(case, runs)?,
        Probe::Setup => set_up::take(case, runs)?,
        Probe::Fix => fix::take(case, runs)?,
        Probe::Gate => gate::take(case, runs)?,
        Probe::Afresh => gate::afresh(case, runs)?,
        Probe::Quiet => gate::quiet(case, runs)?,
        Probe::Tip => tip::take(case, runs)?,
        Probe::Unmerged(step) => unmerged::take(step, case, runs)?,
        Probe::Check => check::take(case, runs)?,
        Probe::NewGate => new_gate::take(case, runs)?,
        Probe::Number => number::take(case, runs)?,
        Probe::Show => show::take(case, runs)?,
        Probe::Added => added::take(case, runs)?,
        Probe::Postponement => {
            case.trial.is_unlabelled = old_gate::is_wanted(case, runs.state)
                || proof::is_wanted(case, runs.state)
                || case.item.is_unlabelled();
        }
        Probe::OldGate => old_gate::take(case, runs)?,
        Probe::Diff => diff::take(case, runs.state),
        Probe::Proof => proof::take(case, runs)?,
        Probe::Recheck => findings::recheck(case, runs)?,
        Probe::Findings => findings::take(case, runs)?,
        Probe::Review => return Err(NotYet::Pending),
    }
    runs.memo.settle();
    case.trial.taken.push(probe);
    Ok(())
}
