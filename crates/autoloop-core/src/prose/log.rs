//! The log: prose for someone who was asleep, newest entry last.

use super::markdown::{block, inline};
use super::{evidence, number};
use crate::data::event::Verdict;
use crate::data::state::evidence::DoubtKind;
use crate::data::state::{BlockCause, GateHealth, Item, State, Status};
use crate::data::text;
use crate::data::time::{Moment, rough};
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::health;
use crate::policy::judge::ruling::Ruling;
use crate::policy::judge::trial::Trial;
use crate::policy::settle::autopilot::Ranked;
use crate::policy::settle::iteration::{Settled, Settlement};
use crate::prose::report::Report;

const OUTPUT_CHARS: usize = 1200;

pub(crate) fn heading(title: &str, now: Moment) -> String {
    format!("\n## {} ({now})\n\n", inline(title))
}

/// Puts what the engine noticed since the last entry right under this one's heading.
pub(crate) fn with_notes(entry: &str, notes: &[String]) -> String {
    let heading_at = entry.find("\n## ").unwrap_or(0);
    let body_at = entry[heading_at..].find("\n\n").map_or(entry.len(), |end| heading_at + end + 2);
    let (head, body) = entry.split_at(body_at);
    let gap = if notes.is_empty() || body.is_empty() || body.starts_with("- ") { "" } else { "\n" };
    format!("{head}{}{gap}{body}", bullets(notes))
}

fn bullets(lines: &[String]) -> String {
    lines.iter().map(|line| format!("- {}\n", inline(line))).collect()
}

pub(crate) fn opening(state: &State) -> String {
    let settings = &state.settings;
    let mut lines = Vec::new();
    lines.extend(state.goal.iter().map(|goal| format!("Goal: {}", text::one_line(goal, 1000))));
    let parent = state.parent_branch.as_deref().unwrap_or("a detached commit");
    lines.extend(state.base().map(|base| format!("Started from {parent} at {base}.")));
    lines.push(format!("{} to do.", text::count(state.queue.iter().filter(|item| item.is_workable()).count(), "item")));
    lines.extend(state.runner.map(|runner| format!("Agent: {runner}, {}.", state.posture())));
    lines.extend(
        state.record.full_access_accepted_at.map(|_| "The user accepted full access on this machine.".to_owned()),
    );
    lines.extend(settings.set_up().map(|setup| format!("Set-up: `{setup}`")));
    lines.push(match (state.record.baseline.health, &state.record.baseline.gate) {
        (GateHealth::Empty, Some(gate)) => format!("The gate `{}` finds no tests yet.", gate.command),
        (_, Some(gate)) => format!("The gate `{}` {} before any work.", gate.command, gate.summary()),
        (_, None) if state.seeks_gate() => "There is no gate yet. One is looked for after each change.".to_owned(),
        (_, None) => "There is no gate, so work is taken on the agent's word.".to_owned(),
    });
    lines.extend(settings.formatter().map(|fix| format!("Formatter: `{fix}`")));
    lines.extend(settings.final_gate().map(|gate| format!("Final gate: `{gate}`")));
    lines.push(format!("Stops {}.", state.stop_conditions()));
    let started = state.started_at.map(|now| heading("Started", now)).unwrap_or_default();
    format!("# Log of {}\n{started}{}", inline(&state.branch), bullets(&lines))
}

/// The entry for an iteration. `details` are those of [`iteration_details`].
pub(crate) fn iteration(
    item: &Item,
    settlement: &Settlement<'_>,
    verdict: Verdict,
    details: &[String],
    now: Moment,
) -> String {
    let title = format!("Iteration {}, {}: {}", settlement.assignment.iteration, item.id, verdict.words());
    let output = match settlement.ruling {
        Ruling::Strike(fault) | Ruling::Carried(fault, _) | Ruling::Clash(fault) | Ruling::Undone(fault)
            if !fault.output.is_empty() =>
        {
            format!("\n{}", block(&text::ends(&fault.output, OUTPUT_CHARS), ""))
        }
        _ => String::new(),
    };
    heading(&title, now)
        + &bullets(&[format!("Item: {}", text::one_line(&item.title, 200))])
        + &bullets(details)
        + &output
}

/// How an iteration ended and what was measured, in sentences.
pub(crate) fn iteration_details(
    state: &State,
    at: usize,
    settlement: &Settlement<'_>,
    settled: &Settled,
    now: Moment,
) -> Vec<String> {
    let Settlement { assignment, proposal, trial, ruling, .. } = *settlement;
    let item = &state.queue[at];
    let summary = settled.summary.trim_end_matches('.');
    let outcome = match (settled.verdict, item.evidence, ruling) {
        (Verdict::Done, Some(evidence), _) => format!("Done, and {evidence}: {summary}"),
        (Verdict::Progress, ..) => format!("A step landed: {summary}"),
        (Verdict::Strike, ..) if item.status == Status::Blocked => format!("It was not planned anew: {summary}"),
        (Verdict::Strike, ..) => {
            format!("Attempt {} of {} failed: {summary}", item.record.strikes, state.settings.attempts())
        }
        (Verdict::Carried, ..) => {
            format!("Tests still fail, and the next session goes on from these edits: {summary}")
        }
        (Verdict::SentBack, ..) => {
            format!("The change goes back to the agent, which costs no attempt, because {summary}")
        }
        (Verdict::Undone, ..) => format!("The change was undone, which is no failed attempt, because {summary}"),
        (Verdict::Dropped, ..) => format!("Dropped. The agent says: {summary}"),
        (_, _, Ruling::Blocked(BlockCause::HeldBack)) => format!("Held back as a proposal: {summary}"),
        (_, _, Ruling::Held(_)) => format!("Verified, and held for your answer, because {summary}"),
        (_, _, Ruling::Blocked(_)) => format!("Blocked. The agent says: {summary}"),
        (Verdict::Blocked, ..) => format!("Blocked: {summary}"),
        (Verdict::Planned, ..) if settled.added.ids.is_empty() => format!("The plan has no steps: {summary}"),
        (Verdict::Planned, ..) => format!("Replaced by the steps of a plan: {summary}"),
        _ => format!("Interrupted, which costs no attempt: {summary}"),
    };
    let stop = if summary.ends_with(['?', '!']) { "" } else { "." };
    let mut lines = vec![outcome + stop];
    lines.extend(trial.compared().map(|it| format!("The number went {}.", number::change(&it.figures))));
    if settled.verdict == Verdict::Undone && !item.is_workable() {
        lines.push("The search for a better number is over.".to_owned());
    }
    if ruling.lands() {
        lines.extend(trial.found_gate().map(|gate| {
            let set_up = gate.setup.as_ref().map(|command| format!(", and the set-up is `{command}`"));
            format!("From now on the gate is `{}`{}.", gate.verify, set_up.unwrap_or_default())
        }));
        lines.extend(trial.shown.iter().map(|shown| format!("Shown: {}. {}", shown.title, shown.outcome())));
    }
    if let Ruling::Strike(_) | Ruling::Carried(..) | Ruling::Undone(_) = ruling {
        lines.extend(proposal.summary().map(|tried| format!("The agent says that it tried: {tried}")));
    }
    let passed = [("gate", &trial.facts.gate), ("check", &trial.facts.check)].into_iter();
    let passed = passed.filter_map(|(name, run)| Some((name, run.as_ref().filter(|run| run.passed())?)));
    lines.extend(
        passed.map(|(name, run)| format!("The {name} `{}` {}.", text::one_line(&run.command, 200), run.summary())),
    );
    lines.extend(
        trial
            .flake()
            .map(|run| format!("The gate is {}: it first {} on the same tree.", health::flaky(state), run.summary())),
    );
    let has_news = ruling.lands() || matches!(ruling, Ruling::SentBack(_));
    lines.extend(
        trial.findings.iter().filter(|_| has_news).map(evidence::finding).chain(trial.dropped_findings.clone()),
    );
    if ruling.lands() {
        let review = trial.facts.review.iter().map(ToString::to_string);
        for fact in measured(item, trial).into_iter().chain(review).chain(trial.warnings()) {
            lines.extend((!lines.contains(&fact)).then_some(fact));
        }
    }
    let explanation = proposal.report.iter().flat_map(|report| &report.explanation);
    lines.extend(explanation.map(|explanation| format!("The agent explains: {explanation}")));
    let learned = proposal.report.iter().flat_map(|report| &report.learned);
    lines.extend(learned.map(|fact| format!("The agent says that it learned: {fact}")));
    lines.extend(settlement.commit.iter().map(|commit| format!("Commit {commit}.")));
    lines.extend(settlement.kept.iter().map(|kept| format!("The edits are kept at {kept}.")));
    let added = settled.added.ids.iter().filter_map(|id| state.item(id));
    lines.extend(added.map(|item| format!("Added {}: {}", item.id, item.title)));
    lines.extend(settled.questions.iter().map(|question| format!("For you to decide: {question}")));
    let doubts = proposal.report.iter().flat_map(|report| &report.distrust);
    lines.extend(doubts.map(|doubt| format!("The agent says to distrust: {doubt}")));
    lines.extend(proposal.doubts.iter().chain(&proposal.notes).cloned());
    lines.extend(proposal.refused.iter().map(|refusal| format!("Not taken: {refusal}")));
    let took = rough(now.timestamp().duration_since(assignment.started_at.timestamp()));
    let lane = settlement.lane.map(|lane| format!(" in lane {lane}")).unwrap_or_default();
    lines.push(format!("Took {took} with {}{lane} ({}).", assignment.runner, proposal.spend));
    lines
}

/// What speaks for a change and what against it, in sentences.
pub(crate) fn measured(item: &Item, trial: &Trial) -> Vec<String> {
    let untested = item.record.doubts.iter().filter(|doubt| doubt.kind == DoubtKind::Untested);
    let mut sentences = evidence::sentences(&trial.facts);
    sentences.extend(evidence::mutants(&trial.facts));
    sentences.extend(trial.doubts.iter().chain(untested).map(|doubt| doubt.text.clone()));
    sentences.extend(trial.is_unlabelled.then(|| evidence::UNLABELLED.to_owned()));
    sentences
}

/// An entry that is a list of sentences.
pub(crate) fn entry(title: &str, sentences: &[String], now: Moment) -> String {
    heading(title, now) + &bullets(sentences)
}

pub(crate) fn closing(report: &Report, now: Moment) -> String {
    heading("Ended", now) + &report.markdown_at_depth(3)
}

/// The sentences on a survey, which show its ranking.
pub(crate) fn survey_details(
    assignment: &Assignment,
    proposal: &Proposal,
    summary: &str,
    ranking: &[Ranked<'_>],
    now: Moment,
) -> Vec<String> {
    let row = |Ranked { candidate: it, score, fate }: &Ranked<'_>| {
        let scores = format!(
            "leverage {}, alignment {}, confidence {}, reversibility {}",
            it.leverage, it.alignment, it.confidence, it.reversibility
        );
        format!("Score {score}, {fate}: {} ({scores})", it.title)
    };
    let took = rough(now.timestamp().duration_since(assignment.started_at.timestamp()));
    let mut lines = vec![format!("Survey: {summary}.")];
    lines.extend(ranking.iter().map(row).chain(proposal.doubts.iter().chain(&proposal.notes).cloned()));
    lines.push(format!("Took {took} with {} ({}).", assignment.runner, proposal.spend));
    lines
}
