//! The gate on the tip: which tests the change has to keep, and whether the gate can pass at all.

use super::case::Case;
use super::runs::Runs;
use crate::data::state::facts::Purpose;
use crate::engine::error::{Later, NotYet};
use crate::engine::jobs::Urgency;

pub(super) fn take(case: &mut Case, runs: &mut Runs<'_>) -> Later<()> {
    // The gate of the change before this one will tell.
    if runs.urgency == Urgency::Ahead {
        return Err(NotYet::Pending);
    }
    let job = runs.job(&case.base.tree, runs.gate(Purpose::Gate)).without_change();
    let judged = runs.announce("trying the gate without the change", |runs| runs.judge(job))?;
    case.trial.tip_ran(judged.ran.run);
    Ok(())
}
