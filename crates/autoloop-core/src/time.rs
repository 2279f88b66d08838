//! Instants and lengths of time, as people write them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, SpanRelativeTo, Timestamp, ZonedDateTime};
use regex::Regex;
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
            (Ok(timestamp), Some(offset)) => Ok(Self { timestamp, offset }),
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

/// Fixes a deadline: the next `7am` or `07:00`, `8h` from now, or an RFC 3339 instant.
pub fn until(text: &str, now: &ZonedDateTime) -> Result<Moment, TimeError> {
    let text = text.trim();
    let local = || text.parse::<jiff::civil::DateTime>().ok().filter(|_| text.contains(':'));
    let instant = if let Some(time) = clock_time(text) {
        next_occurrence(time, now).map(|next| next.timestamp())
    } else if let Ok(period) = text.parse::<Period>() {
        // Deadlines are stored in whole seconds; rounding down would shorten the run.
        now.timestamp().checked_add(period.get() + Duration::from_millis(999)).ok()
    } else if let Ok(instant) = text.parse::<Timestamp>() {
        Some(instant)
    } else {
        local().and_then(|time| time.to_zoned_datetime(now.time_zone().clone()).ok()).map(|time| time.timestamp())
    };
    match instant {
        None => Err(TimeError::Until(text.to_owned())),
        Some(instant) if instant <= now.timestamp() => Err(TimeError::Past(text.to_owned())),
        Some(instant) => Ok(Moment::seen_from(instant, now)),
    }
}

/// Reads `7am`, `7:30 PM` or `07:00`. A bare number is ambiguous and is refused.
pub(crate) fn clock_time(text: &str) -> Option<Time> {
    static CLOCK: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?i)^([0-9]{1,2})(?::([0-9]{2}))?\s*(?:([ap])\.?m\.?)?$"));
    let parts = CLOCK.captures(text)?;
    let hour: i8 = parts[1].parse().ok()?;
    let minute = parts.get(2).and_then(|minute| minute.as_str().parse().ok());
    let hour = match parts.get(3).map(|half| half.as_str().eq_ignore_ascii_case("p")) {
        Some(afternoon) if (1..=12).contains(&hour) => hour % 12 + 12 * i8::from(afternoon),
        None if minute.is_some() => hour,
        _ => return None,
    };
    Time::new(hour, minute.unwrap_or(0), 0, 0).ok()
}

/// The first instant after `after` at which a clock in its zone shows `time`.
pub(crate) fn next_occurrence(time: Time, after: &ZonedDateTime) -> Option<ZonedDateTime> {
    [after.date(), after.date().tomorrow().ok()?]
        .into_iter()
        .flat_map(|date| {
            // When the clocks go back, a time can come twice in one night.
            let candidates = after.time_zone().to_ambiguous_zoned_datetime(date.to_datetime(time));
            [candidates.clone().compatible(), candidates.later()]
        })
        .flatten()
        .find(|candidate| candidate > after)
}

/// A length of time for reading: `42s`, `7m 05s`, `3h 20m`.
pub fn rough(length: SignedDuration) -> String {
    match length.as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m {:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// Compiles one of this crate's own patterns.
pub(crate) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("built-in patterns are covered by tests")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zurich(time: &str) -> ZonedDateTime {
        let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        time.parse::<Timestamp>().unwrap().to_zoned_datetime(zone)
    }

    #[test]
    fn deadlines_in_every_form() {
        let now = zurich("2030-03-30T22:15:00+01:00");
        for (text, expected) in [
            ("7am", "2030-03-31T07:00:00+02:00"),
            ("7 AM", "2030-03-31T07:00:00+02:00"),
            ("12am", "2030-03-31T00:00:00+01:00"),
            ("11:30pm", "2030-03-30T23:30:00+01:00"),
            ("22:15", "2030-03-31T22:15:00+02:00"),
            ("8h", "2030-03-31T07:15:00+02:00"),
            ("2030-04-01T00:00:00Z", "2030-04-01T02:00:00+02:00"),
            ("2030-04-01 09:00", "2030-04-01T09:00:00+02:00"),
        ] {
            assert_eq!(until(text, &now).unwrap().to_string(), expected, "{text}");
        }
    }

    #[test]
    fn a_repeated_hour_is_still_tonight() {
        let now = zurich("2030-10-27T02:45:00+02:00");
        assert_eq!(until("2:30am", &now).unwrap().to_string(), "2030-10-27T02:30:00+01:00");
    }

    #[test]
    fn unclear_and_past_deadlines_are_refused() {
        let now = zurich("2030-03-30T22:15:00+01:00");
        for text in ["7", "13pm", "25:00", "0s", "-1h", "soon", ""] {
            assert!(matches!(until(text, &now), Err(TimeError::Until(_))), "{text}");
        }
        assert!(matches!(until("2020-01-01T00:00:00Z", &now), Err(TimeError::Past(_))));
    }

    #[test]
    fn periods_survive_being_stored() {
        for (text, stored) in [("90s", "1m30s"), ("1d", "24h"), ("1.5h", "1h30m"), ("250ms", "250ms")] {
            let period: Period = text.parse().unwrap();
            assert_eq!(period.to_string(), stored);
            assert_eq!(stored.parse::<Period>().unwrap(), period);
        }
    }
}
