//! What a ruling does to the state.

use super::books::{charge, remember};
use super::growth::{self, Added, Plan};
use super::{autopilot, evidence, hosts, mending, new_gate, number, stall, waiting};
use crate::data::agent_report::{AgentReport, Outcome};
use crate::data::event::Verdict;
use crate::data::history::CommitId;
use crate::data::session::Role;
use crate::data::state::{Block, BlockCause, Decision, Failure, Item, Lane, State, Status, Unlabelled};
use crate::data::text;
use crate::policy::judge::attempt::{Assignment, Interruption, Proposal};
use crate::policy::judge::health;
use crate::policy::judge::ratchet;
use crate::policy::judge::ruling::{Fault, FaultKind, Ruling};
use crate::policy::judge::trial::Trial;
use crate::policy::schedule::queue;

const FAILURES_KEPT: usize = 3;

/// An attempt that has been ruled on.
pub(crate) struct Settlement<'a> {
    pub(crate) assignment: &'a Assignment,
    pub(crate) proposal: &'a Proposal,
    pub(crate) trial: &'a Trial,
    pub(crate) ruling: &'a Ruling,
    pub(crate) lane: Option<Lane>,
    /// The last commit of the branch before it.
    pub(crate) tip: CommitId,
    /// The work commit, when a change lands.
    pub(crate) commit: Option<CommitId>,
    /// The ref of the edits, when they do not.
    pub(crate) kept: Option<String>,
}

/// What the log and the observer are told.
pub(crate) struct Settled {
    pub(crate) verdict: Verdict,
    pub(crate) summary: String,
    pub(crate) added: Added,
    pub(crate) questions: Vec<String>,
}

/// Spends one iteration on the item at `at`.
pub(crate) fn settle(state: &mut State, at: usize, settlement: &Settlement<'_>) -> Settled {
    let Settlement { assignment, proposal, trial, ruling, .. } = *settlement;
    let silence = AgentReport::new(Outcome::Progress);
    let report = proposal.report.as_ref().unwrap_or(&silence);
    let attempts = state.settings.attempts();
    state.spend_iteration(assignment.iteration);
    state.current = Some(assignment.item.clone());
    if ruling.lands() {
        new_gate::land(state, trial);
    }
    state.record.gate_has_passed |= ruling.lands() && trial.facts.gate.is_some();
    state.record.tests = trial.facts.gate.as_ref().filter(|_| ruling.lands()).map_or(trial.floor, ratchet::floor);
    let flake = trial.flake().map(|run| {
        format!(
            "The gate is {}: in iteration {} it {}, and then passed on the same tree.",
            health::flaky(state),
            assignment.iteration,
            run.summary()
        )
    });
    remember(&mut state.record.distrust, flake.clone());
    if let Some(first) =
        state.runner.filter(|it| *it != assignment.runner && state.settings.fallback == Some(assignment.runner))
    {
        let note = format!(
            "While {first} was unavailable, {} worked in its place. The run's log says on which items.",
            assignment.runner
        );
        remember(&mut state.record.distrust, [note]);
    }
    charge(state, Some(at), proposal);
    if let Some(gate) = trial.facts.gate.as_ref().filter(|_| ruling.lands()) {
        // A test that has been mended may not break again.
        state.record.known_failures.retain(|test| gate.failed_tests.contains(test));
    }
    if ruling.lands() {
        evidence::follow(state, trial);
    }
    let plan = (assignment.role == Role::Plan).then(|| Plan::of(&state.queue[at]));

    let item = &mut state.queue[at];
    item.record.iterations += 1;
    item.record.conflicts += u32::from(ruling.is_conflict());
    if assignment.role == Role::Work {
        item.status = Status::InProgress;
        item.record.kept.clone_from(&settlement.kept);
        // A stop takes no answer back. A change whose gate kills the engine must not come up for ever.
        if *ruling != Ruling::Interrupted(Interruption::Stop) {
            waiting::end(item, Some(trial).filter(|_| ruling.lands()));
        }
        if proposal.report.is_some() {
            item.record.handoff.clone_from(&report.handoff);
            item.record.next_action.clone_from(&report.next_action);
        } else if let Some(why) = &proposal.report_fault {
            item.record.handoff =
                Some(format!("Its report was ignored, because {why}. Write yours as \"How to report\" says."));
        }
    }
    hosts::note(item, proposal, trial, ruling);
    if item.has_number() {
        if let Some(Ok(first)) = &trial.first_reading {
            item.record.number.first = Some(first.clone());
        }
        let undone = match ruling {
            Ruling::Undone(fault) => Some(fault.reason.as_str()),
            _ => ruling.is_conflict().then_some("it does not fit with a change that landed while it was made"),
        };
        if undone.is_some() || ruling.lands() {
            number::note(item, (assignment, proposal, trial), undone, settlement.kept.clone());
        }
    }
    let (verdict, summary) = match ruling {
        Ruling::Undone(fault) => {
            note_failure(item, fault, settlement);
            number::undo(item);
            (Verdict::Undone, fault.reason.clone())
        }
        Ruling::Done | Ruling::Progress => land(item, settlement, report),
        Ruling::Strike(fault) if plan == Some(Plan::Rescue) => fail_to_rescue(item, fault, attempts),
        Ruling::Strike(fault) => strike(item, fault, settlement, attempts),
        Ruling::Carried(fault, tests) => {
            item.record.failing = Some(*tests);
            note_failure(item, fault, settlement);
            (Verdict::Carried, fault.reason.clone())
        }
        Ruling::SentBack(untested) => {
            (Verdict::SentBack, mending::send_back(&mut item.record, proposal, trial, untested))
        }
        Ruling::Clash(fault) => {
            let landed = proposal.landed_meanwhile.as_deref().unwrap_or_default();
            let reason = format!("the change passes alone, but {} once it was merged with {landed}", fault.reason);
            note_failure(item, &Fault { reason: reason.clone(), ..fault.clone() }, settlement);
            (Verdict::Interrupted, reason)
        }
        Ruling::Blocked(BlockCause::HeldBack) => {
            let files = text::some_of(&trial.inspection.needing_consent, 5);
            block(
                item,
                BlockCause::HeldBack,
                format!("it changes {files}, and a dependency list or a migration needs your yes"),
            )
        }
        Ruling::Held(touches) => {
            let reason = waiting::hold(item, report, trial, touches);
            block(item, BlockCause::Decision, reason)
        }
        Ruling::Dropped => {
            let reason = report.summary.clone().unwrap_or_else(|| "no reason given".to_owned());
            item.status = Status::Skipped;
            remember(
                &mut item.record.distrust,
                [format!("The agent dropped \"{}\": {reason}", text::one_line(&item.title, 200))],
            );
            (Verdict::Dropped, reason)
        }
        Ruling::Blocked(cause) => {
            let reason = report.summary.as_ref().or(report.decisions.first()).map_or("no reason given", String::as_str);
            block(item, *cause, reason.to_owned())
        }
        Ruling::Planned => {
            match plan {
                Some(Plan::Rescue) => item.record.replanned = true,
                // The planner's failures say nothing about the work.
                _ => (item.record.broken_down, item.record.strikes, item.record.failures) = (true, 0, Vec::new()),
            }
            (Verdict::Planned, report.summary.clone().unwrap_or_else(|| "the agent gave no reasons".to_owned()))
        }
        Ruling::Interrupted(Interruption::Conflict) if let Some(landed) = &proposal.landed_meanwhile => {
            (Verdict::Interrupted, format!("its edits conflict with {landed}"))
        }
        Ruling::Interrupted(cause) => (Verdict::Interrupted, cause.to_string()),
        Ruling::CutOff(why) => (Verdict::Interrupted, why.to_string()),
    };
    if assignment.role == Role::Work && !matches!(ruling, Ruling::Strike(_) | Ruling::Carried(..) | Ruling::Undone(_)) {
        item.record.explanation = report.explanation.clone().or(item.record.explanation.take());
    }
    remember(&mut item.record.distrust, proposal.doubts.iter().cloned());

    if state.queue[at].has_number() {
        number::end_if_over(state, at, trial, verdict);
    }
    let verdict =
        if verdict == Verdict::Blocked && state.queue[at].status == Status::Done { Verdict::Done } else { verdict };
    stall::track(state, &assignment.item, proposal, trial, ruling, verdict);
    let questions = ask(state, at, report, settlement, verdict);
    // Steps that follow from work which failed verification would build on nothing.
    let failed_work = matches!(ruling, Ruling::Strike(Fault { kind: FaultKind::Work, .. }) | Ruling::Undone(_));
    let added = growth::add(
        state,
        at,
        if failed_work || *ruling == Ruling::Blocked(BlockCause::HeldBack) { &[] } else { &report.add },
        plan,
    );
    if !added.refused.is_empty() {
        let note =
            format!("The agent asked for more items than it may add; left out: {}.", text::some_of(&added.refused, 5));
        remember(&mut state.queue[at].record.distrust, [note]);
    }
    if !added.unchecked.is_empty() {
        let note = format!(
            "Only a plan that you asked for may bring checks, so those of {} were dropped.",
            text::some_of(&added.unchecked, 5)
        );
        remember(&mut state.queue[at].record.distrust, [note]);
    }
    if *ruling == Ruling::Planned {
        growth::replace(state, at, &added.ids);
    }
    if let Some((seen, run)) = flake.zip(trial.flake()) {
        autopilot::note_flake(state, at + 1, &format!("{seen} Its output ended:\n{}", run.output));
    }
    queue::point_at_next(state);
    Settled { verdict, summary, added, questions }
}

fn land(item: &mut Item, settlement: &Settlement<'_>, report: &AgentReport) -> (Verdict, String) {
    let (record, trial) = (&mut item.record, settlement.trial);
    (record.strikes, record.excuses, record.conflicts) = (0, 0, 0);
    record.failures.clear();
    (record.failing, record.number.without_gain) = (None, 0);
    record.commits.extend(settlement.commit.clone());
    record.summary = report.summary.clone().or(record.summary.take());
    if let Some(commit) = settlement.commit.clone().filter(|_| trial.is_unlabelled) {
        record.unlabelled.push(Unlabelled {
            iteration: settlement.assignment.iteration,
            commit,
            parent: settlement.tip.clone(),
            session_millis: settlement.proposal.took.as_millis().try_into().unwrap_or(u64::MAX),
            flaky_tests: trial.flaky_tests(),
            is_superseded: false,
        });
    }
    evidence::land(record, trial);
    // Each gain in a number is whole in itself.
    mending::land(record, trial, *settlement.ruling == Ruling::Done || trial.number.is_some());
    remember(&mut record.distrust, trial.warnings());
    remember(&mut record.notes, report.distrust.iter().cloned());
    let summary = report.summary.clone().unwrap_or_else(|| text::one_line(&item.title, 200));
    if *settlement.ruling == Ruling::Progress {
        remember(&mut record.trees, [trial.base_fingerprint.clone(), trial.fingerprint.clone()]);
        return (Verdict::Progress, summary);
    }
    (record.handoff, record.next_action, record.trees, record.waiting) = Default::default();
    item.status = Status::Done;
    evidence::label(item);
    (Verdict::Done, summary)
}

fn note_failure(item: &mut Item, fault: &Fault, settlement: &Settlement<'_>) {
    let is_new = fault.step.is_some() && item.record.failures.last().is_none_or(|last| last.reason != fault.reason);
    let is_in_doubt = is_new && settlement.trial.passes_unmerged.is_none();
    let meanwhile = settlement.proposal.landed_meanwhile.as_ref().filter(|_| is_in_doubt).map(|landed| {
        format!("\nThis ran on the change merged with what landed while it was made, which may be the cause: {landed}.")
    });
    let notes = settlement.proposal.cache_notes().chain(&meanwhile);
    let output: Vec<_> = [&fault.output].into_iter().chain(notes).map(String::as_str).collect();
    let failures = &mut item.record.failures;
    failures.push(Failure {
        iteration: settlement.assignment.iteration,
        reason: fault.reason.clone(),
        tried: settlement.proposal.summary().map(str::to_owned),
        output: output.join("\n"),
        step: fault.step,
    });
    failures.drain(..failures.len().saturating_sub(FAILURES_KEPT));
}

fn strike(item: &mut Item, fault: &Fault, settlement: &Settlement<'_>, attempts: u32) -> (Verdict, String) {
    note_failure(item, fault, settlement);
    let record = &mut item.record;
    record.strikes += 1;
    if record.strikes < attempts {
        return (Verdict::Strike, fault.reason.clone());
    }
    let reason = format!("{} failed; in the last, {}", text::count(record.strikes as usize, "attempt"), fault.reason);
    block(item, BlockCause::Strikes, reason)
}

/// The item stays blocked for the reason that it had, and is planned again while there are attempts left.
fn fail_to_rescue(item: &mut Item, fault: &Fault, attempts: u32) -> (Verdict, String) {
    let record = &mut item.record;
    record.failed_plans += 1;
    record.replanned = record.failed_plans >= attempts;
    remember(
        &mut record.distrust,
        record.replanned.then(|| format!("It could not be planned anew: {}.", fault.reason)),
    );
    (Verdict::Strike, fault.reason.clone())
}

fn block(item: &mut Item, cause: BlockCause, reason: String) -> (Verdict, String) {
    item.status = Status::Blocked;
    item.record.blocked = Some(Block { cause, reason: reason.clone() });
    (Verdict::Blocked, reason)
}

/// Files the agent's questions, and returns those that are new.
fn ask(
    state: &mut State,
    at: usize,
    report: &AgentReport,
    settlement: &Settlement<'_>,
    verdict: Verdict,
) -> Vec<String> {
    let item = &state.queue[at];
    let mut questions = report.decisions.clone();
    match settlement.ruling {
        Ruling::Blocked(BlockCause::HeldBack) => {
            let (title, files) =
                (text::one_line(&item.title, 200), text::some_of(&settlement.trial.inspection.needing_consent, 5));
            let why = text::one_line(item.details.as_deref().unwrap_or("not said"), 600);
            questions.push(format!(
                "Proposal: {title}. Why: {}. Risk: it changes {files}, so it was held back.",
                why.trim_end_matches('.')
            ));
        }
        Ruling::Held(_) => questions = vec![waiting::question(item, report, settlement.trial)],
        Ruling::Blocked(BlockCause::Decision) if questions.is_empty() => {
            let unsaid = || format!("Item {} needs a decision, and the agent did not say which.", item.id);
            questions.push(report.summary.clone().unwrap_or_else(unsaid));
        }
        // An agent that ignores the report format may still have asked something.
        Ruling::Strike(fault) if fault.kind == FaultKind::Idle && verdict == Verdict::Blocked => {
            let last_line = fault.output.lines().next_back().filter(|line| line.ends_with(['?', '？']));
            questions.extend(last_line.map(|line| text::one_line(line, 600)));
        }
        _ => {}
    }
    if verdict == Verdict::Blocked
        && !matches!(settlement.ruling, Ruling::Held(_) | Ruling::Blocked(BlockCause::HeldBack))
    {
        questions.extend(hosts::question(&mut state.queue[at]));
    }
    remember(&mut state.queue[at].record.questions, questions.iter().cloned());
    questions.retain(|question| {
        let is_new = state.open_decisions().all(|(_, known)| known.question() != question);
        state.decisions_for_user.extend(is_new.then(|| Decision::new(question)));
        is_new
    });
    questions
}
