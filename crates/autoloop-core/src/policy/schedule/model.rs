//! Which model a session gets.

use crate::data::session::Role;
use crate::data::state::{Item, Settings};

/// The strong model plans, surveys, and takes the last of several attempts. An item's own model does all its work.
pub(crate) fn choose(settings: &Settings, item: &Item, role: Role) -> Option<String> {
    let (own, strong, usual) = (&item.model, &settings.plan_model, &settings.model);
    let is_last_chance = item.record.strikes > 0 && item.record.strikes + 1 >= settings.attempts();
    let best_first = match role {
        Role::Plan | Role::Survey => [strong, own, usual],
        Role::Work if is_last_chance => [own, strong, usual],
        Role::Work | Role::Review => [own, usual, &None],
    };
    best_first.into_iter().flatten().next().cloned()
}
