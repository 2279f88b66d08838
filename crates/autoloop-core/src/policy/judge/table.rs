//! The verdict table: what to measure next, and what the measurements come to.

use std::ops::ControlFlow::{self, Break, Continue};

use super::attempt::{self, Interruption, Proposal};
use super::ruling::{CutOff, Fault, FaultKind, Ruling};
use super::trial::{Probe, Trial};
use super::{health, ratchet};
use crate::data::agent_report::Outcome;
use crate::data::session::{AgentEnd, Role};
use crate::data::state::counts::TestCounts;
use crate::data::state::{BlockCause, Item, Measurement, Origin, ReviewVerdict, State};
use crate::data::text;

const REFUSALS_SHOWN: usize = 20;
pub(crate) const MAX_DIFF_LINES: u32 = 400;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Judgement {
    Probe(Probe),
    Rule(Ruling),
}

pub(crate) fn judge(state: &State, item: &Item, role: Role, proposal: &Proposal, trial: &Trial) -> Judgement {
    match unverified_ruling(state, role, proposal, trial) {
        Some(Ruling::Dropped) if item.record.origin != Origin::Survey => {
            Judgement::Rule(Ruling::Blocked(BlockCause::Agent))
        }
        Some(ruling) => Judgement::Rule(ruling),
        None => {
            let case = Case { state, item, trial, outcome: proposal.outcome() };
            case.verify().break_value().unwrap_or(Judgement::Rule(if case.claims_done() {
                Ruling::Done
            } else {
                Ruling::Progress
            }))
        }
    }
}

/// The rows of the table that need no measurement.
pub(crate) fn unverified_ruling(state: &State, role: Role, proposal: &Proposal, trial: &Trial) -> Option<Ruling> {
    let strike = |kind, reason| Ruling::Strike(Fault { kind, reason, output: proposal.last_words.clone() });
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
        _ if let Some(first) = proposal.refused.first() => Ruling::Strike(Fault {
            kind: FaultKind::Work,
            reason: format!("git cannot take the change to {first}"),
            output: proposal.refused.iter().take(REFUSALS_SHOWN).map(|line| format!("{line}\n")).collect(),
        }),
        (_, None | Some(Outcome::Progress), _) if !trial.changed => {
            strike(FaultKind::Idle, "the agent changed nothing and did not report `done`".to_owned())
        }
        // A conflict matters only to a change that could otherwise land.
        _ => Ruling::Interrupted(proposal.interruption?),
    })
}

/// Each step lets the next one speak, or has the last word.
type Step = ControlFlow<Judgement>;

struct Case<'a> {
    state: &'a State,
    item: &'a Item,
    trial: &'a Trial,
    outcome: Option<Outcome>,
}

impl Case<'_> {
    fn claims_done(&self) -> bool {
        self.outcome == Some(Outcome::Done)
    }

    /// Cheap steps come first.
    fn verify(&self) -> Step {
        let (settings, trial) = (&self.state.settings, self.trial);
        self.guards()?;
        self.restraint()?;
        if settings.set_up().is_some() && trial.needs_set_up {
            must_pass(Probe::Setup, "setup", trial.setup.as_ref())?;
        }
        // A repair cannot rest on the agent's word.
        if settings.gate().is_some() && (trial.changed || self.state.record.gate_is_red()) {
            self.gate()?;
            self.ratchet()?;
        }
        if self.claims_done() && self.item.check.as_ref().is_some_and(|check| !check.trim().is_empty()) {
            must_pass(Probe::Check, "check", trial.facts.check.as_ref())?;
        }
        self.proof()?;
        self.review()
    }

    fn guards(&self) -> Step {
        let inspection = &self.trial.inspection;
        let Some(first) = inspection.refusals.first() else { return Continue(()) };
        let mut lines: Vec<_> =
            inspection.refusals.iter().take(REFUSALS_SHOWN).map(|why| text::one_line(why, 400)).collect();
        let ask =
            "If the item cannot be done without that, undo it and report `needs_decision`: only the user can allow it";
        lines.extend(inspection.touches_protected.then(|| format!("{ask}, with --unprotect.")));
        lines.extend(inspection.has_barred_file.then(|| format!("{ask}, with --allow-file.")));
        let more = match inspection.refusals.len() - 1 {
            0 => String::new(),
            more => format!(" (and {more} more)"),
        };
        strike(format!("a guard refused the change: {}{more}", text::one_line(first, 400)), &lines.join("\n"))
    }

    /// Nobody asked for what an autopilot does, so it has to be small and free of surprises.
    fn restraint(&self) -> Step {
        let (record, inspection) = (&self.item.record, &self.trial.inspection);
        let limit = self.state.settings.max_diff_lines.unwrap_or(MAX_DIFF_LINES);
        match record.origin {
            Origin::Survey if !record.approved && !inspection.needing_consent.is_empty() => {
                Break(Judgement::Rule(Ruling::Blocked(BlockCause::HeldBack)))
            }
            Origin::Survey if inspection.lines > limit as usize => strike(
                format!("the change has {} lines, and the limit is {limit}", inspection.lines),
                "Slice it: keep one part that stands on its own, undo the rest, and put that under `add`.",
            ),
            _ => Continue(()),
        }
    }

    fn gate(&self) -> Step {
        let trial = self.trial;
        let Some(gate) = &trial.facts.gate else { return Break(Judgement::Probe(Probe::Gate)) };
        if gate.passed() && trial.rewrites > 1 {
            let reason = "the gate changed tracked files on each of two runs, so no tree could be verified";
            return strike(reason.into(), &gate.output);
        }
        if gate.passed() {
            return Continue(());
        }
        if trial.rewrites < 2 && health::is_worth_a_retry(self.state, gate, trial.gate_failures) {
            return Break(Judgement::Probe(Probe::Gate));
        }
        let fault = failed("gate", gate);
        Break(Judgement::Rule(match self.carried(gate) {
            Some(tests) => Ruling::Carried(fault, tests),
            None => Ruling::Strike(fault),
        }))
    }

    /// The failing tests to go on from, if this attempt is a step of test-first work.
    fn carried(&self, gate: &Measurement) -> Option<TestCounts> {
        let tests = gate.exit_code.and(gate.tests.filter(|tests| tests.failed > 0).or(Some(TestCounts::BROKEN)))?;
        let before = self.item.record.failing.or(self.trial.failing_at_tip(self.state));
        let writes_tests = self.outcome == Some(Outcome::Progress) && self.trial.only_added_tests;
        (writes_tests || before.is_some_and(|before| ratchet::is_closer(before, tests))).then_some(tests)
    }

    fn ratchet(&self) -> Step {
        let trial = self.trial;
        let is_allowed = self.item.allow_test_removal || self.state.settings.allow_test_removal == Some(true);
        let tests = trial.facts.gate.as_ref().and_then(|gate| gate.tests);
        let Some(how) = trial.floor.filter(|_| !is_allowed).and_then(|floor| ratchet::shortfall(floor, tests)) else {
            return Continue(());
        };
        if !trial.floor_is_fresh {
            return Break(Judgement::Probe(Probe::Floor));
        }
        let files: Vec<_> = trial.inspection.weakened.iter().map(|(path, _)| path).collect();
        let place = if files.is_empty() { String::new() } else { format!(" Look at {}.", text::some_of(&files, 10)) };
        let undo = format!(
            "Restore every test that was deleted, skipped or filtered out, and make it pass.{place}\n\
             If a test has to go, report `needs_decision`: only the user can allow that, with --allow-test-removal."
        );
        strike(format!("the test ratchet refused the change: {how}"), &undo)
    }

    fn proof(&self) -> Step {
        let (inspection, facts) = (&self.trial.inspection, &self.trial.facts);
        let is_wanted = facts
            .gate
            .as_ref()
            .is_some_and(|gate| self.state.settings.proof.unwrap_or(!health::is_slow(self.state, gate)));
        let is_due = is_wanted && inspection.adds_tests && inspection.changes_product && facts.proof.is_none();
        if is_due { Break(Judgement::Probe(Probe::Proof)) } else { Continue(()) }
    }

    fn review(&self) -> Step {
        match &self.trial.facts.review {
            None if self.state.settings.review == Some(true) => Break(Judgement::Probe(Probe::Review)),
            Some(review) if review.verdict == ReviewVerdict::Refuted => {
                strike(format!("the reviewer refuted it: {}", text::one_line(&review.reasons, 300)), &review.reasons)
            }
            _ => Continue(()),
        }
    }
}

fn must_pass(probe: Probe, name: &str, run: Option<&Measurement>) -> Step {
    match run {
        None => Break(Judgement::Probe(probe)),
        Some(run) if run.passed() => Continue(()),
        Some(run) => Break(Judgement::Rule(Ruling::Strike(failed(name, run)))),
    }
}

fn failed(name: &str, run: &Measurement) -> Fault {
    let reason = format!("the {name} `{}` {}", text::one_line(&run.command, 200), run.summary());
    Fault { kind: FaultKind::Work, reason, output: run.output.clone() }
}

fn strike(reason: String, output: &str) -> Step {
    Break(Judgement::Rule(Ruling::Strike(Fault { kind: FaultKind::Work, reason, output: output.to_owned() })))
}
