//! Leaving a share of the plan's usage limits to the user.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::data::session::{Outage, UsageWindow};
use crate::data::state::{Share, State};

/// Two readings of one window give its end to within this.
const SAME_RESET: SignedDuration = SignedDuration::from_mins(10);

/// What a run leaves of each usage window that outlasts it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Reserve {
    share: Share,
    deadline: Option<Timestamp>,
}

impl Reserve {
    pub(crate) fn of(state: &State) -> Option<Self> {
        let share = state.settings.reserve.filter(|share| share.percent() > 0)?;
        Some(Self { share, deadline: state.stop_at.map(|stop| stop.timestamp()) })
    }

    /// Why the runner has to rest, if it does. Another session is expected to use as much as was used since `before`.
    pub fn rest(self, windows: &[UsageWindow], before: &[UsageWindow], now: Timestamp) -> Option<Outage> {
        let most = f64::from(100 - self.share.percent());
        let step = |window: &UsageWindow| {
            let is_same = |old: &&UsageWindow| {
                old.name == window.name && old.resets_at.duration_since(window.resets_at).abs() < SAME_RESET
            };
            before.iter().find(is_same).map_or(0.0, |old| window.percent_used - old.percent_used)
        };
        let lasting = windows.iter().filter(|window| window.resets_at > self.deadline.unwrap_or(now).max(now));
        let full = lasting.filter(|window| window.percent_used >= most || window.percent_used + step(window) > most);
        let UsageWindow { name, percent_used, resets_at } = full.max_by_key(|window| window.resets_at)?;
        let reason =
            format!("{percent_used:.0}% of the {name} limit is used, and --reserve keeps {} for you", self.share);
        Some(Outage::new(&reason, Some(*resets_at)))
    }
}
