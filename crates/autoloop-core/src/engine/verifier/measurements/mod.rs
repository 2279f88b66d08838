//! One file for each measurement. It says which tree it needs, what it runs and what it adds to the facts.

mod check;
mod diff;
mod fix;
mod gate;
mod mutants;
mod old_gate;
mod review;
mod set_up;
mod tip;
mod unmerged;

pub(super) use check::before as check_before;

use super::case::Case;
use crate::engine::error::Result;
use crate::policy::judge::trial::Probe;

pub(super) fn take(probe: Probe, case: &mut Case<'_>) -> Result<()> {
    case.trial.taken.push(probe);
    match probe {
        Probe::Setup => set_up::take(case),
        Probe::Fix => fix::take(case),
        Probe::Gate => gate::take(case),
        Probe::Tip => tip::take(case),
        Probe::Unmerged => unmerged::take(case),
        Probe::CheckBefore => check::before(&mut case.bench, case.item).map(|before| case.trial.check_before = before),
        Probe::Check => check::take(case),
        Probe::OldGate => old_gate::take(case),
        Probe::Diff => diff::take(case),
        Probe::Mutants => mutants::take(case),
        Probe::Review => review::take(case),
    }
}
