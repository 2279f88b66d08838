//! From a candidate to a published verdict.

use jiff::SignedDuration;

use super::journal::{Candidate, Flight, Held};
use super::publish::Run;
use super::{Engine, EngineError, Step};
use crate::data::alert::AlertKind;
use crate::data::history::{Commit, TreeId};
use crate::data::session::{AgentEnd, Role};
use crate::data::state::StopReason;
use crate::data::text;
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::ruling::{CutOff, FaultKind, Ruling, Verdict};
use crate::policy::judge::trial::Trial;
use crate::policy::settle::iteration::{Settlement, settle};
use crate::ports::Event;
use crate::prose::{commit, log};

/// A failure quicker than this may be a limit in unknown words.
const QUICK_FAILURE: SignedDuration = SignedDuration::from_secs(30);

impl Engine {
    /// Saves the candidate, judges it on the present tip, and publishes the result.
    pub(super) fn conclude(&mut self, mut flight: Flight, mut candidate: Candidate) -> Result<Step, EngineError> {
        flight.verifications += 1;
        self.journal.flight = Some(flight.clone());
        self.save_journal()?;

        let run = self.load()?;
        if flight.assignment.role == Role::Survey && run.state.record.revision == flight.revision {
            return self.conclude_survey(run, &flight, &candidate);
        }
        let at = run.state.position(&flight.assignment.item).filter(|_| run.state.record.revision == flight.revision);
        let Some(at) = at else {
            self.keep(&flight.assignment, &flight.base, &candidate.tree)?;
            return self.drop_flight();
        };
        if run.tip != flight.base {
            self.move_to_tip(&mut flight, &mut candidate, &run.tip)?;
        }
        let (trial, ruling) = self.verify(&run, at, &flight, &mut candidate)?;
        let moved = self.repository.moved_refs()?;
        if !moved.is_empty() {
            let (iteration, moved) = (flight.assignment.iteration, text::some_of(&moved, 10));
            candidate.proposal.doubts.push(format!(
                "During iteration {iteration}, {moved}. If that was not you, it was the agent; nothing was moved back."
            ));
            self.save_candidate(&candidate)?;
        }
        let published = match &ruling {
            Ruling::CutOff(cut_off) => return self.cut_off(run, Some(at), &flight, &candidate, cut_off),
            _ => self.record_iteration(run, at, &flight, &candidate, &trial, &ruling)?,
        };
        if published {
            self.journal.flight = None;
            return Ok(Step::Iterated);
        }
        self.keep(&flight.assignment, &flight.base, &candidate.tree)?;
        self.hold_flight()
    }

    pub(super) fn save_candidate(&mut self, candidate: &Candidate) -> Result<(), EngineError> {
        self.journal.flight.iter_mut().for_each(|flight| flight.candidate = Some(candidate.clone()));
        self.save_journal()
    }

    /// The branch refused. The saved candidate is judged again once it can move.
    pub(super) fn hold_flight(&mut self) -> Result<Step, EngineError> {
        self.journal.flight.iter_mut().for_each(|flight| flight.verifications = 0);
        self.save_journal().map(|()| Step::Continued)
    }

    fn drop_flight(&mut self) -> Result<Step, EngineError> {
        self.journal.flight = None;
        self.save_journal().map(|()| Step::Continued)
    }

    /// Someone committed meanwhile, and only a tree that includes their work may be verified.
    fn move_to_tip(&mut self, flight: &mut Flight, candidate: &mut Candidate, tip: &Commit) -> Result<(), EngineError> {
        let merged = match self.keep(&flight.assignment, &flight.base, &candidate.tree)? {
            None => Some(tip.tree.clone()),
            Some(kept) => self.repository.reuse(&kept, &tip.tree)?,
        };
        match merged {
            Some(tree) => (candidate.tree, flight.base) = (tree, tip.clone()),
            None => {
                candidate
                    .proposal
                    .notes
                    .push("The edits conflict with a commit made on the branch meanwhile.".to_owned());
                candidate.proposal.end = AgentEnd::Stopped;
            }
        }
        Ok(())
    }

    fn record_iteration(
        &mut self,
        mut run: Run,
        at: usize,
        flight: &Flight,
        candidate: &Candidate,
        trial: &Trial,
        ruling: &Ruling,
    ) -> Result<bool, EngineError> {
        let (assignment, proposal) = (&flight.assignment, &candidate.proposal);
        let mut settlement = Settlement { assignment, proposal, trial, ruling, commit: None, kept: None };
        let mut parent = run.tip.clone();
        if !ruling.lands() {
            settlement.kept = self.keep(assignment, &flight.base, &candidate.tree)?;
        } else if trial.changed {
            parent = self.repository.commit(
                &run.tip.id,
                &candidate.tree,
                &self.secrets.redact(&commit::work(&run.state.queue[at], &settlement)),
            )?;
            settlement.commit = Some(parent.id.clone());
        }
        self.rest_runner(assignment, proposal, trial, ruling)?;

        let settled = settle(&mut run.state, at, &settlement);
        let entry = log::iteration(&run.state, at, &settlement, &settled, self.now());
        let subject = format!("record iteration {} ({})", assignment.iteration, settled.verdict);
        let finished = Event::IterationFinished {
            iteration: assignment.iteration,
            item: assignment.item.clone(),
            verdict: settled.verdict,
            summary: self.secrets.redact(&settled.summary).into_owned(),
            evidence: run.state.queue[at].evidence,
            commit: settlement.commit,
            spend: run.state.spend().clone(),
        };
        let branch = run.state.branch.clone();
        let published = self.publish(run, &parent, &subject, entry)?;
        if published {
            let item = Some(&assignment.item);
            if settled.verdict == Verdict::Blocked {
                self.alert(
                    AlertKind::Blocked,
                    &branch,
                    item,
                    &format!("Item {} is blocked: {}", assignment.item, settled.summary),
                );
            }
            settled
                .questions
                .iter()
                .for_each(|question| self.alert(AlertKind::DecisionNeeded, &branch, item, question));
            self.journal.floor_is_fresh |= trial.floor_is_fresh || (ruling.lands() && trial.facts.gate.is_some());
            proposal.notes.iter().for_each(|note| self.emit(&Event::Notice { text: note.clone() }));
            self.emit(&finished);
        }
        Ok(published)
    }

    /// Decides how soon the runner may be used again after a session that spent an iteration.
    pub(super) fn rest_runner(
        &mut self,
        assignment: &Assignment,
        proposal: &Proposal,
        trial: &Trial,
        ruling: &Ruling,
    ) -> Result<(), EngineError> {
        let (now, runner, before) = (self.clock.timestamp(), assignment.runner, self.journal.waits.clone());
        let quick = now.duration_since(assignment.started_at.timestamp()) < QUICK_FAILURE;
        match (&proposal.rest, &proposal.end, ruling) {
            (Some(outage), ..) | (_, AgentEnd::Unavailable(outage), _) => {
                self.journal.waits.outage(runner, outage, now)
            }
            (_, AgentEnd::Failed(_), Ruling::Strike(fault))
                if fault.kind == FaultKind::Session && quick && !trial.changed =>
            {
                self.journal.waits.breather(runner, now);
            }
            (.., Ruling::Interrupted) => {}
            _ => self.journal.waits.clear(runner),
        }
        if self.journal.waits == before { Ok(()) } else { self.save_journal() }
    }

    /// Spends no iteration, and commits only if there is a cost to record or the run ends.
    pub(super) fn cut_off(
        &mut self,
        mut run: Run,
        at: Option<usize>,
        flight: &Flight,
        candidate: &Candidate,
        why: &CutOff,
    ) -> Result<Step, EngineError> {
        let (assignment, now) = (&flight.assignment, self.clock.timestamp());
        if let Some((kept, at)) = self.keep(assignment, &flight.base, &candidate.tree)?.zip(at) {
            run.state.queue[at].record.kept = Some(kept.clone());
            self.journal.held = Some(Held { revision: flight.revision, item: assignment.item.clone(), kept });
        }
        let is_fallback = run.state.runner.is_some_and(|runner| runner != assignment.runner);
        let (reason, stop) = match why {
            CutOff::Unavailable(outage) => {
                self.journal.waits.outage(assignment.runner, outage, now);
                (outage.reason.clone(), None)
            }
            CutOff::NeedsAttention(what) if is_fallback => {
                self.journal.waits.broken(assignment.runner, what, now);
                (what.clone(), None)
            }
            CutOff::NeedsAttention(what) => (what.clone(), Some((StopReason::NeedsAttention, Some(what.clone())))),
            CutOff::OverBudget => ("it reached the budget".to_owned(), Some((StopReason::Budget, None))),
        };
        self.note(format!("{} was cut off on {}, at no strike: {reason}", assignment.runner, assignment.item));
        let has_cost = !candidate.proposal.spend.is_nothing();
        if has_cost {
            crate::policy::settle::books::charge(&mut run.state, at, &candidate.proposal);
        }
        self.save_journal()?;
        let (step, tip) = (Step::Continued, run.tip.clone());
        let step = match stop {
            Some((reason, detail)) => Some(self.end(run, reason, detail)?).filter(|ended| *ended != step),
            None if has_cost => self
                .publish(run, &tip, "record a cut-off attempt", log::heading("Cut off", self.now()))?
                .then_some(step),
            None => Some(step),
        };
        match step {
            Some(step) => self.drop_flight().map(|_| step),
            None => self.hold_flight(),
        }
    }

    /// Keeps edits that do not land, as a commit on their base.
    fn keep(&mut self, assignment: &Assignment, base: &Commit, tree: &TreeId) -> Result<Option<String>, EngineError> {
        if *tree == base.tree {
            return Ok(None);
        }
        let kept = self.repository.commit(&base.id, tree, &commit::kept(assignment))?;
        Ok(Some(self.repository.keep(&format!("attempt-{}", assignment.iteration), &kept.id)?))
    }
}
