//! The ways a session ends that are the same for every agent.

use autoloop_core::limit::{self, Trouble};
use autoloop_core::ports::{AgentEnd, AgentJob, Session};
use autoloop_core::state::Runner;
use autoloop_core::text;

use super::profile::Native;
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

/// A limit, an outage or a lost login in the last words of a session that failed.
pub(super) fn outage_or_login(job: &AgentJob, cli: Option<&Native>, last_words: &str) -> Option<AgentEnd> {
    let find_zone = |name: &str| jiff::tz::TimeZone::get(name).ok();
    match limit::classify(last_words, &job.limit_patterns, &jiff::ZonedDateTime::now(), find_zone)? {
        Trouble::UsageLimit(outage) | Trouble::Transient(outage) => Some(AgentEnd::Unavailable(outage)),
        Trouble::Login(said) => Some(needs_login(job.runner, cli, &said)),
        _ => None,
    }
}

pub(super) fn needs_login(runner: Runner, cli: Option<&Native>, said: &str) -> AgentEnd {
    AgentEnd::NeedsAttention(not_logged_in(runner, cli, &text::one_line(said, 160)))
}

pub(crate) fn not_logged_in(runner: Runner, cli: Option<&Native>, said: &str) -> String {
    let remedy = cli.map_or("log the agent in".to_owned(), |cli| format!("run `{}`", cli.login.remedy));
    format!("{runner} is not logged in ({said}); {remedy}, then run `autoloop run`")
}

pub(super) fn needs_payment(runner: Runner, said: &str) -> AgentEnd {
    let said = text::one_line(said, 160);
    AgentEnd::NeedsAttention(format!(
        "{runner} has a billing problem ({said}); add credit to the account, then run `autoloop run`"
    ))
}

/// A CLI that ends without its closing event has either refused to start or been killed.
pub(super) fn without_result(job: &AgentJob, cli: &Native, finished: &Finished, saw_events: bool) -> AgentEnd {
    let said = text::one_line(finished.stderr.trim(), 300);
    match finished.end {
        End::Exited(0) => AgentEnd::Failed("ended without a result".to_owned()),
        End::Exited(code) => outage_or_login(job, Some(cli), &finished.stderr)
            .or_else(|| outage_or_login(job, Some(cli), &finished.stdout).filter(|_| !saw_events))
            .unwrap_or_else(|| match code {
                2 | 126 | 127 if !saw_events => AgentEnd::NeedsAttention(format!(
                    "{} did not start ({said}); check its install and any --agent-arg",
                    job.runner
                )),
                _ => plain_end(finished),
            }),
        _ => plain_end(finished),
    }
}
