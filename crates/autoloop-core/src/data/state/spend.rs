//! What agents use up.

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::is_default;

/// Money and tokens, as the agent's CLI reports them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Spend {
    /// US dollars.
    #[serde(skip_serializing_if = "is_default")]
    pub usd: f64,
    /// Tokens, each counted under one kind.
    #[serde(skip_serializing_if = "is_default")]
    pub tokens: Tokens,
    /// Agent sessions that reported no cost, and so are missing from `usd`.
    #[serde(skip_serializing_if = "is_default")]
    pub unpriced_sessions: u32,
}

/// Tokens by kind.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Tokens {
    /// Input that was neither read from the cache nor written to it.
    pub input: u64,
    /// Output, reasoning included.
    pub output: u64,
    /// Input read from the cache.
    pub cache_read: u64,
    /// Input written to the cache.
    pub cache_write: u64,
}

impl Tokens {
    /// Tokens of the four kinds, in the order of the fields.
    pub fn new(input: u64, output: u64, cache_read: u64, cache_write: u64) -> Self {
        Self { input, output, cache_read, cache_write }
    }

    /// All kinds together. This is what a token budget counts.
    pub fn total(self) -> u64 {
        [self.input, self.output, self.cache_read, self.cache_write].into_iter().fold(0, u64::saturating_add)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, more: Self) {
        self.input = self.input.saturating_add(more.input);
        self.output = self.output.saturating_add(more.output);
        self.cache_read = self.cache_read.saturating_add(more.cache_read);
        self.cache_write = self.cache_write.saturating_add(more.cache_write);
    }
}

impl Spend {
    /// What one session used. `usd` is `None` when the CLI reported no cost.
    pub fn of_session(usd: Option<f64>, tokens: Tokens) -> Self {
        let usd = usd.filter(|usd| usd.is_finite() && *usd >= 0.0);
        Self { usd: usd.unwrap_or(0.0), tokens, unpriced_sessions: usd.is_none().into() }
    }

    /// A session that never said what it used.
    pub(crate) fn unknown() -> Self {
        Self::of_session(None, Tokens::default())
    }

    pub(crate) fn is_nothing(&self) -> bool {
        self.usd == 0.0 && self.tokens.total() == 0
    }
}

impl AddAssign<&Spend> for Spend {
    fn add_assign(&mut self, more: &Spend) {
        // To the millionth of a dollar, so that ten times 0.1 reaches a budget of 1.
        self.usd = ((self.usd + more.usd).min(1e12) * 1e6).round() / 1e6;
        self.tokens += more.tokens;
        self.unpriced_sessions = self.unpriced_sessions.saturating_add(more.unpriced_sessions);
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.usd > 0.0, self.unpriced_sessions > 0) {
            (false, true) => write!(f, "cost not reported")?,
            (true, true) => write!(f, "at least ${:.2}", self.usd)?,
            (_, false) => write!(f, "${:.2}", self.usd)?,
        }
        match self.tokens.total() {
            0 => Ok(()),
            total => write!(f, ", {total} tokens"),
        }
    }
}
