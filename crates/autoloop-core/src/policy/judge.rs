//! The verdict table: what to measure next, and what the measurements come to.

use super::attempt::{self, Proposal};
use crate::ports::{AgentEnd, Outage, Purpose, Role};
use crate::state::{BlockCause, Facts, Item, Measurement, State};
use crate::{Outcome, text};

/// An attempt under verification.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trial {
    /// The candidate differs from the tip.
    pub(crate) changed: bool,
    /// It differs in a list of dependencies, or the worktree is new.
    pub(crate) needs_set_up: bool,
    pub(crate) setup: Option<Measurement>,
    pub(crate) facts: Facts,
    /// How often the gate has rewritten tracked files.
    pub(crate) rewrites: u32,
}

impl Trial {
    /// Takes in a measurement. A tree that the gate rewrote has not been verified.
    pub(crate) fn measured(&mut self, purpose: Purpose, measurement: Measurement, rewrote: bool) {
        match purpose {
            Purpose::Setup => self.setup = Some(measurement),
            Purpose::Check => self.facts.check = Some(measurement),
            Purpose::Gate => {
                self.rewrites += u32::from(rewrote);
                self.facts.gate = Some(measurement).filter(|_| !rewrote || self.rewrites > 1);
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Judgement {
    Measure(Purpose, String),
    Rule(Ruling),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Ruling {
    Done,
    Progress,
    Strike(Fault),
    Blocked(BlockCause),
    Planned,
    Interrupted,
    /// The session never had its chance, so no iteration is spent.
    CutOff(CutOff),
}

impl Ruling {
    pub(crate) fn lands(&self) -> bool {
        matches!(self, Self::Done | Self::Progress)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum CutOff {
    Unavailable(Outage),
    NeedsAttention(String),
    OverBudget,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub(crate) kind: FaultKind,
    pub(crate) reason: String,
    pub(crate) output: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FaultKind {
    /// The session failed.
    Session,
    /// It ended well, having done nothing.
    Idle,
    /// Its work failed verification.
    Work,
}

pub(crate) fn judge(state: &State, item: &Item, role: Role, proposal: &Proposal, trial: &Trial) -> Judgement {
    match unverified_ruling(state, role, proposal, trial) {
        Some(ruling) => Judgement::Rule(ruling),
        None => verify(state, item, proposal.outcome() == Some(Outcome::Done), trial),
    }
}

/// The rows of the table that need no measurement.
fn unverified_ruling(state: &State, role: Role, proposal: &Proposal, trial: &Trial) -> Option<Ruling> {
    let strike = |kind, reason| Ruling::Strike(Fault { kind, reason, output: proposal.last_words.clone() });
    let failure = attempt::failure(&proposal.end, &state.settings);
    Some(match (&proposal.end, proposal.outcome(), failure) {
        (AgentEnd::Stopped, ..) => Ruling::Interrupted,
        (AgentEnd::Unavailable(outage), None, _) => Ruling::CutOff(CutOff::Unavailable(outage.clone())),
        (AgentEnd::NeedsAttention(what), None, _) => Ruling::CutOff(CutOff::NeedsAttention(what.clone())),
        (AgentEnd::OverBudget, None, _) => Ruling::CutOff(CutOff::OverBudget),
        _ if role == Role::Plan => Ruling::Planned,
        (_, None, Some(how)) => strike(FaultKind::Session, format!("the agent {how}")),
        (_, Some(Outcome::Blocked), _) => Ruling::Blocked(BlockCause::Agent),
        (_, Some(Outcome::NeedsDecision), _) => Ruling::Blocked(BlockCause::Decision),
        (_, None | Some(Outcome::Progress), _) if !trial.changed => {
            strike(FaultKind::Idle, "the agent changed nothing and did not report `done`".to_owned())
        }
        _ => return None,
    })
}

fn verify(state: &State, item: &Item, claims_done: bool, trial: &Trial) -> Judgement {
    let strike = |reason, output: &str| {
        Judgement::Rule(Ruling::Strike(Fault { kind: FaultKind::Work, reason, output: output.to_owned() }))
    };
    if let Some(gate) = trial.facts.gate.as_ref().filter(|gate| gate.passed() && trial.rewrites > 1) {
        return strike(
            "the gate changed tracked files on each of two runs, so no tree could be verified".into(),
            &gate.output,
        );
    }
    let check = item.check.as_deref().filter(|check| claims_done && !check.trim().is_empty());
    let steps = [
        (Purpose::Setup, state.settings.set_up().filter(|_| trial.needs_set_up), &trial.setup),
        // A repair cannot rest on the agent's word.
        (
            Purpose::Gate,
            state.settings.gate().filter(|_| trial.changed || state.record.gate_is_red()),
            &trial.facts.gate,
        ),
        (Purpose::Check, check, &trial.facts.check),
    ];
    for (purpose, command, measurement) in steps {
        match (command, measurement) {
            (Some(command), None) => return Judgement::Measure(purpose, command.to_owned()),
            (_, Some(run)) if !run.passed() => {
                return strike(
                    format!("the {purpose} `{}` {}", text::one_line(&run.command, 200), run.result()),
                    &run.output,
                );
            }
            _ => {}
        }
    }
    Judgement::Rule(if claims_done { Ruling::Done } else { Ruling::Progress })
}
