//! A change that goes back to its agent, and what becomes of its findings.

use super::books::remember;
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::review::{Finding, FindingStatus};
use crate::data::state::{ItemRecord, Review, ReviewVerdict};
use crate::data::text;
use crate::policy::judge::attempt::Proposal;
use crate::policy::judge::trial::Trial;

const MENDED_KEPT: usize = 20;

/// Gives why it goes back, to follow "because".
pub(super) fn send_back(record: &mut ItemRecord, proposal: &Proposal, trial: &Trial, untested: &[String]) -> String {
    record.findings.clone_from(&trial.findings);
    remember(&mut record.dropped_findings, trial.dropped_findings.iter().cloned());
    // The gate has passed, so the next session need not hear how it once failed.
    (record.failures, record.failing) = Default::default();
    let mending = record.mending.get_or_insert_default();
    mending.rounds += 1;
    mending.summary = mending.summary.take().or(proposal.summary().map(str::to_owned));
    if let Some(report) = proposal.report.as_ref().filter(|report| !report.show.is_empty()) {
        mending.show.clone_from(&report.show);
    }
    mending.untested.extend_from_slice(untested);
    if let Some(review) = trial.facts.review.as_ref().filter(|review| review.verdict != ReviewVerdict::Failed) {
        (mending.review, mending.reviewed) = (Some(tried(review)), Some(trial.inspection.product_digest));
    }
    let bugs = trial.findings.iter().filter(|finding| finding.wants_answer()).count();
    let bugs = (bugs > 0).then(|| format!("the reviewer has shown {} in it", text::count(bugs, "bug")));
    let untested = (!untested.is_empty()).then(|| format!("no test runs {}", text::some_of(untested, 5)));
    Vec::from_iter(bugs.into_iter().chain(untested)).join(", and ")
}

/// A session that mends a change tends to describe only that, so a change that lands keeps its first words.
pub(crate) fn restore_words(record: &ItemRecord, proposal: &mut Proposal) {
    if let Some((mending, report)) = record.mending.as_ref().zip(proposal.report.as_mut()) {
        report.summary = mending.summary.clone().or(report.summary.take());
        report.explanation = report.explanation.take().or(record.explanation.clone());
    }
}

/// The change lands. A finding counts as mended only once the item `is_done`, since a later step may bring it back.
pub(super) fn land(record: &mut ItemRecord, trial: &Trial, is_done: bool) {
    let earlier = record.mending.take().and_then(|mending| mending.review);
    // A step that changes no code leaves the review of the last one that did.
    record.facts.review = trial.facts.review.as_ref().map(tried).or(earlier).or(record.facts.review.take());
    remember(&mut record.dropped_findings, trial.dropped_findings.iter().cloned());
    record.findings.clone_from(&trial.findings);
    if record.commits.is_empty() {
        // The change was undone, and its bugs went with it.
        record.findings.clear();
    }
    for finding in &mut record.findings {
        if finding.failure.is_some() {
            finding.status = FindingStatus::Stands;
        } else if !is_done && finding.status != FindingStatus::Mended {
            finding.status = FindingStatus::Open;
        } else {
            (finding.status, finding.disputed) = (FindingStatus::Mended, None);
            finding.reproduction.files.clear();
        }
    }
    let mut surplus = record.findings.len().saturating_sub(MENDED_KEPT);
    record.findings.retain(|finding| {
        let goes = surplus > 0 && finding.status == FindingStatus::Mended;
        surplus -= usize::from(goes);
        !goes
    });
    record.doubts.retain(|doubt| doubt.kind != DoubtKind::Finding);
    record.doubts.extend(record.findings.iter().filter_map(doubt));
}

/// The doubt that a finding is, if its command still fails.
pub(crate) fn doubt(finding: &Finding) -> Option<Doubt> {
    finding.failure.as_ref()?;
    let answer = match &finding.disputed {
        Some(why) => format!("The agent says that this is meant: {}", text::one_line(why, 600)),
        None => "The agent did not mend it.".to_owned(),
    };
    let claim = finding.reproduction.claim.trim_end_matches('.');
    Some(Doubt::new(DoubtKind::Finding, format!("The reviewer has shown a bug: {claim}. {answer}")))
}

fn tried(review: &Review) -> Review {
    Review { untried: Vec::new(), dropped: Vec::new(), ..review.clone() }
}
