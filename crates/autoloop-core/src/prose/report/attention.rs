//! What in a run waits for the user.

use super::context::Surroundings;
use super::next;
use crate::data::choices::Choices;
use crate::data::fates::Fates;
use crate::data::phase::Phase;
use crate::data::state::{Item, ItemId, State, StopReason};
use crate::data::text::{count, one_line};
use crate::policy::morning::stance::Stance;

/// No more questions are named one by one, and no more bugs.
const NAMED: usize = 5;

/// One thing that waits for the user.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attention {
    /// What kind of thing it is.
    pub kind: AttentionKind,
    /// What it is, on one line.
    pub words: String,
}

/// The kinds of [`Attention`], the most pressing first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum AttentionKind {
    /// The run has stopped with work left that it could do.
    Stopped,
    /// The question with this number is open.
    Question(usize),
    /// A change waits for a yes to the question with this number.
    Held(usize),
    /// This item has a bug that was not mended.
    Bug(ItemId),
    /// Work is yet to be reviewed.
    Finished,
    /// Work is chosen, and is yet to be handed over.
    Chosen,
}

/// All that waits for the user in a run.
pub fn attention(state: &State, phase: Phase, fates: &Fates, choices: &Choices) -> Vec<Attention> {
    let mut all = Vec::new();
    let mut add = |kind, words: String| all.push(Attention { kind, words });
    if let Some(why) = why_stopped(state, phase) {
        add(AttentionKind::Stopped, why);
    }
    let questions = next::questions(state, &Surroundings::default());
    for question in questions.iter().take(NAMED) {
        let kind = if question.held.is_some() { AttentionKind::Held } else { AttentionKind::Question };
        add(kind(question.number), one_line(&question.words, 200));
    }
    if let Some(next) = questions.get(NAMED) {
        add(AttentionKind::Question(next.number), count(questions.len() - NAMED, "more question"));
    }
    let is_undecided = |item: &&Item| !item.commits().is_empty() && choices.stance(item, fates) == Stance::Undecided;
    let undecided = Vec::from_iter(state.queue.iter().filter(is_undecided));
    for item in undecided.iter().filter(|item| item.has_standing_finding()).take(NAMED) {
        let words = format!("A bug was not mended in item {}: {}", item.id, one_line(&item.title, 200));
        add(AttentionKind::Bug(item.id.clone()), words);
    }
    let chosen = choices.chosen(state).len();
    if !undecided.is_empty() {
        add(AttentionKind::Finished, format!("{} to review", count(undecided.len(), "item")));
    } else if chosen > 0 {
        add(
            AttentionKind::Chosen,
            format!("{} to put on a branch or in a pull request", count(chosen, "accepted item")),
        );
    }
    all
}

fn why_stopped(state: &State, phase: Phase) -> Option<String> {
    if phase == Phase::Interrupted {
        return Some("The run was interrupted, and can be carried on".to_owned());
    }
    let ending = state.ending()?;
    if ending.reason == StopReason::NeedsAttention {
        return Some(format!("It stopped early: {}", one_line(ending.detail.as_deref()?, 200)));
    }
    state.has_new_work().then(|| "It has new work, and has to be carried on".to_owned())
}
