//! Routines in simulated time, swept once a minute.

use std::time::Duration;

use autoloop_core::alert::AlertKind;
use autoloop_core::memory::{Turn, World};
use autoloop_core::routine::{Definition, Duty, Routine, RoutineStatus, Schedule};
use autoloop_core::state::State;
use jiff::ZonedDateTime;

fn berlin(time: &str) -> ZonedDateTime {
    let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
    format!("2030-{time}").parse::<jiff::civil::DateTime>().unwrap().to_zoned_datetime(zone).unwrap()
}

fn routine(schedule: &str, jitter: Option<&str>, added: &str) -> Routine {
    let mut definition = Definition::new(schedule.parse().unwrap(), "Tidy", "/project", &berlin(added));
    definition.jitter = jitter.map(|jitter| jitter.parse().unwrap());
    Routine::new(definition, &berlin(added)).unwrap()
}

/// The record of a run, at its start and at its end.
fn record() -> [State; 2] {
    let (world, mut state) = (World::new(), State::for_task("Tidy"));
    world.agent(|_| Turn::done("Tidy").write("a", "tidy"));
    state.branch = "autonomous/tidy".into();
    let mut engine = world.engine();
    engine.start(state, &world.parent()).unwrap();
    let begun = engine.state().unwrap().clone();
    engine.run().unwrap();
    [begun, engine.state().unwrap().clone()]
}

/// When it fired or alerted. The machine is off during `outages`, and runs fail during `trouble`.
fn sweep(mut routine: Routine, until: &str, outages: &[(&str, &str)], trouble: &[(&str, &str)]) -> Vec<String> {
    let ranges = |spans: &[(&str, &str)]| spans.iter().map(|(from, to)| berlin(from)..berlin(to)).collect::<Vec<_>>();
    let (outages, trouble, until) = (ranges(outages), ranges(trouble), berlin(until));
    let ([_, ended], definition, mut seen) = (record(), routine.definition.clone(), Vec::new());
    let mut now = definition.created_at.timestamp().to_zoned_datetime(until.time_zone().clone());
    while now < until {
        if !outages.iter().any(|outage| outage.contains(&now)) && routine.duty(now.timestamp()) == Duty::Fire {
            routine.fire("branch", &now).unwrap();
            seen.push(format!("{:02}-{:02} {:02}:{:02}", now.month(), now.day(), now.hour(), now.minute()));
            let run = if trouble.iter().any(|span| span.contains(&now)) { Err("no login") } else { Ok(&ended) };
            let alert = routine.settle("tidy", run);
            seen.extend(alert.filter(|alert| alert.event == AlertKind::RoutineFailed).map(|_| "alert".to_owned()));
        }
        now = &now + Duration::from_mins(1);
    }
    assert_eq!(routine.definition, definition);
    seen
}

#[test]
fn a_month_with_outages_failures_and_a_clock_change() {
    let outages = [("03-14T07:00", "03-17T12:30"), ("03-20T09:00", "03-20T23:00")];
    let trouble = [("03-22T00:00", "03-22T23:00"), ("03-25T08:00", "03-25T08:01")];
    let fired = sweep(routine("daily 08:00", None, "03-10T09:00"), "04-11T00:00", &outages, &trouble);
    let on = |month, days: std::ops::RangeInclusive<u8>| days.map(|day| format!("{month}-{day:02} 08:00")).collect();
    let at = |times: &[&str]| times.iter().map(ToString::to_string).collect::<Vec<_>>();
    let expected: [Vec<String>; 8] = [
        on("03", 11..=13),
        at(&["03-17 12:30"]),
        on("03", 18..=22),
        at(&["03-22 08:01", "03-22 08:02", "alert"]),
        on("03", 23..=25),
        at(&["03-25 08:01"]),
        on("03", 26..=31),
        on("04", 1..=10),
    ];
    assert_eq!(fired, expected.concat());
}

#[test]
fn a_time_that_the_clock_skips_or_repeats_fires_once() {
    for schedule in ["daily 02:30", "30 2 * * *"] {
        let spring = sweep(routine(schedule, None, "03-30T00:00"), "04-02T00:00", &[], &[]);
        assert_eq!(spring, ["03-30 02:30", "03-31 03:00", "04-01 02:30"]);
        let autumn = sweep(routine(schedule, None, "10-26T00:00"), "10-29T00:00", &[], &[]);
        assert_eq!(autumn, ["10-26 02:30", "10-27 02:30", "10-28 02:30"]);
    }
}

#[test]
fn weekdays_rest_at_weekends_and_intervals_begin_at_once() {
    let weekdays = sweep(routine("Weekdays 10pm", None, "03-28T12:00"), "04-02T12:00", &[], &[]);
    assert_eq!(weekdays, ["03-28 22:00", "03-29 22:00", "04-01 22:00"]);
    let interval =
        sweep(routine("every 30m", None, "03-31T01:10"), "03-31T06:00", &[("03-31T03:20", "03-31T05:25")], &[]);
    assert_eq!(interval, ["03-31 01:10", "03-31 01:40", "03-31 03:10", "03-31 05:25", "03-31 05:40"]);
}

#[test]
fn jitter_delays_within_its_bound_and_loses_no_day() {
    let fired = sweep(routine("daily 08:00", Some("9m"), "05-01T00:00"), "05-21T00:00", &[], &[]);
    assert!(fired.len() == 20 && fired.iter().all(|time| time.contains(" 08:0")), "{fired:?}");
    assert!(fired.iter().any(|time| time[6..] != fired[0][6..]));
}

#[test]
fn a_routine_has_run_only_when_its_record_says_so() {
    let (mut routine, [begun, ended]) = (routine("every 1h", None, "05-01T00:00"), record());
    routine.fire("branch", &berlin("05-01T00:00")).unwrap();
    routine.settle("tidy", Ok(&begun));
    assert_eq!(routine.duty(berlin("05-02T00:00").timestamp()), Duty::Tend("branch".into()));
    routine.settle("tidy", Ok(&ended));
    assert_eq!(routine.history.status, RoutineStatus::Completed);
}

#[test]
fn a_bad_schedule_is_refused_with_examples() {
    for bad in ["", "daily", "daily 25:00", "every 0m", "every", "sometimes", "61 * * * *", "* * * *"] {
        assert!(bad.parse::<Schedule>().unwrap_err().to_string().contains("\"daily 08:00\""), "{bad}");
    }
    let now = berlin("05-01T00:00");
    assert!(Routine::new(Definition::new("0 0 30 2 *".parse().unwrap(), "Tidy", "/project", &now), &now).is_err());
}
