//! How an autopilot chooses its work.

use std::collections::BTreeSet;

use super::assent::{self, Assent};
use super::{books, growth};
use crate::data::agent_report::Candidate;
use crate::data::event::Verdict;
use crate::data::notebook::{Notebook, Topic};
use crate::data::state::{Decision, IdeaFate, Item, ItemId, Origin, Seen, State};
use crate::policy::judge::attempt::{Assignment, Proposal};
use crate::policy::judge::ruling::Ruling;
use crate::policy::schedule::next::SURVEY;
use crate::policy::schedule::queue;

const WEAK: u32 = 2;
const ITEMS_PER_SURVEY: usize = 10;
const FLAKY_GATE: &str = "flaky-gate";
const FILLERS: [&str; 10] = ["a", "an", "the", "to", "for", "of", "in", "on", "and", "with"];

/// A candidate and what became of it.
pub(crate) struct Ranked<'a> {
    pub(crate) candidate: &'a Candidate,
    pub(crate) score: u32,
    pub(crate) fate: IdeaFate,
}

/// Best first. The score is leverage times the sum of the other three, and ties keep the agent's order.
fn rank<'a>(state: &State, memory: &Notebook, candidates: &'a [Candidate]) -> Vec<Ranked<'a>> {
    let support = |candidate: &Candidate| [candidate.alignment, candidate.confidence, candidate.reversibility];
    let score = |candidate: &Candidate| candidate.leverage * support(candidate).iter().sum::<u32>();
    let mut sorted: Vec<_> = candidates.iter().collect();
    sorted.sort_by_key(|candidate| std::cmp::Reverse(score(candidate)));
    let titles =
        state.queue.iter().map(|item| &item.title).chain(state.record.surveys.seen.iter().map(|seen| &seen.title));
    let earlier = [Topic::TurnedDown, Topic::NotAccepted].into_iter().flat_map(|topic| memory.notes(topic));
    let mut known: Vec<_> = titles.map(|title| gist(title)).chain(earlier.map(|note| gist(note.work().0))).collect();
    let decide = |candidate: &'a Candidate| {
        let words = gist(&candidate.title);
        let fate = if known.iter().any(|other| is_same(other, &words)) {
            IdeaFate::Repeat
        } else if support(candidate).iter().filter(|score| **score <= WEAK).count() >= 2 {
            IdeaFate::Dropped
        } else if candidate.flag_first {
            IdeaFate::Proposed
        } else {
            IdeaFate::Queued
        };
        known.push(words);
        Ranked { candidate, score: score(candidate), fate }
    };
    let mut room = ITEMS_PER_SURVEY + 1;
    let fits = |ranked: &Ranked<'_>| {
        room -= usize::from(ranked.fate == IdeaFate::Queued);
        room > 0
    };
    sorted.into_iter().map(decide).take_while(fits).collect()
}

/// A title's words, less case, order, punctuation, fillers and plurals.
fn gist(title: &str) -> BTreeSet<String> {
    let title = title.to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let is_filler = |at: usize, word: &str| {
        FILLERS.contains(&word) && (at > 0 || word.len() > 1) && !title.ends_with(&format!(" {word}"))
    };
    words
        .enumerate()
        .filter(|(at, word)| !is_filler(*at, word))
        .map(|(_, word)| word.strip_suffix('s').unwrap_or(word).to_owned())
        .collect()
}

/// Titles that differ in a word are different work. One that only adds a word to a long one is not.
fn is_same(one: &BTreeSet<String>, other: &BTreeSet<String>) -> bool {
    let (short, long) = if one.len() <= other.len() { (one, other) } else { (other, one) };
    let adds_a_number = long.difference(short).any(|word| word.contains(|c: char| c.is_ascii_digit()));
    short.is_subset(long) && short.len() * 5 >= long.len() * 4 && !adds_a_number
}

/// What a survey that was not cut off comes to, and why.
pub(crate) fn survey_verdict(proposal: &Proposal, ruling: &Ruling, ranking: &[Ranked<'_>]) -> (Verdict, String) {
    let tally = |fate| format!("{} {fate}", ranking.iter().filter(|ranked| ranked.fate == fate).count());
    match ruling {
        Ruling::Interrupted(cause) => (Verdict::Interrupted, cause.to_string()),
        Ruling::Strike(fault) => (Verdict::Strike, fault.reason.clone()),
        _ if proposal.report.is_none() => (Verdict::Strike, "the agent gave no report".to_owned()),
        _ => (
            Verdict::Surveyed,
            [IdeaFate::Queued, IdeaFate::Proposed, IdeaFate::Dropped, IdeaFate::Repeat].map(tally).join(", "),
        ),
    }
}

/// Records a survey: its best candidates become items, and its flagged ones proposals.
pub(crate) fn settle_survey<'a>(
    state: &mut State,
    memory: &Notebook,
    assignment: &Assignment,
    proposal: &'a Proposal,
    ruling: &Ruling,
) -> Vec<Ranked<'a>> {
    state.spend_iteration(assignment.iteration);
    books::charge(state, None, proposal);
    let is_interrupted = matches!(ruling, Ruling::Interrupted(_));
    let Some(report) = proposal.report.as_ref().filter(|_| !is_interrupted) else {
        // A survey that failed has not shown that there is nothing to do.
        state.record.fruitless.extend((!is_interrupted).then(|| SURVEY.into()));
        return Vec::new();
    };
    state.record.fruitless.clear();
    let ranking = rank(state, memory, &report.candidates);
    for Ranked { candidate, fate, .. } in &ranking {
        let Candidate { title, why, risk, .. } = candidate;
        let seen = |decision| Seen { title: title.clone(), fate: *fate, decision };
        match fate {
            IdeaFate::Queued => drop(queue_item(state, title, why.clone())),
            IdeaFate::Dropped => state.record.surveys.seen.push(seen(None)),
            IdeaFate::Proposed => {
                let [why, risk] = [why, risk].map(|text| text.as_deref().unwrap_or("not said").trim_end_matches('.'));
                state.decisions_for_user.push(Decision::new(format!(
                    "Proposal: {}. Why: {why}. Risk: {risk}.",
                    title.trim_end_matches('.')
                )));
                state.record.surveys.seen.push(seen(state.decisions_for_user.len().try_into().ok()));
            }
            IdeaFate::Repeat => {}
        }
    }
    let found_work = ranking.iter().any(|ranked| ranked.fate == IdeaFate::Queued);
    state.record.surveys.empty = if found_work { 0 } else { state.record.surveys.empty + 1 };
    queue::point_at_next(state);
    ranking
}

fn queue_item<'a>(state: &'a mut State, title: &str, details: Option<String>) -> &'a mut Item {
    let mut item = Item { details, ..Item::new(growth::free_id(state, "auto-"), title) };
    item.record.origin = Origin::Survey;
    state.queue.push_mut(item)
}

fn proposal(state: &State, number: usize) -> Option<usize> {
    state.record.surveys.seen.iter().position(|seen| seen.decision.is_some_and(|decision| decision as usize == number))
}

pub(crate) fn is_proposal(state: &State, number: usize) -> bool {
    proposal(state, number).is_some()
}

/// Turns the proposal behind a decision into work. Only a bare yes also allows what an autopilot holds back.
pub(super) fn take_up_proposal(state: &mut State, number: usize, answer: &str) -> Option<ItemId> {
    let at = proposal(state, number)?;
    let title = state.record.surveys.seen.remove(at).title;
    let question = state.decisions_for_user.get(number - 1)?.question().to_owned();
    let item = queue_item(state, &title, Some(question.clone()));
    item.record.approved = assent::read(answer) == Assent::Yes;
    item.record.questions = vec![question];
    item.record.answers.push(format!("Answer: {answer}"));
    Some(item.id.clone())
}

/// An autopilot mends a flaky gate before anything else, once. Its item goes in at `place`.
pub(crate) fn note_flake(state: &mut State, place: usize, seen: &str) {
    if state.settings.autopilot.is_some() && state.item(&FLAKY_GATE.into()).is_none() {
        let mut item = Item::new(FLAKY_GATE, "Make the flaky gate dependable");
        item.details =
            Some(format!("{seen}\n\nFind the cause. A retry, a longer sleep or a skipped test is not a repair."));
        item.record.origin = Origin::Survey;
        state.queue.insert(place, item);
        state.current = Some(FLAKY_GATE.into());
    }
}
