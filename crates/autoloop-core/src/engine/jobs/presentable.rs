//! What a process gave, made fit to be stored and shown.

use std::time::Duration;

use crate::data::session::{AgentEnd, Outage, Session};
use crate::data::state::{Measurement, Settings};
use crate::data::text;
use crate::engine::reporter::Reporter;
use crate::policy::judge::attempt::Proposal;

const OUTPUT_CHARS: usize = 4000;

/// `is_stopping` says whether the engine has been told to stop at once.
pub(in crate::engine) fn proposal_of(
    mut session: Session,
    took: Duration,
    is_stopping: bool,
    settings: &Settings,
    reporter: &Reporter,
) -> Proposal {
    // A shutdown signals every process at once, so the agent may have died of it first.
    if matches!(session.end, AgentEnd::Failed(_)) && is_stopping {
        session.end = AgentEnd::Stopped;
    }
    let mut texts: Vec<_> =
        session.report.iter_mut().chain(&mut session.notes).chain([&mut session.last_message]).collect();
    texts.extend(&mut session.refused_hosts);
    if let AgentEnd::Failed(text)
    | AgentEnd::NeedsAttention(text)
    | AgentEnd::Unavailable(Outage { reason: text, .. }) = &mut session.end
    {
        texts.push(text);
    }
    texts.into_iter().for_each(|text| *text = reporter.redact(text));
    Proposal { took, ..Proposal::from_session(session, settings) }
}

/// Without credentials and terminal commands, and with only the end of its output.
pub(super) fn presentable(mut run: Measurement, command: &str, reporter: &Reporter) -> Measurement {
    run.command = text::plain(&reporter.redact(command));
    run.output = text::tail(&reporter.redact(&text::plain(&run.output)), OUTPUT_CHARS);
    run.highlights = reporter.redact(&text::plain(&run.highlights));
    run.failed_tests.iter_mut().for_each(|test| *test = reporter.redact(test));
    run
}
