//! Finished changes that wait: for the user's yes, or for a gate that is down.

use serde_json::json;

use super::assent::{self, Assent};
use super::books::remember;
use super::mending;
use crate::data::agent_report::{AgentReport, Outcome};
use crate::data::state::{Consent, Item, Status, WaitingChange};
use crate::data::text;
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::trial::Trial;

pub(super) const QUESTION: &str = "May the change for item";
const TOUCHES_SHOWN: usize = 10;

/// Keeps a verified change for the user's answer, and gives the reason that the item is blocked.
pub(super) fn hold(item: &mut Item, report: &AgentReport, trial: &Trial, touches: &[String]) -> String {
    let outcome = if report.outcome == Outcome::NeedsDecision { Outcome::Done } else { report.outcome };
    // Its questions and its new items are filed now.
    let report = json!(AgentReport { outcome, decisions: Vec::new(), add: Vec::new(), ..report.clone() });
    let (review, lost_tests) = (trial.facts.review.clone(), trial.loss.as_ref().map_or(0, |loss| loss.tests));
    item.record.waiting =
        Some(WaitingChange { report, consent: Some(Consent::Asked), lost_tests, is_unjudged: false, review });
    // What stopped the earlier attempts is now the question.
    item.record.failures.clear();
    let more = touches.len().checked_sub(TOUCHES_SHOWN + 1).map(|more| format!("{} more like that", more + 1));
    touches.iter().take(TOUCHES_SHOWN).cloned().chain(more).collect::<Vec<_>>().join("; and ")
}

/// The one decision that a held change lists.
pub(super) fn question(item: &Item, report: &AgentReport, trial: &Trial) -> String {
    let (id, title) = (&item.id, text::one_line(&item.title, 200));
    let touches = item.record.blocked.as_ref().map_or("", |block| &block.reason);
    let verified = if trial.facts.gate.is_some() { "It passed the gate" } else { "No gate was run on it" };
    let mut sentences = vec![format!("{QUESTION} {id}, \"{title}\", land? {verified}, but {touches}.")];
    sentences.extend(trial.doubts.iter().map(|doubt| doubt.text.clone()));
    sentences.extend(trial.findings.iter().filter_map(mending::doubt).map(|doubt| doubt.text));
    sentences.extend(report.decisions.first().map(|question| format!("The agent asks: {question}")));
    format!("{} {}", sentences.join(" "), how_to_answer(item))
}

/// How that question ends, for a reader at a terminal.
pub(crate) fn how_to_answer(item: &Item) -> String {
    let show = item.record.kept.as_ref().map(|kept| format!("`git show {kept}` shows all of it. ")).unwrap_or_default();
    let id = shell_words::quote(&item.id.to_string()).into_owned();
    format!("{show}`autoloop answer {id} yes` and `autoloop run` land it with no new session.")
}

/// What an answer makes of a held change. A yes on some condition, or any other words, are for the agent.
pub(super) fn answered(change: WaitingChange, answer: &str) -> Option<WaitingChange> {
    match assent::read(answer) {
        Assent::Yes if change.consent != Some(Consent::Refused) => {
            Some(WaitingChange { consent: Some(Consent::Given), ..change })
        }
        Assent::No => Some(refused()),
        _ => None,
    }
}

fn refused() -> WaitingChange {
    WaitingChange { consent: Some(Consent::Refused), ..WaitingChange::default() }
}

/// The change has had its verdict, or a new session has had the change. Only a no outlasts that.
pub(super) fn end(item: &mut Item, landed: Option<&Trial>) {
    if let Some(trial) = landed {
        let allowed = trial.inspection.protected.iter().map(|what| format!("As you allowed, it {what}."));
        remember(&mut item.record.facts.remarks, allowed);
    }
    item.record.waiting = (item.consent() == Some(Consent::Refused)).then(refused);
}

/// The gate is red without the change too, so the item gets its strikes back and its change waits.
pub(crate) fn excuse(item: &mut Item, proposal: &Proposal) {
    let earlier = item.record.waiting.take().unwrap_or_default();
    item.record.waiting = Some(WaitingChange { report: json!(proposal.report), is_unjudged: true, ..earlier });
    (item.status, item.record.strikes, item.record.failures) = (Status::InProgress, 0, Vec::new());
    item.record.excuses += 1;
    remember(&mut item.record.distrust, proposal.doubts.iter().cloned());
}
