//! An instant and a length of time, with their spellings.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// Text that is not the time that was asked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TimeError {
    /// Not an RFC 3339 instant.
    #[error("`{0}` is not a date and time with an offset; write it like 2030-01-31T07:00:00+01:00")]
    Moment(String),
    /// Not a positive length of time.
    #[error("`{0}` is not a length of time; write it like 90s, 30m or 1h30m")]
    Period(String),
    /// Not any form of deadline.
    #[error("`{0}` is not a time to stop at; write it like 7am, 07:00, 8h or 2030-01-31T07:00:00+01:00")]
    Until(String),
    /// A deadline that is already over.
    #[error("`{0}` is in the past; give a later time, such as 7am or 8h")]
    Past(String),
}

/// An instant and the offset that it is shown in. In files it is RFC 3339, in whole seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Moment {
    timestamp: Timestamp,
    offset: Offset,
}

impl Moment {
    /// The instant itself.
    pub fn timestamp(self) -> Timestamp {
        self.timestamp
    }

    /// Weekday and wall-clock time, such as `Sat 07:00`.
    pub fn clock(self) -> String {
        self.offset.to_datetime(self.timestamp).strftime("%a %H:%M").to_string()
    }

    /// Another instant, on the same clock.
    pub(crate) fn at(self, timestamp: Timestamp) -> Self {
        Self { timestamp, ..self }
    }

    /// `instant` as a clock in the zone of `here` shows it.
    pub fn seen_from(instant: Timestamp, here: &ZonedDateTime) -> Self {
        Self::from(&instant.to_zoned_datetime(here.time_zone().clone()))
    }
}

impl From<&ZonedDateTime> for Moment {
    fn from(time: &ZonedDateTime) -> Self {
        let timestamp = Timestamp::from_second(time.timestamp().as_second()).unwrap_or(time.timestamp());
        Self { timestamp, offset: time.offset() }
    }
}

impl FromStr for Moment {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let offset = Pieces::parse(text).ok().and_then(|pieces| pieces.to_numeric_offset());
        match (text.parse(), offset) {
            (Ok(timestamp), Some(offset)) if text.starts_with(|c: char| c.is_ascii_digit()) => {
                Ok(Self { timestamp, offset })
            }
            _ => Err(TimeError::Moment(text.to_owned())),
        }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.timestamp.display_with_offset(self.offset).fmt(f)
    }
}

impl JsonSchema for Moment {
    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        // A pattern, because validators disagree on whether `format` is an assertion.
        let date = "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])";
        let time = "([01][0-9]|2[0-3]):[0-5][0-9]:([0-5][0-9]|60)([.][0-9]{1,9})?";
        let offset = "([Zz]|[+-]([01][0-9]|2[0-3]):[0-5][0-9])";
        json_schema!({
            "type": "string",
            "examples": ["2030-01-31T07:00:00+01:00"],
            "pattern": format!("^{date}[Tt]{time}{offset}$"),
        })
    }

    fn inline_schema() -> bool {
        true
    }
}

/// A positive length of time, such as `90s` or `1h30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Period(Duration);

impl Period {
    /// The same length as a standard duration.
    pub fn get(self) -> Duration {
        self.0
    }
}

impl From<Duration> for Period {
    fn from(duration: Duration) -> Self {
        Self(duration.max(Duration::from_millis(1)))
    }
}

impl FromStr for Period {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        let span = text.trim().parse::<Span>().ok();
        let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
        match length {
            Some(length) if length.is_positive() => Ok(length.unsigned_abs().into()),
            _ => Err(TimeError::Period(text.to_owned())),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, millis) = (self.0.as_secs(), self.0.subsec_millis().into());
        [(seconds / 3600, "h"), (seconds / 60 % 60, "m"), (seconds % 60, "s"), (millis, "ms")]
            .into_iter()
            .filter(|(amount, _)| *amount > 0)
            .try_for_each(|(amount, unit)| write!(f, "{amount}{unit}"))
    }
}

impl JsonSchema for Period {
    fn schema_name() -> Cow<'static, str> {
        "Period".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "examples": ["1h30m"],
            "pattern": "^([0-9]+(d|h|ms|m|s) ?)+$",
        })
    }

    fn inline_schema() -> bool {
        true
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = TimeError;

            fn try_from(text: String) -> Result<Self, TimeError> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> String {
                value.to_string()
            }
        }
    )*};
}
stored_as_text!(Moment, Period);

/// A length of time for reading: `42s`, `7m 05s`, `3h 20m`.
pub fn rough(length: SignedDuration) -> String {
    match length.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_survive_being_stored() {
        for (text, stored) in [("90s", "1m30s"), ("1d", "24h"), ("1.5h", "1h30m"), ("250ms", "250ms")] {
            let period: Period = text.parse().unwrap();
            assert_eq!(period.to_string(), stored);
            assert_eq!(stored.parse::<Period>().unwrap(), period);
        }
    }
}
