//! The set-up and the gate on a commit: before any work, in a fresh clone, or while the gate is down.

use super::runs::Runs;
use crate::data::state::facts::Purpose;
use crate::data::state::{GateHealth, Measurement, Slot};
use crate::engine::error::{EngineError, Later, Result};
use crate::engine::jobs::{Job, Outcome, Place, Rebuild};
use crate::policy::judge::health;

pub(in crate::engine) struct GateRun {
    pub(in crate::engine) gate: Measurement,
    /// It failed first, and passed when it was run again.
    pub(in crate::engine) was_flaky: bool,
}

/// Makes the main worktree ready for the commit that `runs` is at.
pub(in crate::engine) fn prepare(runs: &mut Runs<'_>, rebuild: Rebuild) -> Later<()> {
    let job = Job { place: Place::In(Slot::Main), rebuild, ..Job::on(runs.state, &runs.head, &runs.head.tree, None) };
    match runs.ask(job)? {
        Outcome::SetUpFailed(set_up) => Err(EngineError::SetUp(Box::new(set_up)).into()),
        _ => Ok(()),
    }
}

/// Prepares the main worktree and runs the gate there, if there is a gate.
pub(in crate::engine) fn take(runs: &mut Runs<'_>, rebuild: Rebuild) -> Later<Option<GateRun>> {
    prepare(runs, rebuild)?;
    if runs.state.settings.gate().is_none() {
        return Ok(None);
    }
    let job = Job { place: Place::In(Slot::Main), ..runs.job(&runs.head.tree, runs.gate(Purpose::Gate)) };
    let mut failures = 0;
    loop {
        let gate = runs.judge(job.clone())?.ran.run;
        let is_red = health::health(&gate) == GateHealth::Red && !gate.lacks_service;
        if !is_red || !health::is_worth_a_retry(runs.state, &gate, failures + 1) {
            return Ok(Some(GateRun { was_flaky: gate.passed() && failures > 0, gate }));
        }
        failures += 1;
    }
}

/// Forgets every result but this one of the gate on the commit that `runs` is at.
pub(in crate::engine) fn start_from(runs: &mut Runs<'_>, gate: Option<&Measurement>) -> Result<()> {
    runs.results.clear();
    gate.map_or(Ok(()), |gate| runs.remember(&runs.head.tree.clone(), &runs.gate(Purpose::Gate), gate))
}
