//! What the user decides on an item's work.

use autoloop_core::morning::{self, Choices};
use autoloop_core::ports::{Addressee, Request};
use autoloop_core::report::Fate;
use autoloop_core::state::{Item, ItemId};
use autoloop_core::text;

use super::form::Decision;
use super::steering::steer;
use crate::model::shared::Receipt;
use crate::model::snapshot::Snapshot;
use crate::model::tools::digest;
use crate::problem::{Problem, Result};

pub(super) fn decide(run: &Snapshot, item: &Item, decision: Decision) -> Result<Receipt> {
    let (id, here) = (&item.id, run.links.item(&item.id));
    let change = |change: &dyn Fn(&mut Choices)| run.place.files.change_choices(change);
    let (said, next) = match decision {
        Decision::Accept if item.commits().is_empty() => {
            return Err(Problem::Refused(format!("item {id} has no change to accept")));
        }
        Decision::Accept => {
            run.checkout.choose(&run.run, std::slice::from_ref(id))?;
            (format!("Accepted item {id}."), run.link_after(&here))
        }
        Decision::Withdraw => {
            change(&|choices| choices.withdraw(id))?;
            (format!("Item {id} is no longer accepted."), here)
        }
        Decision::LeaveOut => {
            change(&|choices| choices.withdraw(id))?;
            (format!("Item {id} is left out for now, and waits in the review."), run.links.finish())
        }
        Decision::Reject(reason) => return reject(run, id, reason.as_deref()),
        Decision::Comment(comment) => {
            change(&|choices| choices.comment(id, comment.clone()))?;
            ("The comment is kept. The agent gets it when you send the item back.".to_owned(), here)
        }
        Decision::RemoveComment(which) => {
            let gone = Vec::from_iter(run.choices.comments(id).iter().filter(|it| digest(it) == which).cloned());
            change(&|choices| choices.remove_comments(id, &gone))?;
            ("The comment is removed.".to_owned(), here)
        }
        Decision::SendBack(note) => (send_back(run, item, &note)?, run.link_after(&here)),
    };
    Ok(Receipt { said, next })
}

fn reject(run: &Snapshot, id: &ItemId, reason: Option<&str>) -> Result<Receipt> {
    run.checkout.reject(&run.run, id, reason)?;
    let after = run.again()?;
    let mut said = format!("Rejected item {id}.");
    let is_left_out = |(_, fate): &(&ItemId, &Fate)| matches!(fate, Fate::LeftOut { needs } if needs == id);
    let dependents = Vec::from_iter(after.fates.iter().filter(is_left_out).map(|(id, _)| id.as_str()));
    if !dependents.is_empty() {
        said += &format!(" What depends on it is left out too: {}.", text::some_of(&dependents, 10));
    }
    if matches!(run.fates.get(id), Some(Fate::Sent { .. })) {
        said += " It stays in the pull request until you update or close that.";
    }
    Ok(Receipt { said, next: after.link_after(&run.links.item(id)) })
}

fn send_back(run: &Snapshot, item: &Item, note: &str) -> Result<String> {
    let id = &item.id;
    // The words would be taken for the answer to that question too.
    if run.state.awaits_answer(item) {
        return Err(Problem::Refused(format!("item {id} has a question for you; answer that first")));
    }
    let comments = run.choices.comments(id);
    let text = morning::sending_back(note, comments);
    let text = text.ok_or_else(|| Problem::Refused("say what should change, or comment on a line first".to_owned()))?;
    steer(run, Request::Answer { to: Addressee::Item(id.clone()), text })?;
    run.place.files.change_choices(|choices| {
        choices.withdraw(id);
        choices.remove_comments(id, comments);
    })?;
    let when = if run.is_driven { "" } else { " Its agent gets it once you carry the run on." };
    Ok(format!("Sent item {id} back.{when}"))
}

pub(super) fn accept_the_rest(run: &Snapshot) -> Result<Receipt> {
    let rest = run.the_rest();
    run.checkout.choose(&run.run, &rest)?;
    Ok(Receipt { said: format!("Accepted {}.", text::count(rest.len(), "item")), next: run.links.finish() })
}
