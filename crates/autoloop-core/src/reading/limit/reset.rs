//! Reading when a limit resets.

use std::sync::LazyLock;

use jiff::civil::{Date, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use regex::{Captures, Regex};

use crate::data::text::pattern;
use crate::data::time::{clock_time, next_occurrence};

/// A stated time this far back has only just passed; it does not mean tomorrow.
const JUST_PASSED: SignedDuration = SignedDuration::from_mins(30);
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

static EPOCH: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?:\||"resets_?[aA]t": ?)([0-9]{10})\b"#));
static RELATIVE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i)\b(?:again|retry|resets?) (?:in|after) ((?:[0-9]+(?:\.[0-9]+)? ?[dhms][a-z]*,? ?(?:and )?)+)")
});
static AMOUNT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)([0-9]+(?:\.[0-9]+)?) ?(ms|[dhms])"));
static ABSOLUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        (?i:\b(?:resets?|again)\ (?:at\ |on\ )?
            (?:(?<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
            (?:(?<month>[a-z]{3})[a-z]*\ (?<day>[0-9]{1,2})(?:st|nd|rd|th)?,?\ (?:(?<year>[0-9]{4}),?\ )?)?
            (?:at\ )?(?<time>[0-9]{1,2}(?::[0-9]{2})?\s?[ap]m|[0-9]{1,2}:[0-9]{2}))
        (?:\ \((?<zone>[A-Za-z0-9_/+-]+)\)|\ (?<short>[A-Z]{3,4})\b)?",
    )
});

/// The reset that `message` states. It can lie in the past, which means: try again soon.
pub(super) fn find(
    message: &str,
    now: &ZonedDateTime,
    find_zone: impl Fn(&str) -> Option<TimeZone>,
) -> Option<Timestamp> {
    if let Some(parts) = EPOCH.captures(message) {
        return Timestamp::from_second(parts[1].parse().ok()?).ok();
    }
    if let Some(parts) = RELATIVE.captures(message) {
        let seconds = AMOUNT.captures_iter(&parts[1]).filter_map(|amount| {
            let units = [("d", 86_400.0), ("h", 3600.0), ("m", 60.0), ("s", 1.0), ("ms", 0.001)];
            let (_, unit) = units.into_iter().find(|(name, _)| amount[2].eq_ignore_ascii_case(name))?;
            Some(amount[1].parse::<f64>().ok()? * unit)
        });
        return now.timestamp().checked_add(SignedDuration::try_from_secs_f64(seconds.sum()).ok()?).ok();
    }
    let parts = ABSOLUTE.captures(message)?;
    let zone = match (parts.name("zone"), parts.name("short")) {
        // Guessing at an unknown zone could oversleep by hours; backing off cannot.
        (Some(name), _) | (_, Some(name)) => short_zone(name.as_str()).or_else(|| find_zone(name.as_str()))?,
        _ => now.time_zone().clone(),
    };
    let from = now.timestamp().checked_sub(JUST_PASSED).ok()?.to_zoned_datetime(zone);
    on_its_day(&parts, clock_time(&parts["time"])?, &from).map(|reset| reset.timestamp())
}

fn on_its_day(parts: &Captures<'_>, time: Time, from: &ZonedDateTime) -> Option<ZonedDateTime> {
    let position = |names: &[&str], key: &str| names.iter().position(|name| parts[key].eq_ignore_ascii_case(name));
    if parts.name("month").is_some() {
        let month = i8::try_from(position(&MONTHS, "month")? + 1).ok()?;
        let years = match parts.name("year") {
            Some(year) => vec![year.as_str().parse().ok()?],
            None => vec![from.year() - 1, from.year(), from.year() + 1],
        };
        let day = parts["day"].parse().ok()?;
        let in_year =
            |year| Date::new(year, month, day).ok()?.to_datetime(time).to_zoned_datetime(from.time_zone().clone()).ok();
        return years.into_iter().filter_map(in_year).min_by_key(|reset| reset.duration_since(from).abs());
    }
    let mut days = std::iter::successors(next_occurrence(time, from), |last| next_occurrence(time, last)).take(9);
    match parts.name("weekday") {
        None => days.next(),
        Some(_) => {
            let weekday = i8::try_from(position(&WEEKDAYS, "weekday")?).ok()?;
            days.find(|day| day.weekday().to_monday_zero_offset() == weekday)
        }
    }
}

fn short_zone(name: &str) -> Option<TimeZone> {
    let hours = match name {
        "UTC" | "GMT" => 0,
        "BST" | "CET" => 1,
        "CEST" => 2,
        "JST" | "KST" => 9,
        "EDT" => -4,
        "EST" | "CDT" => -5,
        "CST" | "MDT" => -6,
        "MST" | "PDT" => -7,
        "PST" => -8,
        _ => return None,
    };
    Some(TimeZone::fixed(Offset::constant(hours)))
}
