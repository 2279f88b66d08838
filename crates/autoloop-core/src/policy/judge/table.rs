//! The verdict table: what to measure next, and what the measurements come to.

use super::attempt::{self, Interruption, Proposal};
use super::ruling::{CutOff, Fault, FaultKind, Ruling};
use super::steps::{Judgement, REFUSALS_SHOWN, Steps};
use super::trial::Trial;
use crate::data::agent_report::Outcome;
use crate::data::session::{AgentEnd, Role};
use crate::data::state::{BlockCause, Item, Origin, State};
use crate::reading::guard::Inspection;

pub(crate) fn judge(state: &State, item: &Item, role: Role, proposal: &Proposal, trial: &Trial) -> Judgement {
    match judge_as_work(state, item, role, proposal, trial) {
        Judgement::Rule(ruling) if role == Role::Work && item.has_number() => {
            Judgement::Rule(as_idea(ruling, proposal, trial))
        }
        judgement => judgement,
    }
}

/// Most ideas for a number come to nothing, so that is no strike. Nor does one that lands finish the item.
fn as_idea(ruling: Ruling, proposal: &Proposal, trial: &Trial) -> Ruling {
    let undone = |reason: &str| Ruling::Undone(Fault::new(FaultKind::Idle, reason.to_owned(), ""));
    match ruling {
        Ruling::Done => Ruling::Progress,
        Ruling::Strike(fault) | Ruling::Carried(fault, _) if fault.kind != FaultKind::Session => Ruling::Undone(fault),
        Ruling::Strike(fault) if proposal.end == AgentEnd::TimedOut => Ruling::Undone(fault),
        Ruling::Blocked(BlockCause::Agent) => undone("the agent gave up"),
        // The question is put all the same, and the other ideas are not lost to it.
        Ruling::Blocked(BlockCause::Decision) if trial.has_rivals => undone("it needs your decision"),
        ruling => ruling,
    }
}

fn judge_as_work(state: &State, item: &Item, role: Role, proposal: &Proposal, trial: &Trial) -> Judgement {
    let steps = Steps { state, item, trial, outcome: proposal.outcome(), session: proposal.took };
    let lands = if steps.claims_done() { Ruling::Done } else { Ruling::Progress };
    let verified = || steps.verify().break_value().unwrap_or(Judgement::Rule(lands));
    match unverified_ruling(state, role, proposal, trial) {
        Some(Ruling::Dropped) if item.record.origin != Origin::Survey => {
            Judgement::Rule(Ruling::Blocked(BlockCause::Agent))
        }
        Some(asked @ Ruling::Blocked(BlockCause::Decision)) if may_ask_for_consent(proposal, trial) => match verified()
        {
            judgement @ (Judgement::Probe(_) | Judgement::Rule(Ruling::Held(_) | Ruling::SentBack(_))) => judgement,
            Judgement::Rule(_) => Judgement::Rule(asked),
        },
        Some(ruling) => Judgement::Rule(ruling),
        None => verified(),
    }
}

/// Whether the agent's question may be only that of a protected path or a removed test.
fn may_ask_for_consent(proposal: &Proposal, trial: &Trial) -> bool {
    let Inspection { protected, weakened, .. } = &trial.inspection;
    let is_sound = proposal.refused.is_empty() && proposal.interruption.is_none();
    let has_one_question = proposal.report.as_ref().is_some_and(|report| report.decisions.len() <= 1);
    is_sound && has_one_question && !(protected.is_empty() && weakened.is_empty())
}

/// The rows of the table that need no measurement.
pub(crate) fn unverified_ruling(state: &State, role: Role, proposal: &Proposal, trial: &Trial) -> Option<Ruling> {
    let strike = |kind, reason| Ruling::Strike(Fault::new(kind, reason, &proposal.last_words));
    let failure = attempt::failure(&proposal.end, &state.settings);
    if let Some(cause) = proposal.interruption.filter(|cause| *cause != Interruption::Conflict) {
        return Some(Ruling::Interrupted(cause));
    }
    Some(match (&proposal.end, proposal.outcome(), failure) {
        (AgentEnd::Unavailable(outage), None, _) => Ruling::CutOff(CutOff::Unavailable(outage.clone())),
        (AgentEnd::NeedsAttention(what), None, _) => Ruling::CutOff(CutOff::NeedsAttention(what.clone())),
        (AgentEnd::OverBudget, None, _) => Ruling::CutOff(CutOff::OverBudget),
        (_, None, Some(how)) => strike(FaultKind::Session, format!("the agent {how}")),
        _ if role != Role::Work => Ruling::Planned,
        (_, Some(Outcome::Dropped), _) => Ruling::Dropped,
        (_, Some(Outcome::Blocked), _) => Ruling::Blocked(BlockCause::Agent),
        (_, Some(Outcome::NeedsDecision), _) => Ruling::Blocked(BlockCause::Decision),
        _ if let Some(first) = proposal.refused.first() => {
            let all: String = proposal.refused.iter().take(REFUSALS_SHOWN).map(|line| format!("{line}\n")).collect();
            Ruling::Strike(Fault::new(FaultKind::Work, format!("git cannot take the change to {first}"), &all))
        }
        (_, None | Some(Outcome::Progress), _) if !trial.changed => {
            let how = proposal.report_fault.as_ref().map(|why| format!("its report was ignored: {why}"));
            strike(
                FaultKind::Idle,
                format!("the agent changed nothing and {}", how.as_deref().unwrap_or("did not report `done`")),
            )
        }
        // A conflict matters only to a change that could otherwise land.
        _ => Ruling::Interrupted(proposal.interruption?),
    })
}

/// Whether only the gate could tell what becomes of a proposal.
pub(crate) fn needs_the_gate(state: &State, role: Role, proposal: &Proposal) -> bool {
    unverified_ruling(state, role, proposal, &Trial { changed: true, ..Trial::default() }).is_none()
}
