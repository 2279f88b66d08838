//! Each item with its evidence and its doubts.

use serde::Serialize;

use super::context::{Context, ItemChange};
use crate::data::fates::Fate;
use crate::data::history::{CommitId, FileChange};
use crate::data::state::evidence::{Doubt, DoubtKind};
use crate::data::state::{Evidence, Item, ItemId, Origin, Status};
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
}

impl ItemReport {
    pub(super) fn new(item: &Item, context: &Context) -> Self {
        let ItemChange { files, dependencies } = context.item_changes.get(&item.id).cloned().unwrap_or_default();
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
            facts: facts(item),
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
    check.into_iter().chain(evidence::sentences(&item.record.facts)).collect()
}

fn doubts(item: &Item) -> Vec<Doubt> {
    let record = &item.record;
    let claimed = (item.status == Status::Done && item.evidence == Some(Evidence::Claimed)).then(|| {
        let why = if record.commits.is_empty() { "nothing changed" } else { "nothing ran" };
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
