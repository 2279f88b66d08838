//! Waiting for a gate that fails whatever the agent does, as when its database has gone away.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::wait::{FIRST_BACKOFF_SECONDS, PATIENCE, backoff};
use crate::data::state::State;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct GateOutage {
    pub(crate) reason: String,
    /// When the tip is tried next.
    until: Timestamp,
    /// The length of the present wait, and that of all together.
    length: SignedDuration,
    waited: SignedDuration,
    tries: u32,
    #[serde(default)]
    is_rebuilt: bool,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Move {
    /// The first try with no agent at work is in a new worktree, since it may be the old one that is broken.
    Try {
        rebuild: bool,
    },
    Wait(Timestamp),
    GiveUp,
}

impl GateOutage {
    pub(crate) fn new(reason: String, now: Timestamp) -> Self {
        Self {
            reason,
            until: now,
            length: SignedDuration::ZERO,
            waited: SignedDuration::ZERO,
            tries: 0,
            is_rebuilt: false,
        }
    }

    pub(crate) fn is_still_down(&mut self, now: Timestamp, was_rebuilt: bool) {
        self.is_rebuilt |= was_rebuilt;
        self.length = backoff(FIRST_BACKOFF_SECONDS, self.tries, now);
        (self.until, self.waited, self.tries) = (now + self.length, self.waited + self.length, self.tries + 1);
    }

    pub(crate) fn next(&self, state: &State, now: Timestamp) -> Move {
        // More time is left than the wait has only if the clock was set back.
        if now >= self.until || self.until.duration_since(now) > self.length {
            return Move::Try { rebuild: !self.is_rebuilt };
        }
        let is_too_long = state.stop_at.map_or(self.waited > PATIENCE, |stop| self.until >= stop.timestamp());
        if is_too_long { Move::GiveUp } else { Move::Wait(self.until) }
    }
}
