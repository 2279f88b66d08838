//! From ids and flags to a selection.

use autoloop_core::morning::Offer;
use autoloop_core::state::{FollowUp, ItemId};
use autoloop_core::text;
use autoloop_git::{Acceptance, Checkout, Run, Selection};
use clap::Args;

use crate::error::Result;
use crate::local::prepared;
use crate::{select, terminal};

#[derive(Args)]
pub(crate) struct ChoiceArgs {
    /// Make one commit of each item
    #[arg(long)]
    squash: bool,
    /// Add your Signed-off-by to each commit
    #[arg(long)]
    signoff: bool,
    /// Leave out the items that conflict, and prepare a run in which the agent makes them again
    #[arg(long)]
    pub(crate) redo_conflicts: bool,
}

impl ChoiceArgs {
    /// These items, or with none the finished ones. `None` if there are none of those either.
    pub(crate) fn selection(&self, checkout: &Checkout, run: &Run, ids: Vec<ItemId>) -> Result<Option<Selection>> {
        let mut selection = self.of_any_item(checkout, run)?;
        selection.items = ids;
        if selection.items.is_empty() {
            let Offer { items, left_out } = checkout.offer(run)?;
            left_out.iter().take(20).for_each(|sentence| terminal::say(sentence));
            if !left_out.is_empty() {
                terminal::say("An item that you name is taken anyway.");
            }
            (selection.items, selection.keeps_decisions) = (items, true);
        }
        Ok(Some(selection).filter(|selection| !selection.items.is_empty()))
    }

    pub(crate) fn of_any_item(&self, checkout: &Checkout, run: &Run) -> Result<Selection> {
        let adopted: Vec<_> = checkout.adopted_commits(run)?.iter().map(ToString::to_string).collect();
        if !adopted.is_empty() {
            terminal::warn(&format!(
                "commits that a person made on the run's branch are not accepted; `git cherry-pick` takes them: {}",
                text::some_of(&adopted, 20)
            ));
        }
        let mut selection = Selection::default();
        (selection.squash, selection.leaves_conflicts) = (self.squash, self.redo_conflicts);
        selection.signs_off = self.signoff;
        Ok(selection)
    }
}

/// Prepares the run for the items that `acceptance` left out, if there are any.
pub(crate) fn hand_back(checkout: &Checkout, acceptance: &Acceptance, follow_up: FollowUp) -> Result<()> {
    if acceptance.conflicts.is_empty() {
        return Ok(());
    }
    for conflict in &acceptance.conflicts {
        terminal::print(&match conflict.files.as_slice() {
            [] => format!("Item {} depends on one that conflicts, and goes back to the agent.", conflict.item),
            files => {
                format!("Item {} conflicts in {}, and goes back to the agent.", conflict.item, text::some_of(files, 5))
            }
        });
    }
    prepared::write(checkout, &select::all(checkout)?, checkout.redo(acceptance, follow_up)?, "redo")?;
    Ok(checkout.note_handed_back(acceptance)?)
}

pub(crate) fn listed(ids: &[ItemId]) -> String {
    text::some_of(&Vec::from_iter(ids.iter().map(ItemId::as_str)), 20)
}
