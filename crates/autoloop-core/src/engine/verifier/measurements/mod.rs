//! One file for each measurement. It says which tree it needs, what it runs and what it adds to the facts.

mod check;
mod floor;
mod gate;
mod proof;
mod review;
mod set_up;

use super::case::Case;
use crate::engine::error::Result;
use crate::policy::judge::trial::Probe;

pub(super) fn take(probe: Probe, case: &mut Case<'_>) -> Result<()> {
    match probe {
        Probe::Setup => set_up::take(case),
        Probe::Gate => gate::take(case),
        Probe::Floor => floor::take(case),
        Probe::Check => check::take(case),
        Probe::Proof => proof::take(case),
        Probe::Review => review::take(case),
    }
}
