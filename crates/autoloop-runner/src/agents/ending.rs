//! The ways a session ends that are the same for every agent.

use autoloop_core::limit::{self, Cause, Failure, Trouble};
use autoloop_core::ports::{AgentEnd, AgentJob, Outage, Reserve, Role, Session, UsageWindow};
use autoloop_core::state::Runner;
use autoloop_core::text;

use super::profile::{Native, Profile};
use crate::process::{End, Finished};

pub(crate) fn session_with(end: AgentEnd) -> Session {
    let mut session = Session::default();
    session.end = end;
    session
}

/// The note for a session that used more than could be counted.
pub(super) fn undercounted(cli: &Native) -> String {
    format!("{} ended without saying all that it used, so the run's total is too low.", cli.title)
}

/// What the way a process ended says, when its output says nothing more.
pub(super) fn plain_end(finished: &Finished) -> AgentEnd {
    match finished.end {
        End::Exited(0) | End::Lingered => AgentEnd::Finished,
        End::Exited(code) => AgentEnd::Failed(format!("exited with code {code}")),
        End::TimedOut => AgentEnd::TimedOut,
        End::WentSilent => AgentEnd::WentSilent,
        End::Stopped => AgentEnd::Stopped,
    }
}

/// Why a session has to stop midway, if it has reached what the user reserved.
pub(super) fn reached_reserve(reserve: Option<Reserve>, windows: &[UsageWindow]) -> Option<Outage> {
    reserve?.rest(windows, &[], jiff::Timestamp::now())
}

fn trouble(job: &AgentJob, last_words: &str) -> Option<Trouble> {
    let find_zone = |name: &str| jiff::tz::TimeZone::get(name).ok();
    limit::classify(last_words, &job.limit_patterns, &jiff::ZonedDateTime::now(), find_zone)
}

/// A limit, an outage or a lost login in the last words of a session that failed.
pub(super) fn outage_or_login(job: &AgentJob, cli: Option<&Native>, last_words: &str) -> Option<AgentEnd> {
    match trouble(job, last_words)? {
        Trouble::UsageLimit(outage) | Trouble::Transient(outage) => Some(AgentEnd::Unavailable(outage)),
        Trouble::Login(said) => Some(needs_login(job.runner, cli, &said)),
        Trouble::Billing(said) => Some(needs_payment(job.runner, &said)),
        _ => None,
    }
}

/// What an error that a CLI has reported comes to.
pub(super) fn after_error(job: &AgentJob, cli: Option<&Native>, failure: Failure<'_>) -> AgentEnd {
    let (runner, said) = (job.runner, text::one_line(failure.said, 200));
    match failure.cause(trouble(job, failure.said)) {
        Cause::Outage(outage) => AgentEnd::Unavailable(outage),
        Cause::Login => needs_login(runner, cli, &said),
        Cause::Billing => needs_payment(runner, &said),
        Cause::Refused => refused(job, &said),
        Cause::Unknown => never_answered(runner, &said),
        Cause::Session => AgentEnd::Failed(format!("failed ({said})")),
    }
}

pub(super) fn refused(job: &AgentJob, said: &str) -> AgentEnd {
    let model =
        job.model.as_ref().map(|model| format!(" for the model {}", text::one_line(model, 80))).unwrap_or_default();
    let flags = match job.role {
        Role::Review => "--review-model or --model",
        Role::Plan | Role::Survey => "--plan-model or --model",
        _ => "--model",
    };
    AgentEnd::NeedsAttention(format!(
        "{} was refused{model} ({said}); check {flags}, and the provider's settings",
        job.runner
    ))
}

/// The end of a session in which one of these CLIs exited with its code for a missing login.
pub(crate) fn logged_out(runner: Runner, started: &[&Profile], finished: &Finished) -> Option<AgentEnd> {
    let profile = started.iter().find(|profile| profile.logged_out_code.map(End::Exited) == Some(finished.end))?;
    Some(needs_login(runner, Some(&profile.native), &text::last_lines(finished.stderr.trim(), 2)))
}

pub(super) fn never_answered(runner: Runner, said: &str) -> AgentEnd {
    AgentEnd::Unavailable(Outage::doubtful(&format!("{runner} got no answer from its model ({said})")))
}

pub(super) fn needs_login(runner: Runner, cli: Option<&Native>, said: &str) -> AgentEnd {
    AgentEnd::NeedsAttention(not_logged_in(runner, cli, &text::one_line(said, 160)))
}

pub(crate) fn not_logged_in(runner: Runner, cli: Option<&Native>, said: &str) -> String {
    let remedy = cli.map_or("log the agent in", |cli| cli.login.remedy);
    format!("{runner} is not logged in ({said}); {remedy}, then run `autoloop run`")
}

pub(super) fn needs_payment(runner: Runner, said: &str) -> AgentEnd {
    let said = text::one_line(said, 160);
    AgentEnd::NeedsAttention(format!(
        "{runner} has a billing problem ({said}); add credit to the account, then run `autoloop run`"
    ))
}

/// How far a CLI had got.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reached {
    #[default]
    Nothing,
    /// It has spoken in its protocol.
    Start,
    /// The model has answered.
    Model,
}

impl Reached {
    pub(super) fn advance(&mut self, to: Self) {
        *self = to.max(*self);
    }
}

/// A CLI that ends without its closing event has refused to start, has crashed, or has been ended.
pub(super) fn without_result(job: &AgentJob, cli: Option<&Native>, finished: &Finished, reached: Reached) -> AgentEnd {
    let is_plain = reached == Reached::Nothing && finished.stderr.trim().is_empty();
    let words = if is_plain { &finished.stdout } else { &finished.stderr };
    let said = |code| match text::one_line(&text::last_lines(words.trim(), 6), 300) {
        said if said.is_empty() => format!("it exited with code {code}"),
        said => said,
    };
    let code = match finished.end {
        End::Exited(code) => code,
        End::WentSilent | End::TimedOut if reached < Reached::Model => {
            return never_answered(job.runner, "its time ran out");
        }
        _ => return plain_end(finished),
    };
    let in_words = outage_or_login(job, cli, &finished.stderr)
        .or_else(|| outage_or_login(job, cli, &finished.stdout).filter(|_| reached == Reached::Nothing));
    let remedy = if cli.is_some() { "its install and any --agent-arg" } else { "--command" };
    in_words.filter(|_| code != 0).unwrap_or_else(|| match reached {
        Reached::Nothing => {
            AgentEnd::NeedsAttention(format!("{} did not start ({}); check {remedy}", job.runner, said(code)))
        }
        Reached::Start => never_answered(job.runner, &said(code)),
        Reached::Model if code == 0 => AgentEnd::Failed("ended without a result".to_owned()),
        Reached::Model => plain_end(finished),
    })
}
