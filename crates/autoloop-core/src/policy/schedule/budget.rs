//! What is left to spend. `pending` is what the iteration in flight has used, which no record holds yet.

use crate::data::state::{Spend, State};

pub(crate) fn is_spent(state: &State, pending: &Spend) -> bool {
    let tokens = total(state, pending).tokens.total();
    usd_left(state, pending).is_some_and(|left| left <= 0.0)
        || state.settings.budget_tokens.is_some_and(|most| tokens >= most)
}

pub(crate) fn usd_left(state: &State, pending: &Spend) -> Option<f64> {
    state.settings.budget_usd.map(|budget| budget - total(state, pending).usd)
}

fn total(state: &State, pending: &Spend) -> Spend {
    let mut total = state.spend().clone();
    total += pending;
    total
}
