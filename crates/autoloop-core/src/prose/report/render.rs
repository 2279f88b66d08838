//! The report as plain text and as Markdown.

use super::Report;
use super::outline::{LEGEND, Line, Point};
use crate::data::state::ItemId;
use crate::data::text::{self, one_line};
use crate::prose::inert::inert;
use crate::prose::markdown::{block, inline};

const ATTEMPTS: &str = "Each attempt:";

impl Report {
    /// The report for a terminal.
    pub fn to_text(&self) -> String {
        let mut out = format!("{}\n", self.headline);
        for section in self.outline() {
            out += &format!("\n{}\n", section.title);
            out.extend(section.points.iter().map(in_text));
        }
        out += &format!("\n{}\n", self.footer().join("\n"));
        let width = self.next.iter().map(|step| step.command.len()).max().unwrap_or(0);
        out += if self.next.is_empty() { "" } else { "\nNext\n" };
        out.extend(self.next.iter().map(|step| format!("  {:width$}  # {}\n", step.command, step.purpose)));
        out
    }

    /// What [`Report::to_text`] says of one item.
    pub fn item_to_text(&self, id: &ItemId) -> String {
        self.point_of(id).as_ref().map(in_text).unwrap_or_default()
    }

    /// The report as Markdown, in which no agent's words mention a person or close an issue.
    pub fn to_markdown(&self) -> String {
        let steps =
            self.next.iter().map(|step| format!("- {}\n", inline(&format!("`{}` {}.", step.command, step.purpose))));
        let heading = if self.next.is_empty() { "" } else { "\n## Next\n\n" };
        inert(&format!("{}{heading}{}", self.markdown_at_depth(2), steps.collect::<String>()))
    }

    /// Without the next steps, which hold only for the moment.
    pub(crate) fn markdown_at_depth(&self, depth: usize) -> String {
        let mut out = format!("{}\n", inline(&self.headline));
        for section in self.outline() {
            out += &format!("\n{} {}\n\n", "#".repeat(depth), section.title);
            out.extend(section.points.iter().map(in_markdown));
        }
        out + &format!("\n{}\n", inline(&self.footer().join(" ")))
    }

    fn footer(&self) -> Vec<String> {
        let legend = self.items.iter().any(|item| item.evidence.is_some()).then(|| LEGEND.to_owned());
        legend.into_iter().chain([format!("Branch {} ({}).", self.branch, self.spend)]).collect()
    }
}

fn in_text(point: &Point<'_>) -> String {
    let row = |words: &str| format!("    {}\n", one_line(words, 5000));
    let quoted = |output: &str| -> String {
        text::plain(output).lines().map(|line| format!("      | {line}").trim_end().to_owned() + "\n").collect()
    };
    let line = |line: &Line| match line {
        Line::Fact(words) | Line::Doubt(words) | Line::Command(words) => row(words),
        Line::Said(words) => paragraphs(words).map(row).collect(),
        Line::Output(_, output) => quoted(output),
        Line::Attempts(all) => row(ATTEMPTS) + &String::from_iter(all.iter().map(|it| format!("  {}", row(it)))),
        Line::Shown(shown) => {
            let mut out = row(&shown.heading()) + &format!("      $ {}\n", one_line(&shown.run, 600));
            for (heading, view) in shown.sides() {
                out += &format!(
                    "      {}\n{}",
                    one_line(&format!("{heading}: {}", view.pictures_in_words().join(" ")), 1200),
                    quoted(&view.output)
                );
            }
            out
        }
    };
    format!("  {}\n{}", one_line(&point.text, 5000), point.lines.iter().map(line).collect::<String>())
}

fn in_markdown(point: &Point<'_>) -> String {
    let bullet = |words: &str| format!("  - {}\n", inline(words));
    let line = |line: &Line| match line {
        Line::Fact(words) | Line::Doubt(words) => bullet(words),
        Line::Said(words) => paragraphs(words).map(bullet).collect(),
        Line::Command(command) => bullet(&format!("`{command}`")),
        Line::Output(_, output) => block(output, "    "),
        Line::Attempts(all) => bullet(ATTEMPTS) + &String::from_iter(all.iter().map(|it| format!("  {}", bullet(it)))),
        Line::Shown(shown) => shown.in_markdown("  "),
    };
    format!("- {}\n{}", inline(&point.text), point.lines.iter().map(line).collect::<String>())
}

fn paragraphs(words: &str) -> impl Iterator<Item = &str> {
    words.lines().filter(|line| !line.trim().is_empty())
}
