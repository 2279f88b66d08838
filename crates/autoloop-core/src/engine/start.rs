//! The beginning of a run: set-up, baseline, first record.

use super::error::{EngineError, Result};
use super::journal::Entry;
use super::ledger::{Account, Run};
use super::parts::Parts;
use super::workshop::GateRun;
use crate::data::history::{Commit, CommitId};

use crate::data::state::{Baseline, Measurement, State};
use crate::data::time;
use crate::policy::judge::health::health;
use crate::policy::judge::known_failures;
use crate::policy::launch::branch::branch_name;
use crate::policy::schedule::next::lacking_credential;
use crate::policy::settle::lifecycle;
use crate::ports::{Event, Record};

use crate::prose::log;

/// Checks the state, and fills in the branch and the deadline if the caller has left them to the engine.
pub(super) fn complete(parts: &Parts, state: &mut State) -> Result<()> {
    state.check()?;
    let now = parts.clock.now();
    if let (None, Some(until)) = (state.stop_at, &state.settings.until) {
        state.stop_at = Some(time::until(until, &now)?);
    }
    match (parts.ledger.name(), state.branch.as_str()) {
        (Some(own), "") => state.branch = own,
        (None, "") => state.branch = branch_name(now.date(), state.goal.as_deref().unwrap_or_default(), |_| false),
        (Some(own), other) if own != other => {
            return Err(EngineError::CannotStart(format!(
                "the state names {other}, and the lock is on {own}; use one name"
            )));
        }
        _ => {}
    }
    Ok(())
}

/// The commit that a new run builds on: the tip of its branch if that exists, else `parent`.
pub(super) fn base(parts: &Parts, parent: &CommitId) -> Result<Commit> {
    if let Some(obstacle) = parts.ledger.obstacle()? {
        return Err(EngineError::CannotStart(obstacle));
    }
    let base = parts.ledger.unused_tip()?.or(parts.trees.find(Some(parent))?);
    base.ok_or_else(|| EngineError::CannotStart(format!("there is no commit {parent}")))
}

/// The [`base`], once it is sure that the commands can run. Services end with the engine until a run has begun.
pub(super) fn ready_base(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Commit> {
    if let Some(why) = lacking_credential(state) {
        return Err(EngineError::CannotStart(why));
    }
    parts.reporter.learn(state, &parts.journal.entry().vault);
    let base = base(parts, parent)?;
    parts.workshop.is_rehearsing = true;
    Ok(base)
}

pub(super) fn baseline(parts: &mut Parts, state: &State, parent: &CommitId) -> Result<Baseline> {
    let base = ready_base(parts, state, parent)?;
    parts.workshop.stop_services();
    match parts.workshop.run_gate(state, &base)? {
        None => Ok(Baseline::default()),
        Some(GateRun { gate, .. }) if gate.lacks_service && gate.obstacle.is_none() => {
            Err(EngineError::Service(gate.output))
        }
        Some(GateRun { gate: Measurement { strayed_to: Some(path), .. }, .. }) => Err(EngineError::GateStrays(path)),
        Some(GateRun { mut gate, was_flaky }) => {
            gate.only_known_failures |= !state.is_started() && known_failures::can_be_accepted(state, &gate);
            Ok(Baseline { health: health(&gate), gate: Some(gate), was_flaky })
        }
    }
}

pub(super) fn begin(parts: &mut Parts, mut state: State, parent: &CommitId, baseline: Baseline) -> Result<()> {
    if parts.inbox.halt().is_some() {
        return Err(EngineError::Halted);
    }
    let (base, adopted) = (base(parts, parent)?, parts.ledger.unused_tip()?);
    // Whatever is here belongs to an earlier run whose branch had this name.
    parts
        .journal
        .change(|entry| *entry = Entry { floor_is_fresh: true, spans: entry.spans.clone(), ..Entry::default() })?;
    parts.inbox.requests()?.iter().try_for_each(|(id, _)| parts.inbox.acknowledge(id))?;

    parts.verifier.start_from(&mut parts.workshop, &state, &base, baseline.gate.as_ref())?;
    lifecycle::begin(&mut state, base.id.clone(), baseline, parts.clock.moment());
    let (branch, account) = (state.branch.clone(), Account::new("start the run", log::opening(&state)));
    let written = parts.ledger.write(
        Run { tip: base.clone(), state, record: Record::default(), has_weighed_later_commits: false },
        &base,
        account,
    )?;
    if !parts.ledger.advance(adopted.map(|_| &base.id), written)? {
        let why = parts.ledger.obstacle()?.unwrap_or_else(|| "its branch moved meanwhile; try again".into());
        return Err(EngineError::CannotStart(why));
    }
    parts.workshop.is_rehearsing = false;
    parts.ledger.remote.push()?;
    parts.reporter.emit(&Event::Started { branch });
    Ok(())
}
