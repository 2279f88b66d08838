//! The steps of verification, in their order: what each needs measured, and when it has the last word.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::ruling::{CutOff, Fault, FaultKind, Ruling};
use super::trial::{Probe, Trial};
use super::{findings, health, ratchet};
use crate::data::agent_report::Outcome;
use crate::data::state::counts::TestCounts;
use crate::data::state::evidence::ChangeKind;
use crate::data::state::facts::Purpose;
use crate::data::state::review::Mending;
use crate::data::state::{BlockCause, Consent, GateHealth, Item, Measurement, Origin, ReviewVerdict, State};
use crate::data::text;

pub(super) const REFUSALS_SHOWN: usize = 20;
pub(crate) const MAX_DIFF_LINES: u32 = 400;
/// A change that keeps taking the tip down with it, through some file that git ignores, is at fault after all.
const MOST_EXCUSES: u32 = 3;
const QUICK_BUILD: Duration = Duration::from_mins(1);
const HOW_TO_ASK: &str =
    "leave it in, finish the rest and report `needs_decision`: the change then waits for the user's yes.";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Judgement {
    Probe(Probe),
    Rule(Ruling),
}

/// Each step lets the next one speak, or has the last word.
type Step = ControlFlow<Judgement>;

pub(super) struct Steps<'a> {
    pub(super) state: &'a State,
    pub(super) item: &'a Item,
    pub(super) trial: &'a Trial,
    pub(super) outcome: Option<Outcome>,
    /// How long the session took.
    pub(super) session: Duration,
}

impl Steps<'_> {
    pub(super) fn claims_done(&self) -> bool {
        matches!(self.outcome, Some(Outcome::Done | Outcome::NeedsDecision)) || self.item.has_number()
    }

    /// Cheap steps come first.
    pub(super) fn verify(&self) -> Step {
        let (settings, trial) = (&self.state.settings, self.trial);
        if self.item.has_number() && !trial.changed {
            strike("the agent changed nothing".to_owned(), "")?;
        }
        self.guards()?;
        self.restraint()?;
        self.circle()?;
        // Before anything of the candidate is installed or built that would make the check pass.
        self.take(Probe::CheckBefore, self.item.check().is_some())?;
        let may_need_set_up = self.state.record.gate_since.is_some() && !trial.inspection.dependency_lists.is_empty();
        self.take(Probe::NewGate, trial.changed && (self.state.seeks_gate() || may_need_set_up))?;
        if settings.set_up().is_some() && !trial.inspection.dependency_lists.is_empty() {
            self.must_pass(Probe::Setup, Purpose::Setup, trial.setup.as_ref())?;
        }
        self.take(Probe::Fix, settings.formatter().is_some() && trial.changed)?;
        // A repair cannot rest on the agent's word.
        if settings.gate().is_some() && (trial.changed || self.state.record.gate_is_red()) {
            self.gate()?;
            self.ratchet()?;
        }
        let to_ask = self.to_ask_about();
        if self.outcome == Some(Outcome::NeedsDecision) && to_ask.is_empty() {
            return Break(Judgement::Rule(Ruling::Blocked(BlockCause::Decision)));
        }
        if self.claims_done() && self.item.check().is_some() {
            self.must_pass(Probe::Check, Purpose::Check, trial.facts.check.as_ref())?;
        }
        let is_gated = trial.changed && trial.facts.gate.is_some();
        self.take(Probe::Added, trial.changed)?;
        if let Some(refusal) = &trial.refusal {
            strike(format!("a measurement refused the change: {}", text::one_line(refusal, 400)), refusal)?;
        }
        self.gain()?;
        self.take(Probe::Recheck, !self.item.record.findings.is_empty())?;
        self.send_back(&[])?;
        self.take(Probe::Show, trial.changed)?;
        // The user is told the doubts of a change that is held.
        self.take(Probe::Postponement, is_gated && to_ask.is_empty() && self.may_be_labelled_later())?;
        // A reviewer is told what the old judge says, and may refuse the change for it.
        self.take(Probe::OldGate, is_gated && (!trial.is_unlabelled || self.is_reviewed()))?;
        self.take(Probe::Diff, trial.changed)?;
        self.take(Probe::Proof, is_gated && !trial.is_unlabelled && to_ask.is_empty())?;
        self.review()?;
        let has_been_asked = self.mending().is_some_and(|mending| !mending.untested.is_empty());
        let may_ask = self.is_reviewed() && self.claims_done() && !has_been_asked;
        self.send_back(if may_ask { &trial.facts.reach.unrun_functions } else { &[] })?;
        if to_ask.is_empty() { Continue(()) } else { Break(Judgement::Rule(Ruling::Held(to_ask))) }
    }

    fn gain(&self) -> Step {
        self.take(Probe::Number, self.item.has_number())?;
        match &self.trial.number {
            Some(Err(why)) => strike(why.clone(), ""),
            Some(Ok(compared)) if !compared.is_gain => strike("it is no measurable gain".to_owned(), ""),
            _ => Continue(()),
        }
    }

    /// The labels of a change that mends a red gate depend on how things stood before it, which its landing changes.
    fn may_be_labelled_later(&self) -> bool {
        let record = &self.state.record;
        let is_green =
            record.known_failures.is_empty() && !record.gate_is_red() && !health::has_had_no_tests(self.state);
        // A reviewer is told which lines no test runs. An item's changes are labelled in their order.
        (self.trial.may_land_unlabelled && is_green && !self.is_reviewed()) || !self.item.record.unlabelled.is_empty()
    }

    fn has_consent(&self) -> bool {
        self.item.consent() == Some(Consent::Given)
    }

    fn is_last_attempt(&self) -> bool {
        self.item.record.strikes + 1 >= self.state.settings.attempts()
    }

    /// Whether what only the user can allow is put to them, and is no strike.
    fn may_hold(&self) -> bool {
        let is_due = self.is_last_attempt() || self.outcome == Some(Outcome::NeedsDecision);
        self.has_consent() || (is_due && self.may_be_allowed())
    }

    /// A number that is taken by other means cannot be compared with the old one, so no yes would help.
    fn may_be_allowed(&self) -> bool {
        !self.item.has_number() && self.item.consent() != Some(Consent::Refused)
    }

    fn refused_loss(&self) -> Option<&String> {
        let is_allowed = self.item.allow_test_removal || self.state.settings.allow_test_removal == Some(true);
        // On a later tip the same change may lose more tests than the user saw.
        let agreed = self.item.record.waiting.as_ref().filter(|_| self.has_consent()).map(|change| change.lost_tests);
        let loss = self.trial.loss.as_ref().filter(|loss| !is_allowed && agreed.is_none_or(|most| loss.tests > most));
        loss.map(|loss| &loss.how)
    }

    fn to_ask_about(&self) -> Vec<String> {
        let protected = self.trial.inspection.protected.iter().map(|what| format!("it {what}, which is protected"));
        protected.filter(|_| !self.has_consent()).chain(self.refused_loss().cloned()).collect()
    }

    fn guards(&self) -> Step {
        let inspection = &self.trial.inspection;
        let may_wait = self.may_hold() && inspection.refusals.len() == inspection.protected.len();
        let Some(first) = inspection.refusals.first().filter(|_| !may_wait) else { return Continue(()) };
        let mut lines: Vec<_> =
            inspection.refusals.iter().take(REFUSALS_SHOWN).map(|why| text::one_line(why, 400)).collect();
        let may_ask = !inspection.protected.is_empty() && self.may_be_allowed();
        lines.extend(may_ask.then(|| format!("If the item needs the change to a protected path, {HOW_TO_ASK}")));
        lines.extend(inspection.has_barred_file.then(|| {
            "If the item needs that file, undo it and report `needs_decision`: only the user can allow it, with --allow-file."
                .to_owned()
        }));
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

    fn circle(&self) -> Step {
        if !self.trial.changed || !self.item.record.trees.contains(&self.trial.fingerprint) {
            return Continue(());
        }
        let advice = "Undoing an earlier step is no progress. Take a new step, or report `blocked` and say why.";
        strike("the change leads back to files that this item has had before".to_owned(), advice)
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
        let fault = Fault::of_command(Purpose::Gate, gate, &self.state.record.known_failures);
        if let Some(tests) = self.carried(gate) {
            return Break(Judgement::Rule(Ruling::Carried(fault, tests)));
        }
        self.take(Probe::Afresh, trial.met_leftovers && (self.is_last_attempt() || self.is_quick_to_build()))?;
        self.take(Probe::Quiet, trial.may_be_disturbed)?;
        self.world()?;
        self.blame(Purpose::Gate, fault)
    }

    /// A command has failed, which is the agent's fault unless it passes on the files that the agent had.
    fn blame(&self, step: Purpose, fault: Fault) -> Step {
        self.take(Probe::Unmerged(step), true)?;
        if self.trial.passes_unmerged == Some(true) {
            return Break(Judgement::Rule(Ruling::Clash(fault)));
        }
        Break(Judgement::Rule(Ruling::Strike(fault)))
    }

    /// Whether a new worktree costs less than the session that a strike would.
    fn is_quick_to_build(&self) -> bool {
        let from_nothing = self.state.record.baseline.gate.as_ref().map_or(0, |gate| gate.millis);
        Duration::from_millis(from_nothing) <= self.session.max(QUICK_BUILD)
    }

    /// Before a red gate costs the item its place, the tip has to show that the gate can still pass.
    fn world(&self) -> Step {
        let record = &self.state.record;
        let has_been_green = record.gate_has_passed || record.baseline.health == GateHealth::Green;
        // Such a change comes up only when the tip has just passed.
        let was_unjudged = self.item.record.waiting.as_ref().is_some_and(|change| change.is_unjudged);
        // In lanes, many items would pay for a gate that is down before one got to its last attempt.
        let is_due =
            self.is_last_attempt() || self.has_consent() || self.state.settings.lanes() > 1 || self.trial.met_leftovers;
        let is_at_stake = (is_due || self.item.has_number()) && self.outcome != Some(Outcome::NeedsDecision);
        if !is_at_stake || !has_been_green || was_unjudged || self.item.record.excuses >= MOST_EXCUSES {
            return Continue(());
        }
        self.take(Probe::Tip, true)?;
        match self.trial.tip.as_ref().filter(|tip| health::health(tip) == GateHealth::Red) {
            Some(tip) => Break(Judgement::Rule(Ruling::CutOff(CutOff::GateIsDown(health::outage(tip))))),
            None => Continue(()),
        }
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
        let has_names = trial.facts.gate.as_ref().is_some_and(|gate| gate.passed_tests.is_some());
        let lacks_names = has_names && trial.tip.is_none() && trial.floor.is_some_and(|floor| floor.ran() > 0);
        self.take(Probe::Tip, lacks_names || (self.refused_loss().is_some() && !trial.floor_is_fresh))?;
        let Some(how) = self.refused_loss().filter(|_| !self.may_hold()) else { return Continue(()) };
        let files: Vec<_> = trial.inspection.weakened.iter().map(|(path, _)| path).collect();
        let place = if files.is_empty() { String::new() } else { format!(" Look at {}.", text::some_of(&files, 10)) };
        let mut undo =
            format!("Restore every test that was deleted, skipped or filtered out, and make it pass.{place}");
        if self.may_be_allowed() {
            undo += &format!("\nIf the item needs that removal, {HOW_TO_ASK}");
        }
        strike(format!("the change loses tests: {how}"), &undo)
    }

    fn mending(&self) -> Option<&Mending> {
        self.item.record.mending.as_ref()
    }

    /// Only a review that the user has asked for is of every change, and can fail one by its word.
    fn is_review_asked_for(&self) -> bool {
        self.state.settings.review == Some(true)
    }

    fn is_reviewed(&self) -> bool {
        let changes_code = self.trial.changed && self.trial.inspection.kind.is_none_or(|it| it == ChangeKind::Types);
        self.trial.has_reviewer && !self.has_consent() && (changes_code || self.is_review_asked_for())
    }

    fn review(&self) -> Step {
        let is_known = self.mending().is_some_and(|it| it.reviewed == Some(self.trial.inspection.product_digest));
        match &self.trial.facts.review {
            None if self.is_reviewed() && !is_known => Break(Judgement::Probe(Probe::Review)),
            None => Continue(()),
            Some(review) if review.verdict == ReviewVerdict::Refuted && self.is_review_asked_for() => {
                let reasons = [&review.reasons].into_iter().chain(&review.distrust).cloned().collect::<Vec<_>>();
                strike(
                    format!("the reviewer refuted it: {}", text::one_line(&review.reasons, 300)),
                    &reasons.join("\n"),
                )
            }
            Some(_) => self.take(Probe::Findings, true),
        }
    }

    /// What can be mended goes back to the agent while it has rounds left, with these `untested` functions.
    fn send_back(&self, untested: &[String]) -> Step {
        let has_round = self.mending().is_none_or(|mending| mending.rounds < findings::ROUNDS) && !self.has_consent();
        // An item keeps the bugs of only one change at a time.
        let has_round = has_round && !self.trial.has_rivals;
        let bug = self.trial.findings.iter().find(|finding| finding.wants_answer());
        if has_round && (bug.is_some() || !untested.is_empty()) {
            return Break(Judgement::Rule(Ruling::SentBack(untested.to_vec())));
        }
        match bug.filter(|_| self.item.has_number()) {
            Some(bug) => {
                let reason =
                    format!("the reviewer has shown a bug in it: {}", text::one_line(&bug.reproduction.claim, 300));
                strike(reason, bug.failure.as_deref().unwrap_or_default())
            }
            None => Continue(()),
        }
    }

    fn take(&self, probe: Probe, is_wanted: bool) -> Step {
        if is_wanted && !self.trial.taken.contains(&probe) { Break(Judgement::Probe(probe)) } else { Continue(()) }
    }

    fn must_pass(&self, probe: Probe, step: Purpose, run: Option<&Measurement>) -> Step {
        match run {
            None => Break(Judgement::Probe(probe)),
            Some(run) if run.passed() => Continue(()),
            Some(run) => self.blame(step, Fault::of_command(step, run, &[])),
        }
    }
}

fn strike(reason: String, output: &str) -> Step {
    Break(Judgement::Rule(Ruling::Strike(Fault::new(FaultKind::Work, reason, output))))
}
