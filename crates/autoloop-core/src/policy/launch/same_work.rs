//! Whether work that is given now is what a run already has.

use crate::data::secrets::{self, Secrets};
use crate::data::state::{Item, Origin, State};

/// On the branch, a credential in the user's words has been replaced by a number. This is the same for both.
pub(super) fn without_credentials(text: &str) -> String {
    let text = Secrets::default().redact(text);
    let mut parts = text.split("[redacted");
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest))).collect()
}

impl State {
    /// Whether `work`, not yet started, asks for what this run was started with.
    pub fn has_same_work(&self, work: &State) -> bool {
        let (ours, theirs) = (asked(self), asked(work));
        let is_same_item = |(ours, theirs): (&&Item, &&Item)| {
            is_same(Some(&ours.title), Some(&theirs.title)) && is_same(ours.details.as_ref(), theirs.details.as_ref())
        };
        is_same(self.goal.as_ref(), work.goal.as_ref())
            && ours.len() == theirs.len()
            && ours.iter().zip(&theirs).all(is_same_item)
            && (work.settings.autopilot.is_none() || self.settings.autopilot == work.settings.autopilot)
    }
}

fn asked(state: &State) -> Vec<&Item> {
    state.queue.iter().filter(|item| item.record.origin == Origin::User).collect()
}

fn is_same(recorded: Option<&String>, given: Option<&String>) -> bool {
    let (Some(recorded), Some(given)) = (recorded, given) else { return recorded == given };
    recorded == given
        || secrets::is_redaction_of(recorded, given)
        || without_credentials(recorded) == without_credentials(given)
}
