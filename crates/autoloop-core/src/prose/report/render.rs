//! The report as plain text and as Markdown, from one outline.

use std::collections::BTreeMap;

use super::{ItemReport, Open, Proven, Report};
use crate::data::history::{CommitId, FileChange};
use crate::data::state::evidence::DoubtKind;
use crate::data::state::{Evidence, Status};
use crate::data::text;
use crate::prose::markdown;

/// Lists of files and of untouched items are cut here; the JSON has them all.
const LISTED: usize = 30;
const PASSING_LINES: usize = 4;

enum Line {
    Point(String),
    Detail(String),
    Output(String),
}

impl Report {
    /// The report for a terminal.
    pub fn to_text(&self) -> String {
        let mut out = format!("{}\n", self.headline);
        for (title, lines) in self.outline() {
            out += &format!("\n{title}\n");
            for line in lines {
                out += &match line {
                    Line::Point(point) => format!("  {}\n", text::one_line(&point, 5000)),
                    Line::Detail(detail) => format!("    {}\n", text::one_line(&detail, 5000)),
                    Line::Output(output) => text::plain(&output)
                        .lines()
                        .map(|line| format!("      | {line}").trim_end().to_owned() + "\n")
                        .collect(),
                };
            }
        }
        out + &format!("\n{}\n", self.footer())
    }

    /// The report as Markdown, fit for a pull request.
    pub fn to_markdown(&self) -> String {
        self.markdown_at_depth(2)
    }

    pub(crate) fn markdown_at_depth(&self, depth: usize) -> String {
        let mut out = format!("{}\n", markdown::inline(&self.headline));
        for (title, lines) in self.outline() {
            out += &format!("\n{} {title}\n\n", "#".repeat(depth));
            for line in lines {
                out += &match line {
                    Line::Point(point) => format!("- {}\n", markdown::inline(&point)),
                    Line::Detail(detail) => format!("  - {}\n", markdown::inline(&detail)),
                    Line::Output(output) => markdown::block(&output, "    "),
                };
            }
        }
        out + &format!("\n{}\n", markdown::inline(&self.footer()))
    }

    fn footer(&self) -> String {
        let has_proven = self.proven.iter().any(|item| item.evidence == Evidence::Proven);
        let caveat = "Proven means that a test holds the change; only you can tell whether it is what you asked for. ";
        format!("{}Branch {} ({}).", if has_proven { caveat } else { "" }, self.branch, self.spend)
    }

    fn outline(&self) -> Vec<(&'static str, Vec<Line>)> {
        let decisions = self
            .decision_numbers
            .iter()
            .zip(&self.decisions)
            .map(|(number, question)| Line::Point(format!("({number}) {question}")));
        let mut sections = vec![
            ("Decisions for you", decisions.collect()),
            ("What changed", self.changed_lines()),
            ("What was proven", self.measured_lines(|evidence| evidence > Evidence::Gated)),
            ("What only broke no test", self.measured_lines(|evidence| evidence == Evidence::Gated)),
            ("What is open", self.open_lines()),
            ("What to distrust", self.distrust.iter().cloned().map(Line::Point).collect::<Vec<_>>()),
        ];
        for (_, lines) in sections.iter_mut().filter(|(_, lines)| lines.is_empty()) {
            lines.push(Line::Point("Nothing.".to_owned()));
        }
        let found = self.explanation_lines();
        sections.splice(2..2, (!found.is_empty()).then_some(("What the agent explains", found)));
        sections
    }

    fn explanation_lines(&self) -> Vec<Line> {
        let lines = |item: &ItemReport| {
            let why = item.why.iter().map(|why| Line::Detail(format!("Why it was chosen: {why}")));
            let lines = item.explanation.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty());
            let said: Vec<_> = why.chain(lines.map(|line| Line::Detail(line.to_owned()))).collect();
            let title = (!said.is_empty()).then(|| Line::Point(format!("{}: {}", item.id, item.title)));
            title.into_iter().chain(said)
        };
        self.items.iter().flat_map(lines).collect()
    }

    fn changed_lines(&self) -> Vec<Line> {
        let changed = &self.changed;
        let mut lines = Vec::new();
        for landed in &changed.items {
            let commits: Vec<_> = landed.commits.iter().map(CommitId::to_string).collect();
            lines.push(Line::Point(format!("{}: {} ({})", landed.id, landed.summary, text::some_of(&commits, 5))));
        }
        if changed.product.is_empty() && !(changed.tests.is_empty() && changed.docs.is_empty()) {
            lines.push(Line::Point("Product code: none".to_owned()));
        }
        let parts = [("Product code", &changed.product), ("Tests", &changed.tests), ("Docs", &changed.docs)];
        for (name, files) in parts.into_iter().filter(|(_, files)| !files.is_empty()) {
            let sum = |lines: fn(&FileChange) -> u64| files.iter().map(lines).sum::<u64>();
            let (added, removed) = (sum(|file| file.added), sum(|file| file.removed));
            lines.push(Line::Point(format!("{name}: {}, +{added} -{removed}", text::count(files.len(), "file"))));
            lines.extend(
                files
                    .iter()
                    .take(LISTED)
                    .map(|file| Line::Detail(format!("{} +{} -{}", file.path, file.added, file.removed))),
            );
            lines.extend((files.len() > LISTED).then(|| Line::Detail(format!("and {} more", files.len() - LISTED))));
        }
        lines
    }

    fn measured_lines(&self, is_wanted: fn(Evidence) -> bool) -> Vec<Line> {
        let items: BTreeMap<_, _> = self.items.iter().map(|item| (&item.id, item)).collect();
        let wanted = self.proven.iter().filter(|item| is_wanted(item.evidence));
        wanted.filter_map(|item| Some(measured(item, items.get(&item.id)?))).flatten().collect()
    }

    fn open_lines(&self) -> Vec<Line> {
        let (untouched, begun): (Vec<_>, Vec<_>) = self.open.iter().partition(|item| item.status == Status::Open);
        let more = (untouched.len() > LISTED)
            .then(|| Line::Point(format!("and {} more not started", untouched.len() - LISTED)));
        begun.into_iter().chain(untouched.into_iter().take(LISTED)).flat_map(open).chain(more).collect()
    }
}

fn measured(item: &Proven, said: &ItemReport) -> Vec<Line> {
    let mut lines = vec![Line::Point(format!("{} ({}): {}", item.id, item.evidence, item.title))];
    for (name, run) in [("gate", &item.gate), ("check", &item.check)] {
        let Some(run) = run else { continue };
        lines.push(Line::Detail(format!("The {name} `{}` {}.", text::one_line(&run.command, 300), run.summary())));
        let written: Vec<_> = run.output.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &written[written.len().saturating_sub(PASSING_LINES)..];
        lines.extend((!last.is_empty()).then(|| Line::Output(last.join("\n"))));
    }
    let doubts = said.doubts.iter().filter(|doubt| doubt.kind != DoubtKind::Other).map(|doubt| &doubt.text);
    lines.extend(doubts.chain(&said.facts).chain(&item.review).cloned().map(Line::Detail));
    lines
}

fn open(item: &Open) -> Vec<Line> {
    let mut lines = vec![Line::Point(format!("{} ({}): {}", item.id, item.status, item.title))];
    lines.extend(item.tried.iter().map(|tried| Line::Detail(format!("Tried: {tried}"))));
    lines.extend(item.reason.iter().map(|reason| Line::Detail(format!("Why: {reason}"))));
    lines.extend(item.output.clone().map(Line::Output));
    lines.extend(item.next_action.iter().map(|action| Line::Detail(format!("Next: {}", text::one_line(action, 600)))));
    lines.extend(item.kept.iter().map(|kept| Line::Detail(format!("Edits that did not land: {kept}"))));
    lines
}
