//! Times of day as people say them, and when they next come.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::civil::Time;
use jiff::{Timestamp, ZonedDateTime};
use regex::Regex;

use super::{Moment, Period, TimeError};
use crate::data::text::pattern;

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
}
