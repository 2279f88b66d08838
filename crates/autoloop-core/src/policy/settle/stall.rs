//! Telling an agent that fails on everything from items that are hard.

use super::steer::reopen;
use crate::data::session::AgentEnd;
use crate::data::state::{ItemId, State, Status};
use crate::data::text;
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::ruling::{FaultKind, Ruling, Verdict};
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
        Ruling::Interrupted(_) => {}
        Ruling::Strike(fault) if fault.kind != FaultKind::Work && !trial.changed => {
            if verdict == Verdict::Blocked {
                let is_like_the_rest = |words: &String| {
                    record.fruitless.is_empty()
                        || record.common_failure.as_ref().is_some_and(|old| is_alike(old, words))
                };
                record.common_failure = instant_failure(proposal).filter(is_like_the_rest);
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
    let (words, ids) = (state.record.agents_own_failure()?.to_owned(), state.record.fruitless.clone());
    let blocked = state.queue.iter_mut().filter(|item| item.status == Status::Blocked && !item.is_replaced());
    blocked.filter(|item| ids.contains(&item.id)).for_each(reopen);
    queue::point_at_next(state);
    Some(words)
}
