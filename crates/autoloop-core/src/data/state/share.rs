//! A percentage, as people write one.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

/// A whole percentage from 0 to 99. It is read from `40%` or `40`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Share(#[schemars(range(max = 99))] u8);

/// Text that is not a [`Share`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a whole percentage below 100; write it as in 40%")]
pub struct ShareError(String);

impl Share {
    /// From 0 to 99.
    pub fn percent(self) -> u8 {
        self.0
    }
}

impl FromStr for Share {
    type Err = ShareError;

    fn from_str(text: &str) -> Result<Self, ShareError> {
        let number = text.trim().strip_suffix('%').unwrap_or(text).trim().parse().ok();
        number
            .filter(|percent| *percent < 100)
            .map(Self)
            .ok_or_else(|| ShareError(crate::data::text::one_line(text, 40)))
    }
}

impl<'de> Deserialize<'de> for Share {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(from)?;
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(de::Error::custom)
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.0)
    }
}
