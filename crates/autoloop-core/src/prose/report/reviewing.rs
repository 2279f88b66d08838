//! What the reviewer found in a run, and what that cost.

use crate::data::state::review::FindingStatus;
use crate::data::state::{ReviewVerdict, State};
use crate::data::text::count;

pub(super) fn findings(state: &State, status: FindingStatus) -> usize {
    state.queue.iter().flat_map(|item| &item.record.findings).filter(|finding| finding.status == status).count()
}

/// As in "2 bugs found and mended, 1 found that stands". Empty if there are none.
pub(super) fn bugs(state: &State) -> String {
    let kinds = [
        (FindingStatus::Mended, "found and mended"),
        (FindingStatus::Stands, "found and not mended"),
        (FindingStatus::Open, "found in unfinished work"),
    ];
    let numbers = kinds.map(|(status, words)| (findings(state, status), words)).into_iter().filter(|(it, _)| *it > 0);
    Vec::from_iter(numbers.map(|(number, words)| format!("{} {words}", count(number, "bug")))).join(", ")
}

/// In sentences. Empty if no reviewer was asked.
pub(super) fn account(state: &State) -> Vec<String> {
    let reviews = state.queue.iter().filter_map(|item| {
        item.record.facts.review.as_ref().or(item.record.mending.as_ref().and_then(|it| it.review.as_ref()))
    });
    let (failed, done): (Vec<_>, Vec<_>) = reviews.partition(|review| review.verdict == ReviewVerdict::Failed);
    let spend = &state.record.review_spend;
    if failed.is_empty() && done.is_empty() && spend.is_nothing() {
        return Vec::new();
    }
    let bugs = Some(bugs(state)).filter(|bugs| !bugs.is_empty()).unwrap_or_else(|| "no bug found".to_owned());
    let cost = if *spend == Default::default() { String::new() } else { format!(" ({spend})") };
    let mut sentences = vec![format!("It reviewed {}{cost}: {bugs}.", count(done.len(), "item"))];
    let dropped: usize = state.queue.iter().map(|item| item.record.dropped_findings.len()).sum();
    sentences.extend((dropped > 0).then(|| format!("The engine dropped {}.", count(dropped, "other finding"))));
    sentences.extend((!failed.is_empty()).then(|| format!("It could not review {}.", count(failed.len(), "item"))));
    sentences
}
