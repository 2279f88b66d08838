//! What the report says and in which order, whatever its format. Each item stands in it once.

use std::collections::BTreeMap;

use super::{DoubtKind, FindingStatus, ItemReport, Measured, Open, Report};
use crate::data::history::{CommitId, FileChange};
use crate::data::state::shown::Shown;
use crate::data::state::{Evidence, ItemId, Status};
use crate::data::text::{self, one_line};
use crate::prose::number;

pub(crate) const LEGEND: &str = "Proven means that a test fails without the change or if it is made wrong; checked, that the \
    item's own check passes or its number is better; gated, that it only broke no test; claimed, that it is the agent's word.";
/// Of the items that were never begun, only so many are listed. The JSON has them all.
const UNTOUCHED_LISTED: usize = 30;

pub(super) enum Line {
    Fact(String),
    Doubt(String),
    /// The agent's words, which may have several paragraphs.
    Said(String),
    Command(String),
    /// With what a page calls it.
    Output(&'static str, String),
    Shown(Box<Shown>),
    /// Each attempt at a number, as a sentence.
    Attempts(Vec<String>),
}

/// One line, and the lines under it.
pub(super) struct Point<'a> {
    pub(super) text: String,
    pub(super) item: Option<&'a ItemReport>,
    pub(super) lines: Vec<Line>,
}

impl Point<'_> {
    fn plain(text: impl Into<String>) -> Self {
        Self { text: text.into(), item: None, lines: Vec::new() }
    }
}

pub(super) struct Section<'a> {
    pub(super) title: &'static str,
    pub(super) points: Vec<Point<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Group {
    WithBug,
    Proven,
    Checked,
    Gated,
    Found,
    Open,
    SetAside,
    Distrusted,
}

impl Report {
    pub(super) fn outline(&self) -> Vec<Section<'_>> {
        let (mut points, mut untouched) = (self.item_points(), 0);
        let mut take = |group| {
            let own = points.extract_if(.., |(its, _)| *its == group).map(|(_, point)| point);
            let (mut listed, before) = (Vec::new(), untouched);
            for point in own {
                let is_untouched = point
                    .item
                    .is_some_and(|it| it.commits.is_empty() && matches!(it.status, Status::Open | Status::Skipped));
                untouched += usize::from(is_untouched);
                listed.extend((!is_untouched || untouched - before <= UNTOUCHED_LISTED).then_some(point));
            }
            let more = (untouched - before).checked_sub(UNTOUCHED_LISTED + 1);
            listed.extend(more.map(|more| Point::plain(format!("and {} more not started", more + 1))));
            listed
        };
        let or_nothing = |points: Vec<_>| if points.is_empty() { vec![Point::plain("Nothing.")] } else { points };
        let of_run = self.distrust.iter().take(self.distrust_of_run).map(Point::plain);
        let with_bugs = self.items.iter().filter(|item| item.findings_that(FindingStatus::Stands).next().is_some());
        let of_run =
            of_run.chain(with_bugs.map(|it| Point::plain(format!("Item {} has a bug that was not mended.", it.id))));
        let mut distrusted = Vec::from_iter(of_run.chain(take(Group::Distrusted)));
        let doubted = Vec::from_iter(self.items.iter().filter(|it| !it.doubts.is_empty()).map(|it| it.id.as_str()));
        if distrusted.is_empty() && !doubted.is_empty() {
            let (items, ids) = (text::count(doubted.len(), "item"), text::some_of(&doubted, 10));
            distrusted.push(Point::plain(format!("Only what is marked as a doubt, in {items}: {ids}.")));
        }
        let sections = [
            ("Bugs that were not mended", take(Group::WithBug)),
            ("Decisions for you", or_nothing(self.question_points())),
            ("What changed", or_nothing(self.totals())),
            ("What was proven", take(Group::Proven)),
            ("What was checked", take(Group::Checked)),
            ("What was gated", take(Group::Gated)),
            ("What the agent found, in its own words", take(Group::Found)),
            ("What is open", take(Group::Open)),
            ("What was set aside", take(Group::SetAside)),
            ("What to distrust", or_nothing(distrusted)),
            ("What the reviewer did", self.review.iter().map(Point::plain).collect()),
            ("How the lanes did", self.lanes.iter().map(Point::plain).collect()),
        ];
        sections
            .into_iter()
            .filter(|(_, points)| !points.is_empty())
            .map(|(title, points)| Section { title, points })
            .collect()
    }

    pub(super) fn point_of(&self, id: &ItemId) -> Option<Point<'_>> {
        let item = self.items.iter().find(|item| item.id == *id)?;
        Some(self.item_point(item, self.open.iter().find(|it| it.id == *id)))
    }

    fn question_points(&self) -> Vec<Point<'_>> {
        let point = |question: &super::Question| {
            let item = self.items.iter().find(|item| Some(&item.id) == question.item.as_ref());
            let item = item.map(|item| Line::Fact(format!("It comes from item {}: {}", item.id, item.title)));
            let lines = item.into_iter().chain([Line::Command(question.command.clone())]).collect();
            Point { lines, ..Point::plain(format!("({}) {}", question.number, question.text)) }
        };
        self.questions.iter().map(point).collect()
    }

    fn totals(&self) -> Vec<Point<'_>> {
        let changed = &self.changed;
        let has_other_files = !(changed.tests.is_empty() && changed.docs.is_empty());
        let none = (changed.product.is_empty() && has_other_files).then(|| "Product code: none".to_owned());
        let total = |(name, files): (&str, &Vec<FileChange>)| {
            let (added, removed) = files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed));
            (!files.is_empty()).then(|| format!("{name}: {}, +{added} -{removed}", text::count(files.len(), "file")))
        };
        let parts = [
            ("Product code", &changed.product),
            ("Tests", &changed.tests),
            ("Docs", &changed.docs),
            ("Lock files", &changed.lock_files),
        ];
        let mut totals: Vec<_> = none.into_iter().chain(parts.into_iter().filter_map(total)).collect();
        // Without the repository, as in the run's log, only the commits are known.
        let commits = changed.items.iter().map(|item| item.commits.len()).sum();
        totals.extend((totals.is_empty() && commits > 0).then(|| text::count(commits, "commit")));
        let since = self.gate_since.as_ref().map(|item| format!(", since item {item}")).unwrap_or_default();
        let gate = self.gate.iter().map(|gate| format!("The gate is `{}`{since}.", one_line(gate, 300)));
        totals.into_iter().chain(dependencies(&changed.dependencies)).chain(gate).map(Point::plain).collect()
    }

    fn item_points(&self) -> Vec<(Group, Point<'_>)> {
        let open: BTreeMap<_, _> = self.open.iter().map(|item| (&item.id, item)).collect();
        let grouped = self.items.iter().filter_map(|item| {
            let group = match item.evidence {
                _ if item.findings_that(FindingStatus::Stands).next().is_some() => Group::WithBug,
                _ if open.contains_key(&item.id) => Group::Open,
                Some(Evidence::Claimed) if item.commits.is_empty() && item.explanation.is_some() => Group::Found,
                _ if item.warnings().next().is_some() => Group::Distrusted,
                Some(Evidence::Gated) => Group::Gated,
                Some(Evidence::Checked) => Group::Checked,
                Some(_) => Group::Proven,
                None if item.status == Status::Done => return None,
                None => Group::SetAside,
            };
            Some((group, self.item_point(item, open.get(&item.id).copied())))
        });
        grouped.collect()
    }

    fn item_point<'a>(&self, item: &'a ItemReport, open: Option<&Open>) -> Point<'a> {
        let mut lines = Vec::from_iter(item.fate.iter().map(|fate| Line::Fact(format!("It was {fate}"))));
        lines.extend(
            item.details.iter().filter(|_| !item.commits.is_empty()).map(|it| Line::Fact(format!("Asked: {it}"))),
        );
        // The attempts at a number each have their own words.
        let summary = item.summary.iter().filter(|summary| **summary != item.title && item.measured.is_none());
        lines.extend(summary.map(|summary| Line::Said(format!("The agent says: {summary}"))));
        let of_number = item.measured.as_ref().map(Measured::sentences).unwrap_or_default();
        if let Some(measured) = item.measured.as_ref().filter(|it| !it.attempts.is_empty()) {
            lines.extend(of_number.iter().cloned().map(Line::Fact));
            lines.push(Line::Attempts(measured.attempts.iter().map(number::attempt).collect()));
        }
        lines.extend(item.shown.iter().map(|it| Line::Shown(Box::new(it.shown.clone()))));
        lines.extend(item.why.iter().map(|why| Line::Said(format!("Why it was chosen: {why}"))));
        lines.extend(
            item.explanation
                .iter()
                .filter(|_| item.measured.is_none())
                .map(|words| Line::Said(format!("The agent explains: {words}"))),
        );
        lines.extend(item.notes.iter().map(|note| Line::Said(format!("The agent notes: {note}"))));
        let commits: Vec<_> = item.commits.iter().map(CommitId::to_string).collect();
        let commits = (!commits.is_empty()).then(|| format!("Commits: {}", text::some_of(&commits, 5)));
        let changed = item.files_in_words().or(commits).into_iter().chain(dependencies(&item.dependencies));
        lines.extend(changed.map(Line::Fact));
        lines.extend(findings(item));
        if item.evidence.is_some() {
            // The gate is named once, unless this item had another.
            let other_gate = item.gate.iter().filter(|gate| Some(&gate.command) != self.gate.as_ref());
            let runs = other_gate.map(|run| ("gate", run)).chain(item.check.iter().map(|run| ("check", run)));
            let runs =
                runs.map(|(name, run)| format!("The {name} `{}` {}.", one_line(&run.command, 300), run.summary()));
            let review = item.review.iter().filter(|review| item.doubts.iter().all(|doubt| doubt.text != **review));
            lines.extend(runs.chain(item.facts.iter().skip(of_number.len()).chain(review).cloned()).map(Line::Fact));
        }
        if let Some(open) = open {
            lines.extend(
                open.tried
                    .iter()
                    .filter(|_| item.measured.is_none())
                    .map(|tried| Line::Said(format!("Tried: {tried}"))),
            );
            lines.extend(open.reason.iter().map(|reason| Line::Fact(format!("Why: {reason}"))));
            lines.extend(open.output.clone().map(|output| Line::Output("What the last attempt saw", output)));
            lines.extend(open.next_action.iter().map(|action| Line::Said(format!("Next: {}", one_line(action, 600)))));
            lines.extend(open.kept.iter().map(|kept| Line::Fact(format!("Edits that did not land: {kept}"))));
        }
        let doubts = item.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Finding);
        lines.extend(doubts.map(|doubt| Line::Doubt(format!("Doubt: {}", doubt.text))));
        Point { text: format!("{} ({}): {}", item.id, item.label(), item.title), item: Some(item), lines }
    }
}

/// What was mended, and then what stands, with both sides' words.
fn findings(item: &ItemReport) -> Vec<Line> {
    let others = item.findings.iter().filter(|finding| finding.status != FindingStatus::Stands);
    let mut lines = Vec::from_iter(others.map(|finding| Line::Fact(finding.sentence.clone())));
    for finding in item.findings_that(FindingStatus::Stands) {
        lines.push(Line::Doubt(finding.sentence.clone()));
        lines.extend(finding.output.iter().map(|it| Line::Output("What that command printed", it.clone())));
        lines.push(match &finding.disputed {
            Some(why) => Line::Said(format!("The agent says that this is meant: {why}")),
            None => Line::Fact("The agent did not mend it.".to_owned()),
        });
    }
    lines.extend(item.findings.iter().find_map(|finding| finding.command.clone()).map(Line::Command));
    lines.extend(item.dropped_findings.iter().cloned().map(Line::Fact));
    lines
}

fn dependencies(names: &[String]) -> Option<String> {
    (!names.is_empty()).then(|| format!("New dependencies: {}", text::some_of(names, 20)))
}
