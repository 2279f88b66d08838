//! Following one session of Claude Code.

use autoloop_core::limit::Failure;
use autoloop_core::ports::{AgentEnd, AgentJob, Monitor, Outage, Reserve, Session, UsageWindow};
use autoloop_core::state::{Spend, Tokens};
use jiff::Timestamp;

use super::events::{Block, Event, RateLimit, total};
use super::settings;
use crate::agents::ending::{
    Reached, after_error, needs_login, plain_end, reached_reserve, session_with, undercounted, without_result,
};
use crate::agents::profile::Native;
use crate::agents::protocol::SessionReader;
use crate::process::{End, Finished, JsonLines, Progress, Reader, Stream};

/// Claude Code would retry a rejected key for three minutes; a token refresh needs one retry.
const REJECTIONS: usize = 2;

#[derive(Default)]
pub(super) struct Events {
    cli: Option<&'static Native>,
    lines: JsonLines,
    allows_overage: bool,
    reserve: Option<Reserve>,
    reached: Reached,
    windows: Vec<UsageWindow>,
    /// Summed from the messages since the last result. A message gives its usage before its output is counted.
    unsettled: Tokens,
    last_message_id: String,
    api_error: Option<String>,
    /// The statuses of the retries since the model last answered; `None` is a network error.
    retries: Vec<Option<u16>>,
    rate_limit: Option<RateLimit>,
    result: Option<Event>,
    finished: bool,
}

impl Events {
    pub(super) fn new(cli: &'static Native, allows_overage: bool, reserve: Option<Reserve>) -> Self {
        Self { cli: Some(cli), allows_overage, reserve, ..Self::default() }
    }

    fn take(&mut self, mut event: Event, monitor: &mut dyn Monitor) {
        self.reached.advance(Reached::Start);
        match (event.kind.as_str(), event.subtype.as_str()) {
            ("assistant", _) => {
                let message = event.message.unwrap_or_default();
                // Each block of a message comes as an event of its own, with the same usage.
                if std::mem::replace(&mut self.last_message_id, message.id) != self.last_message_id {
                    self.unsettled += total(message.usage);
                }
                message.content.iter().filter_map(Block::describe).for_each(|action| monitor.action(&action));
                self.api_error = event.error.as_str().map(str::to_owned);
                // Claude Code puts its own errors in the model's mouth.
                self.reached.advance(if self.api_error.is_none() { Reached::Model } else { Reached::Start });
                self.retries.clear();
                self.finished = false;
            }
            ("system", "api_retry") => {
                monitor.action("retrying after an API error");
                self.retries.push(event.error_status);
                self.finished = self.key_is_rejected();
            }
            ("rate_limit_event", _) => {
                self.rate_limit = event.rate_limit_info;
                if let Some(windows) = self.rate_limit.as_ref().map(RateLimit::windows).filter(|it| !it.is_empty()) {
                    self.windows = windows;
                }
            }
            ("result", _) => {
                // A later turn need not repeat the report.
                event.structured_output = event.structured_output.or_else(|| self.result.take()?.structured_output);
                (self.result, self.finished) = (Some(event), true);
                self.unsettled = Tokens::default();
            }
            _ => {}
        }
    }

    fn key_is_rejected(&self) -> bool {
        self.retries.iter().filter(|status| **status == Some(401)).count() >= REJECTIONS
    }

    fn resets_at(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.rate_limit.as_ref()?.resets_at?).ok()
    }

    fn is_limited(&self) -> bool {
        self.rate_limit.as_ref().is_some_and(|limit| limit.status == "rejected" && !limit.is_using_overage)
    }

    fn end(&self, job: &AgentJob, finished: &Finished) -> AgentEnd {
        let was_cut_short = matches!(finished.end, End::TimedOut | End::WentSilent);
        let reserved = reached_reserve(self.reserve, &self.windows).filter(|_| finished.end == End::Lingered);
        match &self.result {
            Some(result) if !result.is_error && !result.subtype.starts_with("error") => plain_end(finished),
            _ if self.key_is_rejected() => self.rejected(job, "the API answered 401"),
            _ if self.is_limited() && self.result.is_none() => {
                AgentEnd::Unavailable(Outage::new("usage limit reached", self.resets_at()))
            }
            _ if let Some(outage) = reserved => AgentEnd::Unavailable(outage),
            _ if was_cut_short && !self.retries.is_empty() => {
                AgentEnd::Unavailable(Outage::new("the API kept failing", None))
            }
            Some(result) if !was_cut_short => self.failure(job, result),
            _ => without_result(job, self.cli, finished, self.reached),
        }
    }

    fn failure(&self, job: &AgentJob, result: &Event) -> AgentEnd {
        let said = result.result.as_ref().or(result.errors.first()).or(result.terminal_reason.as_ref());
        let said = said.unwrap_or(&result.subtype);
        // An error's kind stands in for a status that is missing, and says more than one that is there.
        let status = match (self.api_error.as_deref(), result.api_error_status) {
            _ if result.subtype == "error_max_budget_usd" && job.budget_usd.is_some() => return AgentEnd::OverBudget,
            _ if self.is_limited() => return AgentEnd::Unavailable(Outage::new(said, self.resets_at())),
            (_, Some(401)) => return self.rejected(job, said),
            (Some("authentication_failed" | "cloud_credential_error" | "oauth_org_not_allowed"), _) => Some(401),
            (Some("billing_error" | "account_on_hold"), _) => Some(402),
            (Some("model_not_found"), _) => Some(404),
            (Some("rate_limit" | "overloaded" | "server_error"), _) => Some(503),
            (_, status) => status,
        };
        let has_cost = result.total_cost_usd.is_some_and(|usd| usd > 0.0);
        let model_answered = self.reached == Reached::Model || has_cost || result.subtype.starts_with("error_max_");
        after_error(job, self.cli, Failure { said, status, model_answered })
    }

    /// A stored login gets a 401 too while the service that renews it is down.
    fn rejected(&self, job: &AgentJob, said: &str) -> AgentEnd {
        let Some(cli) = self.cli.filter(|_| settings::uses_stored_login()) else {
            return needs_login(job.runner, self.cli, said);
        };
        let (remedy, said) = (cli.login.remedy, autoloop_core::text::one_line(said, 140));
        AgentEnd::Unavailable(Outage::doubtful(&format!(
            "claude's login was not accepted ({said}); if that lasts, {remedy}"
        )))
    }
}

impl Reader for Events {
    fn read(&mut self, stream: Stream, bytes: &[u8], monitor: &mut dyn Monitor) -> Progress {
        for event in self.lines.events(stream, bytes) {
            self.take(event, monitor);
        }
        let must_stop = self.finished || reached_reserve(self.reserve, &self.windows).is_some();
        if must_stop { Progress::Finished } else { Progress::Working }
    }
}

impl SessionReader for Events {
    fn session(&mut self, job: &AgentJob, finished: &Finished) -> Session {
        let mut session = session_with(self.end(job, finished));
        if self.rate_limit.as_ref().is_some_and(|limit| limit.is_using_overage) && !self.allows_overage {
            session.rest = Some(Outage::new(
                "the plan's limit is reached, and paid overage needs --allow-overage",
                self.resets_at(),
            ));
        }
        session.windows = std::mem::take(&mut self.windows);
        session.notes.extend((self.unsettled.total() > 0).then(|| self.cli.map(undercounted)).flatten());
        let Some(result) = self.result.take() else {
            session.spend = Spend::of_session(None, self.unsettled);
            session.last_message.clone_from(&finished.stderr);
            return session;
        };
        // `modelUsage` covers every turn and subagent; `usage` only the last turn.
        let mut tokens =
            if result.model_usage.is_empty() { total(result.usage) } else { total(result.model_usage.into_values()) };
        tokens += self.unsettled;
        session.spend = Spend::of_session(result.total_cost_usd, tokens);
        let denied = result.permission_denials.iter().filter_map(Block::describe);
        session.notes.extend(denied.map(|call| format!("A tool call was denied: {call}")));
        if !result.is_error {
            session.report = result.structured_output.map(|report| report.to_string());
            session.last_message = result.result.unwrap_or_default();
        }
        session
    }
}
