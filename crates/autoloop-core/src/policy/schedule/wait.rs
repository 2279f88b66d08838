//! When a runner is left alone, and for how long.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};

use crate::data::session::Outage;
use crate::data::state::{Runner, State};
use crate::data::time::Moment;

/// With no deadline, how long the run goes on waiting with no work in between.
pub(crate) const PATIENCE: SignedDuration = SignedDuration::from_hours(6);
/// With no deadline, the longest wait for a stated reset: a weekly limit, and a day to spare.
const LONGEST_RESET: SignedDuration = SignedDuration::from_hours(8 * 24);
/// A failure quicker than this may be a limit in unknown words.
pub(crate) const QUICK_FAILURE: SignedDuration = SignedDuration::from_secs(30);
/// How long, and how often at least, a failure is tried again when nothing shows that it will pass.
const DOUBT: SignedDuration = SignedDuration::from_mins(30);
const FEWEST_DOUBTS: u32 = 2;
const RESET_MARGIN: SignedDuration = SignedDuration::from_secs(5);
pub(super) const FIRST_BACKOFF_SECONDS: f64 = 5.0;
const FIRST_RETRY_SECONDS: f64 = 0.5;
const LONGEST_BACKOFF_SECONDS: f64 = 15.0 * 60.0;

/// The runners that are not to be used just now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Waits(BTreeMap<Runner, Wait>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wait {
    pub(crate) kind: WaitKind,
    pub(crate) reason: String,
    /// When it began. The first release did not store this.
    from: Option<Timestamp>,
    pub(crate) until: Timestamp,
    /// When [`PATIENCE`] began to count: at the last work, or at the first reset that was stated after it.
    since: Timestamp,
    /// How many waits of this kind came just before this one.
    earlier: u32,
    /// When the unbroken series of doubtful outages began that this one belongs to, and how many it has had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    doubts: Option<(Timestamp, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum WaitKind {
    /// For a reset that the runner stated. Only this kind follows the wall clock.
    Reset,
    /// After an outage with no stated end.
    Backoff,
    /// After a quick failure, which may be a limit in words that nobody has seen.
    #[serde(alias = "breather")]
    RetryDelay,
    /// A fallback that needs a person is not tried again.
    Broken,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Choice<'a> {
    Use(Runner),
    Wait(&'a Wait),
    /// The wait would outlast the run. The text says why.
    GiveUp(String),
}

impl Wait {
    fn began(&self) -> Timestamp {
        self.from.unwrap_or(self.since)
    }
}

impl Waits {
    pub(crate) fn outage(&mut self, runner: Runner, outage: &Outage, now: Timestamp) {
        let (first, count) = self.of(runner).and_then(|wait| wait.doubts).unwrap_or((now, 0));
        match outage.resets_at.filter(|reset| *reset > now) {
            Some(reset) => {
                self.start(runner, WaitKind::Reset, &outage.reason, now, |_| reset.duration_since(now) + RESET_MARGIN)
            }
            None => {
                self.start(runner, WaitKind::Backoff, &outage.reason, now, |n| backoff(FIRST_BACKOFF_SECONDS, n, now))
            }
        }
        self.0.entry(runner).and_modify(|wait| wait.doubts = outage.is_doubtful.then_some((first, count + 1)));
    }

    pub(crate) fn retry_delay(&mut self, runner: Runner, now: Timestamp) {
        let reason = "the agent failed at once, without a change";
        self.start(runner, WaitKind::RetryDelay, reason, now, |n| backoff(FIRST_RETRY_SECONDS, n, now));
    }

    pub(crate) fn broken(&mut self, runner: Runner, reason: &str, now: Timestamp) {
        self.start(runner, WaitKind::Broken, reason, now, |_| SignedDuration::MAX);
    }

    /// The runner's last wait, until a session has shown that it works again.
    pub(crate) fn of(&self, runner: Runner) -> Option<&Wait> {
        self.0.get(&runner)
    }

    /// Why the run's own runner was last unavailable, if it has not worked since.
    pub(crate) fn standing(&self, state: &State) -> Option<String> {
        let wait = self.of(state.runner.unwrap_or(Runner::Command))?;
        (wait.kind != WaitKind::RetryDelay).then(|| wait.reason.clone())
    }

    /// Whether a runner that has had to wait may be given one more session, when its newest began at `newest`.
    pub(crate) fn lets_another_start(&self, runner: Runner, newest: Option<Timestamp>, now: Timestamp) -> bool {
        self.of(runner).is_none() || newest.is_none_or(|began| now.duration_since(began).abs() >= QUICK_FAILURE)
    }

    /// Whether failures of which nothing shows that they will pass have had their time to.
    pub(crate) fn is_past_doubt(&self, runner: Runner, now: Timestamp) -> bool {
        let doubts = self.of(runner).and_then(|wait| wait.doubts);
        doubts.is_some_and(|(first, count)| count >= FEWEST_DOUBTS && now.duration_since(first) >= DOUBT)
    }

    pub(crate) fn clear(&mut self, runner: Runner) {
        self.0.remove(&runner);
    }

    /// An iteration was spent, so the run is not stuck.
    pub(crate) fn renew_patience(&mut self, now: Timestamp) {
        self.0.values_mut().for_each(|wait| wait.since = wait.since.max(now));
    }

    /// Keeps the length of each wait when the clock has been set back from `last_seen`.
    pub(crate) fn follow_clock(&mut self, last_seen: Timestamp, now: Timestamp) {
        for wait in self.0.values_mut() {
            let back = wait.from.map_or(last_seen, |from| from.max(last_seen)).duration_since(now);
            if back.is_positive() && matches!(wait.kind, WaitKind::Backoff | WaitKind::RetryDelay) {
                let earlier = |time: Timestamp| time.checked_sub(back).unwrap_or(now);
                (wait.from, wait.until, wait.since) =
                    (wait.from.map(earlier), earlier(wait.until), earlier(wait.since));
            }
        }
    }

    fn start(
        &mut self,
        runner: Runner,
        kind: WaitKind,
        reason: &str,
        now: Timestamp,
        length: impl Fn(u32) -> SignedDuration,
    ) {
        let last = self.0.get(&runner);
        let earlier = last.filter(|last| last.kind == kind).map_or(0, |last| last.earlier.saturating_add(1));
        let until = now.checked_add(length(earlier)).unwrap_or(Timestamp::MAX);
        let since = last.map_or(if kind == WaitKind::Reset { until } else { now }, |last| last.since);
        self.0.insert(
            runner,
            Wait { kind, reason: reason.to_owned(), from: Some(now), until, since, earlier, doubts: None },
        );
    }

    /// The wait that holds the run up, if every runner has one.
    pub(crate) fn holding(&self, state: &State, now: Timestamp) -> Result<Runner, &Wait> {
        let pending = |runner| self.0.get(&runner).filter(|wait| wait.until > now);
        let first = state.runner.unwrap_or(Runner::Command);
        let Some(wait) = pending(first) else { return Ok(first) };
        match state
            .settings
            .fallback
            .filter(|_| wait.kind != WaitKind::RetryDelay)
            .map(|runner| (runner, pending(runner)))
        {
            Some((runner, None)) => Ok(runner),
            Some((_, Some(other))) if other.until < wait.until => Err(other),
            _ => Err(wait),
        }
    }

    pub(crate) fn choose(&self, state: &State, now: &ZonedDateTime) -> Choice<'_> {
        let wait = match self.holding(state, now.timestamp()) {
            Ok(runner) => return Choice::Use(runner),
            Err(wait) => wait,
        };
        let (reason, reset) = (&wait.reason, Moment::seen_from(wait.until - RESET_MARGIN, now));
        match (wait.kind, state.stop_at) {
            (WaitKind::Broken, _) => Choice::GiveUp(reason.clone()),
            (WaitKind::Reset, Some(stop)) if wait.until > stop.timestamp() => {
                Choice::GiveUp(format!("the usage limit resets at {reset}, after the run's deadline ({reason})"))
            }
            (WaitKind::Reset, None) if wait.until.duration_since(wait.began()) > LONGEST_RESET => {
                Choice::GiveUp(format!("the usage limit resets at {reset}, in more than eight days ({reason})"))
            }
            (_, None) if wait.began().duration_since(wait.since) >= PATIENCE => {
                Choice::GiveUp(format!("the agent was unavailable for six hours ({reason})"))
            }
            _ => Choice::Wait(wait),
        }
    }
}

/// Doubles each time, give or take a quarter. The clock's fraction of a second is the jitter.
pub(super) fn backoff(first: f64, earlier: u32, now: Timestamp) -> SignedDuration {
    let jitter = 0.75 + f64::from(now.subsec_microsecond().abs()) / 2e6;
    SignedDuration::from_secs_f64((first * f64::from(1 << earlier.min(16))).min(LONGEST_BACKOFF_SECONDS) * jitter)
}
