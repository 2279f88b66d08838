//! What a run that has stopped needs in order to go on.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::continued::{amendment, refuse_if_spent, would_stop};
use super::error::LaunchError;
use super::options::Options;
use crate::data::state::{Amendment, Settings, State, StopReason};

const MORE_ITERATIONS: u32 = 20;
const MORE_HOURS: i64 = 8;

/// The flags with which `run` would get more done, each after a space. `None` if no flag would help.
pub fn flags_to_carry_on(state: &State, now: Timestamp) -> Option<String> {
    let Options { until, max, budget_usd, budget_tokens, .. } = options_to_carry_on(state, now)?;
    let flags = [
        until.map(|until| format!(" --until {until}")),
        max.map(|max| format!(" --max {max}")),
        budget_usd.map(|usd| format!(" --budget-usd {usd}")),
        budget_tokens.map(|tokens| format!(" --budget-tokens {tokens}")),
    ];
    Some(flags.into_iter().flatten().collect())
}

/// The deadline, cap and budgets that a run needs in order to get more done, as far as it lacks any. `None` if none would help.
pub fn options_to_carry_on(state: &State, now: Timestamp) -> Option<Options> {
    let (mut more, mut until, spend) = (Amendment::default(), None, state.spend());
    // Each limit that is lifted may show the next.
    while let Some(reason) = would_stop(state, &more, now) {
        let settings = &mut more.settings;
        match reason {
            StopReason::Deadline if more.stop_at.is_none() => {
                // The words that a run was started with do not move its deadline.
                let hours = MORE_HOURS + i64::from(state.settings.until == Some(format!("{MORE_HOURS}h")));
                more.stop_at = Some(state.stop_at?.at(now + SignedDuration::from_hours(hours)));
                until = Some(format!("{hours}h"));
            }
            StopReason::MaxIterations if settings.max.is_none() => {
                settings.max = Some(state.iteration.saturating_add(MORE_ITERATIONS));
            }
            StopReason::Budget if settings.budget_usd.is_none() && settings.budget_tokens.is_none() => {
                settings.budget_usd = state.settings.budget_usd.map(|usd| ((spend.usd + usd) * 100.0).ceil() / 100.0);
                settings.budget_tokens = state.settings.budget_tokens.map(|it| spend.tokens.total().saturating_add(it));
            }
            _ => return None,
        }
    }
    let Settings { max, budget_usd, budget_tokens, .. } = more.settings;
    Some(Options { until, max, budget_usd, budget_tokens, ..Options::default() })
}

/// What a [`Request::Resume`](crate::ports::Request::Resume) with these options changes. A deadline such as `8h` counts
/// from `now`. It is an error if the run would stop again at once.
pub fn amendment_to_resume(state: &State, options: &Options, now: &ZonedDateTime) -> Result<Amendment, LaunchError> {
    let mut unfixed = state.clone();
    unfixed.settings.until = None;
    let amendment = amendment(&unfixed, options, now)?;
    refuse_if_spent(state, &amendment, now.timestamp())?;
    Ok(amendment)
}
