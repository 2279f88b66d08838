//! What of a run is worth remembering on later nights.

use super::assent::{self, Assent};
use crate::data::notebook::{Note, Topic};
use crate::data::state::{BlockCause, Item, Origin, State, Status};
use crate::data::text::one_line;

pub(crate) fn notes(state: &State) -> Vec<Note> {
    let note = |topic, text: String| Note { topic, text, run: Some(state.branch.clone()) };
    let mut notes: Vec<_> = state.record.learned.iter().map(|fact| note(Topic::Facts, fact.clone())).collect();
    for (number, decision) in (1..).zip(&state.decisions_for_user) {
        let (question, Some(answer)) = (decision.question(), decision.answer()) else { continue };
        let asker = state.queue.iter().find(|item| item.record.questions.iter().any(|asked| asked == question));
        let proposal = state.record.surveys.seen.iter().find(|seen| seen.decision == Some(number));
        let declined = proposal.map(|seen| &seen.title).or(asker.filter(|item| is_declined(item)).map(|it| &it.title));
        notes.extend(match declined {
            Some(title) => Some(Note::on_work(Topic::TurnedDown, title, answer, &state.branch)),
            // A yes to one change allows no other.
            None if assent::read(answer) == Assent::Yes && asker.is_some_and(was_allowed) => None,
            None => Some(note(
                Topic::Answers,
                format!("Asked: {} Answer: {}", one_line(question, 400), one_line(answer, 600)),
            )),
        });
    }
    let waiting = state.queue.iter().filter(|item| item.status == Status::Done && !item.commits().is_empty());
    let of_item =
        |item: &Item| Note::on_work(Topic::NotAccepted, &item.title, &format!("item {}", item.id), &state.branch);
    notes.extend(waiting.map(of_item));
    notes
}

fn is_declined(item: &Item) -> bool {
    let was_held = item.record.blocked.as_ref().is_some_and(|block| block.cause == BlockCause::HeldBack);
    was_held && item.status == Status::Skipped
}

fn was_allowed(item: &Item) -> bool {
    let is_about_a_change = item.record.questions.iter().any(|question| question.starts_with(super::waiting::QUESTION));
    is_about_a_change || (item.record.origin == Origin::Survey && item.record.approved)
}
