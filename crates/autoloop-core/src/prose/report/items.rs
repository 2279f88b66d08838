//! Each item with its evidence and its doubts.

use serde::Serialize;

use super::context::{Context, ItemChange};
use super::{Measured, ShownReport, next};
use crate::data::fates::Fate;
use crate::data::history::{CommitId, FileChange};
use crate::data::state::evidence::{ChangeKind, Doubt, DoubtKind};
use crate::data::state::reach::Lines;
use crate::data::state::review::{Finding, FindingKind, FindingStatus};
use crate::data::state::{Evidence, Item, ItemId, Measurement, Origin, State, Status};
use crate::data::text::{self, one_line};
use crate::prose::evidence;

const FILES_SHOWN: usize = 12;

/// How far one item is to be believed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ItemReport {
    /// The item.
    pub id: ItemId,
    /// Its title.
    pub title: String,
    /// Where it stands.
    pub status: Status,
    /// The agent's word on why it did what it did, or on what it found.
    pub explanation: Option<String>,
    /// Why the autopilot chose it, in the agent's words.
    pub why: Option<String>,
    /// The strongest thing known, once it is done.
    pub evidence: Option<Evidence>,
    /// Its work commits, oldest first.
    pub commits: Vec<CommitId>,
    /// What speaks against it.
    pub doubts: Vec<Doubt>,
    /// What was measured, in sentences: the test that holds the change, and the lines that none holds.
    pub facts: Vec<String>,
    /// The agent's word on what it last landed.
    pub summary: Option<String>,
    /// The files that its commits change.
    pub files: Vec<FileChange>,
    /// The dependencies that they add.
    pub dependencies: Vec<String>,
    /// What the user has done with its work.
    pub fate: Option<Fate>,
    /// What was asked beyond its title, in short.
    pub details: Option<String>,
    /// The bugs that the reviewer has shown in its changes.
    pub findings: Vec<FindingReport>,
    /// What else the reviewer reported as a bug, each with why it does not count.
    pub dropped_findings: Vec<String>,
    /// What the reviewer made of it, or why it is not reviewed.
    pub review: Option<String>,
    /// The changed lines that no test ran, or in which no test notices a wrong version.
    pub lines_to_read: Vec<Lines>,
    /// The wrong versions that a test did and did not notice, in sentences.
    pub mutants: Vec<String>,
    /// Set if it is of a kind that has no test to ask for.
    pub kind: Option<ChangeKind>,
    /// What the agent says that it did not verify.
    pub notes: Vec<String>,
    /// The gate, on its last commit.
    pub gate: Option<Measurement>,
    /// Its own check.
    pub check: Option<Measurement>,
    /// Its number, if it has one.
    pub measured: Option<Measured>,
    /// What its agent's commands show, before its change and after.
    pub shown: Vec<ShownReport>,
}

/// A bug that the reviewer has reported and the engine has reproduced.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct FindingReport {
    /// The bug, in the reviewer's words.
    pub claim: String,
    /// The reviewer's command.
    pub run: String,
    /// The files that it needs, unless the bug is mended.
    pub files: Vec<String>,
    /// What that command does on the project before the change.
    pub kind: FindingKind,
    /// What has become of it.
    pub status: FindingStatus,
    /// What the command printed, if it still fails.
    pub output: Option<String>,
    /// Why the agent says that the behaviour is meant.
    pub disputed: Option<String>,
    /// The command of autoloop's that shows it, if it stands.
    pub command: Option<String>,
    #[serde(skip)]
    pub(crate) sentence: String,
}

impl ItemReport {
    pub(super) fn new(state: &State, item: &Item, context: &Context) -> Self {
        let record = &item.record;
        let words = format!("reproduce {}", shell_words::quote(&item.id.to_string()));
        let finding = |it: &Finding| FindingReport {
            claim: it.reproduction.claim.clone(),
            run: it.reproduction.run.clone(),
            files: it.reproduction.files.keys().cloned().collect(),
            kind: it.kind,
            status: it.status,
            output: it.failure.clone(),
            disputed: it.disputed.clone(),
            command: (it.status == FindingStatus::Stands).then(|| next::command(state, &context.surroundings, &words)),
            sentence: evidence::finding(it),
        };
        let ItemChange { files, dependencies } = context.item_changes.get(&item.id).cloned().unwrap_or_default();
        let measured = Measured::of(state, item);
        Self {
            summary: item.record.summary.as_deref().map(|summary| one_line(summary, 300)),
            files,
            dependencies,
            fate: context.fates.get(&item.id).cloned(),
            id: item.id.clone(),
            title: one_line(&item.title, 200),
            status: item.status,
            explanation: item.record.explanation.as_deref().map(text::plain),
            why: item.details.as_ref().filter(|_| item.record.origin == Origin::Survey).map(|why| one_line(why, 600)),
            evidence: item.evidence,
            commits: item.record.commits.clone(),
            doubts: doubts(item),
            facts: measured.iter().flat_map(Measured::sentences).chain(facts(item)).collect(),
            details: item.details.as_ref().filter(|_| record.origin != Origin::Survey).map(|it| one_line(it, 300)),
            findings: record.findings.iter().map(finding).collect(),
            dropped_findings: record.dropped_findings.clone(),
            review: record.facts.review.as_ref().map(ToString::to_string),
            lines_to_read: evidence::lines_to_read(&record.facts),
            mutants: evidence::mutants(&record.facts),
            kind: record.facts.kind,
            notes: record.notes.clone(),
            gate: record.facts.gate.clone(),
            check: record.facts.check.clone(),
            measured,
            shown: record.shown.iter().map(ShownReport::new).collect(),
        }
    }

    /// Its evidence once it is done, and its status until then.
    pub(crate) fn label(&self) -> String {
        self.evidence.map_or_else(|| self.status.to_string().replace('_', " "), |evidence| evidence.to_string())
    }

    /// The doubts that a reader has to see. That no test holds a change is said by its label already.
    pub(super) fn warnings(&self) -> impl Iterator<Item = &Doubt> {
        self.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Untested)
    }

    pub(crate) fn findings_that(&self, status: FindingStatus) -> impl Iterator<Item = &FindingReport> {
        self.findings.iter().filter(move |finding| finding.status == status)
    }

    pub(crate) fn files_in_words(&self) -> Option<String> {
        let file = |file: &FileChange| format!("{} (+{} -{})", one_line(&file.path, 100), file.added, file.removed);
        let files: Vec<_> = self.files.iter().map(file).collect();
        (!files.is_empty()).then(|| format!("Files: {}", text::some_of(&files, FILES_SHOWN)))
    }
}

fn facts(item: &Item) -> Vec<String> {
    let has_failed = item.record.check_before.as_ref().is_some_and(|before| !before.passed);
    let check =
        (has_failed && item.record.facts.check.is_some()).then(|| "Its check failed before the work.".to_owned());
    let reopened = (item.record.superseded_commits > 0)
        .then(|| "It was reopened, so its label and the lines to read are about the work since then.".to_owned());
    reopened.into_iter().chain(check).chain(evidence::sentences(&item.record.facts)).collect()
}

fn doubts(item: &Item) -> Vec<Doubt> {
    let record = &item.record;
    let claimed = (item.status == Status::Done && item.evidence == Some(Evidence::Claimed)).then(|| {
        let why = if record.commits.is_empty() { "nothing changed" } else { "no gate or check judged it" };
        Doubt::new(
            DoubtKind::Claimed,
            format!("\"{}\" is done on the agent's word alone; {why}.", one_line(&item.title, 200)),
        )
    });
    let replaced = (item.is_replaced() && record.replanned).then(|| {
        let steps: Vec<_> = record.replaced_by.iter().map(ItemId::as_str).collect();
        format!("it failed as written, and the agent's plan replaced it with {}.", text::some_of(&steps, 10))
    });
    let unlabelled = (!record.unlabelled.is_empty()).then(|| evidence::UNLABELLED.to_owned());
    let others =
        replaced.iter().chain(&unlabelled).chain(&record.distrust).map(|text| Doubt::new(DoubtKind::Other, text));
    claimed.into_iter().chain(record.doubts.iter().cloned()).chain(others).collect()
}
