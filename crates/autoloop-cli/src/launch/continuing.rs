//! A run that exists. Its recorded settings stand, except those that flags replace.

use autoloop_core::state::{Amendment, Posture, State, StopReason};
use autoloop_core::{Grants, Phase, time};
use autoloop_git::{Checkout, Run};
use jiff::{Timestamp, ZonedDateTime};

use super::{Consent, Plan, Resting, Start};
use crate::error::{Error, Result};
use crate::options::Options;

pub(super) fn plan(checkout: Checkout, run: Run, flags: &Options, resting: Resting) -> Result<Plan> {
    let Run { mut state, presence, .. } = run;
    let known_here = checkout.files(&state.branch).grants();
    let amendment =
        (resting == Resting::Resume || state.has_new_work()).then(|| amendment(&state, flags)).transpose()?;
    if let Some(amendment) = &amendment {
        refuse_if_spent(&state, amendment)?;
        state.amend(amendment);
        state.check().map_err(|error| Error::Usage(format!("a setting is wrong: {error}")))?;
    }
    let is_resting = matches!(presence.phase, Phase::Ended | Phase::Paused);
    let amendment = amendment.filter(|amendment| is_resting || *amendment != Amendment::default());

    let mut grants = known_here.clone().unwrap_or_else(|| {
        let mut grants = Grants::default();
        grants.remote = checkout.push_remote(&state.branch);
        grants
    });
    flags.grant(&mut grants)?;
    grants.full_access |= state.posture() == Posture::UnattendedFullAccess && flags.accepts_full_access();
    let agreed = flags.yes || flags.permission_mode == Some(state.posture());
    let push_due = known_here.is_none() && grants.remote.as_ref().is_some_and(|remote| !checkout.has_pushed_to(remote));
    let mut plan = Plan {
        checkout,
        state,
        grants,
        warnings: Vec::new(),
        start: Start::Existing(amendment.map(Box::new)),
        consent: Consent::default(),
    };
    plan.consent = Consent {
        everything: flags.yes,
        commands_due: known_here.is_none() && !agreed && plan.needs_agent(),
        push_due,
    };
    // In the night, a missing agent has to end the run with its remedy, which the engine sees to.

    Ok(plan)
}

/// What the flags change.
pub(crate) fn amendment(state: &State, flags: &Options) -> Result<Amendment> {
    let mut amendment = Amendment::default();
    amendment.settings = flags.settings();
    amendment.runner = flags.chosen_runner().filter(|_| flags.runner.is_some() || state.settings.command.is_none());
    amendment.permission_mode = flags.permission_mode;
    amendment.limits.clone_from(&flags.limit);
    amendment.allow_test_removal = flags.items_that_may_remove_tests();
    super::check_items(state, &amendment)?;
    let now = ZonedDateTime::now();
    if let Some(until) = flags.until.as_ref().filter(|until| state.moves_deadline(until, now.timestamp())) {
        amendment.stop_at = Some(time::until(until, &now)?);
    }
    Ok(amendment)
}

/// Resuming a run that would stop at once would only add two empty entries to its log.
pub(crate) fn refuse_if_spent(state: &State, amendment: &Amendment) -> Result<()> {
    if state.ending().is_none_or(|ending| ending.reason == StopReason::Diverged) {
        return Ok(());
    }
    let why = match state.would_stop(amendment, Timestamp::now()) {
        None => return Ok(()),
        Some(StopReason::Deadline) => "is past its deadline; give it a new one with --until".to_owned(),
        Some(StopReason::MaxIterations) => {
            format!(
                "has spent its {}; allow more with a higher --max",
                autoloop_core::text::count(state.iteration as usize, "iteration")
            )
        }
        Some(StopReason::Budget) => {
            format!("has spent its budget ({}); raise --budget-usd or --budget-tokens", state.spend())
        }
        Some(_) => "has nothing left to work on; see `autoloop report`".to_owned(),
    };
    Err(Error::Spent { why: format!("{} {why}", state.branch), complete: state.is_complete() })
}
