//! Telling an agent that fails on everything from items that are hard.

use super::steer::reopen;
use crate::data::event::Verdict;
use crate::data::session::AgentEnd;
use crate::data::state::{CommonFailure, ItemId, State, Status};
use crate::data::text;
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::ruling::{FaultKind, Ruling};
use crate::policy::judge::trial::Trial;
use crate::policy::schedule::queue;
use crate::policy::schedule::wait::QUICK_FAILURE;

/// Notes an item that is blocked with no change made, and whether it failed as those before it did.
pub(super) fn track(
    state: &mut State,
    item: &ItemId,
    proposal: &Proposal,
    trial: &Trial,
    ruling: &Ruling,
    verdict: Verdict,
) {
    let record = &mut state.record;
    match ruling {
        Ruling::Interrupted(_) | Ruling::Clash(_) => {}
        Ruling::Strike(fault) if fault.kind != FaultKind::Work && !trial.changed => {
            if verdict == Verdict::Blocked {
                let earlier = record.common_failure.take();
                record.common_failure = instant_failure(proposal).map(|words| {
                    let alike = earlier.filter(|earlier| is_alike(&earlier.words, &words));
                    let items = alike.into_iter().flat_map(|alike| alike.items).chain([item.clone()]).collect();
                    CommonFailure { words, items }
                });
                record.fruitless.push(item.clone());
            }
        }
        _ => (record.fruitless, record.common_failure) = Default::default(),
    }
}

/// What an agent said that failed at once.
fn instant_failure(proposal: &Proposal) -> Option<String> {
    let is_instant = matches!(proposal.end, AgentEnd::Failed(_)) && proposal.took < QUICK_FAILURE.unsigned_abs();
    let words = text::one_line(&text::tail(&proposal.last_words, 300), 320);
    (is_instant && !words.is_empty()).then_some(words)
}

/// Times and the ids of requests differ from one failure to the next.
fn is_alike(one: &str, other: &str) -> bool {
    let last_words = |text: &str| -> Vec<String> {
        let words = text.split_whitespace().filter(|word| !word.contains(|c: char| c.is_ascii_digit()));
        words.rev().take(12).map(str::to_owned).collect()
    };
    last_words(one) == last_words(other)
}

/// At the end of a run, opens the items again that only the agent's own failure has blocked, and gives its words.
pub(super) fn acquit(state: &mut State) -> Option<String> {
    let CommonFailure { words, items } = state.record.agents_own_failure()?.clone();
    let blocked = state.queue.iter_mut().filter(|item| item.status == Status::Blocked && !item.is_replaced());
    blocked.filter(|item| items.contains(&item.id)).for_each(reopen);
    queue::point_at_next(state);
    Some(words)
}
