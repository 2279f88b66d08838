//! What a run that has stopped needs in order to go on.

use jiff::{SignedDuration, Timestamp};

use super::continued::would_stop;
use crate::data::state::{Amendment, State, StopReason};

const MORE_ITERATIONS: u32 = 20;
const MORE_HOURS: i64 = 8;

/// The flags with which `run` would get more done, each after a space. `None` if no flag would help.
pub fn flags_to_carry_on(state: &State, now: Timestamp) -> Option<String> {
    let (mut more, mut flags, spend) = (Amendment::default(), String::new(), state.spend());
    // Each limit that is lifted may show the next.
    while let Some(reason) = would_stop(state, &more, now) {
        let settings = &mut more.settings;
        match reason {
            StopReason::Deadline if more.stop_at.is_none() => {
                // The words that a run was started with do not move its deadline.
                let hours = MORE_HOURS + i64::from(state.settings.until == Some(format!("{MORE_HOURS}h")));
                more.stop_at = Some(state.stop_at?.at(now + SignedDuration::from_hours(hours)));
                flags += &format!(" --until {hours}h");
            }
            StopReason::MaxIterations if settings.max.is_none() => {
                flags += &format!(" --max {}", settings.max.insert(state.iteration.saturating_add(MORE_ITERATIONS)));
            }
            StopReason::Budget if settings.budget_usd.is_none() && settings.budget_tokens.is_none() => {
                settings.budget_usd = state.settings.budget_usd.map(|usd| ((spend.usd + usd) * 100.0).ceil() / 100.0);
                settings.budget_tokens = state.settings.budget_tokens.map(|it| spend.tokens.total().saturating_add(it));
                flags.extend(settings.budget_usd.map(|usd| format!(" --budget-usd {usd}")));
                flags.extend(settings.budget_tokens.map(|tokens| format!(" --budget-tokens {tokens}")));
            }
            _ => return None,
        }
    }
    Some(flags)
}
