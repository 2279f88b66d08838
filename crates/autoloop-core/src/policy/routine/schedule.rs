//! When a routine is due.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use croner::Cron;
use jiff::{Timestamp, ZonedDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::data::time::{Period, clock_time};

/// Words that are no schedule.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a schedule that ever fires; write it like \"daily 08:00\", \"weekdays 22:00\", \"every 30m\" or, as cron, \"0 3 * * 1\""
)]
pub struct ScheduleError(String);

/// `daily 08:00`, `weekdays 22:00`, `every 30m`, or a cron expression with five fields.
// It is stored as its words, so that reading a registry parses no schedule.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Schedule(String);

enum Rule {
    Every(Duration),
    Calendar(Box<Cron>),
}

impl Schedule {
    fn rule(&self) -> Result<Rule, ScheduleError> {
        let words = self.0.to_lowercase();
        let (first, rest) = words.split_once(' ').unwrap_or((&words, ""));
        let on = |days| {
            clock_time(rest.trim_start_matches("at "))
                .map(|time| format!("{} {} * * {days}", time.minute(), time.hour()))
        };
        let wrong = || ScheduleError(crate::data::text::one_line(&self.0, 100));
        let cron = match first {
            "every" => return rest.parse::<Period>().map(|period| Rule::Every(period.get())).map_err(|_| wrong()),
            "daily" => on("*"),
            "weekdays" => on("1-5"),
            "weekends" => on("0,6"),
            _ => (words.starts_with('@') || words.split(' ').count() == 5).then(|| self.0.clone()),
        };
        cron.and_then(|cron| cron.parse().ok()).map(|cron| Rule::Calendar(Box::new(cron))).ok_or_else(wrong)
    }

    pub(super) fn is_interval(&self) -> bool {
        matches!(self.rule(), Ok(Rule::Every(_)))
    }

    /// The first time after `after`, in its zone. An interval counts from `origin`, so that it does not drift.
    pub(super) fn next(&self, origin: Timestamp, after: &ZonedDateTime) -> Result<Timestamp, ScheduleError> {
        let next = match self.rule()? {
            Rule::Every(period) => {
                let into_period =
                    after.timestamp().duration_since(origin).as_millis().rem_euclid(period.as_millis().cast_signed());
                u64::try_from(into_period)
                    .ok()
                    .and_then(|spent| after.timestamp().checked_add(period - Duration::from_millis(spent)).ok())
            }
            Rule::Calendar(cron) => {
                let second = Timestamp::from_second(after.timestamp().as_second())
                    .map(|second| second.to_zoned_datetime(after.time_zone().clone()));
                second
                    .ok()
                    .and_then(|second| cron.find_next_occurrence(&second, false).ok())
                    .map(|next| next.timestamp())
            }
        };
        next.ok_or_else(|| ScheduleError(self.0.clone()))
    }
}

impl FromStr for Schedule {
    type Err = ScheduleError;

    fn from_str(text: &str) -> Result<Self, ScheduleError> {
        let schedule = Self(text.split_whitespace().collect::<Vec<_>>().join(" "));
        schedule.rule().map(|_| schedule)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&crate::data::text::plain(&self.0))
    }
}
