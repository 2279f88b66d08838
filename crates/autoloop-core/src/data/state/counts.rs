//! How many tests a command ran.

use std::fmt;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::json::is_default;

/// The tests of one run of a command, summed over its suites.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct TestCounts {
    /// Tests that passed.
    pub passed: u32,
    /// Tests that ran and failed.
    pub failed: u32,
    /// Tests that were skipped, ignored or expected to fail.
    pub skipped: u32,
    /// Some tests could not be built or loaded, and are in none of the counts.
    #[serde(skip_serializing_if = "is_default")]
    pub broken: bool,
}

impl TestCounts {
    pub(crate) const BROKEN: Self = Self { passed: 0, failed: 0, skipped: 0, broken: true };

    /// The counts of a suite that was built and ran.
    pub fn new(passed: u32, failed: u32, skipped: u32) -> Self {
        Self { passed, failed, skipped, broken: false }
    }

    pub(crate) fn ran(self) -> u32 {
        self.passed.saturating_add(self.failed)
    }
}

impl AddAssign for TestCounts {
    fn add_assign(&mut self, more: Self) {
        self.passed = self.passed.saturating_add(more.passed);
        self.failed = self.failed.saturating_add(more.failed);
        self.skipped = self.skipped.saturating_add(more.skipped);
        self.broken = self.broken || more.broken;
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed, {} failed, {} skipped", self.passed, self.failed, self.skipped)?;
        if self.broken { write!(f, ", and some did not build") } else { Ok(()) }
    }
}
