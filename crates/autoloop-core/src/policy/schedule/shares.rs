//! Sharing one budget among lanes. Each iteration is given a part, and the parts never add up to more than is left.

use super::budget;
use crate::data::state::{Spend, State};
use crate::policy::judge::attempt::{Allowance, Flying};

/// A part is at least this many times what an iteration has cost so far, since one that runs out is cut off.
const MARGIN: f64 = 2.0;

/// What an iteration has used, on average.
struct Usual {
    usd: f64,
    tokens: u64,
}

/// Whether the budgets have room for one more. Until an iteration has shown what one costs, they have not.
pub(super) fn can_afford(state: &State, flying: &[Flying<'_>]) -> bool {
    let usual = usual(state, flying);
    let has_money = |free: f64| free > 0.0 && usual.as_ref().is_some_and(|usual| free >= MARGIN * usual.usd);
    let has_tokens = |most: u64| {
        let to_come = flying.iter().filter(|it| it.proposal.is_none()).count() as u64 + 1;
        let left = most.saturating_sub(state.spend().tokens.total()).saturating_sub(pending(flying).tokens.total());
        left > 0 && usual.as_ref().is_some_and(|usual| usual.tokens.saturating_mul(to_come) <= left)
    };
    unclaimed(state, flying).is_none_or(has_money) && state.settings.budget_tokens.is_none_or(has_tokens)
}

/// The part of the next iteration, when `free_lanes` lanes may yet want one.
pub(super) fn allowance(state: &State, flying: &[Flying<'_>], free_lanes: usize) -> Allowance {
    let Some((free, usual)) = unclaimed(state, flying).zip(usual(state, flying)) else { return Allowance::Rest };
    match (free / (MARGIN * usual.usd)).floor().min(free_lanes as f64) {
        parts if parts >= 2.0 => Allowance::Usd(free / parts),
        _ if flying.is_empty() => Allowance::Rest,
        _ => Allowance::Usd(free),
    }
}

impl Allowance {
    /// What one session of the iteration may spend, unless that is the rest. A reviewer gets half.
    pub(crate) fn for_session(self, state: &State) -> Option<f64> {
        let Self::Usd(usd) = self else { return None };
        Some(if state.has_reviewer() { usd / 2.0 } else { usd })
    }
}

/// What the finished sessions have used, which no record holds yet.
pub(crate) fn pending(flying: &[Flying<'_>]) -> Spend {
    let mut pending = Spend::default();
    flying.iter().filter_map(|it| it.proposal).for_each(|proposal| pending += &proposal.spend);
    pending
}

/// The dollars that are neither spent nor promised, if there is a budget.
fn unclaimed(state: &State, flying: &[Flying<'_>]) -> Option<f64> {
    let promised = |it: &Flying<'_>| match (it.allowance, it.proposal) {
        (_, Some(_)) if !state.has_reviewer() => 0.0,
        (Allowance::Rest, _) => f64::INFINITY,
        (Allowance::Usd(usd), Some(_)) => usd / 2.0,
        (Allowance::Usd(usd), None) => usd,
    };
    Some(budget::usd_left(state, &pending(flying))? - flying.iter().map(promised).sum::<f64>())
}

fn usual(state: &State, flying: &[Flying<'_>]) -> Option<Usual> {
    let recorded: u32 = state.queue.iter().map(|item| item.record.iterations).sum();
    let finished = flying.iter().filter(|it| it.proposal.is_some_and(|it| it.interruption.is_none())).count();
    let iterations = u64::from(recorded.saturating_sub(state.record.deaths)) + finished as u64;
    let mut total = pending(flying);
    total += state.spend();
    Some(Usual { tokens: total.tokens.total().checked_div(iterations)?, usd: total.usd / iterations as f64 })
}
