//! Whether work that is given now is what a run already has.

use crate::data::state::{Origin, State};

/// On the branch, a credential in the user's words has been replaced by a number. This is the same for both.
pub(super) fn without_credentials(text: &str) -> String {
    let text = crate::data::secrets::Secrets::default().redact(text);
    let mut parts = text.split("[redacted");
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest))).collect()
}

impl State {
    /// Whether `work`, not yet started, asks for what this run was started with.
    pub fn has_same_work(&self, work: &State) -> bool {
        let hidden = |text: &String| without_credentials(text);
        let asked = |state: &State| {
            let items = state.queue.iter().filter(|item| item.record.origin == Origin::User);
            items.map(|item| (hidden(&item.title), item.details.as_ref().map(hidden))).collect::<Vec<_>>()
        };
        self.goal.as_ref().map(hidden) == work.goal.as_ref().map(hidden)
            && asked(self) == asked(work)
            && (work.settings.autopilot.is_none() || self.settings.autopilot == work.settings.autopilot)
    }
}
